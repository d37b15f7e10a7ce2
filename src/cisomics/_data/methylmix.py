"""A stored MethylMix result: a fit, one cohort's part of it, or a prediction."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from cisomics._blocks import Matrix
from cisomics._data.choosing import check_named
from cisomics._data.covariates import as_names
from cisomics._data.modality import Data, Modality, check_data, holding_modality, modality
from cisomics._data.results import find_result, has_result, is_result, renamed_features, store_result
from cisomics._data.tables import read_table, storable
from cisomics._messages import examples, logger, suggest
from cisomics._types import Floats, Ints

PREDICTION, _DM_VALUES = "methylmix_predict", "dm_values"
_SHARED_COLUMNS = ("gene", "chromosome", "start", "end", "probes")


def cohort_layer(key: str) -> str:
    """Name the layer that has each case's state in its own cohort's fit."""
    return f"{key}_cohorts"


def by_state(mixtures: pd.DataFrame, field: str) -> Floats:
    """Return features x states of one field."""
    return mixtures.filter(regex=rf"^{field}_\d+$").to_numpy(np.float64)


def state_values(mixtures: pd.DataFrame, states: Ints) -> Floats:
    """Turn samples x features of states into DM-values."""
    return np.where(states >= 0, by_state(mixtures, "dm_value")[np.arange(len(mixtures)), states], np.nan)


@dataclass(frozen=True)
class Fit:
    """The parts of a result, as far as their samples and features are still in the object."""

    mod: Modality
    key: str
    cohort: str | None

    @property
    def stored(self) -> Mapping[str, Any]:
        """The entry of `.uns`."""
        return self.mod.adata.uns[self.key]

    @property
    def params(self) -> Mapping[str, Any]:
        """The arguments of the run."""
        return self.stored["params"]

    @property
    def is_prediction(self) -> bool:
        """Whether the states were fitted on other samples. Its features need not be the modality's."""
        return self.params["tool"] == PREDICTION

    @property
    def has_reference(self) -> bool:
        """Whether states have DM-values, and not only means."""
        return self.params.get("reference") is not None

    @property
    def cohorts(self) -> list[str]:
        """The cohorts that were fitted apart."""
        return list(self.stored["cohort_samples"]["cohort"].unique()) if "cohort_samples" in self.stored else []

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row per feature and gene."""
        return read_table(self.stored["pairs"] if self.cohort is None else self._own("cohort_pairs"))

    @cached_property
    def drivers(self) -> pd.DataFrame:
        """The rows of `pairs` that are drivers."""
        return self.pairs[self.pairs["driver"]]

    @cached_property
    def driver_features(self) -> pd.Index:
        """The drivers, in stored order."""
        return self.var.index[self.var.index.isin(self.drivers["feature"])]

    @cached_property
    def var(self) -> pd.DataFrame:
        """The features' own columns."""
        if self.is_prediction:
            return self.stored["features"]
        mixtures: Any = self.mod.adata.varm.get(self.key, {"n_states": np.zeros(self.mod.adata.n_vars)})
        fitted = self.mod.adata.var_names[np.asarray(mixtures["n_states"]) > 0].astype(object)
        if not fitted.isin(self.stored["pairs"]["feature"].to_numpy(object)).all():
            raise renamed_features(self.mod, "methylmix")
        return self.mod.var

    @cached_property
    def mixtures(self) -> pd.DataFrame:
        """A row per feature. A cohort has only those that were fitted."""
        if self.cohort is not None:
            return read_table(self._own("cohort_mixtures")).set_index("feature").rename_axis(None)
        return self.stored["mixtures"] if self.is_prediction else self.mod.adata.varm[self.key]

    @cached_property
    def cases(self) -> pd.Index:
        """The samples that have states."""
        return self._present("samples", is_reference=False)

    @cached_property
    def normals(self) -> pd.Index:
        """The reference samples."""
        return self._present("reference_samples", is_reference=True)

    def _own(self, name: str) -> pd.DataFrame:
        table = self.stored[name]
        return table[table["cohort"] == self.cohort].drop(columns="cohort")

    def _present(self, name: str, *, is_reference: bool) -> pd.Index:
        used = self.params[name]
        if self.cohort is not None:
            samples = self._own("cohort_samples")
            used = samples.loc[samples["is_reference"] == is_reference, "sample"]
        return self.mod.samples[self.mod.samples.isin(used)]

    def _columns(self, features: pd.Index) -> Ints:
        return self.var.index.get_indexer_for(features)

    def _predicted(self, name: str, samples: pd.Index, features: pd.Index) -> np.ndarray:
        return self.stored[name][np.ix_(pd.Index(self.params["samples"]).get_indexer(samples), self._columns(features))]

    def states(self, features: pd.Index) -> Ints:
        """Return cases x features of states, -1 for none."""
        return self.state_matrix(features).read().astype(np.int8)

    def state_matrix(self, features: pd.Index) -> Matrix:
        """Select those without reading them."""
        if self.is_prediction:
            return Matrix.of(self._predicted("states", self.cases, features))
        layer = self.key if self.cohort is None else cohort_layer(self.key)
        return self.mod.matrix(self.cases, layer).select(columns=self._columns(features))

    def beta_values(self, samples: pd.Index, features: pd.Index) -> Floats:
        """Return samples x features as they are now."""
        if self.is_prediction:
            return self._predicted("values", samples, features)
        layer = self.params.get("layer")
        layer = layer.get(self.params["mod"]) if isinstance(layer, Mapping) else layer
        return self.mod.matrix(samples, layer).select(columns=self._columns(features)).read()

    def expression(self, gene: str) -> pd.Series:
        """Return a gene's expression, which is empty if there is none. Without a filter, it is that of `rna`."""
        name, layers = self.params.get("expression_mod") or "rna", self.params.get("layer")
        if self.mod.parent is None or name not in self.mod.parent.mod:
            return pd.Series(dtype=np.float64)
        measured = modality(self.mod.parent, name)
        columns = measured.genes().query("gene == @gene")["position"].to_numpy()[:1]
        matrix = measured.matrix(measured.samples, layers.get(name) if isinstance(layers, Mapping) else None)
        return pd.DataFrame(matrix.select(columns=columns).read(), measured.samples).mean(axis=1).astype(np.float64)

    def model(self) -> AnnData:
        """Return the drivers' part of the result, in an AnnData without samples."""
        features = self.driver_features
        var = self.var.iloc[self._columns(features)].filter(_SHARED_COLUMNS)
        # As categoricals, the columns would keep the labels of all the other features.
        var, mixtures = (storable(read_table(own).set_axis(features)) for own in (var, self.mixtures.loc[features]))
        model = AnnData(np.empty((0, len(features))), var=var, uns=self._genome())
        model.varm["methylmix"], model.layers["methylmix"] = mixtures, np.empty(model.shape, np.int8)
        pairs = self.drivers[self.drivers["feature"].isin(features)].reset_index(drop=True)
        params: dict[str, Any] = dict(self.params) | {
            "samples": [],
            "reference_samples": [],
            "layer": None,
            "cohort": None,
        }
        store_result(model, "methylmix", tool="methylmix", params=params, pairs=pairs)
        return model

    def _genome(self) -> dict[str, Any]:
        return next(({"genome": own.uns["genome"]} for own in self.mod.holders() if "genome" in own.uns), {})

    def annotated(self, values: Floats, features: pd.Index, states: Ints) -> AnnData:
        """Give cases x features their sample columns, their states, their calls and the genes that they drive."""
        genes = self.drivers.dropna(subset="gene").groupby("feature")["gene"].agg(";".join).astype(object)
        mixtures = self.mixtures.loc[features]
        var = self.var.iloc[self._columns(features)]
        var = var.assign(
            gene=genes.reindex(features), direction=mixtures["direction"], prevalence=mixtures["prevalence"]
        )
        obs = self.mod.sample_table().loc[self.cases].copy()
        return AnnData(values, obs=obs, var=storable(var), uns=self._genome(), layers={"state": states})

    def dm_values(self) -> AnnData:
        """Return cases x drivers."""
        features = self.driver_features
        states = self.states(features)
        return self.annotated(state_values(self.mixtures.loc[features], states), features, states)

    def find(self, name: str, gene: str | None = None) -> pd.Series:
        """Return the fitted pair that a feature's or a gene's name means: a driver first, then the best R²."""
        pairs, (name,) = self.pairs[self.pairs["feature"].isin(self.var.index)], as_names([name])
        is_feature = pairs["feature"] == name
        named = pairs[is_feature if is_feature.any() else pairs["gene"] == name]
        if not len(named):
            known = [*pairs["gene"].dropna().unique(), *pairs["feature"].iloc[:100_000]]
            msg = f"The result has no feature or gene {name!r}. {suggest(name, known)}"
            raise KeyError(msg)
        if gene is not None:
            named = named[named["gene"].isin(check_named("gene", gene, named["gene"].dropna()))]
        if not len(fitted := named[named["n_states"] > 0]):
            msg = (
                f"{name!r} was not fitted: {examples(named['skipped'].fillna('not functional').unique())}. "
                "To fit it anyway, run `cisomics.tl.methylmix` with `expression_mod=None` and a `mask_var`."
            )
            raise ValueError(msg)
        best = fitted.sort_values(["driver", "r2", "prevalence"], ascending=False).iloc[0]
        if len(fitted) > 1:
            logger.info("Of %d pairs for %r, taking %s with %s.", len(fitted), name, best["feature"], best["gene"])
        return best


