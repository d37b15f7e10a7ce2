"""Results in `.uns`, in a form that survives `.h5mu` and Zarr on every supported anndata."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData

from cisomics._data.modality import Data, modality
from cisomics._messages import examples, logger, warn
from cisomics._version import __version__

FORMAT = 1
MATCHING = "sample_matching"
_FOLLOW_UPS = {
    "cocoa": ("cocoa_profile", "cocoa_regions"),
    "iprofun": tuple(f"iprofun_{name}" for name in ("arms", "hotspots", "hubs", "power", "sensitivity", "subtypes")),
}
_NUMBERS_AS_OBJECTS = ("integer", "floating", "mixed-integer-float")


def check_key(data: Data, key: str) -> None:
    """Refuse a `key_added` that cannot be saved, or that would overwrite what the object itself relies on."""
    reserved = {"genome", *getattr(data, "mod", ())}
    if not isinstance(key, str) or not key or "/" in key or key in reserved:
        msg = f"`key_added` cannot be {key!r}. Use a name without '/' that is not a modality's name or 'genome'."
        raise ValueError(msg)


def check_key_is_free(holder: Data, key: str, tool: str) -> None:
    """Refuse a key that cannot be saved, or under which another tool's result is kept."""
    check_key(holder, key)
    entry = holder.uns.get(key)
    if isinstance(entry, Mapping) and (other := entry.get("params", {}).get("tool", tool)) != tool:
        msg = f"`key_added={key!r}` would overwrite the result of `cisomics.tl.{other}`. Choose another key."
        raise ValueError(msg)


def check_column_is_free(data: Data, key: str, *, is_own: bool) -> None:
    """Refuse to overwrite a column of `.obs` that the tool did not make, or to write one that a modality's hides."""
    if (key in data.obs and not is_own) or any(key in own.obs for own in getattr(data, "mod", {}).values()):
        msg = f"There is a column {key!r} already, which was not made here. Choose another `key_added`."
        raise ValueError(msg)


def store_result(holder: Data, key: str, *, tool: str, params: Mapping[str, Any], **tables: Any) -> None:
    """Write a tool's tables and parameters to `holder.uns[key]`."""
    stamped = {**params, "tool": tool, "version": __version__, "format": FORMAT}
    holder.uns[key] = storable({**tables, "params": stamped})


def remove_follow_ups(holder: Data, key: str, tool: str) -> None:
    """Remove what was derived from an earlier result under this key, which would now describe another analysis."""
    for name, entry in list(holder.uns.items()):
        if any(is_result(entry, own) for own in _FOLLOW_UPS[tool]) and entry["params"]["source"] == key:
            logger.info("Removing uns[%r], which belonged to the earlier result.", name)
            del holder.uns[name]


def storable(value: Any) -> Any:
    """Convert to what both file formats keep: text in tables becomes categorical, and sequences arrays."""
    if isinstance(value, pd.DataFrame):
        columns = {name: _categorical(c) if _is_text(c.dtype) else c.array for name, c in value.items()}
        frame = pd.DataFrame(columns, index=value.index, columns=value.columns)
        # anndata writes the names of rows; making them here keeps the table the same after reading.
        return frame.set_axis(frame.index.astype(str)) if isinstance(frame.index, pd.RangeIndex) else frame
    if isinstance(value, Mapping):
        return {name: storable(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple | pd.Index):
        return np.array([str(entry) for entry in value], dtype=object)
    return value.item() if isinstance(value, np.generic) else value


def savable_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Give a user's table of samples names and types that can be saved."""
    # HDF5 and Zarr read "/" as a folder.
    table = table.rename(columns=lambda name: str(name).replace("/", "_"))
    if table.columns.has_duplicates:
        msg = f"Columns {examples(table.columns[table.columns.duplicated()])} of the samples table are repeated."
        raise ValueError(msg)
    for name, column in table.items():
        if column.dtype == object and pd.api.types.infer_dtype(column) == "boolean":
            table[name] = column.astype("boolean")
        elif column.dtype.kind in "mM":
            table[name] = column.astype(str).where(column.notna())
        elif column.dtype.kind != "i" and (
            isinstance(column.dtype, pd.Float64Dtype) or pd.api.types.infer_dtype(column) in _NUMBERS_AS_OBJECTS
        ):
            table[name] = column.to_numpy(float, na_value=float("nan"))
    return storable(table)


def _is_text(dtype: Any) -> bool:
    return pd.api.types.is_object_dtype(dtype) or isinstance(dtype, pd.StringDtype)


def _categorical(column: pd.Series) -> pd.Categorical:
    codes, labels = pd.factorize(column, sort=True)
    return pd.Categorical.from_codes(codes, categories=pd.Index(labels).astype(str))


def read_table(stored: pd.DataFrame) -> pd.DataFrame:
    """Return a copy of a stored table, with plain text columns."""
    table = stored.reset_index(drop=True)
    text = [name for name, dtype in table.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
    return table.assign(**{str(name): table[name].to_numpy(dtype=object, na_value=np.nan) for name in text})


def find_result(data: Data, tool: str, key: str, mod: str | None) -> tuple[Data, Mapping[str, Any]]:
    """Return a tool's result and the object that holds it. Warn if samples it was fitted on are gone."""
    holders: dict[str, Any] = {"": data}
    # Survival and association are stored on the MuData itself, whichever modality they read.
    is_own = is_result(data.uns.get(key), tool) and mod in (None, data.uns[key]["params"].get("mod"))
    if isinstance(data, MuData) and not is_own:
        holders = dict(data.mod) if mod is None else {mod: modality(data, mod).adata}
    found = [name for name, holder in holders.items() if is_result(holder.uns.get(key), tool)]
    if not found:
        msg = f"There is no {tool} result under the key {key!r}. Run `cisomics.tl.{tool}` first, or pass its `key`."
        raise KeyError(msg)
    if len(found) > 1 and "methylation" not in found:
        msg = f"Modalities {examples(found)} each have a {key!r} result. Choose one with `mod`."
        raise ValueError(msg)
    holder = holders["methylation" if len(found) > 1 else found[0]]
    params = holder.uns[key]["params"]
    if params["format"] > FORMAT:
        msg = f"This result was written by cisomics {params['version']}. Upgrade from {__version__} to read it."
        raise ValueError(msg)
    _warn_if_samples_are_gone(tool, params["samples"], holder.obs_names)
    return holder, holder.uns[key]


def is_result(entry: Any, tool: str) -> bool:
    """Say whether an entry of `.uns` was written by this tool."""
    return isinstance(entry, Mapping) and entry.get("params", {}).get("tool") == tool


def has_result(data: Data, tool: str, key: str) -> bool:
    """Say whether the object, or any of its modalities, has this tool's result."""
    return any(is_result(holder.uns.get(key), tool) for holder in (data, *getattr(data, "mod", {}).values()))


def _warn_if_samples_are_gone(tool: str, used: np.ndarray | Mapping[str, np.ndarray], present: pd.Index) -> None:
    fitted = set().union(*used.values()) if isinstance(used, Mapping) else set(used)
    if gone := fitted.difference(present):
        warn(
            f"The {tool} result was fitted on {len(fitted)} samples, of which {len(gone)} are no longer in this "
            f"object. It still describes them all: run `cisomics.tl.{tool}` again for the samples that are left."
        )
