"""Region sets from BED files, folders of them, and LOLA databases."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import reduce
from operator import or_
from pathlib import Path

import pandas as pd

from cisomics._blocks import count_workers, run
from cisomics._genome import RegionSets, canonical_build, check_positions_fit, is_database, one_build
from cisomics._messages import examples, warn
from cisomics.io._bed import open_bed
from cisomics.io._open import open_table
from cisomics.io._paths import FilePath, as_paths
from cisomics.io._samples import read_samples
from cisomics.io._source import Dialect

_BED_NAME = r"(?i)(.+?)\.(bed|narrowPeak|broadPeak|gappedPeak)(\.gz|\.bz2|\.zst)?"
_BUILD = r"hg\d\d|mm\d{1,2}|rn\d|dm\d|ce\d\d"


def read_region_sets(
    paths: FilePath | Iterable[FilePath], *, genome: str | None = None, encoding: str = "utf-8", sep: str | None = None
) -> RegionSets:
    r"""Read region sets, one from each file.

    A set is named after its file, without the extension. Where names collide, the folder or collection comes first,
    as in `tfbs/ESR1`. Coordinates are zero-based and half-open, as BED defines them.

    Parameters
    ----------
    paths
        BED or narrowPeak files (which may be compressed), folders of them, LOLA databases
        (`<genome>/<collection>/regions/`) and their collections, or files from :meth:`cisomics.RegionSets.save`.
    genome
        The build. By default that which a LOLA database's folder is named for, and otherwise unknown.
    encoding, sep
        As for :func:`read_matrix`.

    Returns
    -------
    The sets. Their `.metadata` has `collection`, `filename`, `n_regions`, and the columns of any LOLA `index.txt`.

    Examples
    --------
    >>> from pathlib import Path
    >>> import cisomics as co
    >>> _ = Path("ESR1.bed").write_text("chr1 100 600\nchr2 50 90\n")
    >>> _ = Path("GATA3.bed").write_text("chr1 400 900\n")
    >>> co.io.read_region_sets(["ESR1.bed", "GATA3.bed"], genome="hg38")
    RegionSets: 2 sets, 3 regions, genome hg38
    """
    is_saved = {source: is_database(source) for source in as_paths(paths)}
    collections = [_saved(source, genome) for source in is_saved if is_saved[source]]
    if others := [source for source in is_saved if not is_saved[source]]:
        collections.append(_from_files(others, genome, encoding, sep))
    return reduce(or_, collections)


def _saved(path: Path, genome: str | None) -> RegionSets:
    sets = RegionSets.load(path)
    return RegionSets(sets, genome=one_build({str(path): sets.genome, "`genome`": genome}))


def _from_files(sources: list[Path], genome: str | None, encoding: str, sep: str | None) -> RegionSets:
    files = list(dict.fromkeys(file for source in sources for file in region_files(source)))
    build, names = _genome(files, genome), set_names(files)
    read = run(
        lambda file: open_bed(file, encoding, sep).read()[0], files, n_jobs=count_workers(None), label="Reading regions"
    )
    sets = dict(zip(names, read, strict=True))
    check_positions_fit(sets.values(), build, f"The collection of region sets ({examples(names)})")
    if empty := [name for name, regions in sets.items() if not len(regions)]:
        warn(f"Region sets {examples(empty)} are empty: their files hold no regions.")
    return RegionSets(sets, genome=build, metadata=_metadata(files, encoding).set_axis(names))


def region_files(source: Path) -> list[Path]:
    """List the files of a folder or of a LOLA database; a file is its own."""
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


def set_names(files: list[Path]) -> list[str]:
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
        table = open_table(index, Dialect(encoding)) if index.is_file() else None
        if table and len(table.head) > 1 and table.width > 1:
            indexes[folder] = read_samples(index, index_column="filename", encoding=encoding).to_dict("index")
    return pd.DataFrame(
        indexes.get(_collection(file), {}).get(file.name, {})
        | {"collection": _collection(file).name, "filename": file.name}
        for file in files
    )
