"""Plots of what lies behind one set's score: its surroundings, its regions and its loci."""

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cisomics import _data, get
from cisomics._messages import check_column, check_count
from cisomics._types import Seed
from cisomics.pl import _colors, _heatmap, _style, _text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PANELS_A_ROW, _SETS_BY_DEFAULT = 4, 6
_MOST_TO_CLUSTER = 8000
_STRIP = 0.035  # of the heatmap's width


def cocoa_profile(
    data: _data.Data,
    region_sets: str | Sequence[str] | None = None,
    targets: str | Sequence[str] | None = None,
    *,
    baseline: bool = True,
    mod: str | None = None,
    key: str = "cocoa_profile",
    ax: "Axes | Sequence[Axes] | None" = None,
) -> "dict[str, Axes]":
    """Plot meta-region profiles: a panel a target and a line a set, with its number of covered regions.

    Parameters
    ----------
    data
        An object that :func:`cisomics.tl.cocoa_profile` has run on.
    region_sets
        By default the first six.
    targets
        By default all.
    baseline
        Whether to subtract the score of all loci, so that 0 is the genome's level.
    mod, key
        As for :func:`cisomics.get.cocoa_profile`.
    ax
        Where to draw, one for each target; by default a new figure.

    Returns
    -------
    Each target's axes.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa(mdata, sets, "age", n_permutations=0)
    >>> co.tl.cocoa_profile(mdata, sets, ["polycomb_targets", "background_01"])
    >>> panels = co.pl.cocoa_profile(mdata)
    """
    table = get.cocoa_profile(data, region_sets, targets, mod=mod, key=key)
    names = _data.as_names(region_sets) or list(table["region_set"].unique()[:_SETS_BY_DEFAULT])
    shown = _data.as_names(targets) or list(table["target"].unique())
    table = table[table["region_set"].isin(names)]
    counts = table.groupby("region_set")["n_regions"].max()
    labels = [f"{text} (n = {counts[own]:,})" for own, text in zip(names, _text.short(names), strict=True)]
    panels = _panels(ax, shown, _text.room_for(labels), len(names))
    dashes = [dash for dash in ("-", "--", ":", "-.") for _ in _colors.PALETTE]
    for place, (target, own) in enumerate(panels.items()):
        lines = []
        for name, text, color, dash in zip(names, labels, cycle(_colors.PALETTE), cycle(dashes)):
            rows = table[(table["target"] == target) & (table["region_set"] == name)]
            heights = rows["score"] - baseline * rows["baseline"]
            lines += own.plot(rows["position"] / 1000, heights, dash, color=color, marker=".", ms=4, label=text)
        edge = max(1, table["position"].max()) / 1000
        own.set_xlim(-1.08 * edge, 1.08 * edge)
        own.axhline(0 if baseline else rows["baseline"].iloc[0], color=_colors.GREY, lw=0.8, zorder=0)
        y = "Score above the genome's" if baseline else "COCOA score"
        _style.label(own, _text.name(target, 28), "From the centre (kb)", "" if place % _PANELS_A_ROW else y)
        if place == min(len(panels), _PANELS_A_ROW) - 1:
            _style.legend(own, lines)
    return panels


def cocoa_regions(
    data: _data.Data,
    region_set: str | None = None,
    targets: str | Sequence[str] | None = None,
    *,
    max_regions: int = 3000,
    rng: Seed = 0,
    mod: str | None = None,
    key: str = "cocoa_regions",
    ax: "Axes | None" = None,
) -> "Axes":
    """Show each region's quantile among all loci, for each target, with the regions clustered.

    Parameters
    ----------
    data
        An object that :func:`cisomics.tl.cocoa_regions` has run on.
    region_set
        Needed only if there are several.
    targets
        By default all.
    max_regions
        Of a larger set, this many are drawn at random. At most 8,000.
    rng
        The seed of that draw.
    mod, key
        As for :func:`cisomics.get.cocoa_regions`.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa(mdata, sets, ["age", "subtype"], n_permutations=200)
    >>> co.tl.cocoa_regions(mdata, sets, "polycomb_targets")
    >>> ax = co.pl.cocoa_regions(mdata)
    """
    check_count("max_regions", max_regions, 1, _MOST_TO_CLUSTER)
    table = _data.choose(get.cocoa_regions(data, region_set, targets, mod=mod, key=key), "region_set", None)
    quantiles = table.pivot_table("quantile", "region", "target", sort=False)
    n_covered = len(quantiles)
    if n_covered > max_regions:
        quantiles = quantiles.iloc[np.random.default_rng(rng).choice(n_covered, max_regions, replace=False)]
    columns = _text.short(quantiles.columns, 24)
    each = float(np.clip(3.2 / len(columns), 0.5, 3.2))
    ax = _style.axes(ax, 1.7 + each * len(columns), 4.4 + _text.room_for_slant(columns, each))
    image = _heatmap.image(ax, quantiles.to_numpy()[_clustered(quantiles.to_numpy())], 0, 1)
    _style.column_ticks(ax, columns, each)
    ax.vlines(np.arange(1, len(columns)) - 0.5, 0, 1, "white", transform=ax.get_xaxis_transform())
    _style.colorbar(ax, image, "Quantile among all loci", shrink=0.5)
    drawn = f"{len(quantiles):,} of {n_covered:,}" if len(quantiles) < n_covered else f"{n_covered:,}"
    _style.label(ax, _text.heading(table["region_set"].iloc[0]), y=f"{drawn} regions")
    return ax


