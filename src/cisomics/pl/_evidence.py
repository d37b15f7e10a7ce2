"""The plot of the evidence for the top genes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cisomics import _data, get
from cisomics._messages import check_count
from cisomics.pl import _colors, _style, _text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KINDS = {
    _colors.VERMILION: ("hyper", "positive", "worse"),
    _colors.BLUE: ("hypo", "negative", "better"),
    _colors.PURPLE: ("dual",),
    _colors.GREEN: ("found",),
    _colors.YELLOW: ("wrong direction",),
    "#D5D5D5": ("none", "no effect"),
    "#FFFFFF": ("not tested",),
}
_CODES = {kind: code for code, kinds in enumerate(_KINDS.values()) for kind in kinds}
_ROW_INCHES, _COLUMN_INCHES = 0.24, 0.68


def gene_evidence(
    mdata: _data.Data,
    genes: str | Sequence[str] | None = None,
    *,
    n_genes: int = 25,
    keys: Mapping[str, str] | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Show at a glance what each method says of the top genes.

    Parameters
    ----------
    mdata, keys
        As for :func:`cisomics.get.gene_evidence`.
    genes
        The genes to show, in place of the first `n_genes`.
    n_genes
        Up to 200.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes. Cells give the prevalence, the effect for a unit, the number of region sets and the hazard ratio. A column
    in which no gene of the cohort was tested is left out.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> ax = co.pl.gene_evidence(mdata, n_genes=15)
    """
    from matplotlib.colors import ListedColormap, Normalize
    from matplotlib.patches import Patch

    check_count("n_genes", n_genes, 1, _style.MOST_ROWS)
    table = get.gene_evidence(mdata, keys=keys)
    names = table.index[:n_genes] if genes is None else pd.Index(_data.check_named("gene", genes, table.index))
    check_count("the number of genes", len(names), 1, _style.MOST_ROWS)
    columns = {name: own for name, own in _columns(table, names).items() if (own[0] != "not tested").any()}
    if not columns:
        msg = "The results test no gene, so there is nothing to plot. Features need their genes in `.var['gene']`."
        raise ValueError(msg)
    codes = np.array([kinds[names].map(_CODES) for kinds, _ in columns.values()], float).T
    texts = np.array([own[names] for _, own in columns.values()], object).T
    rows, (groups, labels) = _text.short(names, 24), zip(*columns, strict=True)

    ax = _style.axes(
        ax, 3.0 + _text.room_for(rows) + _COLUMN_INCHES * max(2, len(labels)), 0.8 + max(1.3, _ROW_INCHES * len(rows))
    )
    _style.cells(
        ax,
        codes,
        np.where(codes == _CODES["not tested"], "·", texts),
        ListedColormap(list(_KINDS)),
        Normalize(-0.5, len(_KINDS) - 0.5),
    )
    ax.set_yticks(range(len(rows)), rows, parse_math=False)
    ax.set_xticks(range(len(labels)), _text.short(labels, 9), size="small", parse_math=False)
    ax.xaxis.tick_top()
    ax.tick_params(length=0)
    ax.set(xlim=(-0.5, len(labels) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    for group, places in pd.Series(range(len(groups))).groupby(list(groups), sort=False):
        ax.axvline(places.min() - 0.5, color="white", lw=5)
        above: dict[str, Any] = {
            "xycoords": ax.get_xaxis_transform(),
            "xytext": (0, 16),
            "textcoords": "offset points",
            "ha": "center",
        }
        ax.annotate(
            _text.name(group, 9 * len(places)),
            (places.mean(), 1),
            weight="bold",
            size="small",
            parse_math=False,
            **above,
        )
    shown = {kind for kinds, _ in columns.values() for kind in kinds[names]}
    captions = {color: ", ".join(kind for kind in kinds if kind in shown) for color, kinds in _KINDS.items()}
    _style.legend(
        ax, [Patch(fc=color, ec="0.7", lw=0.5, label=text.capitalize()) for color, text in captions.items() if text]
    )
    return ax


def _columns(table: pd.DataFrame, names: pd.Index) -> dict[tuple[str, str], tuple[pd.Series, pd.Series]]:
    """Give each group's columns the kinds of all genes, and the texts of those named."""

    def found(counts: pd.Series) -> pd.Series:
        return counts.astype(float).clip(upper=1).map({1: "found", 0: "none"}).astype(object).fillna("not tested")

    def written(numbers: pd.Series, form: str) -> pd.Series:
        return numbers[names].map(lambda number: form.format(number) if abs(number) > 0 else "")

    columns = {
        ("MethylMix", "state"): (table["methylation_state"], written(table["prevalence"], "{:.0%}")),
        ("MethylMix", "driver"): (found(table["driver"]), written(table["driver"].astype(float), "yes")),
    }
    for predictor in table.attrs["predictors"]:
        for outcome in table.attrs["outcomes"]:
            calls, betas = table[f"{predictor}_{outcome}"], table[f"{predictor}_{outcome}_beta"]
            columns[f"{predictor} →", outcome] = calls, written(betas.where(calls != "no effect"), "{:+.2g}")
    columns["COCOA", "sets"] = found(table["n_region_sets"]), written(table["n_region_sets"], "{:.0f}")
    columns["Survival", "HR"] = table["survival"], written(table["hazard_ratio"], "{:.2g}")
    return columns
