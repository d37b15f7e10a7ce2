"""Plots of the samples' mean signal in a region set."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from anndata import AnnData

from cisomics import _data, get
from cisomics._messages import check_count, suggest
from cisomics.pl import _colors, _style, _text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NUMBERED_GROUPS = 10


def cocoa_embedding(
    data: _data.Data,
    region_set: str,
    basis: str = "X_pca",
    *,
    components: tuple[int, int] = (1, 2),
    mod: str | None = None,
    key: str = "cocoa_signal",
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot the samples in an embedding, coloured by their mean signal in a region set.

    Parameters
    ----------
    data
        An object that :func:`cisomics.tl.cocoa_signal` has run on, or the AnnData of :func:`cisomics.get.cocoa_signal`.
    region_set
        The set's name.
    basis
        A key of `.obsm`, such as `"X_umap"` or `"X_mofa"`.
    components
        Which two, counted from 1.
    mod, key
        As for :func:`cisomics.get.cocoa_signal`.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.pca(mdata, 4)
    >>> co.tl.cocoa_signal(mdata, sets)
    >>> ax = co.pl.cocoa_embedding(mdata, "luminal_enhancers", components=(2, 3))
    """
    samples, signal = _signal(data, region_set, mod, key)
    table = _data.embedding(samples, basis if basis in samples.adata.obsm else f"X_{basis}", max(components))
    if table is None:
        msg = f"There is no embedding {basis!r}. {suggest(basis, samples.adata.obsm)}"
        raise KeyError(msg)
    for component in components:
        check_count("components", component, 1, table.shape[1])
    x, y = (table.iloc[:, component - 1] for component in components)
    ax, is_placed = _style.axes(ax, 5.4, 4.2), x.notna() & y.notna()
    low, high = signal[is_placed].quantile([0.02, 0.98])
    size, is_known = _point_size(int(is_placed.sum())), is_placed & signal.notna()
    points = ax.scatter(x[is_known], y[is_known], size, signal[is_known], vmin=low, vmax=high, cmap="viridis", lw=0)
    if (is_unknown := is_placed & ~is_known).any():
        ax.scatter(x[is_unknown], y[is_unknown], size, _colors.NO_VALUE, lw=0, zorder=0)
    _style.colorbar(ax, points, "Mean signal", shrink=0.6, extend="both")
    _style.label(ax, _text.heading(region_set), str(x.name), str(y.name))
    return ax


def cocoa_signal(
    data: _data.Data,
    region_set: str,
    groupby: str,
    *,
    mask_obs: _data.Mask = None,
    mod: str | None = None,
    key: str = "cocoa_signal",
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot the samples' mean signal in a region set by group or stage, or against a number.

    Parameters
    ----------
    data, region_set, mod, key, ax
        As for :func:`cocoa_embedding`.
    groupby
        A column of `.obs`. Groups get a box for their quartiles; more than ten distinct numbers give a scatter plot.
    mask_obs
        The samples to show. By default the tumours, unless `groupby` does not vary among them.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa_signal(mdata, sets)
    >>> ax = co.pl.cocoa_signal(mdata, "luminal_enhancers", "subtype")
    """
    samples, signal = _signal(data, region_set, mod, key)
    given = samples.column(groupby)
    chosen = _data.phenotype_samples(samples, given, mask_obs)
    column = _data.numbers_or_levels(given[chosen][signal[chosen].notna()].dropna())
    if not len(column):
        msg = f"No sample has both {groupby!r} and a signal in {region_set!r}."
        raise ValueError(msg)
    signal, size = signal[column.index], _point_size(len(column))
    if not isinstance(column.dtype, pd.CategoricalDtype) and column.nunique() > _MOST_NUMBERED_GROUPS:
        ax = _style.axes(ax, 5, 3.8)
        ax.scatter(column, signal, size, _colors.BLUE, alpha=0.7, lw=0)
    else:
        column = _data.as_groups(column)
        levels = column.cat.categories
        groups = [signal[column == level].to_numpy() for level in levels]
        texts = _text.short((f"{level:g}" if isinstance(level, float) else level for level in levels), 24)
        each = float(np.clip(3.6 / len(levels), 0.4, 1.8))
        slanted = _text.room_for([*texts, "n = 100"]) > each
        ax = _style.axes(ax, 1.2 + each * len(levels), 3.8 + 0.7 * slanted * _text.room_for(texts))
        colors, jitter = _colors.level_colors(list(levels), given, samples.adata.uns), np.random.default_rng(0)
        for place, (values, color) in enumerate(zip(groups, colors, strict=True)):
            ax.scatter(place + jitter.uniform(-0.22, 0.22, len(values)), values, size, color, alpha=0.6, lw=0)
        ax.boxplot(
            groups,
            positions=range(len(groups)),
            widths=0.6,
            showfliers=False,
            showcaps=False,
            medianprops={"color": "black", "lw": 2},
        )
        counted = "{} ({:,})" if slanted else "{}\nn = {:,}"
        _style.column_ticks(ax, [counted.format(text, len(own)) for text, own in zip(texts, groups, strict=True)], each)
    _style.label(ax, _text.heading(region_set), _text.name(groupby), "Mean signal")
    return ax


def _signal(data: _data.Data, region_set: str, mod: str | None, key: str) -> tuple[_data.Modality, pd.Series]:
    is_signal = isinstance(data, AnnData) and "mean_signal" in data.obs and key not in data.uns
    samples = _data.modality(data if is_signal else get.cocoa_signal(data, mod=mod, key=key), "")
    place = _data.position("region_set", str(region_set), samples.adata.var_names)
    signal = pd.Series(
        samples.matrix(samples.samples, None).select(columns=slice(place, place + 1)).read()[:, 0], samples.samples
    )
    if signal.isna().all():
        msg = f"Region set {region_set!r} holds no locus, so it has no signal."
        raise ValueError(msg)
    return samples, signal


def _point_size(count: int) -> float:
    return float(np.clip(5000 / max(count, 1), 4, 30))
