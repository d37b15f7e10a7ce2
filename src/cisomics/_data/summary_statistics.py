"""Tables of regression statistics, and of edges between genes, as users bring them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cisomics._data.covariates import check_spelling
from cisomics._data.values import ABUNDANCES, PREDICTORS
from cisomics._messages import examples
from cisomics._names import named_like

STATISTIC_LABELS = {
    "gene": r"gene(symbol|name|id)?|symbol",
    "predictor": r"predictor(type)?|xtype",
    "feature": r"feature|probe|cpg",
    "outcome": r"outcome|trait|ytype",
    "outcome_feature": r"outcomefeature|site",
    "permutation": r"permutation|perm",
}
STATISTICS = {
    "beta": r"beta|estimate|est|coef(ficient)?",
    "se": r"se|stderr(or)?|standarderror",
    "df": r"df|dof|dfresidual|residualdf",
    "residual_variance": r"residualvariance|sigma2|s2",
    "unscaled_variance": r"unscaledvariance|v",
    "n_sites": r"nsites|k",
}
# The first kind that two columns match names the ends of the edges.
EDGE_ENDS = (
    r"(preferredname|officialsymbolinteractor|(gene)?symbol)[12ab]|(source|target)genesymbol",
    r"(node|gene|protein|interactor|idinteractor)(name)?[12ab]",
    r"source|target|from|to",
)
EDGE_SCORE = r"(combined|confidence)?score|weight|confidence"


def edge_columns(names: Iterable[object]) -> list[int] | None:
    """Return the places of the two columns that name an edge's genes, and of any score."""
    names = list(names)
    ends = next((found for pattern in EDGE_ENDS if len(found := named_like(names, pattern)) == 2), None)
    return None if ends is None else ends + named_like(names, EDGE_SCORE)[-1:]


def _check_is_table(table: object, argument: str, reader: str) -> None:
    if not isinstance(table, pd.DataFrame):
        msg = (
            f"`{argument}` must be a DataFrame, not {type(table).__name__}. "
            f"`cisomics.io.{reader}` reads one from a file."
        )
        raise TypeError(msg)


def _labels(column: pd.Series) -> pd.Series:
    codes, labels = pd.factorize(column)
    return pd.Series(np.array([*(str(label).strip() or None for label in labels), None], object)[codes], dtype=object)


def edge_table(edges: pd.DataFrame, min_score: float | None) -> pd.DataFrame:
    """Return each edge's `gene` and `partner`, once each way, without loops."""
    _check_is_table(edges, "edges", "read_network")
    columns = edge_columns(edges.columns) or [0, 1, *named_like(edges.columns, EDGE_SCORE)[-1:]]
    if edges.shape[1] < 2:
        msg = f"`edges` needs two columns of genes, and has {examples(edges.columns)}."
        raise ValueError(msg)
    if min_score is not None:
        if len(columns) < 3 or not pd.api.types.is_numeric_dtype(scores := edges.iloc[:, columns[2]]):
            msg = f"`min_score` needs a column of numbers named `score`, and `edges` has {examples(edges.columns, 6)}."
            raise ValueError(msg)
        if not (scores >= min_score).any() or 0 < min_score < 1 < scores.min():
            msg = f"The edges' scores run from {scores.min():g} to {scores.max():g}. Give `min_score` on that scale."
            raise ValueError(msg)
        edges = edges[scores >= min_score]
    first, second = (_labels(edges.iloc[:, place]) for place in columns[:2])
    pairs = pd.DataFrame({"gene": np.r_[first, second], "partner": np.r_[second, first]}, dtype=object).dropna()
    return pairs[pairs["gene"] != pairs["partner"]].drop_duplicates(ignore_index=True)


