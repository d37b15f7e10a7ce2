"""Plots of consensus clustering, and of what the subtypes hold."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cisomics import _data, get
from cisomics.pl import _colors, _heatmap, _states, _style, _text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SAMPLES, _MATRIX_INCHES, _MOST_LEVELS = 1000, 5.2, 40


def consensus_matrix(
    data: _data.Data,
    k: int | None = None,
    *,
    annotate: str | Sequence[str] | None = None,
    key: str = "consensus",
    ax: "Axes | None" = None,
) -> "Axes":
    """Show how often each two samples were clustered together.

    Parameters
    ----------
    data, k, key
        As for :func:`cisomics.get.consensus_matrix`. Of over 1,000 samples, that many are drawn, evenly spaced.
    annotate
        Tracks, as for :func:`cisomics.pl.methylmix_heatmap`.
    ax
        Where to draw; by default a new figure. The tracks go above it.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.consensus_cluster(mdata, k=range(2, 6), n_repetitions=100)
    >>> ax = co.pl.consensus_matrix(mdata, annotate="subtype")
    """
    from matplotlib.colors import LinearSegmentedColormap

    matrix, classes = (
        get.consensus_matrix(data, k, max_samples=_MOST_SAMPLES, key=key),
        get.consensus_classes(data, k, key=key),
    )
    tracks = {key: classes} | {
        name: _data.sample_variable(data, name) for name in _data.as_names(annotate) if name != key
    }
    ax = _style.axes(ax, _MATRIX_INCHES + 2.3, _MATRIX_INCHES + _heatmap.room_for_tracks(tracks))
    drawn = _heatmap.image(
        ax, matrix.to_numpy(), 0, 1, LinearSegmentedColormap.from_list("consensus", ["white", "#08457E"])
    )
    _style.colorbar(ax, drawn, "Consensus", shrink=0.4)
    _heatmap.divide(ax, classes[matrix.index], rows=True)
    _heatmap.tracks_above(ax, {name: own.reindex(matrix.index) for name, own in tracks.items()}, data)
    _style.label(
        ax,
        x=f"{len(matrix):,} of " * (len(matrix) < len(classes))
        + f"{len(classes):,} samples in {classes.nunique()} classes",
    )
    return ax


def consensus_cdf(data: _data.Data, *, key: str = "consensus", ax: "Axes | None" = None) -> "Axes":
    """Plot the distribution of the pairs' consensus for each k. A flat middle means few ambiguous pairs.

    Parameters
    ----------
    data, key
        As for :func:`cisomics.get.consensus`.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.consensus_cluster(mdata, k=range(2, 6), n_repetitions=100)
    >>> ax = co.pl.consensus_cdf(mdata)
    """
    from matplotlib import colormaps

    curves, summary = get.consensus_cdf(data, key=key), get.consensus(data, key=key)
    n_columns = -(-len(summary) // 14)
    ax, lines = _style.axes(ax, 4.6 + 1.2 * n_columns, 3.8), []
    for k, is_chosen, color in zip(
        summary["k"], summary["chosen"], colormaps["viridis"](np.linspace(0, 0.92, len(summary))), strict=True
    ):
        look = {"color": _colors.VERMILION, "lw": 2.4, "zorder": 3} if is_chosen else {"color": color, "lw": 1.2}
        lines += ax.plot(np.r_[0, curves.index], np.r_[0, curves[k]], label=f"k = {k}" + ", chosen" * is_chosen, **look)
    ax.set(xlim=(-0.01, 1.01), ylim=(0, 1.01))
    _style.legend(ax, lines, loc="upper left", bbox_to_anchor=(1, 1), ncols=n_columns)
    _style.label(ax, "No structure" * (not summary["chosen"].any()), "Consensus", "Share of pairs at or below")
    return ax


def consensus_area(data: _data.Data, *, key: str = "consensus", ax: "Axes | None" = None) -> "Axes":
    """Plot the delta area, the share of ambiguous pairs and the separation of the classes against k.

    Parameters
    ----------
    data, key
        As for :func:`cisomics.get.consensus`, which defines them.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.consensus_cluster(mdata, k=range(2, 6), n_repetitions=100)
    >>> ax = co.pl.consensus_area(mdata)
    """
    from matplotlib.ticker import MaxNLocator

    summary, ax = get.consensus(data, key=key), _style.axes(ax, 6.4, 3.6)
    names = {"delta_area": "Delta area", "pac": "Ambiguous pairs (PAC)", "separation": "Separation"}
    keys = [
        ax.plot(summary["k"], summary[name], marker=marker, ms=4, color=color, label=text)[0]
        for (name, text), color, marker in zip(
            names.items(), (_colors.BLUE, _colors.ORANGE, _colors.GREEN), "os^", strict=True
        )
    ]
    keys += [
        ax.axvline(k, color=_colors.VERMILION, lw=1, ls="--", label=f"Chosen: k = {k}")
        for k in summary.loc[summary["chosen"], "k"]
    ]
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set_ylim(min(0, ax.get_ylim()[0]), 1.05)
    _style.legend(ax, keys)
    _style.label(ax, "No structure" * (not summary["chosen"].any()), "Number of classes, k")
    return ax


def subtype_composition(
    data: _data.Data,
    variable: str,
    groupby: str = "consensus",
    *,
    cohort: str | None = None,
    mod: str | None = None,
    key: str = "methylmix",
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot each subtype's shares of a driver's states, or of the labels of a column such as the tissue.

    Parameters
    ----------
    data
        A fitted object, or an AnnData of DM-values.
    variable
        A driver's gene or feature, a column of `.obs`, or a feature of a modality, as in `"mutation:BRAF"`.
    groupby
        The column of `.obs` with the subtypes.
    cohort, mod, key
        As for :func:`cisomics.get.methylmix`.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> ax = co.pl.subtype_composition(mdata, "GENE0021", "subtype")
    """
    is_plain = (cohort, mod, key) == (None, None, "methylmix")
    dm = None if is_plain else _data.dm_table(data, key, mod, cohort)
    labels, groups = (_data.sample_variable(data, name, dm) for name in (variable, groupby))
    if max(labels.nunique(), groups.nunique()) > _MOST_LEVELS:
        msg = (
            f"{variable!r} has {labels.nunique()} values and {groupby!r} {groups.nunique()}, "
            f"but the limit is {_MOST_LEVELS}."
        )
        raise ValueError(msg)
    both = pd.DataFrame({"label": _data.as_groups(labels), "group": _data.as_groups(groups)}).dropna()
    if not len(both):
        msg = f"No sample has both {variable!r} and {groupby!r}."
        raise ValueError(msg)
    counts = pd.crosstab(both["group"], both["label"])
    shares, known = (
        counts.div(counts.sum(axis=1), axis=0),
        _states.label_colors(data, variable, both["label"], is_main=True),
    )
    names = [
        f"{name}\n({size:,})" for name, size in zip(_text.short(counts.index, 16), counts.sum(axis=1), strict=True)
    ]
    texts = _text.short(counts.columns, 24)
    each, n_columns = max(0.55, 2.6 / len(names)), -(-len(texts) // 14)
    ax = _style.axes(ax, 1 + each * len(names) + n_columns * (0.7 + _text.room_for(texts)), 3.8)
    bars = [
        ax.bar(
            range(len(shares)),
            shares[level],
            0.8,
            shares.cumsum(axis=1)[level] - shares[level],
            color=known[str(level)],
            label=text,
            ec="white",
            lw=0.4,
        )
        for level, text in zip(shares, texts, strict=True)
    ]
    _style.column_ticks(ax, names, each)
    ax.set_ylim(0, 1)
    _style.legend(ax, bars[::-1], loc="upper left", bbox_to_anchor=(1, 1), ncols=n_columns)
    _style.label(ax, _text.heading(variable), f"{_text.name(groupby, 30)} (samples)", "Share of samples")
    return ax
