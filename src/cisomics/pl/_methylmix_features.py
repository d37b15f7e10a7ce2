"""Plots of one driver: its mixture, its effect on expression, and its gene's probes."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from cisomics import _data, get
from cisomics._stats.beta_states import log_density
from cisomics.pl import _colors, _states, _style, _text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED = 45


def _one_feature(
    data: _data.Data, feature: str, gene: str | None, where: dict[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the samples, and the states with a `color` and a `label`."""
    samples = get.methylmix_samples(data, feature, gene=gene, **where)
    states = get.methylmix_states(data, **where)
    states = states[states["feature"] == samples.attrs["feature"]]
    has_reference = samples.attrs["direction"] != "none" or not states["dm_value"].any()
    labels, colors = _states.state_keys(states["dm_value"].to_numpy(), has_reference=has_reference)
    return samples, states.assign(color=colors, label=labels)


def _title(pair: dict[Any, Any], cohort: str | None) -> str:
    names = dict.fromkeys(str(own) for own in (pair["gene"], pair["feature"], cohort) if not pd.isna(own))
    return _text.heading(", ".join(names), 56)


def methylmix_mixture(
    data: _data.Data,
    feature: str,
    *,
    cohort: str | None = None,
    mod: str | None = None,
    key: str = "methylmix",
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot a feature's states over the histogram of the cases, with the reference samples marked under it.

    Parameters
    ----------
    data, feature, cohort, mod, key
        As for :func:`cisomics.get.methylmix_samples`.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes. The bar is the 95% interval of the reference's mean.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> ax = co.pl.methylmix_mixture(mdata, "GENE0021")
    """
    samples, states = _one_feature(data, feature, None, {"cohort": cohort, "mod": mod, "key": key})
    cases, normals = (samples.loc[samples["is_reference"] == own, "beta"].dropna() for own in (False, True))
    ax, edges, grid = _style.axes(ax, 7.4, 3.6), np.linspace(0, 1, 51), np.linspace(0, 1, 801)[1:-1]
    heights = np.histogram(cases, edges)[0] / max(1, len(cases)) / edges[1]
    ax.bar(edges[:-1], heights, edges[1], align="edge", color="0.85", edgecolor="white", lw=0.4)
    curves = np.exp(log_density(grid[:, None], *(states[name].to_numpy() for name in ("a", "b", "weight")))).T
    keys = [
        ax.plot(grid, curve, color=color, lw=1.8, label=f"{text} ({n:,})")[0]
        for curve, color, text, n in zip(curves, states["color"], states["label"], states["n"], strict=True)
    ]
    top = 1.05 * max(heights.max(), min(curves.max(), 1.5 * heights.max() or np.inf), 1)
    if len(normals):
        named = f"Reference ({len(normals):,})"
        keys += ax.plot(normals, np.full(len(normals), -0.035 * top), "|", color=_colors.GREEN, ms=7, label=named)
        reach = special.stdtrit(len(normals) - 1, 0.975) * normals.sem() if len(normals) > 1 else 0
        ends = normals.mean() + np.array([-reach, 0, reach])
        keys += ax.plot(
            ends,
            [-0.09 * top] * 3,
            "-o",
            color=_colors.GREEN,
            lw=2,
            ms=4,
            markevery=[1],
            label="Its mean, 95% interval",
        )
    ax.set(xlim=(0, 1), ylim=(-0.13 * top * (len(normals) > 0), top))
    ax.set_yticks([tick for tick in ax.get_yticks() if 0 <= tick <= top])
    _style.legend(ax, keys)
    _style.label(ax, _title(samples.attrs, cohort), "Methylation (beta)", "Density")
    return ax


def methylmix_expression(
    data: _data.Data,
    feature: str,
    *,
    gene: str | None = None,
    cohort: str | None = None,
    mod: str | None = None,
    key: str = "methylmix",
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot a gene's expression against a feature's methylation, coloured by state.

    Parameters
    ----------
    data, feature, gene, cohort, mod, key
        As for :func:`cisomics.get.methylmix_samples`.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes. The line is the cases' own; the title has the fit's tests, which allow for any covariates.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> ax = co.pl.methylmix_expression(mdata, "GENE0021")
    """
    samples, states = _one_feature(data, feature, gene, {"cohort": cohort, "mod": mod, "key": key})
    pair, shown = samples.attrs, samples[np.isfinite(samples["beta"] + samples["expression"])]
    if not len(cases := shown[~shown["is_reference"]]):
        msg = f"No case has both {pair['feature']!r} and the expression of its gene. Pass the MuData that has them."
        raise ValueError(msg)
    ax, size = _style.axes(ax, 6.6, 4), float(np.clip(4000 / len(shown), 3, 16))
    groups = [(cases[cases["state"] == row.state], row.color, "o", row.label) for row in states.itertuples()]
    groups.append((shown[shown["is_reference"]], _colors.GREEN, "^", "Reference"))
    keys = [
        ax.scatter(
            own["beta"], own["expression"], size, color, marker=marker, lw=0, alpha=0.8, label=f"{text} ({len(own):,})"
        )
        for own, color, marker, text in groups
        if len(own)
    ]
    if np.ptp(cases["beta"]) > 0:
        ends = np.array([cases["beta"].min(), cases["beta"].max()])
        ax.plot(ends, np.polynomial.Polynomial.fit(cases["beta"], cases["expression"], 1)(ends), color="black", lw=1)
    tests = [f"R² = {pair['r2']:.2f}, {_text.pvalue_text(pair['pvalue'])}"] * bool(np.isfinite(pair["r2"]))
    tests += [f"pair test {_text.pvalue_text(q, 'q')}" for q in [pair.get("pair_padj", np.nan)] if np.isfinite(q)]
    ax.set_xlim(-0.02, 1.02)
    _style.legend(ax, keys)
    title = f"{_title(pair, cohort)}\n{'; '.join(tests)}".strip()
    _style.label(ax, title, "Methylation (beta)", f"Expression of {_text.name(pair['gene'], 24)}")
    return ax


def methylmix_gene(
    data: _data.Data,
    gene: str,
    *,
    cohort: str | None = None,
    mod: str | None = None,
    key: str = "methylmix",
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot a gene's features in genome order, with each one's states and its mean in the reference.

    Parameters
    ----------
    data, gene, cohort, mod, key
        As for :func:`cisomics.get.methylmix_probes`.
    ax
        Where to draw; by default a new figure. The positions go above it.

    Returns
    -------
    The axes. A dot's area is its share of the cases, and drivers are shaded.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> ax = co.pl.methylmix_gene(mdata, "GENE0021")
    """
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    table = get.methylmix_probes(data, gene, cohort=cohort, mod=mod, key=key)
    probes = table.drop_duplicates("feature")
    places, names = np.arange(len(probes)), _text.short(probes["feature"].str.removeprefix(f"{gene}---"), 22)
    width = float(np.clip(0.3 * len(probes), 3.4, 10))
    ax = _style.axes(ax, 2.6 + width, 3.9 + _text.room_for(names) * (len(probes) <= _MOST_NAMED))
    for place in places[probes["driver"]]:
        ax.axvspan(place - 0.45, place + 0.45, color=_colors.YELLOW, alpha=0.25, lw=0)
    ax.hlines(probes["reference_mean"], places - 0.35, places + 0.35, _colors.GREEN, lw=2, zorder=3)
    kinds = {
        "Hyper": _colors.VERMILION,
        "Hypo": _colors.BLUE,
        "As reference": _colors.NEUTRAL,
        "Not fitted: all cases": "white",
    }
    if not table.attrs["has_reference"]:
        table, kinds = table.assign(dm_value=0), {"State": _colors.NEUTRAL, "Not fitted: all cases": "white"}
    tests = [table["state"] < 0, table["dm_value"] > 0, table["dm_value"] < 0]
    colors = np.select(tests, ["white", _colors.VERMILION, _colors.BLUE], _colors.NEUTRAL)
    full = min(200, (60 * width / len(probes)) ** 2)
    x = pd.Index(probes["feature"]).get_indexer(pd.Index(table["feature"]))
    ax.scatter(x, table["mean"], 4 + full * table["share"], colors, edgecolors="0.3", lw=0.5, zorder=2)
    ax.set(xlim=(-0.6, len(probes) - 0.4), ylim=(-0.04, 1.04), xticks=[])
    if len(probes) <= _MOST_NAMED:
        ax.set_xticks(places, names, rotation=90, size="small", parse_math=False)
    keys: list[Any] = [
        Line2D([], [], ls="", marker="o", mfc=color, mec="0.3", mew=0.5, label=text)
        for text, color in kinds.items()
        if color in colors
    ]
    keys += [Line2D([], [], color=_colors.GREEN, lw=2, label="Reference")] * bool(
        probes["reference_mean"].notna().any()
    )
    _style.legend(ax, [*keys, Patch(color=_colors.YELLOW, alpha=0.25, lw=0, label="Driver")])
    _style.label(ax, x=f"{len(probes):,} features" * (len(probes) > _MOST_NAMED), y="Mean methylation (beta)")
    _positions(ax, probes, _text.name(gene) + f", {_text.name(cohort)}" * (cohort is not None))
    return ax


def _positions(ax: "Axes", probes: pd.DataFrame, title: str) -> None:
    """Join each evenly spaced column to its place on a scale of the chromosome."""
    from matplotlib.ticker import MaxNLocator, StrMethodFormatter

    if probes["start"].isna().all():
        ax.set_title(f"{title}: no positions", loc="left", fontsize="medium", parse_math=False)
        return
    chromosome = probes["chromosome"].mode().iloc[0]
    middles = ((probes["start"] + probes["end"]) / 2).where(probes["chromosome"] == chromosome).to_numpy(np.float64)
    margin = max(20, 0.04 * (np.nanmax(middles) - np.nanmin(middles)))
    low, high = np.nanmin(middles) - margin, np.nanmax(middles) + margin
    scale = ax.inset_axes((0, 1, 1, 0.16), xlim=(low, high), ylim=(0, 1), yticks=[])
    for place, (middle, is_driver) in enumerate(zip(middles, probes["driver"], strict=True)):
        column = low + (high - low) * (place + 0.6) / (len(probes) + 0.2)
        scale.plot([middle, middle, column], [1, 0.75, 0], color="black" if is_driver else _colors.GREY, lw=0.7)
    scale.spines[["left", "right", "bottom"]].set_visible(False)
    scale.xaxis.tick_top()
    scale.xaxis.set(major_locator=MaxNLocator(3, integer=True), major_formatter=StrMethodFormatter("{x:,.0f}"))
    scale.tick_params(labelsize="small")
    _style.label(scale, f"{title}, on {_text.name(chromosome, 20)}")
