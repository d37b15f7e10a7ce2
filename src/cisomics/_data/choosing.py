"""Picking parts of a result by the names that a user gives."""

from collections.abc import Iterable

import pandas as pd

from cisomics._data.covariates import as_names
from cisomics._messages import examples, suggest


def check_named(kind: str, names: str | Iterable[str] | None, known: Iterable[str], advice: str = "") -> list[str]:
    """Return the names as text, and refuse one that a result does not know."""
    wanted, known = list(map(str, as_names(names))), list(known)
    if absent := [name for name in wanted if name not in known]:
        msg = f"The result has no {kind.replace('_', ' ')} {absent[0]!r}. {suggest(absent[0], known)}{advice}"
        raise KeyError(msg)
    return wanted


def position(kind: str, name: str | None, known: Iterable[str], advice: str = "") -> int:
    """Find one name among the known ones. It may be left out if there is no other."""
    known = list(known)
    if name is not None:
        return known.index(check_named(kind, [name], known, advice)[0])
    if len(known) > 1:
        msg = f"The result has several of `{kind}` ({examples(known)}). Name one."
        raise ValueError(msg)
    return 0


def keep(table: pd.DataFrame, column: str, names: str | Iterable[str] | None) -> pd.DataFrame:
    """Keep the rows of these names, or all."""
    if names is None:
        return table
    return table[table[column].isin(check_named(column, names, table[column].dropna().unique()))]


def choose(table: pd.DataFrame, column: str, name: str | None) -> pd.DataFrame:
    """Keep the rows of one name, which may be left out if there is no other."""
    if name is not None:
        return keep(table, column, [name])
    position(column, None, table[column].unique())
    if not len(table):
        msg = f"The result has no values for this `{column}`."
        raise ValueError(msg)
    return table
