"""Changing a modality's values and axes, in a way that leaves its MuData consistent."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from scipy import sparse

from cisomics._data.modality import Data, Modality, editable, modality
from cisomics._data.tables import savable_columns
from cisomics._genome import has_coordinates
from cisomics._types import Bools


def combine(assays: Mapping[str, AnnData], **slots: Any) -> MuData:
    """Make a MuData of these modalities, with any `slots` that were stored with them."""
    with _quiet_mudata():
        return MuData(dict(assays), **slots)


@contextmanager
def _quiet_mudata() -> Iterator[None]:
    # mudata warns that genes recur across modalities, which is the point here, and of its own changing defaults.
    with warnings.catch_warnings(action="ignore"):
        yield


def changeable(data: Data, mod: str, *, copy: bool) -> tuple[Data, Modality]:
    """Return the object whose values and axes may be changed, and its modality."""
    if getattr(data, "isbacked", False):
        msg = (
            "Preprocessing would change the file behind this backed object. Read it into memory, or open it with "
            "`cisomics.io.read_lazy`."
        )
        raise ValueError(msg)
    data = editable(data, copy=copy)
    if 0 in (found := modality(data, mod)).adata.shape:
        msg = f"Nothing to preprocess: {found} has {found.adata.n_obs} samples and {found.adata.n_vars} features."
        raise ValueError(msg)
    return data, found


def set_values(mod: Modality, layer: str | None, values: Any) -> None:
    """Replace `.X` or a layer."""
    if layer is None:
        mod.adata.X = values
    else:
        mod.adata.layers[layer] = values


def subset(
    mod: Modality, *, samples: Bools | None = None, features: Bools | None = None, names: pd.Index | None = None
) -> None:
    """Keep some samples and features, and give those features new `names`."""
    kept = [
        np.ones(size, bool) if mask is None else mask
        for mask, size in zip((samples, features), mod.adata.shape, strict=True)
    ]
    if all(mask.all() for mask in kept) and names is None:
        return
    parent = mod.parent
    before = None if parent is None else feature_rows(parent)
    # As scanpy's filters do: references to the modality stay valid.
    if not kept[0].all():
        mod.adata._inplace_subset_obs(kept[0])
    if not kept[1].all():
        mod.adata._inplace_subset_var(kept[1])
    if names is not None:
        mod.adata.var_names = names
    if parent is not None and before is not None:
        _rebuild(parent, before | {mod.name: before[mod.name][kept[1]]})


def add_modality(mdata: MuData, name: str, assay: AnnData) -> None:
    """Add or replace a modality of samples that the MuData has. Its features get zeros in the MuData's `.varm`."""
    rows = feature_rows(mdata) | {name: np.full(assay.n_vars, -1)}
    mdata.mod[name] = assay
    _rebuild(mdata, rows)


def feature_rows(mdata: MuData) -> dict[str, np.ndarray]:
    """Give each modality's features their rows on the MuData's axis."""
    rows = {}
    for name, assay in mdata.mod.items():
        positions = np.ravel(mdata.varmap[name]).astype(np.int64) if name in mdata.varmap else np.zeros(0, np.int64)
        if not np.array_equal(np.sort(positions[positions > 0]), np.arange(1, assay.n_vars + 1)):
            msg = f"The features of modality {name!r} were changed behind the MuData's back. Call `mdata.update()`."
            raise ValueError(msg)
        rows[name] = np.argsort(positions, kind="stable")[len(positions) - assay.n_vars :]
    return rows


def _rebuild(mdata: MuData, old_rows: dict[str, np.ndarray]) -> None:
    """Index the MuData afresh and carry its own slots over. Its `update` mixes up features that share a name."""
    slots = {name: dict(getattr(mdata, name)) for name in ("obsm", "varm", "obsp", "varp")}
    assays, obs, var, uns = dict(mdata.mod), mdata.obs, mdata.var, mdata.uns
    vars(mdata).clear()  # or mudata 0.3 skips an axis whose names it has seen before
    with _quiet_mudata():
        mdata.__init__(assays)
    var_rows = np.empty(mdata.n_vars, np.int64)
    for name, rows in feature_rows(mdata).items():
        var_rows[rows] = old_rows[name]
    obs_rows = obs.index.get_indexer(mdata.obs_names)
    mdata.obs, mdata.var, mdata.uns = obs.reindex(mdata.obs_names), _take(var, var_rows, mdata.var_names), uns
    for slot, entries in slots.items():
        rows, index = (obs_rows, mdata.obs_names) if slot.startswith("obs") else (var_rows, mdata.var_names)
        for key in entries.keys() - mdata.mod.keys():
            getattr(mdata, slot)[key] = _take(entries[key], rows, index, is_square=slot.endswith("p"))


def _take(values: Any, rows: np.ndarray, index: pd.Index, *, is_square: bool = False) -> Any:
    """Pick rows; -1 gives an empty one."""
    if isinstance(values, pd.DataFrame):
        taken = values.reset_index(drop=True).reindex(rows).set_axis(index)
        return savable_columns(taken) if (rows < 0).any() else taken
    if sparse.issparse(values):
        taken = sparse.diags_array(rows >= 0, dtype=values.dtype) @ values.tocsr()[rows]
    else:
        taken = values[rows]
        taken[rows < 0] = 0
    return _take(taken.T, rows, index).T if is_square else taken


def label_genome(data: Data, build: str, *, is_stated: bool) -> None:
    """Name a cohort's build, unless that would lend it to coordinates whose build nobody gave."""
    placed = [own for own in getattr(data, "mod", {}).values() if has_coordinates(own.var.columns)]
    if is_stated or all("genome" in own.uns for own in placed):
        data.uns["genome"] = build
