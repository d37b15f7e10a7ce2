"""Plots of survival."""

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cisomics import _data, get
from cisomics._messages import check_count
from cisomics.pl import _colors, _style, _text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LINE = 12  # points, of a row of numbers at risk
_MOST_WITH_BANDS = 3


def survival_curves(
    data: _data.Data,
    feature: str | None = None,
    *,
    cohort: str | None = None,
    bands: bool | None = None,
    mod: str | None = None,
    key: str = "survival",
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot the Kaplan-Meier curves of a feature's groups, with censoring marks, numbers at risk and the log-rank test.

    Parameters
    ----------
    data, feature, cohort, mod, key
        As for :func:`cisomics.get.survival_curves`.
    bands
        Whether to shade the 95% limits; by default for up to three groups.
    ax
        Where to draw; by default a new figure. The numbers at risk go under it.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.survival(mdata, "subtype", time="time", event="event", covariates="age")
    >>> ax = co.pl.survival_curves(mdata)
    """
    where: dict[str, Any] = {"mod": mod, "key": key}
    curves = get.survival_curves(data, feature, cohort=cohort, **where)
    model = _data.choose(_data.choose(get.survival(data, **where), "feature", feature), "cohort", cohort).iloc[0]
    names = list(curves["group"].unique())
    texts = _text.short(names, 20)
    ax = _style.axes(ax, 5.4 + 1.6 * _text.room_for(texts), 3.9 + len(names) * _LINE / 72)
    holder = _colors.holder_of(data, model["feature"])
    colors = _colors.level_colors(names, holder.obs.get(model["feature"]), holder.uns)

    ax.set(xlim=(0, 1.02 * curves["time"].max() or 1), ylim=(0, 1.03))
    ticks = [tick for tick in ax.xaxis.get_major_locator().tick_values(*ax.get_xlim()) if tick <= ax.get_xlim()[1]]
    ticks = ticks[:: 1 if len(ticks) <= 7 else 2]
    ax.set_xticks(ticks)
    dashes, lines = [dash for dash in ("-", "--", ":") for _ in _colors.PALETTE], []
    _under(ax, "At risk", 0, 0, -16, ha="right", weight="bold")
    for row, (name, text, color, dash) in enumerate(zip(names, texts, colors, cycle(dashes)), start=1):
        own = curves[curves["group"] == name]
        times, heights, lower, upper = (
            np.r_[column != "time", own[column]] for column in ("time", "survival", "lower", "upper")
        )
        lines += ax.step(times, heights, dash, where="post", color=color, label=text)
        if len(names) <= _MOST_WITH_BANDS if bands is None else bands:
            ax.fill_between(times, lower, upper, step="post", color=color, alpha=0.15, lw=0)
        censored = own[own["n_censor"] > 0]
        ax.scatter(censored["time"], censored["survival"], 18, color, marker="|", lw=0.7)
        _under(ax, text, 0, row, -16, ha="right", color=color)
        for tick, count in zip(ticks, np.r_[own["n_risk"], 0][np.searchsorted(own["time"], ticks)], strict=True):
            _under(ax, f"{count:,}", tick, row, 0, ha="center")
    _style.legend(ax, lines)
    test = f"log-rank {_text.pvalue_text(model['logrank_pvalue'])}"
    note = test[0].upper() + test[1:] if pd.isna(model["cohort"]) else f"{_text.name(model['cohort'], 24)}: {test}"
    title = f"{_text.heading(model['feature'], 48)}\n{note}"
    _style.label(ax, title, f"Time ({_text.name(curves.attrs['time'], 30)})".replace("Time (time)", "Time"), "Survival")
    return ax


def survival_forest(
    data: _data.Data,
    features: str | Sequence[str] | None = None,
    *,
    cohort: str | None = None,
    terms: bool = False,
    n_rows: int = 40,
    mod: str | None = None,
    key: str = "survival",
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot hazard ratios with their 95% limits: of features, of one feature in each cohort, or of one model's terms.

    Parameters
    ----------
    data, mod, key
        As for :func:`cisomics.get.survival`.
    features, cohort
        Which rows; by default all.
    terms
        Show one feature's whole model, covariates included. Its p-values are not adjusted.
    n_rows
        At most this many, those with the smallest p-values.
    ax
        Where to draw; by default a new figure. The numbers go to its right.

    Returns
    -------
    The axes. Significant rows are coloured, and a dagger marks hazards that are not proportional.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.survival(mdata, "subtype", time="time", event="event", covariates="age")
    >>> ax = co.pl.survival_forest(mdata, terms=True)
    """
    from matplotlib.ticker import LogFormatterSciNotation, LogLocator, StrMethodFormatter

    check_count("n_rows", n_rows, 1, _style.MOST_ROWS)
    whole = get.survival(data, mod=mod, key=key)
    table = _data.keep(_data.keep(whole, "feature", features), "cohort", cohort)
    tested, unit = "padj", ", numbers per SD" * bool(whole.attrs["standardize"])
    if terms:
        feature = _data.choose(table, "feature", None)["feature"].iloc[0]
        table, tested = get.survival_terms(data, feature, cohort=cohort, mod=mod, key=key), "pvalue"
        table = table.assign(feature=table["variable"])
    if not (n_fitted := len(table := table[table["coef"].notna()])):
        msg = "None of these features could be fitted. The column `skipped` of `cisomics.get.survival` says why."
        raise ValueError(msg)
    table = table.loc[table["pvalue"].fillna(1).nsmallest(n_rows).index].sort_index()
    table = table if terms else table.sort_values("coef", ascending=False, kind="stable")
    parts = table[["feature", "level", "cohort"]].assign(
        level=table["level"].astype(object) + " vs " + table["reference"].astype(object)
    )
    shared = [name for name, own in parts.items() if len(own.unique()) == 1 and len(table) > 1]
    title = _text.heading(", ".join(parts[shared].iloc[0].dropna()), 50)
    title += f"{': the' if title else 'The'} best {len(table)} of {n_fitted:,}" * (len(table) < n_fitted)
    labels = _text.short(": ".join(row.dropna()) for _, row in parts.drop(columns=shared).iterrows())
    ax = _style.axes(ax, 6.8 + _text.room_for(labels), 1.5 + 0.26 * len(table))

    bounded = table.loc[table["converged"], ["lower", "upper"]].clip(1e-100, 1e100)
    low, high = min(bounded["lower"].min(), 0.5), max(bounded["upper"].max(), 2)
    low, high = (low, high) if len(bounded) else (0.1, 10)
    ax.set(xscale="log", xlim=(low / (high / low) ** 0.05, high * (high / low) ** 0.05), ylim=(len(table) - 0.4, -0.6))
    ax.axvline(1, color=_colors.GREY, lw=0.8)
    for place, row in enumerate(table.itertuples()):
        color = (
            "0.35" if not getattr(row, tested) < _style.ALPHA else _colors.VERMILION if row.coef > 0 else _colors.BLUE
        )
        if row.converged:
            ax.hlines(place, max(row.lower, low), min(row.upper, high), color)
            ax.plot(row.hazard_ratio, place, "s", color=color, ms=5, mfc="white" if color == "0.35" else color)
        else:
            ax.plot(high if row.coef > 0 else low, place, ">" if row.coef > 0 else "<", color=color)
        ratio = f"{row.hazard_ratio:.3g} ({row.lower:.3g} to {row.upper:.3g})" if row.converged else "no bound"
        test = _text.pvalue_text(getattr(row, tested), "p" if terms else "adj. p") + " †" * (
            row.ph_pvalue < _style.ALPHA
        )
        for text, offset in ((test, 6), (ratio, 92)):
            ax.annotate(
                text, (1, place), (offset, 0), ax.get_yaxis_transform(), "offset points", va="center", size="small"
            )
    is_narrow = high / low < 200
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_narrow else (1,), numticks=6))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}") if is_narrow else LogFormatterSciNotation())
    ax.minorticks_off()
    ax.set_yticks(range(len(table)), labels, parse_math=False)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    note = "\n† hazards not proportional" * bool((table["ph_pvalue"] < _style.ALPHA).any())
    _style.label(ax, title, f"Hazard ratio{unit}{note}")
    return ax


def _under(ax: "Axes", text: str, time: float, row: int, shift: float, **style: Any) -> None:
    place: dict[str, Any] = {
        "xycoords": ax.get_xaxis_transform(),
        "textcoords": "offset points",
        "annotation_clip": False,
    }
    ax.annotate(
        text, (time, 0), (shift, -38 - row * _LINE), va="center", size="small", parse_math=False, **place, **style
    )