def modality_or_dm_values(data: Data, name: str) -> Modality:
    """Pick a modality, or else the drivers' DM-values, as `dm_values` or by the key of a MethylMix result."""
    if not names_dm_values(data, name):
        return modality(data, name)
    if not (table := find_fit(data, "methylmix" if name == _DM_VALUES else name, None).dm_values()).n_vars:
        msg = "MethylMix found no driver, so there are no DM-values."
        raise ValueError(msg)
    return Modality(name, table, data if isinstance(data, MuData) else None)


def names_dm_values(data: Data, name: str) -> bool:
    """Say whether a name stands for DM-values, and not for a modality."""
    if not isinstance(data, MuData) or name in data.mod:
        return False
    return name == _DM_VALUES or any(has_result(data, tool, name) for tool in ("methylmix", PREDICTION))


def holds_fit(data: Data) -> bool:
    """Say whether an AnnData has a fit or a prediction under the default key."""
    return any(is_result(data.uns.get(tool), tool) for tool in ("methylmix", PREDICTION))


def find_fit(data: Data, key: str, mod: str | None, cohort: str | None = None) -> Fit:
    """Find a fit or a prediction. Where nothing was fitted, the default key means the prediction."""
    holders = (
        list(getattr(data, "mod", {"": check_data(data)}).values()) if mod is None else [modality(data, mod).adata]
    )
    tool = "methylmix"
    if not any(is_result(holder.uns.get(key), tool) for holder in holders):
        for name in (key, PREDICTION) if key == tool else (key,):
            if any(is_result(holder.uns.get(name), PREDICTION) for holder in holders):
                tool, key = PREDICTION, name
                break
    holder, _ = find_result(data, tool, key, mod)
    fit = Fit(holding_modality(data, holder), key, None if cohort is None else str(cohort))
    if fit.cohort is not None:
        if not fit.cohorts:
            msg = "This result has no cohorts. Run `cisomics.tl.methylmix` with `cohort`, or leave it out here."
            raise ValueError(msg)
        check_named("cohort", fit.cohort, fit.cohorts)
    return fit
