"""Where a table's text comes from: a plain or compressed file, a ZIP archive, or a sheet of a workbook."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from cisomics._messages import examples, suggest

FilePath = str | PathLike[str]

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_CODECS = {".gz": "gzip", ".bgz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_PIPELINE_ENDINGS = (
    r"(?i)([._](gz|bgz|bz2|zst|txt|tsv|csv|bed|cov|bedgraph|bedmethyl|bismark(_bt2)?(_pe)?|deduplicated|zero"
    r"|C(pG|X)_report|merged_CpG_evidence))+$"
)
_MAX_UNPACKED = 1 << 32
_NOT_TABLES = {
    (".rds", ".rda", ".rdata"): "is in R's format. Save the table from R as text, with `write.csv`",
    (".tar", ".tar.gz", ".tgz", ".7z", ".rar", ".xz"): "is an archive. Unpack it, and name what was in it",
    (".idat", ".idat.gz"): "holds raw intensities. Turn them into beta values first, with sesame or minfi",
    (".h5mu",): "is a whole cohort. Open it with `mudata.read_h5mu`",
}
_NOT_DATA = {
    b"version https://git-lfs": "is a Git LFS pointer, not the data. Download the file itself, with `git lfs pull`",
    b"<!doctype html": "is a web page, not the data. Download the file itself",
    b"<html": "is a web page, not the data. Download the file itself",
}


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
        return self.path.stat().st_size * (2 if self.path.suffix.lower() in _CODECS else 1)

    def stream(self) -> pa.NativeFile:
        """Open the bytes."""
        if self.content is not None:
            return pa.BufferReader(self.content)
        return pa.input_stream(str(self.path), _CODECS.get(self.path.suffix.lower()))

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


def damaged(path: Path, cause: object) -> ValueError:
    """Make the error for a file that its library cannot open."""
    return ValueError(f"{path} cannot be read; it may be damaged or cut off ({cause}).")


def as_paths(paths: FilePath | Iterable[FilePath]) -> list[Path]:
    """Make a list of one path or several."""
    found = [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
    if not found:
        msg = "No paths were given."
        raise ValueError(msg)
    return found


def data_file(path: FilePath) -> Path:
    """Return the path of a file that exists, and is not one of the things that get mistaken for a table."""
    path = Path(path).expanduser()
    if not path.is_file():
        msg = f"{path} is a folder; name a file in it." if path.is_dir() else f"There is no file {path}."
        raise FileNotFoundError(msg)
    with path.open("rb") as file:
        start = file.read(64).lstrip(b"\xef\xbb\xbf \r\n").lower()
    problems = [problem for endings, problem in _NOT_TABLES.items() if path.name.lower().endswith(endings)]
    if not start and path.suffix.lower() in _CODECS:
        raise damaged(path, "it is empty")
    if problems := problems + [problem for mark, problem in _NOT_DATA.items() if start.startswith(mark)]:
        msg = f"{path} {problems[0]}."
        raise ValueError(msg)
    return path


def sample_named_by(path: Path) -> str:
    """Return the name of a file that holds one sample, without the endings that pipelines add."""
    return re.sub(_PIPELINE_ENDINGS, "", path.name) or path.name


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
