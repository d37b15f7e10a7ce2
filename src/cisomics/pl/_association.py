"""The plot of features' associations with phenotypes."""

from typing import TYPE_CHECKING

import pandas as pd

from cisomics import _data, get
from cisomics._messages import check_count
from cisomics.pl import _style, _text

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def association(
    data: _data.Data, *, n_rows: int = 30, mod: str | None = None, key: str = "association", ax: "Axes | None" = None
) -> "Axes":
    """Show the effect and the adjusted p-value of features against phenotypes, or of one feature in each cohort.

    Parameters
    ----------
    data, mod, key
        As for :func:`cisomics.get.association`.
    n_rows
        At most this many, those with the smallest p-values.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes. Cells give adjusted p-values under 0.05.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.pca(mdata, 4)
    >>> co.tl.association(mdata, "X_pca", ["subtype", "age", "sex"])
    >>> ax = co.pl.association(mdata)
    """
    from matplotlib.colors import Normalize

    check_count("n_rows", n_rows, 1, _style.MOST_ROWS)
    table = get.association(data, mod=mod, key=key)
    is_single = bool(table["cohort"].notna().all()) and len(table["feature"].unique()) == 1
    table["row"] = table["cohort"] if is_single else table["feature"] + (": " + table["cohort"]).fillna("")
    best = table.fillna({"pvalue": 1}).groupby("row", sort=False)["pvalue"].min()
    rows = best.index[best.index.isin(best.nsmallest(n_rows).index)]
    shown = table[table["row"].isin(rows)].groupby(["row", "phenotype"])[["effect", "padj"]].first()
    columns = table["phenotype"].unique()
    effects, padj = (shown[name].unstack().loc[rows, columns].to_numpy() for name in shown)  # noqa: PD010
    ax = _style.grid_axes(ax, _text.short(rows), _text.short(columns, 24), 0.7)
    texts = pd.DataFrame(padj).map(lambda own: _text.pvalue_text(own).lstrip("p= ") if own < _style.ALPHA else "")
    mesh = _style.cells(ax, effects, texts.to_numpy(), "RdBu_r", Normalize(-1, 1))
    _style.colorbar(ax, mesh, "Effect", shrink=min(1, 8 / len(rows)), ticks=[-1, 0, 1])
    _style.label(ax, f"{_text.heading(table['feature'].iloc[0], 28)}\n" * is_single + "Adjusted p, if under 0.05")
    return ax
