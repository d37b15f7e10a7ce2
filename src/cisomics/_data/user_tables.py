"""What the tables that users pass as arguments have in common."""

import numpy as np
import pandas as pd


def check_is_table(table: object, argument: str, reader: str) -> None:
    """Refuse anything else, such as a path, and name the function of `io` that reads one."""
    if not isinstance(table, pd.DataFrame):
        msg = (
            f"`{argument}` must be a DataFrame, not {type(table).__name__}. "
            f"`cisomics.io.{reader}` reads one from a file."
        )
        raise TypeError(msg)


def stripped_labels(column: pd.Series) -> pd.Series:
    """Return a column as text without outer spaces, numbered from 0. Empty text is missing."""
    codes, labels = pd.factorize(column)
    return pd.Series(np.array([*(str(label).strip() or None for label in labels), None], object)[codes], dtype=object)