def cocoa_loci(
    data: _data.Data,
    region_set: str | None = None,
    target: str | None = None,
    *,
    n_loci: int | None = 100,
    cluster: bool = False,
    center: bool = False,
    annotate: str | Sequence[str] | None = None,
    mod: str | None = None,
    key: str = "cocoa_regions",
    ax: "Axes | None" = None,
) -> "Axes":
    """Show the signal at a set's loci, with the samples in falling order of a target.

    Parameters
    ----------
    data, region_set, target, mod, key
        As for :func:`cisomics.get.cocoa_loci`.
    n_loci
        How many loci, of those with the largest absolute FCS; `None` for all.
    cluster
        Whether to cluster the loci, which are otherwise in falling order of FCS.
    center
        Whether to subtract each locus's mean, which shows small changes better.
    annotate
        Columns of `.obs` to draw beside the samples.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa(mdata, sets, "age", n_permutations=0)
    >>> co.tl.cocoa_regions(mdata, sets, "polycomb_targets")
    >>> ax = co.pl.cocoa_loci(mdata, center=True, annotate="subtype")
    """
    loci = get.cocoa_loci(data, region_set, target, n_loci=n_loci, mod=mod, key=key)
    obs = pd.DataFrame(loci.obs)
    tracks = {loci.uns["target"]: obs["target_value"]}
    tracks |= {
        own: _data.numbers_or_levels(obs[check_column("`.obs`", own, obs.columns)]) for own in _data.as_names(annotate)
    }
    values = np.ma.masked_invalid(np.asarray(loci.X))
    values = values - values.mean(axis=0) if center else values
    if cluster:
        check_count("n_loci", loci.n_vars, 1, _MOST_TO_CLUSTER)
        values = values[:, _clustered(values.filled(np.nan).T)]
    low, high = np.quantile(values.compressed(), [0.01, 0.99])
    low, high = (-max(-low, high), max(-low, high)) if center else (0, 1) if low >= 0 and high <= 1 else (low, high)
    ax = _style.axes(ax, 6.6 + 0.25 * len(tracks), 4.8)
    _style.colorbar(
        ax, _heatmap.image(ax, values, low, high), "Signal, less the locus's mean" if center else "Signal", shrink=0.5
    )

    keys, palette = [], _heatmap.track_palette()
    for place, (name, column) in enumerate(tracks.items(), start=1):
        strip = ax.inset_axes((-place * 1.25 * _STRIP, 0, _STRIP, 1))
        known = _colors.stored_colors((holder := _colors.holder_of(data, name)).obs.get(name), holder.uns)
        keys += _heatmap.patches(name, _heatmap.track(strip, column, palette, known))
        strip.set_xticks([0], [_text.name(name, 20)], rotation=90, size="small", parse_math=False)
    strip.set_ylabel(f"{loci.n_obs:,} samples")
    _style.legend(ax, keys, loc="upper left", bbox_to_anchor=(0, -0.08), ncols=min(3, len(tracks) + 1), borderaxespad=0)
    _style.label(
        ax, _text.heading(loci.uns["region_set"], 50), f"{loci.n_vars:,} loci, {'clustered' if cluster else 'by FCS'}"
    )
    return ax


def _panels(given: Any, targets: list[str], legend_width: float, n_lines: int) -> "dict[str, Axes]":
    if given is not None:
        if len(given := np.ravel(given)) != len(targets):
            msg = f"`ax` has {len(given)} axes for {len(targets)} targets. Give one for each, or choose `targets`."
            raise ValueError(msg)
        return {target: _style.axes(ax, 0, 0) for target, ax in zip(targets, given, strict=True)}
    import matplotlib.pyplot as plt

    n_columns, n_rows = min(len(targets), _PANELS_A_ROW), -(-len(targets) // _PANELS_A_ROW)
    size = (1.2 + 2.5 * n_columns + legend_width, max(2.7, 0.7 + 0.2 * n_lines) + 2.4 * (n_rows - 1))
    _, grid = plt.subplots(n_rows, n_columns, figsize=size, sharey=True, squeeze=False, layout="constrained")
    for unused in grid.flat[len(targets) :]:
        unused.remove()
    return _panels(grid.flat[: len(targets)], targets, legend_width, n_lines)


def _clustered(rows: np.ndarray) -> np.ndarray:
    """Order the rows by Ward's tree, the higher branch of each fork first."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    if len(rows) < 2:
        return np.arange(len(rows))
    filled = np.where(np.isnan(rows), np.nanmean(rows, axis=1, keepdims=True), rows)
    tree, totals, sizes = linkage(filled, "ward"), list(filled.mean(axis=1)), [1] * len(rows)
    for fork in tree:
        branches = sorted(map(int, fork[:2]), key=lambda branch: -totals[branch] / sizes[branch])
        fork[:2] = branches
        totals.append(sum(totals[branch] for branch in branches))
        sizes.append(int(fork[3]))
    return leaves_list(tree)
