"""Plots of where in the genome iProFun's calls lie."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cisomics import _data, get
from cisomics._messages import check_count
from cisomics.pl import _colors, _style, _text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDTH, _N_BINS = 9.0, 450


def iprofun_genome(
    mdata: _data.Data, *, n_patterns: int = 4, key: str = "iprofun_hotspots", ax: "Axes | None" = None
) -> "Axes":
    """Show the called genes along the genome, a row for each pattern, with the arms and the hotspots.

    Parameters
    ----------
    mdata, key
        As for :func:`cisomics.get.iprofun_genome`.
    n_patterns
        How many of each predictor type's commonest patterns to show. The cascade is always among them.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes. A bar's height counts the genes in its stretch, against the row's highest. Long arms are shaded.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.tl.iprofun_hotspots(mdata)
    >>> ax = co.pl.iprofun_genome(mdata)
    """
    from matplotlib.patches import Patch

    check_count("n_patterns", n_patterns, 1, 64)
    calls, hotspots = get.iprofun_genome(mdata, key=key), get.iprofun_hotspots(mdata, key=key)
    arms = _data.read_table(mdata.uns[key]["arms"])
    arms = arms[arms["chromosome"].isin(calls["chromosome"])]
    lengths = arms.groupby("chromosome", sort=False)["end"].max()
    origins, edges = lengths.cumsum() - lengths, np.linspace(0, lengths.sum(), _N_BINS + 1)
    tracks = {}
    for name in _data.find_iprofun(mdata, hotspots.attrs["source"]).predictors:
        own = calls[(calls["predictor"] == name) & (calls["n_calls"] > 0)].drop_duplicates(["gene", "calls"])
        sizes = own.groupby("calls").agg(cascade=("cascade", "first"), size=("gene", "size"), n=("n_calls", "first"))
        for pattern in sizes.nlargest(n_patterns, ["cascade", "size"]).nlargest(n_patterns, ["n", "size"]).index:
            tracks[f"{_text.name(name, 16)} → {_text.outcome_list(pattern)}"] = own[own["calls"] == pattern]
    tracks["Tested"] = calls[calls["calls"] != "not tested"].drop_duplicates("gene").assign(cascade=False)
    rows = ["Hotspots", *(f"{_text.name(name)} ({len(own):,})" for name, own in tracks.items())]

    ax = _style.axes(ax, _WIDTH + 0.3 + _text.room_for(rows), 1.2 + 0.42 * len(rows))
    for arm in arms[arms["arm"].str.endswith("q")].to_dict("records"):
        ax.axvspan(*(origins[arm["chromosome"]] + arm[end] for end in ("start", "end")), color="0.94", lw=0, zorder=0)
    ax.vlines(origins.iloc[1:], 0, 1, "0.7", lw=0.5, transform=ax.get_xaxis_transform(), zorder=0)
    for row, (name, own) in enumerate(tracks.items(), 1):
        counts = np.histogram(own["start"] + origins[own["chromosome"]].to_numpy(), edges)[0]
        color = _colors.NEUTRAL if name == "Tested" else _colors.VERMILION if own["cascade"].all() else _colors.BLUE
        ax.stairs(
            row + 0.42 - 0.84 * counts / counts.max(initial=1), edges, baseline=row + 0.42, fill=True, color=color, lw=0
        )
    is_clear, starts = hotspots["pvalue"] < _style.ALPHA, hotspots["start"] + origins[hotspots["chromosome"]].to_numpy()
    widths = (hotspots["end"] - hotspots["start"]).clip(lower=edges[1])
    ax.barh(0.22, widths, 0.36, starts, color=np.where(is_clear, _colors.VERMILION, _colors.GREY).tolist())
    _name_hotspots(ax, hotspots.assign(middle=(starts + widths / 2) / edges[-1]))
    _name_chromosomes(ax, (origins + lengths / 2).rename(lambda name: name.removeprefix("chr")), edges[-1])
    ax.set_yticks(range(len(rows)), rows, parse_math=False)
    ax.set(xlim=(0, edges[-1]), ylim=(len(rows) - 0.5, -0.5))
    ax.tick_params(length=0)
    keys = [
        Patch(color=_colors.VERMILION, label="Hotspot with p < 0.05"),
        Patch(color=_colors.GREY, label="Other hotspot"),
    ]
    _style.legend(ax, keys, loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
    _style.label(ax, "Called genes along the genome", "Chromosome")
    return ax


def _name_chromosomes(ax: "Axes", middles: pd.Series, length: float) -> None:
    """Name each that leaves a gap after the one before."""
    named, reach = [], -np.inf
    for name, middle in middles.items():
        half = (len(str(name)) + 0.8) * _text.CHARACTER / 2 * length / _WIDTH
        if middle - half > reach:
            named.append(name)
            reach = middle + half
    ax.set_xticks(middles[named], named, size="small", parse_math=False)


def _name_hotspots(ax: "Axes", hotspots: pd.DataFrame) -> None:
    """Name the arms of the best hotspots, as far as there is room."""
    taken: list[float] = []
    for spot in (
        hotspots.sort_values(["pvalue", "n_genes"], ascending=[True, False]).drop_duplicates("arm").to_dict("records")
    ):
        if all(abs(spot["middle"] - other) > 0.03 for other in taken):
            taken.append(spot["middle"])
            color = "black" if spot["pvalue"] < _style.ALPHA else _colors.NEUTRAL
            ax.text(
                np.clip(spot["middle"], 0.015, 0.985),
                0,
                spot["arm"],
                transform=ax.get_yaxis_transform(),
                ha="center",
                va="bottom",
                size="small",
                color=color,
                parse_math=False,
            )


def iprofun_arms(mdata: _data.Data, *, key: str = "iprofun_arms", ax: "Axes | None" = None) -> "Axes":
    """Show each arm's enrichment in genes that affect every outcome, by both tests.

    Parameters
    ----------
    mdata, key
        As for :func:`cisomics.get.iprofun_arms`.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes. The scale is linear up to p = 0.0001, and compressed beyond.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.tl.iprofun_arms(mdata)
    >>> ax = co.pl.iprofun_arms(mdata)
    """
    from matplotlib.patches import Patch

    table = get.iprofun_arms(mdata, key=key)
    if not len(arms := table.dropna(subset="pvalue")):
        msg = "No arm had `min_genes` genes to test, so there is nothing to plot."
        raise ValueError(msg)
    places, plain = np.arange(len(arms)), -np.log10(arms["pvalue_plain"].clip(lower=1e-300))
    ax = _style.axes(ax, max(6.4, 1 + 0.22 * len(arms)), 3.8)
    ax.bar(
        places,
        -np.log10(arms["pvalue"]),
        0.7,
        color=np.where(arms["padj"] < _style.ALPHA, _colors.VERMILION, _colors.BLUE).tolist(),
    )
    dots = ax.scatter(places, plain, 22, "none", edgecolors="0.2", lw=0.8, zorder=3, label="Plain test", clip_on=False)
    line = ax.axhline(-np.log10(_style.ALPHA), color=_colors.GREY, lw=0.8, ls="--", label="p = 0.05")
    top = max(2.2, 1.1 * plain.max(), -1.1 * np.log10(arms["pvalue"].min()))
    ax.set_yscale("symlog", linthresh=4, linscale=1.5)
    ticks = [tick for tick in (0, 1, 2, 3, 4, 10, 30, 100, 300) if tick <= top]
    ax.set_yticks(ticks, list(map(str, ticks)))
    ax.set_xticks(places, arms["arm"], rotation=90, size="small", parse_math=False)
    ax.set(xlim=(-0.8, len(arms) - 0.2), ylim=(0, top))
    keys = [
        Patch(color=_colors.BLUE, label="Allowing for neighbours"),
        Patch(color=_colors.VERMILION, label="The same, at q < 0.05"),
    ]
    _style.legend(ax, [*keys, dots, line], loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=4, columnspacing=1)
    _style.label(ax, f"Arms whose {_text.name(table.attrs['predictor'], 20)} affects every outcome", y="-log10 p")
    return ax
