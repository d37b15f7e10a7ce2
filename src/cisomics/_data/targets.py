"""COCOA's targets: phenotypes, embeddings and loadings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cisomics._data.covariates import check_finite, numbers_or_groups
from cisomics._data.methylmix import holds_fit
from cisomics._data.modality import Mask, Modality
from cisomics._data.mofa import restack_if_needed
from cisomics._data.samples import default_samples, sample_types
from cisomics._data.tracks import feature_values, named_driver
from cisomics._messages import examples, logger, suggest

_COMPONENT_PREFIXES = {"X_pca": "PC", "PCs": "PC", "X_mofa": "Factor", "LFs": "Factor"}
MIN_SAMPLES = 3


def target_table(mod: Modality, names: Sequence[str], *, mask: Mask, n_components: int) -> pd.DataFrame:
    """Return samples x targets as floats, missing wherever a sample is not used for a target."""
    allowed = mod.samples if mask is None else default_samples(mod, mask)
    parts = []
    for name in names:
        if (components := embedding(mod, name, n_components)) is not None:
            parts.append(components.reindex(allowed))
        else:
            column = _target_column(mod, name)
            parts.append(_coded(column[phenotype_samples(mod, column, mask)]))
    table = pd.concat([part.reindex(mod.samples) for part in parts], axis=1).dropna(how="all")
    if table.columns.has_duplicates:
        msg = f"Targets {examples(table.columns[table.columns.duplicated()])} are given twice. Run them separately."
        raise ValueError(msg)
    for name, values in table.items():
        check_finite(values, f"Target {name!r}")
        if values.count() < MIN_SAMPLES or values.nunique() < 2:
            msg = (
                f"Target {name!r} has {values.nunique()} distinct values in {values.count()} samples of {mod}. "
                f"A target has to vary, in at least {MIN_SAMPLES} samples; check that the sample names match."
            )
            raise ValueError(msg)
    return table


def _target_column(mod: Modality, name: str) -> pd.Series:
    """Find a sample column, a `modality:feature`, or a driver's DM-values."""
    data, column = mod.holders()[-1], mod.find_column(name)
    column = feature_values(data, name) if column is None else column
    if column is None and any(map(holds_fit, getattr(data, "mod", {"": data}).values())):
        column, _ = named_driver(data, name, None, sample_keys(mod))
    if column is None:
        msg = f"Target {name!r} is neither a column of `.obs` nor a key of `.obsm`. {suggest(name, sample_keys(mod))}"
        raise KeyError(msg)
    return column.reindex(mod.samples).rename(name)


def embedding(mod: Modality, key: str, n_components: int) -> pd.DataFrame | None:
    """Return samples x components, unless `key` is no key of `.obsm`, or is a sample column too."""
    holder = next((holder for holder in mod.holders() if key in _embeddings(holder)), None)
    if holder is None or mod.find_column(key) is not None:
        return None
    return _components(holder.obsm[key], key, holder.obs_names, n_components).reindex(mod.samples)


def loading_table(mod: Modality, key: str, *, n_components: int) -> pd.DataFrame:
    """Return features x components, from the modality's `.varm` or the MuData's."""
    features = mod.adata.var_names
    if key in mod.adata.varm:
        return _components(mod.adata.varm[key], key, features, n_components)
    if mod.parent is not None and key in mod.parent.varm and key not in mod.parent.mod:
        # Names repeat across modalities, so first cut out this modality's rows.
        own = np.ravel(mod.parent.varm[mod.name])
        table = _components(restack_if_needed(mod, mod.parent, key), key, mod.parent.var_names, n_components)[own]
        if table.index.equals(features):
            return table
        if table.index.has_duplicates or not features.isin(table.index).all():
            msg = f"`varm[{key!r}]` of the MuData no longer matches the features of {mod}. Compute it again."
            raise ValueError(msg)
        return table.reindex(features)
    known = [name for holder in mod.holders() for name in holder.varm if name not in getattr(holder, "mod", ())]
    msg = f"There are no loadings {key!r} in `.varm`. {suggest(key, known)}"
    raise KeyError(msg)


def sample_keys(mod: Modality) -> list[str]:
    """List the sample columns and the embeddings."""
    return [key for holder in mod.holders() for key in (*holder.obs.columns, *_embeddings(holder))]


def _embeddings(holder: Any) -> list[str]:
    return [key for key in holder.obsm if key not in getattr(holder, "mod", ())]


def _components(values: Any, key: str, index: pd.Index, n_components: int) -> pd.DataFrame:
    if isinstance(values, pd.DataFrame):
        table = values if values.index.equals(index) else values.reindex(index)
        return table.iloc[:, :n_components].astype(np.float64).rename(columns=str)
    array = np.ma.filled(np.ma.asarray(values, dtype=np.float64), np.nan).reshape(len(index), -1)[:, :n_components]
    prefix = _COMPONENT_PREFIXES.get(key, f"{key.removeprefix('X_')}_")
    return pd.DataFrame(array, index=index, columns=[f"{prefix}{i + 1}" for i in range(array.shape[1])])


def phenotype_samples(mod: Modality, column: pd.Series, mask: Mask) -> pd.Index:
    """Use the mask, or the tumours, unless the column does not vary among them, as when it tells them from normals."""
    tumours = default_samples(mod, mask)
    others = column.drop(tumours).dropna()
    if mask is not None or len(column[tumours].dropna().unique()) > 1 or others.isin(column[tumours]).all():
        return tumours
    logger.info("Column %r does not vary among the tumours, so normals are used too.", column.name)
    return mod.samples[(sample_types(mod) != "control").to_numpy()]


def _coded(column: pd.Series) -> pd.DataFrame:
    """Code ordered levels by rank, two levels as 0 and 1, and more as one target a level."""
    name = str(column.name)
    values = numbers_or_groups(column)
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return values.to_frame(name)
    codes = values.cat.codes.astype(np.float64).where(values.notna())
    levels = values.cat.categories
    if values.cat.ordered or len(levels) <= 2:
        logger.info("Coding target %r as 0, 1, ... for %s.", name, examples(levels, 8))
        return codes.to_frame(name)
    indicators = {f"{name}={level}": (codes == code).astype(np.float64) for code, level in enumerate(levels)}
    return pd.DataFrame(indicators).where(codes.notna(), axis=0)
