"""Region sets from BED files, folders of them, and LOLA databases."""

import re
from collections import Counter
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import pandas as pd
import pyarrow as pa

from cisomics._blocks import count_workers, run
from cisomics._genome import Intervals, RegionSets, canonical_build, coordinate_columns
from cisomics._messages import examples, warn
from cisomics.io._samples import read_samples
from cisomics.io._table import FilePath, TextTable, is_number

_BED_NAME = r"(?i)(.+?)\.(bed|narrowPeak|broadPeak|gappedPeak)(\.gz|\.bz2|\.zst)?"
_POSITION_LIKE = r"[-+]?\d[\d\s,.eE+-]*"
_BUILD = r"hg\d\d|mm\d{1,2}|rn\d|dm\d|ce\d\d"
_BED_PREAMBLE = r"track\b|browser\b|#(?!(?i:(?=.*start\b)(?=.*(?:end|stop)\b)))"


def read_region_sets(
    paths: FilePath | Iterable[FilePath], *, genome: str | None = None, encoding: str = "utf-8", sep: str | None = None
) -> RegionSets:
    """Read region sets, one from each file.

    A set is named after its file, without the extension. Where names collide, the folder or collection comes first,
    as in `tfbs/ESR1`. Coordinates are zero-based and half-open, as BED defines them.

    Parameters
    ----------
    paths
        BED or narrowPeak files (which may be compressed), folders of them, or LOLA databases
        (`<genome>/<collection>/regions/`) and their collections.
    genome
        The build. By default that which a LOLA database's folder is named for, and otherwise unknown.
    encoding, sep
        As for :func:`read_matrix`.

    Returns
    -------
    The sets. Their `.metadata` has `collection`, `filename`, `n_regions`, and the columns of any LOLA `index.txt`.
    """
    sources = [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
    files = list(dict.fromkeys(file for source in sources for file in _region_files(source)))
    if not files:
        msg = "No paths were given. Pass BED files, a folder of them, or a LOLA database."
        raise ValueError(msg)
    build, names = _genome(files, genome), _set_names(files)
    read = run(lambda file: _read_bed(file, encoding, sep), files, n_jobs=count_workers(None), label="Reading regions")
    sets = dict(zip(names, read, strict=True))
    if empty := [name for name, regions in sets.items() if not len(regions)]:
        warn(f"Region sets {examples(empty)} are empty: their files hold no regions.")
    return RegionSets(sets, genome=build, metadata=_metadata(files, encoding).set_axis(names))


def _region_files(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source.absolute()]
    in_lola = [*source.glob("regions/*"), *source.glob("*/regions/*")]
    files = [file for file in source.iterdir() if re.fullmatch(_BED_NAME, file.name)]
    files += [file for file in in_lola if file.suffix.lower() != ".rdata"]
    files = sorted(file.absolute() for file in files if file.is_file() and not file.name.startswith("."))
    if not files:
        msg = f"{source} holds no BED or narrowPeak files, and no LOLA `<collection>/regions` folders."
        if deeper := sorted({str(folder.parent.parent) for folder in source.glob("*/*/regions")}):
            msg += f" Name one of its databases: {examples(deeper)}."
        raise FileNotFoundError(msg)
    return files


def _collection(file: Path) -> Path:
    return file.parent.parent if file.parent.name == "regions" else file.parent


def _genome(files: list[Path], given: str | None) -> str | None:
    folders = {canonical_build(_collection(file).parent.name) for file in files if file.parent.name == "regions"}
    builds = {name for name in folders if name and re.fullmatch(_BUILD, name)} | {canonical_build(given)}
    if len(known := sorted(filter(None, builds))) > 1:
        msg = f"The folders and `genome` name different genome builds ({' and '.join(known)}). Use sets of one build."
        raise ValueError(msg)
    return known[0] if known else None


def _set_names(files: list[Path]) -> list[str]:
    """Use the shortest of name, collection/name, collection/file and path that no other file shares."""
    stems = [found[1] if (found := re.fullmatch(_BED_NAME, file.name)) else file.stem for file in files]
    choices = [
        (stem, f"{_collection(file).name}/{stem}", f"{_collection(file).name}/{file.name}", str(file))
        for stem, file in zip(stems, files, strict=True)
    ]
    counts = Counter(name for names in choices for name in names)
    return [next(name for name in names if counts[name] == 1) for names in choices]


def _metadata(files: list[Path], encoding: str) -> pd.DataFrame:
    indexes = {}
    for folder in {_collection(file) for file in files if file.parent.name == "regions"}:
        index = folder / "index.txt"
        table = TextTable.open(index, encoding=encoding, sep=None) if index.is_file() else None
        if table and len(table.head) > 1 and table.width > 1:
            indexes[folder] = read_samples(index, index_column="filename", encoding=encoding).to_dict("index")
    return pd.DataFrame(
        indexes.get(_collection(file), {}).get(file.name, {})
        | {"collection": _collection(file).name, "filename": file.name}
        for file in files
    )


def _read_bed(file: Path, encoding: str, sep: str | None) -> Intervals:
    table = TextTable.open(file, encoding=encoding, sep=sep, preamble=_BED_PREAMBLE)
    line, columns, width = _bed_layout(table)
    if not width:
        return Intervals.from_table(pd.DataFrame(), source=str(file))
    parsed = table.read(line, width, dict(zip(columns, (pa.string(), pa.float64(), pa.float64()), strict=True)))
    chromosomes = parsed[0].combine_chunks().dictionary_encode().to_pandas()
    frame = pd.DataFrame({"chromosome": chromosomes.where(chromosomes != "")})
    frame = frame.assign(start=parsed[1].to_numpy(), end=parsed[2].to_numpy())
    return Intervals.from_table(frame, source=str(file), name_row=lambda row: table.place_of_row(line, row))


def _bed_layout(table: TextTable) -> tuple[int, list[int], int]:
    """Return the last line before the regions, the coordinate columns, and the width (0 without regions)."""
    for place, (line, fields) in enumerate(table.head):
        names = pd.Index([field.lstrip("#") for field in fields])
        if len(named := coordinate_columns(names)) == 3:
            below = table.head[place + 1][1] if place + 1 < len(table.head) else []
            shift = len(below) == len(fields) + 1 and bool(below[-1]) and not is_number(below[1])  # R's row names
            return line, [list(names).index(name) + shift for name in named.values()], len(below)
        if len(fields) >= 3 and any(re.fullmatch(_POSITION_LIKE, field) for field in fields[1:3]):
            return line - 1, [0, 1, 2], len(fields)
    if table.head:
        line, fields = table.head[0]
        msg = (
            f"{table.path}, line {line}: {table.sep.join(fields)[:60]!r} is not a region. "
            "BED has a chromosome, a start and an end; for an unusual separator, pass `sep`."
        )
        raise ValueError(msg)
    return 0, [], 0
