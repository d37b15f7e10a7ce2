"""One MethylMix fit: of a cohort, or of several pooled."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import Matrix
from cisomics._stats import methylmix as stats
from cisomics._stats.beta_states import label_samples
from cisomics._stats.methylmix.pairs import MIN_GROUP, Sign, oriented
from cisomics._stats.multiple_testing import benjamini_hochberg
from cisomics._types import Bools, Floats, Ints
from cisomics.tl._methylmix_expression import Expression, Groups

ExpressionTest = Literal["regression", "pairs", "both", "empirical"]

_FIT_BLOCK = 256
_PAIR_LEVEL = 0.05
_CALLS = ("n_states", "direction", "prevalence", "converged")
_LEADING = ("feature", "gene", "functional", "n_states", "direction", "prevalence", "driver", "skipped")
_STATISTICS = ("slope", "r2", "pvalue", "n", "converged", "log_fold_change")


@dataclass(frozen=True)
class Settings:
    """The arguments of `tl.methylmix` that every cohort shares."""

    expression_test: ExpressionTest
    sign: Sign
    pool_reference: bool | None
    max_pvalue: float
    min_r2: float
    cross_validate: bool
    max_states: int
    min_difference: float
    search: stats.Search
    state_test: stats.StateTest
    empirical_fdr: bool

    @property
    def columns(self) -> list[str]:
        """The columns of the table of pairs."""
        optional = ["r2_cv"] * self.cross_validate + ["pair_pvalue", "pair_padj"] * (
            self.expression_test != "regression"
        )
        return [*_LEADING, *_STATISTICS, *optional] + ["empirical_pvalue"] * (self.expression_test == "empirical")


@dataclass(frozen=True)
class Result:
    """The pairs, and the mixtures of the features at `positions`."""

    pairs: pd.DataFrame
    cases: pd.Index
    normals: pd.Index
    positions: Ints
    mixtures: pd.DataFrame


@dataclass(frozen=True)
class Fitter:
    """The data and the settings, ready to be fitted on any of the samples."""

    signal: _data.Modality
    methylation: Matrix
    samples: pd.Index
    pairs: pd.DataFrame
    expression: Expression | None
    settings: Settings
    n_jobs: int

    def fit(self, cases: pd.Index, normals: pd.Index, *, unimodal_only: bool = False) -> Result:
        """Filter the pairs, fit their features, and call the drivers."""
        settings = self.settings
        pairs, passes = self._filter(cases, normals)
        fitted = np.unique(pairs["position"].to_numpy()[passes])
        if unimodal_only:
            is_mixed = self._mixtures(self._values(normals), fitted, len(normals)).n_states > 1
            pairs.loc[passes & pairs["position"].isin(fitted[is_mixed]), "skipped"] = "several states in the reference"
            fitted = fitted[~is_mixed]
        positions, mixtures, problems = self._states(cases, normals, fitted)
        pairs["skipped"] = (
            pairs["position"].map(problems).where(passes).astype(object).where(pd.notna, pairs["skipped"])
        )
        places = pd.Index(positions).get_indexer(pairs["position"])
        pairs = pairs.assign(place=places).join(with_blanks(mixtures[list(_CALLS)], places))

        is_differential = passes & (pairs["direction"] != "none").to_numpy()
        if self.expression is not None and len(normals):
            samples = cases if settings.pool_reference is False else cases.append(normals)
            states = (
                self._values(cases)
                .select(columns=positions)
                .transformed(
                    label_samples,
                    given=_data.by_state(mixtures, "cut").__getitem__,
                    dtype=np.int8,
                    n_jobs=self.n_jobs,
                    label="MethylMix states",
                )
            )
            groups = Groups.of(cases, Matrix.of(states), mixtures)
            pairs = pairs.join(self._compare(self.expression, pairs[is_differential], groups, samples))
            if settings.expression_test != "regression":
                is_untested = is_differential & pairs["pair_pvalue"].isna()
                pairs.loc[is_untested, "skipped"] = f"constant expression, or a group of under {MIN_GROUP} samples"
                passes = pairs["passes"].astype("boolean").to_numpy(bool, na_value=False)
        functional = pd.array([pd.NA] * len(pairs) if self.expression is None else passes, dtype="boolean")
        driver = passes & (is_differential if len(normals) else places >= 0)
        pairs = pairs.assign(functional=functional, driver=driver).reindex(columns=settings.columns)
        return Result(pairs, cases, normals, positions, mixtures)

    def _values(self, samples: pd.Index) -> Matrix:
        return self.methylation.select(rows=self.samples.get_indexer(samples))

    def _states(self, cases: pd.Index, normals: pd.Index, features: Ints) -> tuple[Ints, pd.DataFrame, pd.Series]:
        """Return the features that could be fitted, their mixtures, and why each of the others could not."""
        settings, matrix = self.settings, self._values(cases.append(normals))
        fits = self._mixtures(matrix, features, len(cases))
        states = stats.call_states(
            fits, has_reference=len(normals) > 0, test=settings.state_test, min_difference=settings.min_difference
        )
        positions = features[has_states := fits.n_states > 0]
        mixtures = _mixture_table(states)[has_states].set_axis(self.signal.adata.var_names[positions])
        problems = pd.Series("no values in the reference samples", features, object)
        problems[fits.n_values < stats.MIN_VALUES] = f"fewer than {stats.MIN_VALUES} cases with a value"
        return positions, mixtures, problems[~has_states]

    def _filter(self, cases: pd.Index, normals: pd.Index) -> tuple[pd.DataFrame, Bools]:
        """Return the pairs with their regressions, or the reason why they have none, and which are worth a fit."""
        settings, expression = self.settings, self.expression
        if expression is None:
            return self.pairs.assign(skipped=pd.Series(None, self.pairs.index, object)), np.ones(len(self.pairs), bool)
        skipped = expression.why_unmeasured(self.pairs["gene"])
        if settings.expression_test in ("pairs", "empirical") or skipped.notna().all():
            return self.pairs.assign(skipped=skipped), skipped.isna().to_numpy()
        samples = cases.append(normals) if settings.pool_reference else cases
        pairs = self.pairs.join(
            expression.regress(self.pairs, samples, self._values, cross_validate=settings.cross_validate)
        )
        passes = (oriented(pairs["slope"].to_numpy(), settings.sign) > 0) & (pairs["pvalue"] < settings.max_pvalue)
        passes &= pairs["r2_cv" if settings.cross_validate else "r2"] > settings.min_r2
        skipped = skipped.where(skipped.notna(), pairs["skipped"].astype(object))
        return pairs.assign(skipped=skipped, n=pairs["n"].astype(np.float64)), passes.to_numpy()

    def _compare(self, expression: Expression, pairs: pd.DataFrame, groups: Groups, samples: pd.Index) -> pd.DataFrame:
        """Give the differential pairs their fold change and, if it is asked for, the pair test."""
        test, sign = self.settings.expression_test, self.settings.sign
        found = expression.compare(pairs, groups, samples, None if test == "regression" else sign)
        if test == "regression":
            return found
        pvalues, is_tested = found["pair_pvalue"].to_numpy(copy=True), found["pair_pvalue"].notna().to_numpy()
        passes = pvalues < _PAIR_LEVEL
        if test == "empirical" and is_tested.any():
            empirical, pooled = expression.against_other_genes(pairs[is_tested], groups, samples, sign)
            found.loc[is_tested, "empirical_pvalue"] = empirical
            passes[is_tested] &= empirical < _PAIR_LEVEL
            pvalues[is_tested] = np.maximum(pvalues[is_tested], pooled)
        found["pair_padj"] = benjamini_hochberg(pvalues)
        if test != "empirical" or self.settings.empirical_fdr:
            passes &= found["pair_padj"].to_numpy() < _PAIR_LEVEL
        return found.assign(passes=passes)

    def _mixtures(self, matrix: Matrix, features: Ints, n_cases: int) -> stats.Mixtures:
        max_states, search = self.settings.max_states, self.settings.search

        def work(block: Floats, _: slice | None = None) -> stats.Mixtures:
            cases, normals = (np.ascontiguousarray(part.T, np.float64) for part in np.split(block, [n_cases]))
            return stats.fit_block(cases, normals, max_states=max_states, search=search)

        matrix = matrix.select(columns=features)
        blocks = list(matrix.map(work, n_jobs=self.n_jobs, label="MethylMix mixtures", width=_FIT_BLOCK))
        return stats.Mixtures.concatenate(blocks or [work(matrix.read())])


def _mixture_table(states: stats.States) -> pd.DataFrame:
    columns = dict(states.per_feature)
    for name, values in (states.per_state | {"cut": states.cuts}).items():
        columns |= {f"{name}_{state}": column for state, column in enumerate(values.T)}
    columns |= {f"bic_{size}": column for size, column in enumerate(states.bic.T, start=1)}
    return pd.DataFrame(columns)


def with_blanks(mixtures: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """Take these rows. Row -1 is that of a feature that was not fitted."""
    blanks: dict[str, Any] = {"n_states": 0, "direction": "none", "converged": False}
    padded = pd.DataFrame({name: np.append(own, blanks.get(str(name), np.nan)) for name, own in mixtures.items()})
    return pd.DataFrame({name: own.array[rows] for name, own in _data.storable(padded).items()}, copy=False)
