"""Plots of COCOA's scores and tests, across region sets."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from cisomics import _data, get
from cisomics._genome import matches
from cisomics._messages import check_choice, check_count, warn
from cisomics.pl import _colors, _style, _text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Kinds = str | Sequence[str] | Mapping[str, str]
Measure = Literal["score", "z_specific"]

_MEASURES = {"score": "COCOA score", "z_specific": "Specificity (z)"}
_MARKERS = "os^DvPX"
_LABEL_HEIGHT = 0.15  # inches


def cocoa_ranks(
    data: _data.Data,
    target: str | None = None,
    *,
    color: Kinds | None = None,
    by: Measure = "score",
    n_labels: int = 5,
    mod: str | None = None,
    key: str = "cocoa",
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot each region set's score against its rank, and name the best. Sets too small to be tested are hollow.

    Parameters
    ----------
    data
        An object that :func:`cisomics.tl.cocoa` has run on.
    target
        By default the first.
    color
        A column of the sets' metadata; or patterns to find in their names and metadata, in any letter case; or a
        mapping from labels to patterns, such as `{"Polycomb": "EZH2|SUZ12"}`. The last match wins. By default the
        significant sets are marked.
    by
        What to rank by. `"z_specific"` allows for the size of a set and for the kind of loci that it covers.
    n_labels
        How many sets to name. Near-duplicates of a better set are passed over.
    mod, key
        As for :func:`cisomics.get.cocoa`.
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
    >>> ax = co.pl.cocoa_ranks(mdata, "subtype=luminal")
    """
    check_count("n_labels", n_labels, 0, 30)
    _, table, metadata = _ranked(data, target, by, mod, key)
    if color is None:
        groups, others = {"Significant": table["significant"].to_numpy()}, "Not significant"
    else:
        groups, others = _kinds(metadata, color, most=len(_colors.PALETTE)), "Other"
    last_match = np.full(len(table), -1)
    for number, is_member in enumerate(groups.values()):
        last_match[is_member] = number
    names = _text.short([others, *groups], 28)
    ax = _style.axes(ax, 5.6 + _text.room_for(names), 3.8 + _LABEL_HEIGHT * max(0, n_labels - 8))

    handles, size = [], np.clip(4000 / len(table), 12, 36)
    styles = [(_colors.GREY, "o"), *zip(cycle(_colors.PALETTE), cycle(_MARKERS), groups)]
    for number, (text, (shade, marker, *_)) in enumerate(zip(names, styles, strict=True), start=-1):
        own = table[last_match == number]
        faces = np.where(own["enough_regions"], shade, "none").tolist()
        options: dict[str, Any] = {
            "marker": marker,
            "edgecolors": shade,
            "linewidths": 0.7,
            "label": f"{text} ({len(own):,})",
        }
        ax.scatter(own["rank"], own[by], size * (1.4 if number >= 0 else 1), facecolors=faces or shade, **options)
        handles.append(_key(options["label"], marker, shade, shade))
    handles.append(handles.pop(0))
    if not table["enough_regions"].all():
        handles.append(_key("Too few regions", "o", _colors.GREY, "none"))
    _style.legend(ax, handles)
    best = table[table["region_set"].isin(_data.best_sets(table)[:n_labels])]
    _name_points(ax, best["rank"].to_numpy(), best[by].to_numpy(), _text.short(best["region_set"]), len(table))
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.set_xticks([1, *(tick for tick in ax.get_xticks() if 1 < tick <= len(table))])
    _style.label(ax, _text.name(table["target"].iloc[0]), "Region set rank", _MEASURES[by])
    return ax


