"""From regression statistics to iProFun's stored result, whether they come from a cohort or from a table."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, Self, get_args

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import single_threaded_blas
from cisomics._messages import check_choice, check_fractions, logger, warn
from cisomics._stats import iprofun as stats
from cisomics._stats.permutations import resolve_seed
from cisomics._stats.regression import Fits
from cisomics._types import Flavor, Seed
from cisomics.tl._iprofun_tables import result_tables

DEFAULT_PROPORTION, MAX_OUTCOMES = 0.05, 6
_MAX_FDR = {"default": 0.05, "published": 1.0}
_ENOUGH_FOR_JOINT_CALLS, _ENOUGH_FOR_POSTERIORS = 100, 10

Tables = dict[str, pd.DataFrame]


def calling_settings(
    flavor: Flavor, rule: stats.Rule, max_fdr: float | None, rng: Seed, limits: Mapping[str, float], **others: Any
) -> stats.Settings:
    """Check the rule and the limits, and add the flavor's limit on the FDR."""
    check_choice("rule", rule, get_args(stats.Rule))
    limits = {**limits, "max_fdr": _MAX_FDR[flavor] if max_fdr is None else max_fdr}
    check_fractions(**limits)
    others |= limits
    return stats.Settings(rule=rule, seed=resolve_seed(rng), **others)


@dataclass(frozen=True)
class Calling:
    """How calls are made. `directions` has the predictor types in order, and `proportions` the outcomes."""

    directions: dict[str, stats.Direction]
    proportions: dict[str, float]
    by_fwer: list[str]
    settings: stats.Settings

    @classmethod
    def of(
        cls,
        directions: Mapping[str, Any],
        proportions: Mapping[str, float | None],
        by_fwer: str | Sequence[str],
        settings: stats.Settings,
    ) -> Self:
        """Fill in what is `None`, and check the rest."""
        signs: Any = {name: own or ("positive" if name == "cna" else "consistent") for name, own in directions.items()}
        shares = {name: DEFAULT_PROPORTION if own is None else own for name, own in proportions.items()}
        for direction in signs.values():
            check_choice("direction", direction, get_args(stats.Direction))
        for name in _data.as_names(by_fwer):
            check_choice("fwer_predictors", name, dict.fromkeys([*signs, "mutation"]))
        if wrong := [share for share in shares.values() if not 0 < share < 1]:
            msg = f"`alternative_proportion` must be above 0 and below 1, not {wrong[0]!r}."
            raise ValueError(msg)
        return cls(signs, shares, [name for name in signs if name in _data.as_names(by_fwer)], settings)

    @classmethod
    def stored(cls, params: Mapping[str, Any]) -> Self:
        """Return that of an earlier run."""
        return cls(
            dict(zip(params["predictors"], params["directions"], strict=True)),
            {name: params["alternative_proportion"][name] for name in params["outcomes"]},
            list(params["fwer_predictors"]),
            stats.Settings(**{own.name: params[own.name] for own in fields(stats.Settings)}),
        )

    def run(
        self,
        fits: Fits,
        links: pd.DataFrame,
        permuted: stats.Null | None,
        *,
        sites: np.ndarray,
        reasons: np.ndarray,
        n_jobs: int,
    ) -> tuple[Tables, dict[str, Any]]:
        """Analyse outcomes x units of fits. `links` has each `feature` and `gene` with its `kind` and `unit`."""
        predictors, outcomes = list(self.directions), list(self.proportions)
        types = links.groupby("unit")["kind"].first().to_numpy()
        counts = np.bincount(types, ~np.isnan(fits.beta).all(axis=0), len(predictors))
        kinds = [self._kind(name, int(count)) for name, count in zip(predictors, counts, strict=True)]
        if len(outcomes) == 1:
            warn(f"With the one outcome {outcomes[0]!r} there are no patterns, so this is the separate analysis.")
        with single_threaded_blas():
            results = stats.analyse(
                fits, types, kinds, list(self.proportions.values()), permuted, self.settings, n_jobs=n_jobs
            )
        params = asdict(self.settings) | {
            "predictors": predictors,
            "outcomes": outcomes,
            "directions": list(self.directions.values()),
            "fwer_predictors": self.by_fwer,
            "alternative_proportion": self.proportions,
            "n_permutations": max(permuted.counts) if permuted else 0,
        }
        return result_tables(results, links, predictors, outcomes, sites, reasons), params

    def _kind(self, name: str, count: int) -> stats.Kind:
        if name in self.by_fwer or len(self.proportions) == 1:
            return stats.Kind(self.directions[name], "fwer" if name in self.by_fwer else "separate", has_mixture=False)
        if count >= _ENOUGH_FOR_JOINT_CALLS:
            return stats.Kind(self.directions[name], "joint", has_mixture=True)
        warn(
            f"Only {count} {name!r} predictors, and the mixture is unreliable under {_ENOUGH_FOR_JOINT_CALLS}: "
            "their calls are those of the separate analysis, one outcome at a time."
        )
        return stats.Kind(self.directions[name], "separate", has_mixture=count >= _ENOUGH_FOR_POSTERIORS)


def store(holder: _data.Data, key: str, tables: Tables, params: Mapping[str, Any]) -> None:
    """Write the result, and say what it holds."""
    _data.store_result(holder, key, tool="iprofun", params=params, **tables)
    found = tables["associations"]
    logger.info(
        "iProFun: %d genes; %d of %d associations significant. See uns[%r].",
        *(found["gene"].nunique(), found["significant"].sum(), found["beta"].count(), key),
    )
