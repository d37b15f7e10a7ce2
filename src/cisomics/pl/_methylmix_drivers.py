"""Plots of all the drivers: an overview, their DM-values and their recurrence."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cisomics import _data, get
from cisomics._messages import check_count
from cisomics.pl import _colors, _heatmap, _states, _style, _text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED, _LEAST_CONTRAST = 50, 0.03
_COLORS = {"hyper": _colors.VERMILION, "hypo": _colors.BLUE, "dual": _colors.PURPLE}


def methylmix_drivers(
    data: _data.Data,
    genes: str | Sequence[str] | None = None,
    *,
    n_labels: int = 8,
    cohort: str | None = None,
    mod: str | None = None,
    key: str = "methylmix",
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot each driver's prevalence against its DM-value. A dual driver has a point on each side.

    Parameters
    ----------
    data, cohort, mod, key
        As for :func:`cisomics.get.methylmix`.
    genes
        The drivers to name, by gene or feature.
    n_labels
        Without `genes`, how many to name, of those with the largest prevalence times DM-value.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes. Where several states lie on one side, the DM-value is the mean over their cases.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> ax = co.pl.methylmix_drivers(mdata)
    """
    check_count("n_labels", n_labels, 0, _MOST_NAMED)
    where: dict[str, Any] = {"cohort": cohort, "mod": mod, "key": key}
    pairs, states = get.methylmix(data, **where), get.methylmix_states(data, **where)
    drivers = pairs[pairs["driver"] & (pairs["direction"] != "none")].sort_values("r2", ascending=False)
    if not len(drivers):
        msg = "No driver differs from a reference, so there is nothing to plot."
        raise ValueError(msg)
    states["share"] = states["n"] / states.groupby("feature")["n"].transform("sum")
    states = states.assign(weighted=states["share"] * states["dm_value"], side=np.sign(states["dm_value"]))
    sides = states[states["weighted"].abs() > 0].groupby(["feature", "side"])[["share", "weighted"]].sum().reset_index()
    if genes is not None:
        wanted = _data.check_named("driver", genes, [*drivers["gene"].dropna(), *drivers["feature"]])
        drivers = drivers.assign(is_named=drivers["gene"].isin(wanted) | drivers["feature"].isin(wanted))
        drivers = drivers.sort_values("is_named", ascending=False, kind="stable")
    points = sides.merge(drivers.drop_duplicates("feature"), on="feature")
    points = points.assign(x=points["weighted"] / points["share"], name=points["gene"].fillna(points["feature"]))

    ax, size, reach = (
        _style.axes(ax, 7.4, 4.4),
        float(np.clip(6000 / len(points), 4, 24)),
        1.08 * points["x"].abs().max(),
    )
    keys = [
        ax.scatter(
            own["x"], own["share"], size, color, lw=0, alpha=0.7, label=f"{name.title()} ({own['feature'].nunique():,})"
        )
        for name, color in _COLORS.items()
        if len(own := points[points["direction"] == name])
    ]
    ax.axvline(0, color=_colors.GREY, lw=0.8)
    ax.set(xlim=(-1.45 * reach, 1.45 * reach), ylim=(0, 1.04))
    ranked = points.iloc[np.argsort(-points["weighted"].abs(), kind="stable")]
    named = (
        ranked.drop_duplicates("name").head(n_labels)
        if genes is None
        else ranked[ranked["is_named"]].drop_duplicates(["name", "side"])
    )
    for side, own in named.sort_values("share").groupby("side"):
        heights = _style.spread(own["share"].to_numpy(), 0.03, 1, 0.05)
        for x, y, height, text in zip(own["x"], own["share"], heights, _text.short(own["name"], 14), strict=True):
            edge = np.sign(x) * reach
            ax.plot([x, edge], [y, height], color="0.5", lw=0.5)
            ax.text(
                1.01 * edge,
                height,
                text,
                ha="left" if side == 1 else "right",
                va="center",
                size="small",
                parse_math=False,
            )
    _style.legend(ax, keys)
    title = f"{points['feature'].nunique():,} drivers" + f" in {_text.name(cohort)}" * (cohort is not None)
    _style.label(ax, title, "DM-value", "Prevalence")
    return ax


