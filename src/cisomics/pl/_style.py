"""Axes, legends and tables of cells that look alike in every plot, and keep users' text as text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cisomics.pl._colors import NO_VALUE
from cisomics.pl._text import room_for, room_for_slant

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable
    from matplotlib.colorbar import Colorbar

ALPHA = 0.05
MOST_ROWS = 200


def axes(ax: "Axes | None", width: float, height: float) -> "Axes":
    """Return the given axes, or new ones in a figure of this size, without the top and right spines."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=(width, height), layout="constrained")
    elif not hasattr(ax, "spines"):
        msg = f"`ax` must be one Matplotlib axes, such as `axes[0]`, not a {type(ax).__name__}."
        raise TypeError(msg)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def label(ax: "Axes", title: str = "", x: str = "", y: str = "") -> None:
    """Set the title and the axis labels. A `$` in them is text."""
    ax.set_title(title, loc="left", fontsize="medium", parse_math=False)
    ax.set_xlabel(x, parse_math=False)
    ax.set_ylabel(y, parse_math=False)


def column_ticks(ax: "Axes", labels: Sequence[str], inches_each: float) -> None:
    """Label the columns 0, 1, ..., at a slant if they would not fit."""
    longest = room_for(line for text in labels for line in text.splitlines())
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if longest > inches_each else {}
    ax.set_xticks(range(len(labels)), labels, parse_math=False, **slant)


def legend(ax: "Axes", handles: Sequence[Any], **place: Any) -> None:
    """Put a legend to the right of the axes, unless told otherwise."""
    place = place or {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    labels = [handle.get_label() for handle in handles]
    box = ax.legend(handles, labels, frameon=False, fontsize="small", alignment="left", **place)
    for text in box.get_texts():
        text.set_parse_math(False)


def inches_from(ax: "Axes", edge: float) -> Any:
    """Return a transform in which x spans the axes, and y is inches from their bottom (0) or top (1) edge."""
    from matplotlib.transforms import ScaledTranslation, blended_transform_factory

    spanning: Any = ax.transAxes
    return blended_transform_factory(spanning, ax.figure.dpi_scale_trans + ScaledTranslation(0, edge, spanning))


def colorbar(ax: "Axes", drawn: "ScalarMappable", text: str, **options: Any) -> "Colorbar":
    """Add a slim colour bar."""
    bar = ax.figure.colorbar(drawn, ax=ax, aspect=18, pad=0.03, **options)
    bar.set_label(text, parse_math=False)
    bar.outline.set_visible(False)
    return bar


def spread(heights: np.ndarray, low: float, high: float, gap: float) -> np.ndarray:
    """Move rising heights apart by a gap, or by what there is room for, between two limits."""
    steps = np.arange(len(heights)) * min(gap, (high - low) / max(1, len(heights) - 1))
    return np.maximum.accumulate(heights - steps).clip(low, high - steps[-1]) + steps


def grid_axes(ax: "Axes | None", rows: list[str], columns: list[str], narrowest: float = 0.52) -> "Axes":
    """Return axes labelled for a table of cells, with the first row on top."""
    each = max(1.8 / len(columns), narrowest)
    slant = room_for_slant(columns, each)
    ax = axes(ax, 1.5 + max(room_for(rows), slant) + each * len(columns), 0.9 + slant + max(1.5, 0.26 * len(rows)))
    ax.set_yticks(range(len(rows)), rows, parse_math=False)
    column_ticks(ax, columns, each)
    ax.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    return ax


def cells(ax: "Axes", values: np.ndarray, texts: np.ndarray, cmap: Any, norm: Any, first_row: int = 0) -> Any:
    """Draw rows x columns of coloured cells, each with a text in black or white. Missing values are grey."""
    from matplotlib import colormaps

    rows, columns = (np.arange(size + 1) - 0.5 for size in values.shape)
    colors = colormaps.get_cmap(cmap).with_extremes(bad=NO_VALUE)
    mesh = ax.pcolormesh(
        columns, rows + first_row, np.ma.masked_invalid(values), cmap=colors, norm=norm, ec="white", lw=1
    )
    is_dark = mesh.to_rgba(mesh.get_array())[..., :3] @ [0.3, 0.59, 0.11] < 0.5  # type: ignore[arg-type]
    for (row, column), text in np.ndenumerate(texts):
        color = "white" if is_dark[row, column] else "black"
        ax.text(column, row + first_row, text, ha="center", va="center", color=color, size="small", in_layout=False)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    return mesh
