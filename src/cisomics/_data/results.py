"""Where results are kept in `.uns`, and how they are found again."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData

from cisomics._data.modality import Data, Modality, check_data, modality
from cisomics._data.tables import storable
from cisomics._messages import examples, logger, warn
from cisomics._version import __version__

FORMAT = 1
MATCHING = "sample_matching"
_FOLLOW_UPS = {
    "cocoa": ("cocoa_profile", "cocoa_regions"),
    "iprofun": tuple(f"iprofun_{name}" for name in ("arms", "hotspots", "hubs", "power", "sensitivity", "subtypes")),
}


def check_key(data: Data, key: str) -> None:
    """Refuse a `key_added` that cannot be saved, or that would overwrite what the object itself relies on."""
    reserved = {"genome", MATCHING, "cisomics_run", "cisomics_steps", *getattr(data, "mod", ())}
    if not isinstance(key, str) or not key or "/" in key or key in reserved:
        msg = f"`key_added` cannot be {key!r}. Use a name without '/' that is not a modality's, or that of a record."
        raise ValueError(msg)


def check_key_is_free(holder: Data | Modality, key: str, tool: str) -> None:
    """Refuse a key that cannot be saved, or under which another tool's result is kept."""
    holders = holder.holders() if isinstance(holder, Modality) else [holder]
    check_key(holders[-1], key)
    entry = holders[0].uns.get(key)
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


def find_result(data: Data, tool: str, key: str, mod: str | None) -> tuple[Data, Mapping[str, Any]]:
    """Return a tool's result and the object that holds it. Warn if samples it was fitted on are gone."""
    holders: dict[str, Any] = {"": check_data(data)}
    # Survival and association are stored on the MuData itself, whichever modality they read.
    is_own = is_result(data.uns.get(key), tool) and mod in (None, data.uns[key]["params"].get("mod"))
    if isinstance(data, MuData) and not is_own:
        holders = dict(data.mod) if mod is None else {mod: modality(data, mod).adata}
    found = [name for name, holder in holders.items() if is_result(holder.uns.get(key), tool)]
    if not found:
        keys = [own for holder in (data, *holders.values()) for own in holder.uns if is_result(holder.uns[own], tool)]
        advice = f"Pass one of its keys: {examples(dict.fromkeys(keys), 8)}." if keys and key not in keys else ""
        if not advice:
            advice = f"Run `cisomics.tl.{tool}` first" + (
                "." if isinstance(data, MuData) else ", or pass the MuData if it ran on that."
            )
        msg = f"There is no {tool} result under the key {key!r}. {advice}"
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


def renamed_features(mod: Modality, tool: str) -> ValueError:
    """Make the error for a result whose features are not found under their names."""
    return ValueError(
        f"Features of {mod} were renamed or removed after `cisomics.tl.{tool}` ran; they are now "
        f"{examples(mod.adata.var_names)}. Run it again. `var_names_make_unique` renames them, and is not needed."
    )


def is_result(entry: Any, tool: str) -> bool:
    """Say whether an entry of `.uns` was written by this tool."""
    return isinstance(entry, Mapping) and entry.get("params", {}).get("tool") == tool


def has_result(data: Data, tool: str, key: str) -> bool:
    """Say whether the object, or any of its modalities, has this tool's result."""
    return any(
        is_result(holder.uns.get(key), tool) for holder in (check_data(data), *getattr(data, "mod", {}).values())
    )


def _warn_if_samples_are_gone(tool: str, used: np.ndarray | Mapping[str, np.ndarray], present: pd.Index) -> None:
    fitted = set().union(*used.values()) if isinstance(used, Mapping) else set(used)
    if gone := fitted.difference(present):
        warn(
            f"The {tool} result was fitted on {len(fitted)} samples, of which {len(gone)} are no longer in this "
            f"object. It still describes them all: run `cisomics.tl.{tool}` again for the samples that are left."
        )
