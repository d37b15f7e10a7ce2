"""The one reader of delimited text. It finds where a table's header and rows are; pyarrow parses them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from cisomics._messages import examples, warn

FilePath = str | PathLike[str]

_MISSING_WORDS = (
    *("", "NA", "N/A", "NaN", "Null", "#N/A", "<NA>", ".", "-"),
    *("[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Unknown]", "[Discrepancy]"),
)
MISSING = sorted({spell(word) for word in _MISSING_WORDS for spell in (str, str.lower, str.upper)})
_SUMMARY_ROWS = ("total", "grand total", "sum", "mean", "average", "median", "stddev")
_MEND_NUMBER = (
    "Write numbers without thousands separators, and gaps as NA. Put names in the first column, and remove other text."
)
_SEPARATORS = ("\t", ";", ",", " ")
_HEAD_LINES = 200
_MAX_LINE = 1 << 24
_NOT_TEXT = {".xlsx": "Excel", ".xls": "Excel", ".parquet": "Parquet", ".rds": "R", ".rda": "R", ".zip": "ZIP"}


@dataclass(frozen=True)
class TextTable:
    """A text file, its separator, and its first non-blank rows as (line number, fields)."""

    path: Path
    encoding: str
    sep: str
    head: list[tuple[int, list[str]]]

    @classmethod
    def open(cls, path: FilePath, *, encoding: str, sep: str | None, preamble: str | None = None) -> Self:
        """Read the top of a file, less leading lines that match `preamble`.

        Without `sep`, take the first of tab, semicolon, comma and space that splits most of those lines.
        """
        path = Path(path).expanduser()
        if not path.is_file():
            msg = f"{path} is a folder; name a file in it." if path.is_dir() else f"There is no file {path}."
            raise FileNotFoundError(msg)
        if kind := _NOT_TEXT.get(path.suffix.lower()):
            msg = f"{path} is in {kind} format. Save the table as tab- or comma-separated text."
            raise ValueError(msg)
        if sep is not None and len(sep) != 1:
            msg = f"`sep` must be one character, not {sep!r}."
            raise ValueError(msg)
        with _explained(path, encoding), _text(path, encoding) as text:
            numbered = enumerate(iter(lambda: text.readline(_MAX_LINE), ""), start=1)
            kept = ((n, line.lstrip("\ufeff").rstrip("\r\n")) for n, line in numbered if line.strip(' \t\r\n,;"'))
            lines = list(islice(kept, _HEAD_LINES))
            while preamble and lines and re.match(preamble, lines[0][1]):
                lines = [*lines[1:], *islice(kept, 1)]
            if any(len(line) >= _MAX_LINE - 1 for _, line in lines):
                msg = f"{path} has a line of over {_MAX_LINE >> 20} MB. If samples are its rows, transpose it."
                raise ValueError(msg)
            if any("\0" in line for _, line in lines):
                raise UnicodeError
            if lines and lines[0][1].startswith("version https://git-lfs"):
                msg = f"{path} is a Git LFS pointer, not the data. Download the file itself, with `git lfs pull`."
                raise ValueError(msg)
            splitting = (s for s in _SEPARATORS if 2 * sum(s in line for _, line in lines) > len(lines))
            sep = sep or next(splitting, "\t")
            return cls(path, encoding, sep, [(n, _split(line, sep)) for n, line in lines])

    @property
    def width(self) -> int:
        """The usual number of fields in a row."""
        counts = Counter(len(fields) for _, fields in self.head[1:] or self.head)
        return max(counts, key=lambda width: (counts[width], width), default=0)

    def header(self) -> tuple[int, list[str]]:
        """Return the header's line and names, passing over titles. R's header, one field short, gets a blank corner."""
        if len(self.head) < 2 or self.width < 2:
            found = f"starts with {self.sep.join(self.head[0][1])[:60]!r}" if self.head else "is empty"
            msg = (
                f"{self.path} {found}, but a table needs a header and at least one row of two or more columns. "
                "If the separator is not a tab, comma, semicolon or space, pass `sep`."
            )
            raise ValueError(msg)
        filled = [sum(map(bool, fields)) for _, fields in self.head]
        wide_enough = [len(fields) >= self.width - 1 for _, fields in self.head]
        # A title fills one cell; a header names about every column.
        least = 2 if max(filled) > 2 else 1
        candidates = [i for i, count in enumerate(filled) if wide_enough[i] and count >= max(least, max(filled) // 2)]
        if not candidates:
            msg = f"No line of {self.path} looks like a header that names its {self.width} columns."
            raise ValueError(msg)
        # "#id" can start a header, but "# " starts a comment, as do cBioPortal's several lines of "#".
        corners = [self.head[i][1][0] for i in candidates]
        comment = "#" if all(corner.startswith("#") for corner in corners[:2]) else "# "
        skipped = next((place for place, corner in enumerate(corners) if not corner.startswith(comment)), 0)
        line, names = self.head[candidates[skipped]]
        while len(names) > self.width and not names[-1]:
            names = names[:-1]
        return line, ["", *names] if len(names) == self.width - 1 else names

    def read(
        self, after_line: int, width: int, types: Mapping[int, pa.DataType], *, decimal: str | None = None
    ) -> pa.Table:
        """Parse the given columns of the rows after a line. Rows with nothing in those columns are dropped.

        A format without a choice of `decimal` has points.
        """

        def on_ragged_row(row: arrow_csv.InvalidRow) -> str:
            return "error" if row.text.strip(f'{self.sep} \t"') else "skip"

        try:
            with _explained(self.path, self.encoding):
                table = arrow_csv.read_csv(
                    str(self.path),
                    arrow_csv.ReadOptions(
                        skip_rows=after_line,
                        column_names=list(map(str, range(width))),
                        encoding=self.encoding,
                        block_size=_MAX_LINE,
                        use_threads=False,
                    ),
                    arrow_csv.ParseOptions(
                        delimiter=self.sep, newlines_in_values=True, invalid_row_handler=on_ragged_row
                    ),
                    arrow_csv.ConvertOptions(
                        column_types={str(column): kind for column, kind in types.items()},
                        include_columns=list(map(str, types)),
                        null_values=MISSING,
                        decimal_point=decimal or ".",
                    ),
                )
        except pa.ArrowInvalid as error:
            numeric = [column for column, kind in types.items() if kind != pa.string()]
            raise ValueError(
                self._first_fault(after_line, width, numeric, decimal) or f"{self.path}: {error}"
            ) from None
        return _without_blank_rows(table)

    def rows(self, after_line: int) -> Iterator[tuple[int, list[str]]]:
        """Walk the non-blank rows slowly, for error messages."""
        with _explained(self.path, self.encoding), _text(self.path, self.encoding) as text:
            reader = csv.reader(islice(text, after_line, None), delimiter=self.sep)
            for fields in reader:
                if any(cells := [field.strip() for field in fields]):
                    yield after_line + reader.line_num, cells

    def place_of_row(self, after_line: int, row: int) -> str:
        """Name the file and line of a row that `read` returned."""
        line, _ = next(islice(self.rows(after_line), row, None), (after_line, []))
        return f"{self.path}, line {line}"

    def _first_fault(self, after_line: int, width: int, numeric: Sequence[int], decimal: str | None) -> str | None:
        for line, fields in self.rows(after_line):
            if len(fields) != width:
                return (
                    f"{self.path}, line {line}: {len(fields)} fields where the table has {width}. "
                    "The file may be cut off, or have a note or a stray separator here."
                )
            for column in numeric:
                if fields[column] not in MISSING and not is_number(fields[column], decimal or "."):
                    has_comma = decimal == "." and is_number(fields[column], ",")
                    advice = 'If the comma is a decimal mark, pass `decimal=","`.' if has_comma else _MEND_NUMBER
                    return (
                        f"{self.path}, line {line}, column {column + 1}: {fields[column]!r} is not a number. {advice}"
                    )
        return None


def is_number(text: str, decimal: str = ".") -> bool:
    """Say whether text is a number with this decimal mark."""
    mark = re.escape(decimal)
    return bool(re.fullmatch(rf"[-+]?((\d+{mark}?\d*|{mark}\d+)(e[-+]?\d+)?|inf(inity)?)", text, re.I | re.ASCII))


def decimal_mark(table: TextTable, given: str | None) -> str:
    """Return the mark given. Otherwise a comma for a semicolon file that has decimal commas, as spreadsheets write."""
    if given is not None:
        return given
    cells = [cell for _, fields in table.head for cell in fields[1:]] if table.sep == ";" else []
    has_commas, has_points = (any(mark in cell and is_number(cell, mark) for cell in cells) for mark in ",.")
    return "," if has_commas and not has_points else "."


def summary_rows(names: pd.Series, table: TextTable) -> pd.Series:
    """Mark, with a warning, the totals and averages that spreadsheets and pipelines add to a table."""
    is_summary = names.str.lower().isin(_SUMMARY_ROWS)
    if is_summary.any():
        warn(f"{table.path}: leaving out the summary rows {examples(names[is_summary])}.")
    return is_summary


def text_column(table: pa.Table, column: int) -> pd.Series:
    """Return a column of text, without surrounding spaces."""
    return pd.Series(table[str(column)].to_numpy(), dtype=object).str.strip()


def _text(path: Path, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(pa.input_stream(str(path)), encoding=encoding, newline="")


def _split(line: str, sep: str) -> list[str]:
    return [field.strip() for field in next(csv.reader([line], delimiter=sep))]


def _without_blank_rows(table: pa.Table) -> pa.Table:
    blank = np.ones(len(table), bool)
    for column in table.columns:
        is_text = column.type == pa.string()
        blank &= (compute.equal(compute.utf8_trim_whitespace(column), "") if is_text else column.is_null()).to_numpy()
        if not blank.any():
            return table
    return table.filter(~blank)


@contextmanager
def _explained(path: Path, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        msg = (
            f"{path} is not {encoding} text. Pass the `encoding` it was saved in: often "
            '"cp1252" for files from Windows, or "utf-16" for Excel\'s Unicode text.'
        )
        raise ValueError(msg) from None
    except LookupError:
        msg = f'There is no `encoding` {encoding!r}. Common ones are "utf-8", "cp1252" and "utf-16".'
        raise ValueError(msg) from None
    except PermissionError:
        raise
    except (OSError, csv.Error) as error:
        msg = f"{path} cannot be read; it may be damaged or cut off ({error})."
        raise ValueError(msg) from None
