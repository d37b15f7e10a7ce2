"""The plot of enriched gene sets."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cisomics import _data, get
from cisomics._messages import check_count
from cisomics.pl import _style, _text

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def enrichment(
    data: _data.Cohorts, group: str | None = None, *, n_sets: int = 6, key: str = "enrichment", ax: "Axes | None" = None
) -> "Axes":
    """Show the best gene sets of each group: hyper- and hypomethylated genes, or subtypes. Cohorts are combined.

    Parameters
    ----------
    data, key
        As for :func:`cisomics.get.enrichment`.
    group
        Show this group alone, and in each cohort.
    n_sets
        How many sets for each column.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes. Cells count the genes in the set, with a star for q < 0.05.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> silenced = mdata.uns["truth"]["methylmix"].query("driver and direction == 'hyper'")["gene"]
    >>> co.tl.enrichment(mdata, {"planted": silenced[:20], "other": mdata["rna"].var_names[:20]})
    >>> ax = co.pl.enrichment(mdata)
    """
    from matplotlib.colors import Normalize

    check_count("n_sets", n_sets, 1, _style.MOST_ROWS)
    table = _data.keep(get.enrichment(data, key=key), "group", None if group is None else [group])
    ranked = table = table.assign(column=table["group"])
    if has_cohorts := table["cohort"].notna().any():
        combined = _data.keep(get.enrichment_combined(data, key=key), "group", table["group"].unique())
        ranked = combined.assign(column=combined["group"] if group is None else "Combined")
        table = ranked if group is None else pd.concat([ranked, table.assign(column=table["cohort"])])
    best = ranked[ranked["pvalue"] < 1].sort_values("pvalue", kind="stable").groupby("column").head(n_sets)
    columns = table["column"].unique()
    best = best.drop_duplicates("gene_set").head(_style.MOST_ROWS)
    if not len(best):
        msg = "No gene set that was tested holds any of the genes, so there is nothing to plot."
        raise ValueError(msg)
    best = best.iloc[np.argsort(pd.Index(columns).get_indexer(pd.Index(best["column"])), kind="stable")]
    cells = table.groupby(["gene_set", "column"])[["padj", "n_overlap"]].first()
    padj, counts = (cells[name].unstack().loc[best["gene_set"], columns].to_numpy() for name in cells)  # noqa: PD010
    texts = np.where(
        np.isnan(padj),
        "",
        np.char.add(np.nan_to_num(counts).astype(int).astype(str), np.where(padj < _style.ALPHA, "*", "")),
    )
    # MSigDB's descriptions are links, and other databases' names are numbers.
    is_readable = best["description"].fillna("").astype(str).str.contains(r"^(?!https?:|na$)\S", case=False) & best[
        "gene_set"
    ].str.fullmatch(r"[A-Za-z:-]*\d+")
    names = best["gene_set"].mask(is_readable, best["gene_set"] + " " + best["description"].fillna("").astype(str))
    ax = _style.grid_axes(ax, [_text.name(name, 56) for name in names], _text.short(columns, 20))
    evidence = -np.log10(padj.clip(1e-300))
    mesh = _style.cells(ax, evidence, texts, "Oranges", Normalize(0, float(np.clip(np.nanmax(evidence), 3, 20))))
    _style.colorbar(ax, mesh, "-log10 q", shrink=min(1, 8 / len(best)))
    subject = (
        f"{_text.name(group, 20)}: genes"
        if group is not None
        else "Cohorts combined:\ngenes"
        if has_cohorts
        else "Genes"
    )
    _style.label(ax, f"{subject} in set; * q < 0.05")
    return ax
