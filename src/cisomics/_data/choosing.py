"""Picking rows of a result by the names that a user gives."""

from collections.abc import Iterable

import pandas as pd

from cisomics._data.covariates import as_names
from cisomics._messages import examples, suggest


def keep(table: pd.DataFrame, column: str, names: str | Iterable[str] | None, advice: str = "") -> pd.DataFrame:
    """Keep the rows of these names, or all. Refuse a name that the table lacks."""
    if names is None:
        return table
    wanted = list(map(str, as_names(names)))
    known = list(table[column].dropna().unique())
    if absent := [name for name in wanted if name not in known]:
        msg = f"The result has no {column.replace('_', ' ')} {absent[0]!r}. {suggest(absent[0], known)}{advice}"
        raise KeyError(msg)
    return table[table[column].isin(wanted)]


def choose(table: pd.DataFrame, column: str, name: str | None, advice: str = "") -> pd.DataFrame:
    """Keep the rows of one name, which may be left out if there is no other."""
    if name is None and len(known := table[column].unique()) > 1:
        msg = f"The result has several of `{column}` ({examples(known)}). Name one."
        raise ValueError(msg)
    if not len(table := keep(table, column, None if name is None else [name], advice)):
        msg = f"The result has no values for this `{column}`."
        raise ValueError(msg)
    return table