def cocoa_rank_heatmap(
    data: _data.Data,
    target: str | None = None,
    *,
    n_sets: int = 20,
    by: Measure = "score",
    duplicates: bool = False,
    mod: str | None = None,
    key: str = "cocoa",
    ax: "Axes | None" = None,
) -> "Axes":
    """Show how the best sets for one target rank for every target. A star marks a significant set.

    Parameters
    ----------
    data, target, by, mod, key, ax
        As for :func:`cocoa_ranks`.
    n_sets
        How many sets. Those too small to be tested come last, in brackets.
    duplicates
        Whether near-duplicates get rows of their own. By default the best of a group stands for it.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa(mdata, sets, ["age", "subtype"], n_permutations=200)
    >>> ax = co.pl.cocoa_rank_heatmap(mdata, "age", n_sets=8)
    """
    from matplotlib.colors import LogNorm

    check_count("n_sets", n_sets, 1, _style.MOST_ROWS)
    whole, table, _ = _ranked(data, target, by, mod, key)
    n_alike = table["group"].map(table["group"].value_counts()).fillna(1) - 1
    table = table.assign(n_alike=0) if duplicates else table.assign(n_alike=n_alike)[table["representative"]]
    table = table.sort_values("enough_regions", ascending=False, kind="stable")[:n_sets]
    targets = whole["target"].unique()
    ranks, stars = (
        whole.set_index(["region_set", "target"])[column].unstack().loc[table["region_set"], targets].to_numpy()  # noqa: PD010
        for column in ("rank", "significant")
    )
    labels = [
        (text if row.enough_regions else f"[{text}]") + (f"  +{row.n_alike:.0f} alike" if row.n_alike else "")
        for text, row in zip(_text.short(table["region_set"]), table.itertuples(), strict=True)
    ]
    columns = _text.short(targets, 24)
    ax = _style.grid_axes(ax, labels, columns)
    numbers = pd.DataFrame(ranks).map("{:.0f}".format).replace("nan", "")
    texts = numbers.mask(stars, numbers + "*").to_numpy()
    last = max(2, int(whole["rank"].max()))
    mesh = _style.cells(ax, ranks, texts, "RdBu", LogNorm(1, last))
    ticks = [tick for tick in (1, 10, 100, 1000, 10_000) if tick < last / 1.7] + [last]
    bar = _style.colorbar(
        ax, mesh, "Rank (* significant)", ticks=ticks, format="{x:,.0f}", shrink=min(1, 10 / len(labels))
    )
    bar.ax.invert_yaxis()
    bar.minorticks_off()
    _style.label(ax, f"Best for {_text.name(table['target'].iloc[0], 24)}")
    return ax


def cocoa_grid(
    data: _data.Data, kinds: Kinds, *, mod: str | None = None, key: str = "cocoa", ax: "Axes | None" = None
) -> "Axes":
    """Count the significant sets of each kind for each target, to see what annotates a factor.

    For MOFA's factors, the variance that they explain in each modality is shown above.

    Parameters
    ----------
    data, mod, key, ax
        As for :func:`cocoa_ranks`.
    kinds
        As `color` of :func:`cocoa_ranks`, but a set may be of several kinds. Of a column's values, the 30 with the
        best sets are shown.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa(mdata, sets, ["age", "subtype"], n_permutations=200)
    >>> ax = co.pl.cocoa_grid(mdata, ["enhancers", "polycomb", "background"])
    """
    from matplotlib.colors import LogNorm, Normalize

    table, metadata = _with_metadata(data, mod, key)
    targets = table["target"].unique()
    tested = table[table["pvalue_specific"].notna()].sort_values(["significant", "z_specific"], ascending=False)
    if not len(tested):
        msg = "No set was tested. Run `cisomics.tl.cocoa` with permutations, or with a lower `min_regions`."
        raise ValueError(msg)
    metadata = metadata.loc[tested["region_set"].unique()]
    groups = _kinds(metadata, kinds, most=30)
    by_kind = [tested[tested["region_set"].isin(metadata.index[own])].groupby("target") for own in groups.values()]
    counts, shares = (
        np.array([own["significant"].agg(summary).reindex(targets) for own in by_kind], float)
        for summary in ("sum", "mean")
    )
    variance = get.variance_explained(data) if "mofa" in data.uns else pd.DataFrame()
    variance = variance.reindex(targets).dropna(axis=1, how="all").T
    labels = [f"{text} ({own.sum():,})" for text, own in zip(_text.short(groups), groups.values(), strict=True)]
    above = [f"{text}, % variance" for text in _text.short(variance.index)] + [""] * bool(len(variance))
    ax = _style.grid_axes(ax, above + labels, _text.short(targets, 24))
    if len(variance):
        texts = variance.map("{:.1f}".format, na_action="ignore").fillna("").to_numpy()
        _style.cells(ax, np.maximum(variance.to_numpy(), 0.1), texts, "Purples", LogNorm(0.1, 100))
    texts = pd.DataFrame(counts).map(lambda count: f"{count:.0f}" if count > 0 else "").to_numpy()
    mesh = _style.cells(ax, 100 * shares, texts, "Greens", Normalize(0, 100), len(above))
    _style.colorbar(ax, mesh, "% of the kind's sets", shrink=min(1, 10 / len(above + labels)))
    _style.label(ax, "Significant sets")
    return ax