def methylmix_heatmap(
    data: _data.Data,
    groupby: str | None = None,
    *,
    annotate: str | Sequence[str] | None = None,
    n_features: int | None = None,
    cohort: str | None = None,
    mod: str | None = None,
    key: str = "methylmix",
    ax: "Axes | None" = None,
) -> "Axes":
    """Show the DM-values, a row a driver and a column a sample, by subtype.

    Parameters
    ----------
    data
        A fitted object, or an AnnData of DM-values.
    groupby
        The column of `.obs` to order the samples by; by default any `consensus`, in the order of its matrix.
    annotate
        Further tracks: columns of `.obs`, drivers, or features of a modality, as in `"mutation:BRAF"`.
    n_features
        Show only this many drivers, those that differ most between the groups. Up to 50 are named.
    cohort, mod, key
        As for :func:`cisomics.get.methylmix`.
    ax
        Where to draw; by default a new figure. The tracks go above it.

    Returns
    -------
    The axes. Drivers are ordered by the group that they mark; those that mark none come last.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> ax = co.pl.methylmix_heatmap(mdata, "subtype")
    """
    dm = _data.dm_table(data, key, mod, cohort)
    groupby = "consensus" if groupby is None and "consensus" in dm.obs else groupby
    tracks = {
        name: _data.sample_variable(data, name, dm)
        for name in _data.as_names([*_data.as_names(groupby), *_data.as_names(annotate)])
    }
    values = dm.to_df()
    groups = _data.as_groups(pd.Series(0, values.index) if groupby is None else tracks[groupby])
    order = values.mean(axis=1).sort_values(ascending=False, kind="stable").index
    if (
        groupby is not None
        and _data.is_result(data.uns.get(groupby), "consensus_cluster")
        and len(groups.cat.categories) > 1
    ):
        along = get.consensus_classes(data, key=groupby).index
        order = along.intersection(order, sort=False).append(order.difference(along))
    order = groups[order].sort_values(kind="stable").index

    means = values.groupby(groups, observed=True).mean().fillna(0)
    contrasts = means - means.mean() * (len(means) > 1)
    marked = contrasts.abs().to_numpy().argmax(axis=0)
    strength = contrasts.to_numpy()[marked, np.arange(len(marked))]
    rows = np.lexsort((-strength, np.where(np.abs(strength) < _LEAST_CONTRAST, len(means), marked)))
    if n_features is not None:
        check_count("n_features", n_features, 1)
        rows = rows[np.isin(rows, np.argsort(-np.abs(strength), kind="stable")[:n_features])]
    shown = values.to_numpy(np.float32)[values.index.get_indexer(order)].take(rows, axis=1).T

    height = float(np.clip(0.15 * len(rows), 1.6, 7.5)) if len(rows) <= _MOST_NAMED else 4.4
    ax = _style.axes(ax, 8.6, height + _heatmap.room_for_tracks(tracks))
    reach = float(np.nanquantile(np.abs(shown[:, :: 1 + len(order) // 200]), 0.995)) or 1
    low, high, scale = (-reach, reach, "DM-value") if _data.are_differences(dm) else (0, 1, "Mean of the state")
    _style.colorbar(ax, _heatmap.image(ax, shown, low, high, _states.dm_colors()), scale, shrink=min(1, 2.2 / height))
    _heatmap.divide(ax, groups[order])
    _heatmap.tracks_above(ax, {name: own[order] for name, own in tracks.items()}, data)
    if len(rows) <= _MOST_NAMED:
        ax.set_yticks(range(len(rows)), _text.short(_data.feature_labels(dm)[rows], 28), size="small", parse_math=False)
    _style.label(ax, x=f"{len(order):,} samples", y=f"{len(rows):,} drivers" * (len(rows) > _MOST_NAMED))
    return ax


def methylmix_recurrence(
    data: _data.Cohorts, *, n_genes: int = 15, mod: str | None = None, key: str = "methylmix", ax: "Axes | None" = None
) -> "Axes":
    """Show in which cohorts, and in what share of their tumours, the most recurrent genes are drivers.

    Parameters
    ----------
    data, mod, key
        As for :func:`cisomics.get.methylmix_recurrence`.
    n_genes
        How many of each direction.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes. A gene's label counts its cohorts, without the dual calls, which are marked ±.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> mdata.obs["cancer"] = ["A", "B"] * 110
    >>> co.tl.methylmix(mdata, cohort="cancer")
    >>> ax = co.pl.methylmix_recurrence(mdata, n_genes=6)
    """
    from matplotlib.colors import Normalize

    check_count("n_genes", n_genes, 1, _style.MOST_ROWS // 2)
    calls, table = get.methylmix_genes(data, mod=mod, key=key), get.methylmix_recurrence(data, mod=mod, key=key)
    if not len(best := table.groupby("direction").head(n_genes).sort_values("direction", kind="stable")):
        msg = "No cohort has a hyper- or hypomethylated gene, so there is nothing to plot."
        raise ValueError(msg)
    cohorts = calls.attrs["cohorts"]
    calls["signed"] = calls["prevalence"] * calls["direction"].map({"hyper": 1, "hypo": -1, "dual": 0})
    signed = calls.set_index(["gene", "cohort"])["signed"].unstack().reindex(best["gene"], columns=cohorts).to_numpy()  # noqa: PD010
    rows = [f"{name} ({count})" for name, count in zip(_text.short(best["gene"], 24), best["n_cohorts"], strict=True)]
    ax = _style.grid_axes(ax, rows, _text.short(cohorts, 20), 0.28)
    mesh = _style.cells(ax, signed, np.where(signed == 0, "±", ""), _states.dm_colors(), Normalize(-1, 1))
    mesh.set_cmap(mesh.get_cmap().with_extremes(bad="0.94"))
    bar = _style.colorbar(ax, mesh, "Prevalence", shrink=min(1, 10 / len(rows)))
    bar.set_ticks([-1, 0, 1], labels=["1, hypo", "0", "1, hyper"])
    _heatmap.divide(ax, best["direction"], columns=False, rows=True)
    _style.label(ax, "Recurrent drivers")
    return ax
