"""The colours of all plots."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import pandas as pd

from cisomics import _data

if TYPE_CHECKING:
    pass

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, YELLOW = "#CC79A7", "#56B4E9", "#F0E442"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, "#000000")
GREY, NO_VALUE, NEUTRAL = "#999999", "#DDDDDD", "#777777"
TYPE_COLORS = {"tumor": VERMILION, "normal": BLUE, "control": GREEN}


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
