"""Heatmaps of the values behind iProFun's calls: for one gene, and for a hotspot."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from cisomics import _data, get
from cisomics._messages import check_count
from cisomics.pl import _heatmap, _style, _text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LIMIT, _FEWEST_SHARED, _MOST_NAMED = 2.5, 10, 12


def iprofun_gene(
    mdata: MuData,
    gene: str,
    *,
    predictor: str | None = None,
    n_features: int = 3,
    annotate: str | Sequence[str] | None = None,
    key: str = "iprofun",
    ax: "Axes | None" = None,
) -> "Axes":
    """Show one gene across all its omics, with the samples in order of its strongest predictor.

    Parameters
    ----------
    mdata, key
        As for :func:`cisomics.get.iprofun`.
    gene
        The gene.
    predictor, n_features
        As for :func:`cisomics.get.iprofun_values`.
    annotate
        Sample columns, `modality:feature` or drivers, to show above.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes. Each row is standardised, and grey is missing. The samples are those that all the modalities share, if
    they are ten or more.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> ax = co.pl.iprofun_gene(mdata, "GENE0021", annotate="subtype")
    """
    table = get.iprofun_values(mdata, [gene], predictor=predictor, n_features=n_features, key=key)
    var = _data.read_table(pd.DataFrame(table.var))
    is_sorting = (var["lead"] & (var["role"] == "predictor")).to_numpy()
    features = (
        var["feature"]
        .str.removeprefix(gene)
        .str.strip("-_:. ")
        .where(var["feature"].str.contains(rf"^{re.escape(gene)}(?:$|[-_:. ])"), var["feature"])
    )
    rows = _text.short(var["modality"] + " " + features, 32)
    notes = [
        ""
        if pd.isna(calls)
        else {"none": "no effect shown", "not tested": calls}.get(calls, f"→ {_text.outcome_list(calls)}")
        for calls in var["calls"]
    ]
    ax, n_samples = _draw(ax, mdata, table, is_sorting, annotate, 0.34 * len(var), rows, notes)
    ax.set_yticks(range(len(rows)), rows, parse_math=False)
    for edge in np.arange(1, len(var)):
        ax.axhline(edge - 0.5, color="white", lw=6 if var["role"][edge] != var["role"][edge - 1] else 1.5)
    _side_labels(ax, np.arange(len(var)), notes)
    _style.label(ax, _text.name(gene), f"{n_samples:,} samples, in order of {rows[is_sorting.argmax()]}")
    return ax


def iprofun_hotspot(
    mdata: MuData,
    hotspot: str | int | None = None,
    *,
    annotate: str | Sequence[str] | None = None,
    key: str = "iprofun_hotspots",
    ax: "Axes | None" = None,
) -> "Axes":
    """Show a hotspot's cascade genes in each of their omics, with the samples in order of their mean predictor.

    Parameters
    ----------
    mdata, key
        As for :func:`cisomics.get.iprofun_hotspots`.
    hotspot
        A row of that table, an arm such as `"14q"`, or one of its genes. Of several, or by default, it is the one
        with the smallest p-value.
    annotate, ax
        As for :func:`cisomics.pl.iprofun_gene`.

    Returns
    -------
    The axes. Genes are in genome order, and are named if there are up to twelve.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.tl.iprofun_hotspots(mdata)
    >>> ax = co.pl.iprofun_hotspot(mdata)
    """
    hotspots = get.iprofun_hotspots(mdata, key=key)
    spot = _chosen(hotspots, hotspot)
    genes = spot["genes"].split(";")
    table = get.iprofun_values(
        mdata, genes, predictor=hotspots.attrs["predictor"], n_features=1, key=hotspots.attrs["source"]
    )
    blocks, names = pd.factorize(table.var["modality"].astype(str))
    table = table[:, np.argsort(blocks, kind="stable")]
    is_named, names = len(genes) <= _MOST_NAMED, _text.short(names, 20)
    rows = _text.short(table.var["gene"], 20) if is_named else []
    height = len(names) * (0.15 * len(genes) if is_named else 1.4)
    ax, n_samples = _draw(
        ax, mdata, table, (table.var["role"] == "predictor").to_numpy(), annotate, height, rows, names
    )
    ax.set_yticks(range(len(rows)), rows, size="small", parse_math=False)
    for block in range(1, len(names)):
        ax.axhline(block * len(genes) - 0.5, color="white", lw=3)
    _side_labels(ax, (np.arange(len(names)) + 0.5) * len(genes) - 0.5, names)
    place = f"{spot['arm']}, {spot['start'] / 1e6:.1f} to {spot['end'] / 1e6:.1f} Mb"
    title = f"{place}: {len(genes):,} cascade genes of {spot['n_tested']:,}, {_text.pvalue_text(spot['pvalue'])}"
    side = "" if is_named else f"Genes, {_text.name(genes[0], 20)} to {_text.name(genes[-1], 20)}"
    _style.label(ax, title, f"{n_samples:,} samples, in order of mean {names[0]}", side)
    return ax


def _chosen(hotspots: pd.DataFrame, hotspot: str | int | None) -> pd.Series:
    if not len(hotspots):
        msg = "No hotspot was found, so there is nothing to plot."
        raise ValueError(msg)
    if isinstance(hotspot, str):
        names = (hotspots["arm"] + ";" + hotspots["genes"]).str.split(";").explode()
        _data.check_named("hotspot on, or with,", hotspot, [*hotspots["arm"], *names])
        hotspots = hotspots.loc[names.index[names == hotspot]]
    elif hotspot is not None:
        check_count("hotspot", hotspot, 0, len(hotspots) - 1)
        return hotspots.iloc[hotspot]
    return hotspots.sort_values(["pvalue", "n_genes"], ascending=[True, False]).iloc[0]


def _draw(
    ax: "Axes | None",
    mdata: MuData,
    table: AnnData,
    is_sorting: np.ndarray,
    annotate: str | Sequence[str] | None,
    inches: float,
    left: list[str],
    right: list[str],
) -> tuple["Axes", int]:
    """Draw the features as standardised rows, with room for labels on both sides. Also count the samples."""
    values = table.to_df()
    for name in table.var["modality"].unique():
        shared = values[values.index.isin(_data.modality_or_dm_values(mdata, name).samples)]
        values = shared if len(shared) >= _FEWEST_SHARED else values
    scores = (values - values.mean()) / values.std().replace(0, 1)
    levels = scores.loc[:, is_sorting].mean(axis=1)
    scores = scores.loc[(levels.dropna() if levels.notna().any() else levels).sort_values(kind="stable").index]
    tracks = {name: _data.sample_variable(mdata, name).reindex(scores.index) for name in _data.as_names(annotate)}
    inches = max(inches, 1.2)
    ax = _style.axes(
        ax,
        6.4 + _text.room_for([*left, *_text.short(tracks, 24)]) + _text.room_for(right),
        inches + 0.25 + _heatmap.room_for_tracks(tracks),
    )
    drawn = _heatmap.image(ax, scores.to_numpy().T, -_LIMIT, _LIMIT)
    _style.colorbar(ax, drawn, "Standard deviations", shrink=min(1, 1.6 / inches), ticks=[-2, 0, 2])
    _heatmap.tracks_above(ax, tracks, mdata)
    return ax, len(scores)


def _side_labels(ax: "Axes", places: np.ndarray, texts: list[str]) -> None:
    for place, text in zip(places, texts, strict=True):
        ax.text(1.01, place, text, transform=ax.get_yaxis_transform(), va="center", size="small", parse_math=False)
