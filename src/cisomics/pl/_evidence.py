"""The plot of the evidence for the top genes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cisomics import _data, get
from cisomics._messages import check_count
from cisomics.pl import _style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KEYS = {
    "Positive, hyper, or worse survival": _style.VERMILION,
    "Negative, hypo, or better survival": _style.BLUE,
    "Dual": _style.PURPLE,
    "Yes": _style.GREEN,
    "In the wrong direction": _style.YELLOW,
    "Tested, and none shown": "#D5D5D5",
    "Not tested": "#FFFFFF",
}
_CODES = {"positive": 0, "hyper": 0, "worse": 0, "negative": 1, "hypo": 1, "better": 1, "dual": 2, "yes": 3}
_CODES |= {"wrong direction": 4, "none": 5, "no effect": 5, "not tested": 6}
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
    The axes. Cells give the prevalence, the sign of an effect, the number of region sets and the hazard ratio. A column
    in which no gene of the cohort was tested is left out.
    """
    from matplotlib.colors import ListedColormap, Normalize
    from matplotlib.patches import Patch

    check_count("n_genes", n_genes, 1, _style.MOST_ROWS)
    table = get.gene_evidence(mdata, keys=keys)
    names = table.index[:n_genes] if genes is None else pd.Index(_data.check_named("gene", genes, table.index))
    check_count("the number of genes", len(names), 1, _style.MOST_ROWS)
    columns = {name: own for name, own in _columns(table).items() if (own[0] != "not tested").any()}
    if not columns:
        msg = "The results test no gene, so there is nothing to plot. Features need their genes in `.var['gene']`."
        raise ValueError(msg)
    codes = np.array([kinds[names].map(_CODES) for kinds, _ in columns.values()], float).T
    texts = np.array([own[names] for _, own in columns.values()], object).T
    rows, (groups, labels) = _style.short(names, 24), zip(*columns, strict=True)

    ax = _style.axes(
        ax, 3.0 + _style.room_for(rows) + _COLUMN_INCHES * max(2, len(labels)), 0.8 + max(1.3, _ROW_INCHES * len(rows))
    )
    _style.cells(
        ax,
        codes,
        np.where(codes == _CODES["not tested"], "·", texts),
        ListedColormap(list(_KEYS.values())),
        Normalize(-0.5, len(_KEYS) - 0.5),
    )
    ax.set_yticks(range(len(rows)), rows, parse_math=False)
    ax.set_xticks(range(len(labels)), _style.short(labels, 9), size="small", parse_math=False)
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
            _style.name(group, 9 * len(places)),
            (places.mean(), 1),
            weight="bold",
            size="small",
            parse_math=False,
            **above,
        )
    shown = [(name, color) for code, (name, color) in enumerate(_KEYS.items()) if code in codes]
    _style.legend(
        ax,
        [
            Patch(fc=color, ec="0.7", lw=0.5, label=f"{name} (·)" if name == "Not tested" else name)
            for name, color in shown
        ],
    )
    return ax


def _columns(table: pd.DataFrame) -> dict[tuple[str, str], tuple[pd.Series, pd.Series]]:
    """Give each group's columns their cells' kinds and texts."""

    def found(counts: pd.Series) -> pd.Series:
        return counts.astype(float).clip(upper=1).map({1: "yes", 0: "none"}).astype(object).fillna("not tested")

    def written(numbers: pd.Series, form: str) -> pd.Series:
        return numbers.where(numbers > 0).map(form.format, na_action="ignore").astype(object).where(numbers > 0, "")

    columns = {
        ("MethylMix", "state"): (table["methylation_state"], written(table["prevalence"], "{:.0%}")),
        ("MethylMix", "driver"): (found(table["driver"]), written(table["driver"].astype(float), "yes")),
    }
    for predictor in table.attrs["predictors"]:
        for outcome in table.attrs["outcomes"]:
            calls = table[f"{predictor}_{outcome}"]
            columns[f"{predictor} →", outcome] = (
                calls,
                calls.map(lambda call: {"positive": "+", "negative": "\N{MINUS SIGN}"}.get(call, "")),
            )
    columns["COCOA", "sets"] = found(table["n_region_sets"]), written(table["n_region_sets"], "{:.0f}")
    columns["Survival", "HR"] = table["survival"], written(table["hazard_ratio"], "{:.2g}")
    return columns
