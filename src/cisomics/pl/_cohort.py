"""Plots of the cohort itself."""

from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from mudata import MuData

from cisomics import get
from cisomics.pl import _colors, _style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TYPE_COLORS = _colors.TYPE_COLORS | {"unknown": "#7F7F7F"}
_MORE_COLORS = (_colors.ORANGE, _colors.SKY, _colors.PURPLE, _colors.YELLOW)
_BAR = 0.8
_WIDE_ENOUGH = 0.035  # of all samples, for a group's count to fit above it


def sample_overlap(mdata: MuData, *, ax: "Axes | None" = None) -> "Axes":
    """Draw which samples each modality holds: a row a modality, and a column a sample, coloured by its type.

    Samples with the same type and modalities stand together, under their count.

    Parameters
    ----------
    mdata
        The cohort.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> ax = co.pl.sample_overlap(mdata)
    """
    from matplotlib.patches import Patch

    table = get.sample_overlap(mdata)
    types = table.pop("sample_type").astype(object).map(str, na_action="ignore").fillna("unknown")
    colors = _type_colors(mdata, types)
    groups = [
        (kind, pattern, count)
        for kind in colors
        for pattern, count in sorted(table[types == kind].value_counts().items(), key=lambda pair: _order(*pair))
    ]
    edges = np.cumsum([0, *(count for *_, count in groups)])
    ax = _style.axes(ax, 7.5, 1.6 + 0.35 * table.shape[1])
    for row in range(table.shape[1]):
        own = [
            (start, count, kind) for start, (kind, pattern, count) in zip(edges, groups, strict=False) if pattern[row]
        ]
        ax.barh(row, len(table), _BAR, color="0.93")
        ax.broken_barh([bar[:2] for bar in own], (row - _BAR / 2, _BAR), facecolors=[colors[bar[2]] for bar in own])
    counted = [
        (start, count) for start, (*_, count) in zip(edges, groups, strict=False) if count >= _WIDE_ENOUGH * len(table)
    ]
    for start, count in counted:
        ax.text(start + count / 2, -0.45, f"{count:,}", ha="center", va="bottom", fontsize="small")
    ax.vlines(
        [edge for start, count in counted for edge in (start, start + count)],
        -0.5,
        table.shape[1] - 0.5,
        "white",
        lw=0.8,
    )

    ax.set_yticks(range(table.shape[1]), [f"{name} ({own.sum():,})" for name, own in table.items()], parse_math=False)
    ax.set(xlim=(0, len(table)), ylim=(table.shape[1] - 0.5, -1), xlabel="Samples")
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.set_title(f"{table.all(axis=1).sum():,} of {len(table):,} samples are in every modality", loc="left")
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    if list(colors) != ["unknown"]:
        keys = [Patch(color=color, label=f"{kind} ({(types == kind).sum():,})") for kind, color in colors.items()]
        _style.legend(ax, keys, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def _order(pattern: tuple[bool, ...], count: int) -> tuple[int, int]:
    return -sum(pattern), -count


def _type_colors(mdata: MuData, types: pd.Series) -> dict[str, str]:
    others = sorted(set(types) - set(_TYPE_COLORS))
    colors = _TYPE_COLORS | dict(zip(others, cycle(_MORE_COLORS)))
    colors |= _colors.stored_colors(mdata.obs.get("sample_type"), mdata.uns)
    return {kind: color for kind, color in colors.items() if (types == kind).any()}
