"""The result tables as one Excel workbook, in which text stays text."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
from xlsxwriter import Workbook

from cisomics._cli.results import Table

_AUTHOR = "cisomics"
# XlsxWriter dates each part of the archive so. A program that saves it again may keep the properties, but not this.
_DATE_OF_PARTS = (1980, 1, 31)
# Excel takes a million rows, but is slow to open a sheet long before that.
_MOST_CELLS, _MOST_ROWS, _MOST_COLUMNS = 3_000_000, 1_048_575, 16_384
_CALLS = ("significant", "driver")
_LONGEST_NAME, _WIDEST_COLUMN, _ROWS_AT_ONCE = 31, 70, 10_000


def write_workbook(path: Path, tables: Mapping[str, Table]) -> None:
    """Write a sheet of contents, then a sheet for each table."""
    sheets: dict[str, pd.DataFrame] = {}
    contents = []
    for name, table in tables.items():
        rows, note = _fitting(table.rows)
        sheet = _sheet_name(name, ["Contents", *sheets])
        sheets[sheet] = rows
        contents.append((sheet, table.content + f" ({name})" * (sheet != name), len(rows), note))
    listed = pd.DataFrame(contents, columns=["Sheet", "Content", "Rows", "Note"]).dropna(axis=1, how="all")
    # Row by row, the sheets go to files beside the workbook and not to memory.
    with Workbook(path, {"constant_memory": True, "tmpdir": str(path.parent)}) as book:
        book.set_properties({"author": _AUTHOR})
        for sheet, rows in ({"Contents": listed} | sheets).items():
            _write_sheet(book, sheet, rows)


def is_own_workbook(path: Path) -> bool:
    """Say whether this was written here, and not saved by a spreadsheet program since."""
    try:
        with ZipFile(path) as parts:
            is_untouched = all(part.date_time[:3] == _DATE_OF_PARTS for part in parts.infolist())
            return is_untouched and f"<dc:creator>{_AUTHOR}<".encode() in parts.read("docProps/core.xml")
    except (BadZipFile, KeyError):
        return False


def _fitting(table: pd.DataFrame) -> tuple[pd.DataFrame, str | None]:
    """Cut a table that is too large to its calls, and then to its first rows. Say so."""
    most = min(_MOST_ROWS, _MOST_CELLS // max(1, table.shape[1])) if table.shape[1] <= _MOST_COLUMNS else 0
    if len(table) <= most and most:
        return table, None
    calls = next((name for name in _CALLS if name in table), None)
    rows = table if calls is None else table[table[calls].astype("boolean").to_numpy(bool, na_value=False)]
    kept = f"the first {most:,} rows" if len(rows) > most else "the rows"
    note = f"Too large for a sheet: of {len(table):,}, these are {kept}{f' that are {calls!r}' * bool(calls)}."
    return rows.iloc[:most, :_MOST_COLUMNS], f"{note} The cohort's file has all, for cisomics.get."


def _sheet_name(name: str, taken: list[str]) -> str:
    plain = re.sub(r"[^\w .-]", "_", name)[:_LONGEST_NAME]
    is_taken = plain.lower() in (own.lower() for own in taken)
    return f"{plain[: _LONGEST_NAME - 4]}~{len(taken)}" if is_taken else plain


def _write_sheet(book: Workbook, name: str, table: pd.DataFrame) -> None:
    sheet = book.add_worksheet(name)
    # Marked as text, a name such as MARCH1 stays one when its cell is edited, too.
    text, heading = book.add_format({"num_format": "@"}), book.add_format({"num_format": "@", "bold": True})
    for place, (title, column) in enumerate(table.items()):
        is_text = not pd.api.types.is_numeric_dtype(column)
        longest = max(map(len, [f"{title}___", *(map(str, column[:200]) if is_text else ["-1.23457E-10"])]))
        sheet.set_column(place, place, min(longest + 1, _WIDEST_COLUMN), text if is_text else None)
        sheet.write_string(0, place, str(title), heading)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(table), max(0, table.shape[1] - 1))
    # Never `write`, which takes some text for formulas and links.
    writers: dict[type, Any] = {str: sheet.write_string, bool: sheet.write_boolean}
    for first in range(0, len(table), _ROWS_AT_ONCE):
        columns = [_cells(column) for _, column in table[first : first + _ROWS_AT_ONCE].items()]
        for row, values in enumerate(zip(*columns, strict=True), first + 1):
            for place, value in enumerate(values):
                if value is not None:
                    writers.get(type(value), sheet.write_number)(row, place, value)


def _cells(column: pd.Series) -> list[Any]:
    """Return Python's own values: `None` where missing, and text for the infinities that Excel lacks."""
    values = column.to_numpy(object, copy=True, na_value=None)
    if column.dtype.kind == "f":
        is_infinite = np.isinf(column.to_numpy(float, na_value=0))
        values[is_infinite] = list(map(str, values[is_infinite]))
    elif column.dtype.kind not in "biu":
        return [value if value is None or isinstance(value, bool) else str(value) for value in values]
    return values.tolist()
