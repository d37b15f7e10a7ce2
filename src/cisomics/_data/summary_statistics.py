"""Tables of regression statistics, as users bring them."""

import numpy as np
import pandas as pd

from cisomics._data.covariates import check_spelling
from cisomics._data.user_tables import check_is_table, stripped_labels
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


def statistics_table(given: pd.DataFrame, argument: str) -> pd.DataFrame:
    """Name the columns, and fill in those that follow from others. `beta` is NaN where there is no fit."""
    check_is_table(given, argument, "read_statistics")
    columns = {}
    for name, pattern in (STATISTIC_LABELS | STATISTICS).items():
        if len(found := named_like(given.columns, name.replace("_", "")) or named_like(given.columns, pattern)) > 1:
            msg = f"Columns {examples(given.columns[found])} of `{argument}` could each be `{name}`. Keep one."
            raise ValueError(msg)
        if found:
            columns[name] = (_numbers if name in STATISTICS else stripped_labels)(given.iloc[:, found[0]])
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
