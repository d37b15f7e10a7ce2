"""The colours of methylation states, and of the tracks that may show them."""

import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics.pl._colors import BLUE, NEUTRAL, NO_VALUE, ORANGE, SKY, VERMILION, holder_of, level_colors, stored_colors

if TYPE_CHECKING:
    from matplotlib.colors import Colormap


def label_colors(data: _data.Data, name: str, column: pd.Series, *, is_main: bool) -> dict[str, str]:
    """Colour the labels that have their own colours: in `uns`, as states, as 0 and 1, or as a plot's main ones."""
    from matplotlib.colors import to_hex

    if not isinstance(column.dtype, pd.CategoricalDtype):
        return {}
    levels, holder = list(map(str, column.cat.categories)), holder_of(data, name)
    own = dict(zip(levels, level_colors(levels, None, {}), strict=True)) if is_main else {}
    if set(levels) <= {"0", "1"} and not is_main:
        own = {"0": "#EEEEEE", "1": "#222222"}
    elif all(re.fullmatch(r"Hyp(er|o), [-+][.\d]+|As reference", level) for level in levels):
        dm_values = np.array([float(level.partition(", ")[2] or 0) for level in levels])
        shades = dm_colors()(0.5 + 0.45 * dm_values / max(0.01, np.abs(dm_values).max(initial=0)))
        own = {
            level: to_hex(shade) if value else NO_VALUE
            for level, value, shade in zip(levels, dm_values, shades, strict=True)
        }
    return own | stored_colors(holder.obs.get(name), holder.uns)


def state_keys(dm_values: np.ndarray, *, has_reference: bool) -> tuple[list[str], list[str]]:
    """Name and colour a feature's states. Of two on one side, the weaker is lighter."""
    if not has_reference:
        return _data.state_names(dm_values, has_reference=False), level_colors(list(dm_values), None, {})
    colors = [
        (VERMILION if value == dm_values.max() else ORANGE)
        if value > 0
        else (BLUE if value == dm_values.min() else SKY)
        if value
        else NEUTRAL
        for value in dm_values
    ]
    return _data.state_names(dm_values, has_reference=True), colors


def dm_colors() -> "Colormap":
    """Return the scale from blue for hypomethylated, through white, to red."""
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("dm", ["#08457E", "#4393C3", "white", "#D6604D", "#8E0B22"], N=255)
