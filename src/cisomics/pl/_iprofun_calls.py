"""Plots of how many effects iProFun finds, and of which kinds."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cisomics import _data, get
from cisomics._messages import check_count
from cisomics.pl import _colors, _style, _text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BAR_INCHES, _DOT_INCHES, _UPSET_INCHES = 0.2, 0.24, 2.2


def iprofun_patterns(
    mdata: _data.Data, *, n_patterns: int = 12, key: str = "iprofun", ax: "Axes | None" = None
) -> "Axes":
    """Show the estimated share of each type's predictors that has each pattern of effects.

    Parameters
    ----------
    mdata, key
        As for :func:`cisomics.get.iprofun`.
    n_patterns
        With many outcomes, how many of the commonest patterns to show.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> ax = co.pl.iprofun_patterns(mdata)
    """
    check_count("n_patterns", n_patterns, 1)
    if not len(table := get.iprofun_patterns(mdata, key=key)):
        msg = "This result has no patterns: they need two outcomes, and ten predictors that are not called by FWER."
        raise ValueError(msg)
    shares = 100 * table.pivot_table("share", "outcomes", "predictor", sort=False)
    shares = shares[shares.index.isin(shares.max(axis=1).nlargest(n_patterns).index)]
    ax = _grouped_bars(ax, shares.rename(index=_text.outcome_list), "{:.0f}%")
    _style.label(ax, "Patterns of effects", "Estimated share of predictors (%)", "Affected outcomes")
    return ax


def iprofun_upset(
    mdata: _data.Data, predictor: str | None = None, *, n_sets: int = 15, key: str = "iprofun", ax: "Axes | None" = None
) -> "Axes":
    """Count the genes that are called for each combination of outcomes, as an UpSet plot.

    Parameters
    ----------
    mdata, key
        As for :func:`cisomics.get.iprofun`.
    predictor
        The type of predictor; by default `cna`, or else the first. A gene has the calls of all its features.
    n_sets
        How many of the commonest combinations to show.
    ax
        Where to draw the bars; by default a new figure. The dots go under it.

    Returns
    -------
    The axes of the bars. Their pale part is the genes that were not tested on every outcome.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> ax = co.pl.iprofun_upset(mdata, "cna")
    """
    from matplotlib.ticker import MaxNLocator

    check_count("n_sets", n_sets, 1)
    result = _data.find_iprofun(mdata, key)
    chosen, outcomes = result.predictor(predictor), result.outcomes
    is_own = (result.features["predictor"] == chosen).to_numpy()
    called, tested = (
        pd.DataFrame(own[is_own]).groupby(result.features["gene"].to_numpy()[is_own]).any()
        for own in (result.wide("significant"), ~np.isnan(result.wide("beta")))
    )
    genes = called.assign(complete=tested.all(axis=1))[called.any(axis=1)]
    if not len(genes):
        msg = f"No {chosen!r} predictor is called for any outcome, so there is nothing to plot."
        raise ValueError(msg)
    counts = genes.groupby(list(called))["complete"].agg(["size", "sum"]).nlargest(n_sets, "size")
    members, places = counts.index.to_frame().to_numpy(bool), np.arange(len(counts))
    rows = [f"{name} ({total:,})" for name, total in zip(_text.short(outcomes, 24), called.sum(), strict=True)]

    below = _DOT_INCHES * len(outcomes)
    ax = _style.axes(ax, 0.6 + _text.room_for(rows) + max(3.6, 0.5 * len(counts)), _UPSET_INCHES + below + 0.6)
    whole = ax.bar(places, counts["size"], 0.7, color=_colors.BLUE, alpha=0.35, label="Not tested on every outcome")
    ax.bar(places, counts["sum"], 0.7, color=_colors.BLUE)
    ax.bar_label(whole, fmt="{:,.0f}", size="small", padding=2)
    ax.set(xticks=[], xlim=(-0.6, max(3, len(counts)) - 0.4), ylim=(0, 1.12 * counts["size"].max()))
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    if (counts["sum"] < counts["size"]).any():
        _style.legend(ax, [whole], loc="upper right")
    dots = ax.inset_axes((0, -below - 0.08, 1, below), transform=_style.inches_from(ax, 0))
    x, y = np.indices(members.shape)
    dots.vlines(places, members.argmax(axis=1), len(outcomes) - 1 - members[:, ::-1].argmax(axis=1), "0.15", lw=1.5)
    for is_member, color, layer in ((~members, _colors.NO_VALUE, 1), (members, "0.15", 3)):
        dots.scatter(x[is_member], y[is_member], 60, color, zorder=layer)
    dots.set(xticks=[], xlim=ax.get_xlim(), ylim=(len(outcomes) - 0.5, -0.5), frame_on=False)
    dots.set_yticks(range(len(rows)), rows, parse_math=False)
    dots.tick_params(length=0)
    _style.label(ax, f"Outcomes affected by {_text.name(chosen, 24)}", y="Genes")
    return ax


def iprofun_discoveries(mdata: _data.Data, *, key: str = "iprofun", ax: "Axes | None" = None) -> "Axes":
    """Compare the number of genes that the joint and the separate analysis call, by the same limits.

    Parameters
    ----------
    mdata, key
        As for :func:`cisomics.get.iprofun`.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes. Only the types of predictor that had the joint analysis are shown.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> ax = co.pl.iprofun_discoveries(mdata)
    """
    table = get.iprofun_separate(mdata, key=key)
    if not len(table := table[(_data.find_iprofun(mdata, key).stored["associations"]["method"] == "joint").to_numpy()]):
        msg = "This result has no joint analysis to compare: that needs two outcomes and 100 predictors of a type."
        raise ValueError(msg)
    genes = table[["predictor", "outcome"]].assign(
        Joint=table["gene"].where(table["significant_joint"]), Separate=table["gene"].where(table["significant"])
    )
    ax = _grouped_bars(ax, _by_pair(genes.groupby(["predictor", "outcome"], sort=False).nunique()), "{:,.0f}")
    _style.label(ax, "Joint and separate discoveries", "Genes called")
    return ax


def iprofun_power(mdata: _data.Data, *, key: str = "iprofun_power", ax: "Axes | None" = None) -> "Axes":
    """Compare the number of genes that are called with all the samples and with fewer.

    Parameters
    ----------
    mdata, key
        As for :func:`cisomics.get.iprofun_power`.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes. Bars are means over the repeats. Their pale ends pass the eFDR, but not the other limits for a call.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.tl.iprofun_power(mdata, 0.25, n_repeats=1)
    >>> ax = co.pl.iprofun_power(mdata)
    """
    runs = get.iprofun_power(mdata, key=key)
    called, passing = (
        _by_pair(runs.pivot_table(name, ["predictor", "outcome"], "samples", sort=False))
        for name in ("n_significant", "n_efdr")
    )
    ax = _grouped_bars(ax, called, "{:,.0f}", passing, "Samples")
    _style.label(ax, "Discoveries with fewer samples", "Genes called; pale, those that only pass the eFDR")
    return ax


def _by_pair(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis([f"{_text.name(cause, 20)} → {_text.name(effect, 20)}" for cause, effect in table.index])


def _grouped_bars(
    ax: "Axes | None", table: pd.DataFrame, form: str, pale: pd.DataFrame | None = None, title: str = ""
) -> "Axes":
    """Draw a group of bars for each row, with a colour for each column."""
    rows, names = _text.short(table.index, 56), _text.short(table.columns, 20)
    height = 1.0 + max(1.0, _BAR_INCHES * len(rows) * (len(names) + 0.6))
    ax = _style.axes(ax, 4.8 + _text.room_for(rows) + _text.room_for(names), height)
    thickness, handles = 1 / (len(names) + 0.6), []
    for index, color in enumerate(_colors.level_colors(names, None, {})):
        places = np.arange(len(rows)) + (index - (len(names) - 1) / 2) * thickness
        bars: Any = ax.barh(places, table.iloc[:, index], 0.9 * thickness, color=color, label=names[index], zorder=2)
        if pale is not None:
            ax.barh(places, pale.iloc[:, index], 0.9 * thickness, color=color, alpha=0.25)
        ax.bar_label(bars, fmt=form, size="small", padding=2)
        handles.append(bars)
    ax.set_yticks(range(len(rows)), rows, parse_math=False)
    ax.set(ylim=(len(rows) - 0.45, -0.55), xlim=(0, max(5, 1.08 * ax.get_xlim()[1])))
    ax.tick_params(axis="y", length=0)
    _style.legend(ax, handles, loc="upper left", bbox_to_anchor=(1, 1), title=title, title_fontsize="small")
    return ax
