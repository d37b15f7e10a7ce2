"""The paths that users give, and the files that get mistaken for tables."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

FilePath = str | PathLike[str]
CODECS = {".gz": "gzip", ".bgz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_PIPELINE_ENDINGS = (
    r"(?i)([._](gz|bgz|bz2|zst|txt|tsv|csv|bed|cov|bedgraph|bedmethyl|bismark(_bt2)?(_pe)?|deduplicated|zero"
    r"|C(pG|X)_report|merged_CpG_evidence))+$"
)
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
    if not start and path.suffix.lower() in CODECS:
        raise damaged(path, "it is empty")
    if problems := problems + [problem for mark, problem in _NOT_DATA.items() if start.startswith(mark)]:
        msg = f"{path} {problems[0]}."
        raise ValueError(msg)
    return path


def sample_named_by(path: Path) -> str:
    """Return the name of a file that holds one sample, without the endings that pipelines add."""
    return re.sub(_PIPELINE_ENDINGS, "", path.name) or path.name
