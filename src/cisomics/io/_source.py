"""Where a table's text comes from: a plain or compressed file, a ZIP archive, or a sheet of a workbook."""

import csv
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from cisomics._messages import examples, suggest
from cisomics.io._paths import CODECS, damaged

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_MAX_UNPACKED = 1 << 32


@dataclass(frozen=True)
class Dialect:
    """What the user said about how files are written."""

    encoding: str = "utf-8"
    sep: str | None = None
    decimal: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for argument, value in (("sep", self.sep), ("decimal", self.decimal)):
            if value is not None and len(value) != 1:
                msg = f"`{argument}` must be one character, not {value!r}."
                raise ValueError(msg)


@dataclass(frozen=True)
class Source:
    """A file's text. `content` holds it where it had to be unpacked, and `sep` is known for a workbook."""

    path: Path
    encoding: str
    sep: str | None
    content: bytes | None = None

    @classmethod
    def open(cls, path: Path, dialect: Dialect) -> Self:
        """Find the text of a file."""
        source = cls(path, dialect.encoding, dialect.sep)
        with source.explained():
            if path.suffix.lower() in _WORKBOOKS:
                return cls(path, "utf-8", "\t", _sheet_as_text(path, dialect))
            if path.suffix.lower() == ".zip":
                return cls(path, dialect.encoding, dialect.sep, _only_member(path))
        return source

    @property
    def least_size(self) -> int:
        """The bytes of text; for a compressed file, the fewest that are likely."""
        if self.content is not None:
            return len(self.content)
        return self.path.stat().st_size * (2 if self.path.suffix.lower() in CODECS else 1)

    def stream(self) -> pa.NativeFile:
        """Open the bytes."""
        if self.content is not None:
            return pa.BufferReader(self.content)
        return pa.input_stream(str(self.path), CODECS.get(self.path.suffix.lower()))

    def utf8(self) -> pa.NativeFile:
        """Open the text as UTF-8 bytes."""
        return pa.transcoding_input_stream(self.stream(), self.encoding, "utf-8")

    @contextmanager
    def text(self) -> Iterator[io.TextIOWrapper]:
        """Open the text."""
        with self.explained(), io.TextIOWrapper(self.stream(), encoding=self.encoding, newline="") as text:
            yield text

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the libraries' errors into ones that say what to do."""
        try:
            yield
        except UnicodeError:
            msg = (
                f"{self.path} is not {self.encoding} text. Pass the `encoding` it was saved in: often "
                '"cp1252" for files from Windows, or "utf-16" for Excel\'s Unicode text. '
                "If it is compressed or a workbook, give it the extension that says so."
            )
            raise ValueError(msg) from None
        except (KeyError, IndexError, PermissionError):
            raise
        except LookupError:
            msg = f'There is no `encoding` {self.encoding!r}. Common ones are "utf-8", "cp1252" and "utf-16".'
            raise ValueError(msg) from None
        except (OSError, csv.Error, zipfile.BadZipFile, zlib.error, CalamineError) as error:
            raise damaged(self.path, error) from None


def _members(path: Path) -> list[zipfile.ZipInfo]:
    with zipfile.ZipFile(path) as archive:
        members = [one for one in archive.infolist() if not one.is_dir() and not one.filename.startswith("__MACOSX")]
    if sum(member.file_size for member in members) > _MAX_UNPACKED:
        msg = f"{path} unpacks to more than the limit of {_MAX_UNPACKED >> 30} GB. Save the table as text or `.gz`."
        raise ValueError(msg)
    return members


def _only_member(path: Path) -> bytes:
    if len(members := _members(path)) != 1:
        msg = f"{path} holds {len(members)} files. Unpack it, and name what was in it."
        raise ValueError(msg)
    with zipfile.ZipFile(path) as archive:
        return archive.read(members[0])


def _sheet_as_text(path: Path, dialect: Dialect) -> bytes:
    """Write a sheet as text, a line a row, so that workbooks share every rule and message with text files."""
    if zipfile.is_zipfile(path):
        _members(path)
    has_merges = path.suffix.lower() != ".ods"  # calamine cannot list those of that format
    with CalamineWorkbook.from_path(path) as book:
        if dialect.sheet not in (None, *book.sheet_names):
            msg = f"{path} has no sheet {dialect.sheet!r}. {suggest(dialect.sheet, book.sheet_names)}"
            raise KeyError(msg)
        names = book.sheet_names if dialect.sheet is None else [dialect.sheet]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in names}
    tables = [name for name, sheet in sheets.items() if min(sheet.height, sheet.width) > 1] or names[:1]
    if len(tables) > 1:
        msg = f"{path} has tables on several sheets ({examples(tables, 8)}). Choose one with `sheet`."
        raise ValueError(msg)

    def spell(cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", dialect.decimal or ".")
        return " ".join(str(cell).splitlines())

    sheet, text = sheets[tables[0]], io.StringIO()
    rows = sheet.to_python(skip_empty_area=False)
    # A label in cells that were merged downwards belongs to each of their rows.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
        for row in rows[top + 1 : bottom + 1] if column < len(rows[0]) else ():
            row[column] = rows[top][column]
    left = (sheet.start or (0, 0))[1]
    csv.writer(text, delimiter="\t").writerows(map(spell, row[left:]) for row in rows)
    return text.getvalue().encode()