def cocoa_null(
    data: _data.Data,
    region_set: str,
    target: str | None = None,
    *,
    mod: str | None = None,
    key: str = "cocoa",
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot a set's scores under permutation, and its observed score.

    Parameters
    ----------
    data, target, mod, key, ax
        As for :func:`cocoa_ranks`.
    region_set
        The set's name.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa(mdata, sets, ["age", "subtype"], n_permutations=200)
    >>> ax = co.pl.cocoa_null(mdata, "polycomb_targets", "age")
    """
    table = get.cocoa(data, target=target, mod=mod, key=key)
    row = _data.keep(table, "region_set", [region_set]).iloc[0]
    null = get.cocoa_null(data, row["target"], mod=mod, key=key).loc[region_set].dropna()
    if not len(null):
        msg = (
            f"{region_set!r} has no null scores. They need `targets`, permutations, and `min_regions` covered regions."
        )
        raise ValueError(msg)
    ax = _style.axes(ax, 5.6, 3.4)
    # Bins no narrower than a hundredth of the axis stay visible beside a score far out.
    span = max(null.max(), row["score"]) - min(null.min(), row["score"])
    n_bins = int(np.clip(min(len(null) ** 0.5, 100 * np.ptp(null) / (span or 1)), 1, 50))
    ax.hist(null, n_bins, color=_colors.GREY)
    tests = [_text.pvalue_text(row["pvalue"]), _text.pvalue_text(row["pvalue_specific"], "specific p")]
    line = ax.axvline(row["score"], color=_colors.VERMILION, lw=2, label=f"Observed: {', '.join(tests)}")
    ax.margins(y=0.02)
    _style.legend(ax, [line], loc="upper left", bbox_to_anchor=(0, -0.21), borderaxespad=0)
    title = f"{_text.heading(region_set, 50)}\n{_text.name(row['target'])}"
    _style.label(ax, title, "COCOA score", f"Permutations, of {len(null):,}")
    return ax


def _with_metadata(data: _data.Data, mod: str | None, key: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    table = get.cocoa(data, metadata=True, mod=mod, key=key)
    first = table.columns.get_loc("enough_regions") + 1
    return table.iloc[:, :first], table.drop_duplicates("region_set").set_index("region_set").iloc[:, first - 1 :]


def _ranked(
    data: _data.Data, target: str | None, by: Measure, mod: str | None, key: str
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return all rows ranked by this measure, the target's in order of rank, and the metadata of those."""
    check_choice("by", by, _MEASURES)
    whole, metadata = _with_metadata(data, mod, key)
    whole = whole.assign(rank=whole.groupby("target")[by].rank(method="first", ascending=False))
    table = _data.keep(whole, "target", [whole["target"].iloc[0] if target is None else target])
    if not len(table := table.dropna(subset=by).sort_values("rank")):
        msg = f"No set has a {by}: none covers a locus or, for z, none was tested."
        raise ValueError(msg)
    return whole, table, metadata.loc[table["region_set"]]


def _kinds(metadata: pd.DataFrame, kinds: Kinds, *, most: int) -> dict[str, np.ndarray]:
    """Say which sets are of each kind. Of a column's values, the first `most` to occur are used."""
    if isinstance(kinds, str) and kinds in metadata:
        return {str(level): (metadata[kinds] == level).to_numpy() for level in metadata[kinds].dropna().unique()[:most]}
    patterns = kinds if isinstance(kinds, Mapping) else {own: own for own in _data.as_names(kinds)}
    if not 0 < len(patterns) <= _style.MOST_ROWS:
        msg = f"Give a column of the metadata, or from 1 to {_style.MOST_ROWS} patterns, not {len(patterns):,}."
        raise ValueError(msg)
    groups = {str(text): matches(metadata, pattern) for text, pattern in patterns.items()}
    if not np.any(list(groups.values())):
        warn(f"No region set matches {list(patterns.values())}. The metadata has the columns {list(metadata)}.")
    return groups


def _key(text: str, marker: str, edge: str, face: str) -> Any:
    from matplotlib.lines import Line2D

    return Line2D([], [], linestyle="", marker=marker, markeredgecolor=edge, markerfacecolor=face, label=text)


def _name_points(ax: "Axes", ranks: np.ndarray, values: np.ndarray, names: list[str], n_sets: int) -> None:
    """Stack the names upwards, to the right of their points, where a falling curve leaves room."""
    if not len(names):
        return
    width, height = np.array(ax.bbox.size) / ax.figure.dpi
    low, high = ax.get_ylim()
    share = min(_LABEL_HEIGHT / height, 0.8 / (len(names) + 1))
    steps = np.arange(len(names))[::-1]
    high = max(high, low + ((values - low) / (1 - (np.arange(len(names)) + 1.5) * share)).max())
    step = share * (high - low)
    heights = np.maximum.accumulate((values + 0.85 * step - steps * step)[::-1])[::-1] + steps * step
    left = ranks + 0.05 * n_sets
    needed = left / np.maximum(1 - np.array([_text.room_for([text]) for text in names]) / (0.85 * width), 0.25)
    ax.set(ylim=(low, high), xlim=(1 - 0.04 * n_sets, max(1.03 * n_sets, needed.max())))
    line = {"arrowstyle": "-", "color": _colors.GREY, "lw": 0.6, "relpos": (0, 0.5), "shrinkA": 0, "shrinkB": 3}
    for text, point, place in zip(names, zip(ranks, values, strict=True), zip(left, heights, strict=True), strict=True):
        ax.annotate(text, point, place, va="center", size="small", arrowprops=line, parse_math=False)
