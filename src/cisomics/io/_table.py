"""What every reader builds on: a file's first rows, in which a layout finds its header, and the rest on request."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute

from cisomics._limits import check_size
from cisomics.io._cells import MISSING, is_number

Record = tuple[int, list[str]]  # the line on which a row ends, and its fields
Types = Mapping[int, pa.DataType]

HEAD_LINES = 200
_CELLS_OF_A_PART = 10_000_000  # an array this large goes back to the system when it is freed


@dataclass(frozen=True)
class Rows:
    """Where a table's rows are. Lines that start with `ignore` are no rows, and `end` is a line that has to follow.

    Either needs the first column that is read to be text.
    """

    after_line: int
    width: int
    ignore: str | None = None
    end: str | None = None

    def is_no_row(self, text: str) -> bool:
        """Say whether a line is one of those two."""
        return any(re.match(pattern, text.lstrip('"')) for pattern in (self.ignore, self.end) if pattern)


@dataclass(frozen=True)
class Table(ABC):
    """A file, and its first non-blank rows."""

    path: Path
    sep: str
    decimal: str
    may_have_commas: bool  # nobody has said what the decimal mark is
    head: list[Record]

    @property
    def width(self) -> int:
        """The usual number of fields in a row."""
        counts = Counter(len(fields) for _, fields in self.head[1:] or self.head)
        return max(counts, key=lambda width: (counts[width], width), default=0)

    def header(self) -> Record:
        """Return the header, passing over titles. R's header, one field short, gets a blank corner."""
        width = self.width
        if len(self.head) < 2 or width < 2:
            found = f"starts with {self.sep.join(self.head[0][1])[:60]!r}" if self.head else "is empty"
            msg = (
                f"{self.path} {found}, but a table needs a header and at least one row of two or more columns. "
                "If the separator is not a tab, comma, semicolon or space, pass `sep`."
            )
            raise ValueError(msg)
        filled = [sum(map(bool, fields)) for _, fields in self.head]
        # A title fills one cell; a header names about every column.
        least = max(2 if max(filled) > 2 else 1, max(filled) // 2)
        candidates = [i for i, count in enumerate(filled) if len(self.head[i][1]) >= width - 1 and count >= least]
        if not candidates:
            msg = f"No line of {self.path} looks like a header that names its {width} columns."
            raise ValueError(msg)
        # "#id" can start a header, but "# " starts a comment, as do cBioPortal's several lines of "#".
        corners = [self.head[i][1][0] for i in candidates]
        comment = "#" if all(corner.startswith("#") for corner in corners[:2]) else "# "
        skipped = next((place for place, corner in enumerate(corners) if not corner.startswith(comment)), 0)
        place = candidates[skipped]
        # A title can also fill a few cells, as in "Exported by, Jane".
        fuller = next((i for i in candidates if i > place and filled[i] > filled[place]), None)
        if fuller is not None and corners[skipped] and self._heads_numbers(fuller):
            place = fuller
        line, names = self.head[place]
        while len(names) > width and not names[-1]:
            names = names[:-1]
        return line, ["", *names] if len(names) == width - 1 else names

    def _heads_numbers(self, place: int) -> bool:
        """Say whether a row of the head is all words, over a column of numbers."""
        names, below = self.head[place][1][1:], [fields[1:] for _, fields in self.head[place + 1 :]]
        if any(name in MISSING or is_number(name, self.decimal) for name in filter(None, names)):
            return False
        columns = (
            [cell for row in below for cell in row[i : i + 1] if cell not in MISSING]
            for i, name in enumerate(names)
            if name
        )
        return any(cells and all(is_number(cell, self.decimal) for cell in cells) for cells in columns)

    def below(self, line: int) -> list[Record]:
        """Return the head's rows after a line."""
        return [record for record in self.head if record[0] > line]

    def first_column(self, header_line: int) -> int:
        """Pass over the empty columns to the left of a table."""
        rows = [fields for _, fields in self.below(header_line - 1)]
        return min((next(i for i, cell in enumerate([*fields, "end"]) if cell) for fields in rows), default=0)

    def top(self, last_line: int) -> list[Record]:
        """Return the rows up to a line, with those that were passed over as a preamble."""
        return list(takewhile(lambda record: record[0] <= last_line, self.records(0))) if last_line > 0 else []

    def find(self, pattern: str) -> Record | None:
        """Return the first of the head's rows whose first cell matches, in any letter case."""
        return next((record for record in self.head if re.fullmatch(pattern, record[1][0], re.IGNORECASE)), None)

    def read(self, rows: Rows, types: Types) -> pa.Table:
        """Parse the given columns. Rows with nothing in them are dropped."""
        return pa.concat_tables(self.read_in_parts(rows, types))

    def read_in_parts(self, rows: Rows, types: Types, *, is_held: bool = True) -> Iterator[pa.Table]:
        """Yield what `read` returns, in one part or more. If the numbers are to be held, memory is a limit."""
        numbers = [kind for kind in types.values() if kind != pa.string()]
        size = min((kind.byte_width for kind in numbers), default=0)
        check_size(self.path, len(numbers), self.estimate_rows(rows), size * is_held)
        blocks: list[pa.Table] = []
        for block in self._parse(rows, types):
            if sum(map(len, blocks)) * len(types) > _CELLS_OF_A_PART:
                yield _without_blank_rows(pa.concat_tables(blocks))
                blocks = []
            blocks.append(block)
        yield _without_blank_rows(pa.concat_tables(blocks))

    def place_of_row(self, rows: Rows, row: int) -> str:
        """Name the file and line of a row that `read` returned."""
        lines = (line for line, fields in self.records(rows.after_line) if not rows.is_no_row(fields[0]))
        return f"{self.path}, line {next(islice(lines, row, None), rows.after_line)}"

    @abstractmethod
    def records(self, after_line: int) -> Iterator[Record]:
        """Walk the non-blank rows slowly, for headers and error messages."""

    @abstractmethod
    def estimate_rows(self, rows: Rows) -> int:
        """Judge the number of rows without reading them, erring on the low side."""

    @abstractmethod
    def _parse(self, rows: Rows, types: Types) -> Iterator[pa.Table]: ...


def _without_blank_rows(parsed: pa.Table) -> pa.Table:
    blank = np.ones(len(parsed), bool)
    for column in parsed.columns:
        is_text = column.type == pa.string()
        blank &= (compute.equal(compute.utf8_trim_whitespace(column), "") if is_text else column.is_null()).to_numpy()
        if not blank.any():
            return parsed
    return parsed.filter(~blank)
