"""A stored iProFun result."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cisomics._data.choosing import check_named
from cisomics._data.methylmix import modality_or_dm_values
from cisomics._data.modality import Data, Modality
from cisomics._data.results import find_result, renamed_features, store_result
from cisomics._data.tables import read_table
from cisomics._data.values import cna_placeholders

PREDICTOR_KEYS = ["gene", "predictor", "feature"]
_ABSENT_BEFORE_0_5 = ("fdr", "separate_efdr", "separate_fdr")


@dataclass(frozen=True)
class Effects:
    """The parts of a result, and the cohort's values behind it."""

    data: Data
    stored: Mapping[str, Any]
    key: str

    @property
    def params(self) -> Mapping[str, Any]:
        """The arguments of the run."""
        return self.stored["params"]

    @property
    def predictors(self) -> list[str]:
        """The types of predictor."""
        return list(self.params["predictors"])

    @property
    def outcomes(self) -> list[str]:
        """The outcomes, in the order of a pattern's digits."""
        return list(self.params["outcomes"])

    @cached_property
    def associations(self) -> pd.DataFrame:
        """A row per predictor feature, gene and outcome; a predictor's rows follow each other."""
        table = read_table(self.stored["associations"])
        if "method" not in table:
            by_fwer = table["predictor"].isin(self.params["fwer_predictors"])
            table = table.assign(**dict.fromkeys(_ABSENT_BEFORE_0_5, np.nan), method=np.where(by_fwer, "fwer", "joint"))
        return table

    @cached_property
    def features(self) -> pd.DataFrame:
        """A row per predictor feature and gene."""
        return read_table(self.stored["associations"].iloc[:: len(self.outcomes)][PREDICTOR_KEYS])

    def wide(self, column: str) -> np.ndarray:
        """Return a column as `features` x outcomes."""
        return self.stored["associations"][column].to_numpy().reshape(-1, len(self.outcomes))

    @cached_property
    def posteriors(self) -> pd.DataFrame:
        """`features` x patterns. Results of 0.4 and before have them only in `.varm`."""
        if "posteriors" in self.stored:
            return read_table(self.stored["posteriors"]).drop(columns=PREDICTOR_KEYS)
        by_type = self.features.groupby("predictor", sort=False)["feature"]
        tables: Any = [self.modality(str(name)).adata.varm[self.key] for name, _ in by_type]
        parts = [own[~own.index.duplicated()].reindex(rows) for own, (_, rows) in zip(tables, by_type, strict=True)]
        return pd.concat(parts, ignore_index=True)

    def joined(self, chosen: np.ndarray, empty: str | None) -> np.ndarray:
        """Name each row's chosen outcomes, as in `rna+protein`."""
        kinds, rows = np.unique(chosen @ (1 << np.arange(chosen.shape[1])), return_inverse=True)
        names = ["+".join(own for bit, own in enumerate(self.outcomes) if kind >> bit & 1) or empty for kind in kinds]
        return np.array(names, object)[rows]

    def calls(self) -> pd.DataFrame:
        """Add to `features` the outcomes that each is called for, and those that it was not tested on."""
        called, untested = self.wide("significant"), np.isnan(self.wide("beta"))
        return self.features.assign(
            calls=np.where(untested.all(axis=1), "not tested", self.joined(called, "none")),
            n_calls=called.sum(axis=1),
            cascade=self.wide("cascade")[:, 0],
            untested=self.joined(untested, None),
        )

    def store_follow_up(self, key: str, tool: str, params: Mapping[str, Any], **tables: pd.DataFrame) -> None:
        """Write a result that builds on this one, and that goes when this one is replaced."""
        params = {**params, "source": self.key, "samples": self.params["samples"]}
        store_result(self.data, key, tool=tool, params=params, **tables)

    def predictor(self, name: str | None) -> str:
        """Check the name of a type of predictor. By default it is copy number, or else the first."""
        default = "cna" if "cna" in self.predictors else self.predictors[0]
        return check_named("predictor", default if name is None else name, self.predictors)[0]

    def cascade_genes(self, predictor: str) -> pd.DataFrame:
        """List the genes with a predictor that was tested on all outcomes: `cascade`, and a `score` for being one."""
        if len(self.outcomes) < 2:
            msg = f"This result has the one outcome {self.outcomes[0]!r}, and a cascade needs two or more."
            raise ValueError(msg)
        weakest, posterior = self.wide("pvalue").max(axis=1), self.posteriors.iloc[:, -1]
        table = self.features.assign(cascade=self.wide("cascade")[:, 0], score=posterior.fillna(pd.Series(-weakest)))
        table = table[(table["predictor"] == predictor) & ~np.isnan(weakest)]
        if not len(table):
            msg = f"No {predictor!r} predictor was tested on all the outcomes, so there can be no cascade."
            raise ValueError(msg)
        return (
            table.sort_values(["cascade", "score"], ascending=False)
            .drop_duplicates("gene")
            .set_index("gene")
            .sort_index()
        )

    def modality(self, name: str) -> Modality:
        """Return a predictor or an outcome as it is now."""
        if "covariates" not in self.params:
            msg = "This result is from summary statistics, so it has no samples. Run `cisomics.tl.iprofun` on a cohort."
            raise ValueError(msg)
        return modality_or_dm_values(self.data, name)

    def layer(self, name: str) -> str | None:
        """Return the layer that a modality was read from."""
        layer = self.params.get("layer")
        return (
            layer.get(name) if isinstance(layer, Mapping) else layer if name in getattr(self.data, "mod", ()) else None
        )

    def measurements(self, rows: pd.DataFrame) -> pd.DataFrame:
        """List by `gene` the `modality` and `feature` of these associations' predictors, then of their outcomes."""
        roles = {"predictor": ("predictor", "feature"), "outcome": ("outcome", "outcome_feature")}
        parts = [
            rows[["gene", *own]].set_axis(["gene", "modality", "feature"], axis=1).assign(role=role)
            for role, own in roles.items()
        ]
        table = pd.concat(parts).dropna().drop_duplicates()
        order = pd.Index([*self.predictors, *self.outcomes]).get_indexer(table["modality"])
        return table.iloc[np.lexsort((order, pd.factorize(table["gene"])[0]))].reset_index(drop=True)

    def values(self, measurements: pd.DataFrame) -> pd.DataFrame:
        """Return the samples that were fitted x these features, missing where a modality lacks one or the other."""
        mods = {name: self.modality(name) for name in measurements["modality"].unique()}
        samples = pd.Index(sorted(set().union(*self.params["samples"].values())))
        samples = samples[samples.isin(self.data.obs_names)]
        if mods and not any(mod.adata.var_names.isin(measurements["feature"]).any() for mod in mods.values()):
            raise renamed_features(next(iter(mods.values())), "iprofun")
        values = np.full((len(samples), len(measurements)), np.nan)
        for name, mod in mods.items():
            names, is_own = mod.adata.var_names, (measurements["modality"] == name).to_numpy()
            first = pd.Series(np.arange(len(names)), names)[~names.duplicated()]
            columns = first.reindex(measurements["feature"][is_own]).fillna(-1).to_numpy(np.int64)
            rows = samples.isin(mod.samples)
            own = mod.matrix(samples[rows], self.layer(name)).padded(columns).read()
            if name == "cna" and self.params.get("drop_cna_placeholders"):
                own[cna_placeholders(own)] = np.nan
            values[np.ix_(rows, is_own)] = own
        return pd.DataFrame(np.where(np.isinf(values), np.nan, values), samples)


def find_iprofun(data: Data, key: str) -> Effects:
    """Find the result of `tl.iprofun` or `tl.iprofun_from_stats`."""
    return Effects(data, find_result(data, "iprofun", key, None)[1], key)
