"""What the plots share: colours, axes, and labels that stay readable and stay text."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from textwrap import wrap
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cisomics import _data

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable
    from matplotlib.colorbar import Colorbar

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, YELLOW = "#CC79A7", "#56B4E9", "#F0E442"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, "#000000")
GREY, NO_VALUE, NEUTRAL = "#999999", "#DDDDDD", "#777777"
TYPE_COLORS = {"tumor": VERMILION, "normal": BLUE, "control": GREEN}
ALPHA = 0.05
LONGEST_NAME, MOST_ROWS = 42, 200
CHARACTER = 0.075  # inches, of a tick label


def axes(ax: "Axes | None", width: float, height: float) -> "Axes":
    """Return the given axes, or new ones in a figure of this size, without the top and right spines."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=(width, height), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def short(names: Iterable[object], limit: int = LONGEST_NAME) -> list[str]:
    """Fit names to a length: drop the start and end that all the long ones share, then cut in the middle.

    Different names that would look alike are numbered.
    """
    texts = [" ".join(str(name).split()) for name in names]
    long = [text for text in dict.fromkeys(texts) if len(text) > limit]
    front, back = _shared_start(long), _shared_start([text[::-1] for text in long])
    labels: dict[str, str] = {}
    for text in long:
        start = max(0, min(front, len(text) - limit + 1))
        stop = min(len(text), max(len(text) - back, start + limit - 2))
        cut = "…" * (start > 0) + text[start:stop] + "…" * (stop < len(text))
        labels[text] = cut if len(cut) <= limit else f"{cut[: limit * 2 // 3]}…{cut[limit * 2 // 3 + 1 - limit :]}"
    cuts = pd.Series(labels, dtype=object)
    numbers = (cuts.groupby(cuts).cumcount() + 1)[cuts.duplicated(keep=False)]
    labels |= {str(text): f"{labels[str(text)]} #{number}" for text, number in numbers.items()}
    return [labels.get(text, text) for text in texts]


def _shared_start(texts: list[str]) -> int:
    return next((at for at, letters in enumerate(zip(*texts, strict=False)) if len(set(letters)) > 1), 0)


def name(text: object, limit: int = LONGEST_NAME) -> str:
    """Shorten one name."""
    return short([text], limit)[0]


def outcome_list(joined: object) -> str:
    """Spell iProFun's `rna+protein` for a reader."""
    return ", ".join(short(str(joined).split("+"), 14))


def heading(text: object, width: int = LONGEST_NAME) -> str:
    """Spread a long name over two lines."""
    return "\n".join(wrap(name(text, 2 * width), width))


def room_for(labels: Iterable[str]) -> float:
    """Return the inches that the longest label needs."""
    return CHARACTER * max(map(len, labels), default=0)


def room_for_slant(labels: Sequence[str], inches_each: float) -> float:
    """Return the added height that columns' labels need, which is none if they fit upright."""
    return 0.7 * room_for(labels) * (room_for(labels) > inches_each)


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


def stored_colors(column: pd.Series | None, uns: Mapping[str, Any]) -> dict[str, str]:
    """Return the colours that scanpy keeps in `uns` for a column's labels."""
    if column is None or f"{column.name}_colors" not in uns:
        return {}
    levels, colors = column.astype("category").cat.categories, uns[f"{column.name}_colors"]
    return dict(zip(map(str, levels), colors, strict=False))


def level_colors(levels: Sequence[object], column: pd.Series | None, uns: Mapping[str, Any]) -> list[str]:
    """Colour levels as `uns` does, or else sample types as usual and others from the palette."""
    known = (TYPE_COLORS if set(levels) <= set(TYPE_COLORS) else {}) | stored_colors(column, uns)
    return [known.get(str(level), color) for level, color in zip(levels, _palette(len(levels)), strict=False)]


def _palette(size: int) -> Iterable[str]:
    """Give colours that stay distinct for up to 40 levels."""
    from matplotlib import color_sequences
    from matplotlib.colors import to_hex

    paired, more = color_sequences["tab20"], color_sequences["tab20b"]
    return cycle(
        PALETTE if size <= len(PALETTE) else map(to_hex, [*paired[::2], *paired[1::2], *more[::2], *more[1::2]])
    )


def holder_of(data: _data.Data, column: str) -> Any:
    """Return the object, or the modality, that has a sample column."""
    return next((own for own in (data, *getattr(data, "mod", {}).values()) if column in own.obs), data)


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


def pvalue_text(pvalue: float, symbol: str = "p") -> str:
    """Give a p-value to two figures."""
    if np.isnan(pvalue):
        return f"no {symbol}"
    return f"{symbol} < 1e-300" if pvalue < 1e-300 else f"{symbol} = {pvalue:{'.1e' if pvalue < 1e-3 else '#.2g'}}"
