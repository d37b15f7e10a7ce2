"""Features, sample columns and components, by the names that a user gives them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from cisomics._data.covariates import as_groups, as_names
from cisomics._data.methylmix import modality_or_dm_values
from cisomics._data.modality import Data, Modality, check_unique_samples, modality
from cisomics._data.targets import embedding, sample_keys
from cisomics._messages import examples, logger, suggest, warn
from cisomics._types import Ints


@dataclass(frozen=True)
class Variables:
    """Names in the order given: those in `columns` are sample columns, and the others features, at `positions`."""

    mod: Modality
    names: pd.Index
    columns: dict[str, pd.Series]
    positions: Ints

    @property
    def feature_places(self) -> Ints:
        """Where the features stand among the names."""
        return np.flatnonzero(~self.names.isin(list(self.columns)))

    def measured(self, samples: pd.Index) -> pd.Index:
        """Leave out the samples that have none of the variables."""
        if len(self.positions):
            return samples
        return samples[pd.DataFrame(self.columns).loc[samples].notna().any(axis=1).to_numpy()]


def find_variables(
    data: Data, names: str | Iterable[str] | None, mod: str | None, beside: Sequence[str], *, n_components: int
) -> Variables:
    """Find the names, or else all features, in a modality that also has the sample columns `beside`.

    Without `mod`, that is the MuData's own columns if they do, then methylation, then the one modality that does.
    """
    wanted = None if names is None else pd.Index(as_names(names), dtype=object)
    if wanted is not None and not len(wanted):
        msg = "`features` is empty. Name features or sample columns, or leave it out for all the features."
        raise ValueError(msg)
    if mod is not None or not isinstance(data, MuData):
        return _look_up(modality_or_dm_values(data, mod or ""), wanted, n_components)
    check_unique_samples(data.obs_names, "the MuData")
    whole = Modality("", AnnData(obs=pd.DataFrame(index=data.obs_names)), data)
    assays = [modality(data, name) for name in data.mod]
    found = assays if wanted is None else [own for own in (whole, *assays) if _known(own, wanted).all()]
    found = [own for own in found if all(own.find_column(name) is not None for name in beside)] or found
    preferred = [own for own in found if own.name in ("", "methylation")]
    if len(found) > 1 and not preferred:
        msg = f"Modalities {examples(own.name for own in found)} all have these features. Choose one with `mod`."
        raise ValueError(msg)
    if not found and wanted is not None:
        # The error then comes from the modality that has the most of the names.
        found = [max(assays, key=lambda own: _known(own, wanted).sum())]
    return _look_up((preferred or found)[0], wanted, n_components)


def cohorts(mod: Modality, column: str | None, samples: pd.Index) -> dict[str | None, pd.Index]:
    """Split the samples by a column, leaving out those without a label. Without one, all are the cohort `None`."""
    if column is None:
        return {None: samples}
    labels = labelled(mod, column, samples)
    return {str(label): labels.index[labels == label] for label in labels.cat.categories}


def labelled(mod: Modality, column: str, samples: pd.Index) -> pd.Series:
    """Return the groups of those samples that have one."""
    labels = as_groups(mod.column(column)[samples]).dropna()
    if not len(labels):
        msg = f"Column {column!r} is missing for all the {len(samples)} samples used, so it cannot group them."
        raise ValueError(msg)
    if len(labels) < len(samples):
        logger.info("Leaving out %d of %d samples for a missing %r.", len(samples) - len(labels), len(samples), column)
    return labels


def groups_to_compare(mod: Modality, column: str, samples: pd.Index) -> pd.Series:
    """Return the groups of those samples that have one, without groups of a single sample. Two have to be left."""
    labels = labelled(mod, column, samples)
    sizes = labels.value_counts()
    if (sizes > 1).sum() < 2:
        msg = (
            f"Column {column!r} has {examples(sizes.index)} in the samples used, "
            "and two groups of two or more are needed."
        )
        raise ValueError(msg)
    if len(lone := sizes.index[sizes < 2]):
        warn(f"Groups {examples(lone)} of {column!r} have one sample each, and are left out.")
    return labels[~labels.isin(lone)].cat.remove_unused_categories()


def _known(mod: Modality, names: pd.Index) -> np.ndarray:
    return names.isin(mod.adata.var_names) | names.isin(sample_keys(mod))


def _look_up(mod: Modality, names: pd.Index | None, n_components: int) -> Variables:
    features = mod.adata.var_names
    if names is None:
        return Variables(mod, features.astype(object), {}, np.arange(len(features)))
    is_feature, is_column = names.isin(features), names.isin(sample_keys(mod))
    if len(unknown := names[~is_feature & ~is_column]):
        near = suggest(unknown[0], [*sample_keys(mod), *features[:100_000]])
        msg = f"{examples(unknown)}: no feature of {mod}, column of `.obs` or key of `.obsm` is named so. {near}"
        raise KeyError(msg)
    if len(twice := names[(is_feature & is_column) | names.isin(features[features.duplicated()])]):
        msg = f"{examples(twice)} name several things among the features and sample columns of {mod}. Rename one."
        raise ValueError(msg)
    tables = {}
    for name in names[is_column]:
        components = embedding(mod, name, n_components)
        tables[name] = mod.column(name).to_frame(name) if components is None else components
    expanded = pd.Index([own for name in names for own in tables.get(name, [name])], dtype=object)
    if expanded.has_duplicates:
        msg = f"{examples(expanded[expanded.duplicated()])} are given twice. Run them separately."
        raise ValueError(msg)
    columns = {str(name): column for table in tables.values() for name, column in table.items()}
    return Variables(mod, expanded, columns, features.get_indexer_for(names[is_feature]))
