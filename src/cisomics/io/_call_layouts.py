"""One sample's methylation calls, in the layouts of Bismark, MethylDackel, ENCODE and modkit."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from cisomics._messages import warn
from cisomics.io._cells import number_column, text_column
from cisomics.io._table import Rows, Table

_NUMBER, _TEXT = pa.float64(), pa.string()
_CHROMOSOME, _COUNT, _PERCENT = r"[^\t]+", r"\d+(?:\.\d+)?(?:[eE]\+?\d+)?", r"[\d.,eE+-]+"


@dataclass(frozen=True)
class Calls:
    """Cytosines, zero-based. `depth` and `is_reverse` are `None` where the layout has none."""

    chromosomes: pd.Series
    starts: np.ndarray
    beta: np.ndarray
    depth: np.ndarray | None = None
    is_reverse: np.ndarray | None = None


Reader = Callable[[Table, Rows, int | None], Calls]


def find_calls(table: Table) -> tuple[Reader, Rows] | None:
    """Return the reader of the first row that is a call, and where the rows are."""
    for _, fields in table.head:
        for cells, reader in _LAYOUTS:
            if re.fullmatch("\t".join((_CHROMOSOME, *cells)), "\t".join(fields).rstrip("\t")):
                # A faulty row before this one is no title.
                line = next(n for n, own in table.head if len(own) == len(fields) and re.match(r"-?\d", own[1]))
                return reader, Rows(line - 1, len(fields))
    return None


def _parse(table: Table, rows: Rows, numbers: list[int], texts: tuple[int, ...] = ()) -> pa.Table:
    parsed = table.read(rows, dict.fromkeys((0, *texts), _TEXT) | dict.fromkeys(numbers, _NUMBER))
    for column in numbers:
        _refuse(table, rows, ~(number_column(parsed, column) >= 0), f"column {column + 1} is blank or negative")
    return parsed


def _refuse(table: Table, rows: Rows, is_wrong: np.ndarray, problem: str) -> None:
    if is_wrong.any():
        msg = f"{table.place_of_row(rows, int(is_wrong.argmax()))}: {problem}."
        raise ValueError(msg)


def _counted(chromosomes: pd.Series, starts: np.ndarray, counts: list[np.ndarray], strand: np.ndarray | None) -> Calls:
    methylated, depth = counts[0], counts[0] + counts[1]
    return Calls(chromosomes, starts, methylated / np.where(depth > 0, depth, np.nan), depth, strand)


def _coverage(table: Table, rows: Rows, base: int | None) -> Calls:
    parsed = _parse(table, rows, [1, 2, 4, 5])
    starts, ends, *counts = (number_column(parsed, column) for column in (1, 2, 4, 5))
    _refuse(table, rows, ~np.isin(ends - starts, (0, 1, 2)), "the start and end are not those of a cytosine")
    if (starts == ends).any():
        base = 1
    elif table.find(r"track\b.*"):
        base = 0
    elif base is None:
        msg = (
            f"{table.path}, line {rows.after_line + 1}: the end is past the start. Bismark writes that for merged "
            "strands (pass `base=1`) and for its zero-based option (pass `base=0`)."
        )
        raise ValueError(msg)
    return _counted(text_column(parsed, 0), starts - base, counts, None)


def _bedgraph(table: Table, rows: Rows, _: int | None) -> Calls:
    parsed = _parse(table, rows, [1, 2, 3])
    starts, ends, percent = (number_column(parsed, column) for column in (1, 2, 3))
    _refuse(table, rows, ~np.isin(ends - starts, (1, 2)), "the start and end are not those of a cytosine")
    _refuse(table, rows, percent > 100, "the value is over 100, so it is no percentage")
    if is_fraction := 0 < percent.max() <= 1:
        warn(f"{table.path}: no value is over 1, so they are taken as fractions, not percentages.")
    return Calls(text_column(parsed, 0), starts, percent if is_fraction else percent / 100)


def _cytosine_report(table: Table, rows: Rows, _: int | None) -> Calls:
    parsed = _parse(table, rows, [1, 3, 4], (2, 5))
    parsed = parsed.filter((text_column(parsed, 5).str.upper() == "CG").to_numpy(bool))
    counts = [number_column(parsed, 3), number_column(parsed, 4)]
    is_reverse = (text_column(parsed, 2) == "-").to_numpy(bool)
    return _counted(text_column(parsed, 0), number_column(parsed, 1) - 1, counts, is_reverse)


def _bedmethyl(table: Table, rows: Rows, _: int | None) -> Calls:
    if table.below(rows.after_line)[0][1][9].count(" "):
        # Older files separate the fields after the tenth with spaces.
        parsed = _parse(table, rows, [1], (3, 5, 9))
        tails = compute.utf8_split_whitespace(parsed["9"])
        sizes = compute.list_value_length(tails).to_numpy()
        _refuse(table, rows, sizes != sizes[0], "fields are lacking. The file may be cut off")
        depth, percent = (compute.list_element(tails, place).cast(_NUMBER).to_numpy() for place in (0, 1))
    else:
        parsed = _parse(table, rows, [1, 9, 10], (3, 5))
        depth, percent = number_column(parsed, 9), number_column(parsed, 10)
    _refuse(table, rows, percent > 100, "column 11 is over 100, so it is no percentage")
    # 5hmC and other modifications share positions with 5mC. ENCODE's files name none.
    kinds = text_column(parsed, 3)
    is_5mc = kinds.str.fullmatch(r"(m|C|5mC)(,.*)?").to_numpy(bool)
    if not is_5mc.any() and not (is_5mc := ~kinds.str.fullmatch(r"([a-z]|\d{5}|5hmC)(,.*)?").to_numpy(bool)).any():
        msg = f"{table.path} has no 5mC calls: column 4 is never 'm'."
        raise ValueError(msg)
    parsed, depth, methylated = parsed.filter(is_5mc), depth[is_5mc], np.round(percent * depth / 100)[is_5mc]
    is_reverse = (text_column(parsed, 5) == "-").to_numpy(bool)
    return _counted(text_column(parsed, 0), number_column(parsed, 1), [methylated, depth - methylated], is_reverse)


# The cells of a row after its chromosome.
_LAYOUTS: list[tuple[tuple[str, ...], Reader]] = [
    ((_COUNT, "[+-]", _COUNT, _COUNT, "(?i:C[GH]+)(\t.*)?"), _cytosine_report),
    (
        (_COUNT, _COUNT, "[^\t]*", "[^\t]*", "[+.-]", _COUNT, _COUNT, "[^\t]*", rf"\d+[\t ]{_PERCENT}([\t ].*)?"),
        _bedmethyl,
    ),
    ((_COUNT, _COUNT, _PERCENT, _COUNT, _COUNT), _coverage),
    ((_COUNT, _COUNT, _PERCENT), _bedgraph),
]
