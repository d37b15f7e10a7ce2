"""What heatmaps share: the image, and the strips of sample columns beside it."""

from collections.abc import Collection, Iterator, Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics.pl import _colors, _states, _style, _text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TRACK_INCHES, _LEGEND_COLUMNS = 0.2, 4
_MOST_CELLS = 2000  # along a side; a figure has fewer pixels, and Matplotlib would colour them all first


def image(ax: "Axes", values: Any, low: float, high: float, cmap: Any = "RdBu_r") -> Any:
    """Draw rows x columns without ticks or a frame. Missing values are grey. Of very many, evenly spaced ones serve."""
    from matplotlib import colormaps

    colors = colormaps.get_cmap(cmap).with_extremes(bad=_colors.GREY)
    blending = "nearest" if max(values.shape) <= 500 else "auto"
    extent = -0.5, values.shape[1] - 0.5, values.shape[0] - 0.5, -0.5
    if max(values.shape) > _MOST_CELLS:
        spaced = (np.linspace(0, size - 1, min(size, _MOST_CELLS)).round().astype(int) for size in values.shape)
        values = np.asanyarray(values)[np.ix_(*spaced)]
    drawn = ax.imshow(
        values, colors, vmin=low, vmax=high, aspect="auto", interpolation=blending, extent=extent, origin="upper"
    )
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    return drawn


def track_palette(taken: Collection[str] = ()) -> Iterator[str]:
    """Deal out the colours that are not taken, and late the blue and red that a heatmap has."""
    from matplotlib import color_sequences
    from matplotlib.colors import to_hex

    shades = [to_hex(color) for start in (0, 2, 1, 3) for color in color_sequences["tab20b"][start::4]]
    usual = [*_colors.PALETTE[2:], *_colors.PALETTE[:2]] if len(taken) <= len(_colors.PALETTE) else []
    return cycle([color for color in (*usual, *shades) if color not in taken] or shades)


def track(
    strip: "Axes", column: pd.Series, palette: Iterator[str], known: Mapping[str, str], *, is_row: bool = False
) -> dict[str, Any]:
    """Draw a sample column of numbers or of labels, some of which have `known` colours. Return the keys to read it."""
    from matplotlib.colors import ListedColormap

    shape = (1, -1) if is_row else (-1, 1)
    if isinstance(column.dtype, pd.CategoricalDtype):
        _data.check_groups(column)
        levels = list(map(str, column.cat.categories))
        colors = [known.get(level) or next(palette) for level in levels]
        codes = column.cat.codes.where(column.notna()).to_numpy(np.float64).reshape(shape)
        image(strip, codes, -0.5, len(levels) - 0.5, ListedColormap(colors or [_colors.GREY])).set_interpolation(
            "nearest"
        )
        return dict(zip(_text.short(levels, 14), colors, strict=True))
    ends = [column.min(), column.max()]
    drawn = image(strip, column.to_numpy().reshape(shape), ends[0], ends[1], "viridis")
    return {f"{end:.3g}": color for end, color in zip(ends, drawn.to_rgba(ends), strict=True)}


def patches(name: str, keys: Mapping[str, Any]) -> list[Any]:
    """Make a track's entries in a legend."""
    from matplotlib.patches import Patch

    return [Patch(color=color, label=f"{_text.name(name, 18)}: {level}") for level, color in keys.items()]


def room_for_tracks(columns: Mapping[str, pd.Series]) -> float:
    """Return the inches that a figure needs beside its heatmap, for `tracks_above` and a label."""
    sizes = [own.nunique() if isinstance(own.dtype, pd.CategoricalDtype) else 2 for own in columns.values()]
    return 0.45 + _TRACK_INCHES * len(sizes) + 0.19 * -(-min(sum(sizes), 200) // _LEGEND_COLUMNS)


def tracks_above(ax: "Axes", columns: Mapping[str, pd.Series], data: _data.Data) -> None:
    """Draw sample columns, the first nearest, over a heatmap; and their legend under it."""
    known = {
        name: _states.label_colors(data, name, own, is_main=not place)
        for place, (name, own) in enumerate(columns.items())
    }
    keys = []
    palette = track_palette([color for own in known.values() for color in own.values()])
    for place, (name, column) in enumerate(columns.items()):
        strip = ax.inset_axes(
            (0, (place + 0.25) * _TRACK_INCHES, 1, 0.8 * _TRACK_INCHES), transform=_style.inches_from(ax, 1)
        )
        keys += patches(name, track(strip, column, palette, known[name], is_row=True))
        strip.set_yticks([0], [_text.name(name, 24)], size="small", parse_math=False)
    if keys:
        under = {
            "loc": "upper left",
            "bbox_to_anchor": (0, -0.3),
            "bbox_transform": _style.inches_from(ax, 0),
            "borderaxespad": 0,
            "borderpad": 0,
        }
        _style.legend(ax, keys, ncols=_LEGEND_COLUMNS, columnspacing=1, handlelength=1, **under)


def divide(ax: "Axes", groups: pd.Series, *, columns: bool = True, rows: bool = False) -> None:
    """Draw a line wherever the group changes."""
    for edge in np.flatnonzero(np.diff(groups.astype("category").cat.codes)) + 0.5:
        for line in [ax.axvline] * columns + [ax.axhline] * rows:
            line(edge, color="0.2", lw=0.5)
