"""What the text in a cell means: a gap, a number, a truth value or a label."""

import re
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from cisomics._types import TEXT

_MISSING_WORDS = (
    *("", "NA", "N/A", "NaN", "Null", "#N/A", "<NA>", ".", "-", "--", "'--"),
    *("[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Unknown]", "[Discrepancy]", "[Pending]"),
)
MISSING = sorted({spell(word) for word in _MISSING_WORDS for spell in (str, str.lower, str.upper)})


def is_number(text: str, decimal: str = ".") -> bool:
    """Say whether text is a number with this decimal mark."""
    mark = re.escape(decimal)
    return bool(re.fullmatch(rf"[-+]?((\d+{mark}?\d*|{mark}\d+)(e[-+]?\d+)?|inf(inity)?)", text, re.I | re.ASCII))


def text_column(table: pa.Table, column: int) -> pd.Series:
    """Return a column of text, without surrounding spaces."""
    return pd.Series(pd.array(compute.utf8_trim_whitespace(table[str(column)]), dtype=TEXT))


def label_column(table: pa.Table, column: int) -> pd.Series:
    """Return a column of text in which the words for a gap are missing."""
    text = text_column(table, column)
    return text.mask(text.isin(MISSING))


def number_column(table: pa.Table, column: int) -> np.ndarray:
    """Return a column that was parsed as numbers."""
    return table[str(column)].to_numpy()


def typed(text: pd.Series, decimal: str = ".") -> pd.Series:
    """Make a column of text numeric or boolean where every value is. Codes such as `007` stay text."""
    text = text.astype(object)
    # Beside a "+", a dash is a label, not a gap.
    text = text.mask(text.isin(set(MISSING) - ({"-"} if (text == "+").any() else set())))
    values = text.dropna().unique()
    if not all(map(str.isascii, values)) and all(is_number(normalize("NFKC", value), decimal) for value in values):
        return typed(text.str.normalize("NFKC"), decimal)  # full-width digits
    if len(values) and {value.lower() for value in values} <= {"true", "false"}:
        return text.str.lower().map({"true": True, "false": False}).astype("boolean")
    if all(is_number(value, decimal) and not re.fullmatch(r"0\d+", value) for value in values):
        return pd.to_numeric(text.map(lambda value: value.replace(decimal, "."), na_action="ignore"))
    return text