def statistics_table(given: pd.DataFrame, argument: str) -> pd.DataFrame:
    """Name the columns, and fill in those that follow from others. `beta` is NaN where there is no fit."""
    _check_is_table(given, argument, "read_statistics")
    columns = {}
    for name, pattern in (STATISTIC_LABELS | STATISTICS).items():
        if len(found := named_like(given.columns, name.replace("_", "")) or named_like(given.columns, pattern)) > 1:
            msg = f"Columns {examples(given.columns[found])} of `{argument}` could each be `{name}`. Keep one."
            raise ValueError(msg)
        if found:
            columns[name] = (_numbers if name in STATISTICS else _labels)(given.iloc[:, found[0]])
    table = pd.DataFrame(columns)
    absent = [name for name in ("gene", "predictor", "outcome", "beta", "df") if name not in table]
    absent += ["se"] * ("se" not in table and not {"residual_variance", "unscaled_variance"} <= set(table))
    if absent or not len(table):
        msg = (
            f"`{argument}` has {len(table):,} rows and lacks the columns {examples(absent, 6)} (it has "
            f"{examples(given.columns, 8)}). It needs a row for each `gene`, `predictor` (such as 'cna') and "
            "`outcome`, with `beta`, `se` and `df`."
        )
        raise ValueError(msg)
    for name in ("predictor", "outcome"):
        # A direction and a place in the patterns depend on the usual names.
        table[name] = table[name].mask(
            table[name].str.lower().isin([*PREDICTORS, *ABUNDANCES]), table[name].str.lower()
        )
        check_spelling(table[name])
    table = table.assign(feature=table.get("feature", table["gene"]), n_sites=table.get("n_sites", 1.0))
    table = _with_variances(table.dropna(how="all", subset=["gene", "predictor", "outcome", "beta"]))
    _check_rows(table, argument)
    return table.reindex(columns=list(dict.fromkeys([*table, "outcome_feature"])))


def _numbers(column: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce")
    if len(stray := column[numbers.isna() & column.notna()]):
        msg = f"Column {column.name!r} has text ({examples(stray.unique())}), where numbers belong."
        raise ValueError(msg)
    return pd.Series(numbers.to_numpy(np.float64, na_value=np.nan))


def _with_variances(table: pd.DataFrame) -> pd.DataFrame:
    """Use se² = residual x unscaled variance. With the standard error alone, the unscaled variance is taken as 1."""
    squares, residual, unscaled = (table.get(name) for name in ("se", "residual_variance", "unscaled_variance"))
    if squares is not None:
        squares = squares * squares.abs()  # a negative one stays wrong
        if (
            residual is not None
            and unscaled is not None
            and ((residual * unscaled / squares - 1).abs() > 0.05).mean() > 0.5
        ):
            msg = (
                "The squared `se` is not `sigma2` times `v`. Version 0.2 and later of the R package store se² as `v`: "
                "leave that column out."
            )
            raise ValueError(msg)
        residual = squares / (1 if unscaled is None else unscaled) if residual is None else residual
        unscaled = squares / residual if unscaled is None else unscaled
    table = table.assign(residual_variance=residual, unscaled_variance=unscaled)
    return table.assign(
        beta=table["beta"].where(table[["df", "residual_variance", "unscaled_variance"]].notna().all(axis=1))
    )


def _check_rows(table: pd.DataFrame, argument: str) -> None:
    keys = [name for name in ("permutation", "predictor", "gene", "feature", "outcome") if name in table]
    sizes, has_fit = table[["df", "residual_variance", "unscaled_variance"]], table["beta"].notna()
    is_repeated = table.duplicated(keys)
    is_sound = np.isfinite(table["beta"]) & ((sizes > 0) & np.isfinite(sizes)).all(axis=1)
    problems = {
        "lacks a name": table[keys].isna().any(axis=1),
        "is repeated. Name a gene's predictors in `feature`; keep only its best site, with `n_sites`": is_repeated,
        "needs a finite `beta`, and a finite `se` and `df` above 0": has_fit & ~is_sound,
        "needs `n_sites` of at least 1": has_fit & ~(table["n_sites"] >= 1),
    }
    for problem, rows in problems.items():
        if rows.any():
            msg = (
                f"Row {int(rows.idxmax()) + 1} of `{argument}` ({examples(table.loc[rows.idxmax(), keys], 5)}) "
                f"{problem}."
            )
            raise ValueError(msg)
