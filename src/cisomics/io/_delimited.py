"""Delimited text as a table. pyarrow parses it, a block at a time."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import dropwhile, islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from cisomics._blocks import count_workers, run
from cisomics.io._cells import MISSING, is_number, text_column
from cisomics.io._source import Dialect, Source
from cisomics.io._table import HEAD_LINES, Record, Rows, Table, Types

_MEND_NUMBER = (
    "Write numbers without thousands separators, and gaps as NA. Put names in the first column, and remove other text."
)
_SEPARATORS = ("\t", ";", ",", " ")
_MAX_LINE = 1 << 24
_BLOCK = 1 << 22
_MAX_LINES_OF_A_CELL = 1000
_BYTES_PER_CELL = 6  # keeps a head of blank cells from inflating the estimate of a file's rows
_END = "end of the text"


@dataclass(frozen=True)
class _TextTable(Table):
    source: Source

    def records(self, after_line: int) -> Iterator[Record]:
        with self.source.text() as text:
            reader = csv.reader((line.lstrip("\ufeff") for line in islice(text, after_line, None)), delimiter=self.sep)
            for fields in reader:
                if any(cells := [field.strip() for field in fields]):
                    yield after_line + reader.line_num, cells

    def _estimate_rows(self, rows: Rows) -> int:
        lengths = [len(self.sep.join(fields)) + 1 for _, fields in self.below(rows.after_line)] or [0]
        return int(self.source.least_size / max(np.mean(lengths), _BYTES_PER_CELL * rows.width))

    def _parse(self, rows: Rows, types: Types) -> Iterator[pa.Table]:
        passed_over: list[str] = []
        conversion = arrow_csv.ConvertOptions(
            column_types={str(column): kind for column, kind in types.items()},
            include_columns=list(map(str, types)),
            null_values=MISSING,
            decimal_point=self.decimal,
        )

        def on_ragged_row(row: arrow_csv.InvalidRow) -> str:
            passed_over.append(row.text)
            return "error" if row.text.strip(f'{self.sep} \t"') and not rows.is_no_row(row.text) else "skip"

        def parse(numbered: tuple[int, str]) -> pa.Table:
            place, content = numbered[0], f"{numbered[1]}\n".encode()
            names = list(map(str, range(rows.width)))
            try:
                return arrow_csv.read_csv(
                    pa.BufferReader(content),
                    arrow_csv.ReadOptions(column_names=names, block_size=len(content) + 1, use_threads=False),
                    arrow_csv.ParseOptions(
                        delimiter=self.sep, newlines_in_values=True, invalid_row_handler=on_ragged_row
                    ),
                    conversion,
                )
            except pa.ArrowInvalid as error:
                numeric = [column for column, kind in types.items() if kind != pa.string()]
                raise ValueError(self._first_fault(rows, numeric, place) or f"{self.path}: {error}") from None

        # pyarrow's own threads read ahead without limit, which can hold the whole text in memory beside the result.
        blocks = enumerate(self._blocks(rows.after_line))
        markers = "|".join(filter(None, (rows.ignore, rows.end)))
        for parsed in run(parse, blocks, n_jobs=count_workers(None), label=f"Reading {self.path.name}"):
            # A spreadsheet pads such lines to the table's width.
            if markers and (is_marker := text_column(parsed, 0).str.match(f"(?:{markers})").to_numpy(bool)).any():
                passed_over += parsed["0"].filter(is_marker).to_pylist()
                parsed = parsed.filter(~is_marker)
            yield parsed
        if rows.end and not any(re.search(rows.end, text) for text in passed_over):
            msg = f"{self.path} is cut off: the line {rows.end!r} does not follow its rows."
            raise ValueError(msg)

    def _blocks(self, after_line: int) -> Iterator[str]:
        """Cut the text after a line into blocks of whole rows; there is always one."""
        with self.source.text() as text:
            deque(islice(text, after_line), maxlen=0)
            block = text.read(_BLOCK).lstrip("\ufeff")
            while True:
                block += _next_line(text, self.path)
                yield self._with_quotes_closed(block, text) if '"' in block and block.count('"') % 2 else block
                if not (block := text.read(_BLOCK)):
                    return

    def _with_quotes_closed(self, block: str, text: TextIO) -> str:
        """Read on to the end of a quoted cell that holds line ends. One that never ends would swallow rows."""
        for _ in range(_MAX_LINES_OF_A_CELL):
            block += (line := _next_line(text, self.path))
            if line.count('"') % 2:
                return block
        *_, last = csv.reader(StringIO(f"{block}\n{_END}", newline=""), delimiter=self.sep)
        if last != [_END]:
            msg = f"{self.path}: a quote in the row of {last[0][:40]!r} is never closed. The file may be cut off."
            raise ValueError(msg)
        return block

    def _first_fault(self, rows: Rows, numeric: Sequence[int], n_sound_blocks: int) -> str | None:
        sound = islice(self._blocks(rows.after_line), n_sound_blocks)
        start = rows.after_line + sum(block.count("\n") or block.count("\r") for block in sound)
        for line, fields in self.records(start):
            if rows.is_no_row(fields[0]):
                continue
            if len(fields) != rows.width:
                return (
                    f"{self.path}, line {line}: {len(fields)} fields where the table has {rows.width}. "
                    "The file may be cut off, or have a note or a stray separator here."
                )
            for column in numeric:
                if fields[column] not in MISSING and not is_number(fields[column], self.decimal):
                    has_comma = self.may_have_commas and self.decimal == "." and is_number(fields[column], ",")
                    advice = 'If the comma is a decimal mark, pass `decimal=","`.' if has_comma else _MEND_NUMBER
                    return (
                        f"{self.path}, line {line}, column {column + 1}: {fields[column]!r} is not a number. {advice}"
                    )
        return None


def open_text(path: Path, dialect: Dialect, preamble: str | None) -> Table:
    """Read the top of a file. Without a `sep`, take the first of the usual ones that splits most of those lines."""
    source = Source.open(path, dialect)
    with source.text() as text:
        numbered = enumerate(iter(lambda: _next_line(text, path), ""), start=1)
        kept = ((n, line.lstrip("\ufeff")) for n, line in numbered if line.strip(' \t\r\n,;"\ufeff'))
        lines = list(islice(dropwhile(lambda one: preamble and re.match(preamble, one[1]), kept), HEAD_LINES))
        if any("\0" in line for _, line in lines):
            raise UnicodeError
        splitting = (s for s in _SEPARATORS if 2 * sum(s in line for _, line in lines) > len(lines))
        sep = source.sep or next(splitting, "\t")
        reader = csv.reader((line for _, line in lines), delimiter=sep)
        head = [
            (lines[reader.line_num - 1][0], [" ".join(cell.strip().splitlines()) for cell in row]) for row in reader
        ]
    return _TextTable(path, sep, dialect.decimal or _decimal_mark(head, sep), dialect.decimal is None, head, source)


def _next_line(text: TextIO, path: Path) -> str:
    if len(line := text.readline(_MAX_LINE)) == _MAX_LINE:
        msg = f"{path} has a line of over {_MAX_LINE >> 20} MB. If samples are its rows, transpose it."
        raise ValueError(msg)
    return line


def _decimal_mark(head: list[Record], sep: str) -> str:
    """Take a comma for a semicolon file that has decimal commas, as spreadsheets write."""
    cells = [cell for _, fields in head for cell in fields[1:]] if sep == ";" else []
    has_commas, has_points = (any(mark in cell and is_number(cell, mark) for cell in cells) for mark in ",.")
    return "," if has_commas and not has_points else "."
