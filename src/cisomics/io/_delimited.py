"""Delimited text as a table. pyarrow parses it, a block at a time."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import dropwhile, islice
from pathlib import Path
from typing import AnyStr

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
_BYTES_PER_CELL = 6  # keeps a head of blank cells from inflating the estimate of a file's rows
# pyarrow trims the spaces around a number, but not those around a gap. So long a list is slow, and is tried second.
_PADDED_MISSING = [
    f"{before}{word}{after}" for word in MISSING for before in ("", " ", "  ") for after in ("", " ", "  ")
]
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

    def estimate_rows(self, rows: Rows) -> int:
        lengths = [len(self.sep.join(fields)) + 1 for _, fields in self.below(rows.after_line)] or [0]
        return int(self.source.least_size / max(np.mean(lengths), _BYTES_PER_CELL * rows.width))

    def _parse(self, rows: Rows, types: Types) -> Iterator[pa.Table]:
        passed_over: list[str] = []

        def on_ragged_row(row: arrow_csv.InvalidRow) -> str:
            passed_over.append(row.text)
            return "error" if row.text.strip(f'{self.sep} \t"') and not rows.is_no_row(row.text) else "skip"

        def parse(numbered: tuple[int, bytes]) -> pa.Table:
            place, content = numbered
            names = list(map(str, range(rows.width)))
            for gaps in (MISSING, _PADDED_MISSING):
                try:
                    return arrow_csv.read_csv(
                        pa.BufferReader(content),
                        arrow_csv.ReadOptions(column_names=names, block_size=len(content) + 1, use_threads=False),
                        arrow_csv.ParseOptions(
                            delimiter=self.sep, newlines_in_values=b'"' in content, invalid_row_handler=on_ragged_row
                        ),
                        arrow_csv.ConvertOptions(
                            column_types={str(column): kind for column, kind in types.items()},
                            include_columns=list(map(str, types)),
                            null_values=gaps,
                            decimal_point=self.decimal,
                        ),
                    )
                except pa.ArrowInvalid as error:
                    cause = f"{self.path}: {error}"
            numeric = [column for column, kind in types.items() if kind != pa.string()]
            raise ValueError(self._first_fault(rows, numeric, place) or cause)

        # pyarrow's own threads read ahead without limit, which can hold the whole text in memory beside the result.
        blocks = enumerate(self._blocks(rows.after_line))
        markers = "|".join(filter(None, (rows.ignore, rows.end)))
        first = next(iter(types))
        for parsed in run(parse, blocks, n_jobs=count_workers(None), label=f"Reading {self.path.name}"):
            # A spreadsheet pads such lines to the table's width.
            if markers and (is_marker := text_column(parsed, first).str.match(f"(?:{markers})").to_numpy(bool)).any():
                passed_over += parsed[str(first)].filter(is_marker).to_pylist()
                parsed = parsed.filter(~is_marker)
            yield parsed
        if rows.end and not any(re.search(rows.end, text) for text in passed_over):
            msg = f"{self.path} is cut off: the line {rows.end!r} does not follow its rows."
            raise ValueError(msg)

    def _blocks(self, after_line: int) -> Iterator[bytes]:
        """Cut the text after a line into blocks of whole rows, in UTF-8; there is always one."""
        with self.source.text() as text:
            n_above = sum(len(line.encode()) for line in islice(text, after_line))
        with self.source.explained(), self.source.utf8() as stream:
            stream.read(n_above)
            rest = b""
            while len(rest) < _MAX_LINE and (more := stream.read(_BLOCK)):
                end = more.rfind(b"\n") + 1 or more.rfind(b"\r") + 1
                block, rest = b"".join((rest, memoryview(more)[:end])), more[end:]
                if end and self._row_with_open_quote(block) is None:
                    yield block
                else:
                    rest = block + rest
        if (open_row := self._row_with_open_quote(rest)) is not None:
            msg = f"{self.path}: a quote in the row of {open_row[:40]!r} is never closed. The file may be cut off."
            raise ValueError(msg)
        yield _within_limit(rest, self.path) + b"\n"

    def _row_with_open_quote(self, block: bytes) -> str | None:
        """Find a quoted cell that goes on past the block. An inch mark within a cell opens nothing."""
        if b'"' not in block or block.count(b'"') % 2 == 0:
            return None
        text = StringIO(f"{block.decode(errors='replace')}\n{_END}", newline="")
        with self.source.explained():
            *_, last = csv.reader(text, delimiter=self.sep)
        return None if last == [_END] else last[0]

    def _first_fault(self, rows: Rows, numeric: Sequence[int], n_sound_blocks: int) -> str | None:
        sound = islice(self._blocks(rows.after_line), n_sound_blocks)
        start = rows.after_line + sum(block.count(b"\n") or block.count(b"\r") for block in sound)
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
    """Read the top of a file."""
    source = Source.open(path, dialect)
    with source.text() as text:
        numbered = enumerate(iter(lambda: _within_limit(text.readline(_MAX_LINE), path), ""), start=1)
        kept = ((n, line.lstrip("\ufeff")) for n, line in numbered if line.strip(' \t\r\n,;"\ufeff'))
        lines = list(islice(dropwhile(lambda one: preamble and re.match(preamble, one[1]), kept), HEAD_LINES))
        if any("\0" in line for _, line in lines):
            raise UnicodeError
        sep = source.sep or _separator([line for _, line in lines])
        reader = csv.reader((line for _, line in lines), delimiter=sep)
        head = [
            (lines[reader.line_num - 1][0], [" ".join(cell.strip().splitlines()) for cell in row]) for row in reader
        ]
    return _TextTable(path, sep, dialect.decimal or _decimal_mark(head, sep), dialect.decimal is None, head, source)


def _separator(lines: list[str]) -> str:
    """Take the first of the usual ones that is in most lines."""
    found = [sep for sep in _SEPARATORS if 2 * sum(sep in line for line in lines) > len(lines)]
    if found[:2] != [";", ","]:
        return found[0] if found else "\t"
    # Semicolons also join genes, and commas also mark decimals. The separator is the one that gives rows one width.
    return max(";,", key=lambda sep: max(Counter(map(len, csv.reader(lines, delimiter=sep))).values()))


def _within_limit(line: AnyStr, path: Path) -> AnyStr:
    if len(line) >= _MAX_LINE:
        msg = f"{path} has a line of over {_MAX_LINE >> 20} MB. If samples are its rows, transpose it."
        raise ValueError(msg)
    return line


def _decimal_mark(head: list[Record], sep: str) -> str:
    """Take a comma for a semicolon file that has decimal commas, as spreadsheets write."""
    cells = [cell for _, fields in head for cell in fields[1:]] if sep == ";" else []
    has_commas, has_points = (any(mark in cell and is_number(cell, mark) for cell in cells) for mark in ",.")
    return "," if has_commas and not has_points else "."
