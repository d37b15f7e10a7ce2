"""Methylation calls from sequencing: a file a sample."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import DTypeLike

from cisomics import _data
from cisomics._blocks import progress_bar
from cisomics._genome import canonical_build, canonical_chromosome, coordinate_columns, locus_names
from cisomics._limits import check_size
from cisomics._messages import check_choice, check_count
from cisomics.io._call_layouts import Calls, find_calls
from cisomics.io._matrix_layouts import GCT_MARK
from cisomics.io._open import open_table
from cisomics.io._paths import FilePath, as_paths, sample_named_by
from cisomics.io._source import Dialect
from cisomics.io._table import Table

_CALL_FILE = r"(?i)[^.].*(\.cov|\.bedgraph|\.bedmethyl|\.bed|C(pG|X)_report\.txt)(\.gz|\.bgz|\.bz2|\.zst)?"
_POSITION_BITS = 40
_MOST_READS = np.iinfo(np.uint16).max


def read_bisulfite(
    paths: FilePath | Iterable[FilePath] | Mapping[str, FilePath],
    *,
    min_depth: int = 1,
    merge_strands: bool = False,
    base: int | None = None,
    genome: str | None = None,
    encoding: str = "utf-8",
    sep: str | None = None,
    decimal: str | None = None,
    dtype: DTypeLike = np.float64,
) -> AnnData:
    r"""Read Bismark coverage files, bedGraphs or CpG reports, or bedMethyl files.

    Parameters
    ----------
    paths
        Files, or a folder of them, which name their samples; or a mapping from samples to files.
    min_depth
        A call with fewer reads is missing.
    merge_strands
        Add the reads of a CpG's two cytosines. It needs the strand, which CpG reports and bedMethyl have.
    base
        For coverage files whose end is past their start: 1 for Bismark's merged strands, 0 for its zero-based option.
    genome
        The build that the reads were aligned to.
    encoding, sep, decimal, dtype
        As for :func:`read_matrix`.

    Returns
    -------
    Beta values of samples x the cytosines of any sample, in genome order, with coordinates in `.var`. An uncovered
    cytosine is missing. `layers["depth"]` has the reads (up to 65,535), if every file gives them.

    Examples
    --------
    >>> from pathlib import Path
    >>> import cisomics as co
    >>> _ = Path("S1.cov").write_text("chr1 101 101 80 8 2\nchr1 201 201 50 1 1\n")
    >>> co.io.read_bisulfite("S1.cov", min_depth=5).X.tolist()
    [[0.8, nan]]
    """
    check_count("min_depth", min_depth, 1)
    check_choice("base", base, (None, 0, 1))
    dialect, files = Dialect(encoding, sep, decimal), _files_by_sample(paths)
    spellings: dict[str, str] = {}
    # New sites are appended, so that earlier samples stay aligned with the list's beginning.
    sites = pd.Index([], np.int64)
    betas, depths = [], []
    with progress_bar(len(files), "Reading calls", "file") as progress:
        for file in files.values():
            calls = _read_calls(file, dialect, base, needs_depth=min_depth > 1, needs_strand=merge_strands)
            keys, beta, depth = _by_site(calls, file, spellings, merge_strands=merge_strands)
            places = sites.get_indexer(keys)
            is_new = places < 0
            places[is_new] = len(sites) + np.arange(is_new.sum())
            sites = sites.append(pd.Index(keys[is_new])) if is_new.any() else sites
            check_size(f"The cohort of {file}", len(files), len(sites), np.dtype(dtype).itemsize)
            betas.append(np.full(len(sites), np.nan, dtype))
            betas[-1][places] = beta if depth is None else np.where(depth >= min_depth, beta, np.nan)
            if depth is not None:
                depths.append(np.zeros(len(sites), np.uint16))
                depths[-1][places] = depth.clip(max=_MOST_READS)
            progress.update()

    var, order = _loci(sites.to_numpy(), spellings)
    layers = {"depth": _stack(depths, order, 0)} if len(depths) == len(files) else {}
    uns = {} if genome is None else {"genome": canonical_build(genome)}
    obs = pd.DataFrame(index=pd.Index(list(files), dtype=str))
    return AnnData(_stack(betas, order, np.nan), obs=obs, var=var, uns=uns, layers=layers)


def holds_calls(table: Table) -> bool:
    """Say whether this is one sample's calls, and not a matrix with a header of sample names."""
    if (found := find_calls(table)) is None or table.find(GCT_MARK):
        return False
    above = [fields for line, fields in table.head if line <= found[1].after_line]
    is_chromosome = re.fullmatch(r"(?i)chr.+|\d\d?|[XY]|MT?", table.below(found[1].after_line)[0][1][0])
    has_header = any(sum(map(bool, fields)) > 2 and not fields[0].startswith(("track", "#")) for fields in above)
    names_a_matrix = has_header or any(coordinate_columns(pd.Index(fields)) for fields in above)
    return not names_a_matrix and bool(is_chromosome or re.fullmatch(_CALL_FILE, table.path.name))


def _files_by_sample(paths: FilePath | Iterable[FilePath] | Mapping[str, FilePath]) -> dict[str, Path]:
    if isinstance(paths, Mapping):
        return dict(zip(map(str, paths), as_paths(paths.values()), strict=True))
    files = []
    for path in as_paths(paths):
        files += (
            sorted(file for file in path.iterdir() if re.fullmatch(_CALL_FILE, file.name)) if path.is_dir() else [path]
        )
        if not files:
            is_study = any(path.glob("meta_*.txt"))
            advice = "Read a cBioPortal study with `cisomics.io.read_cbioportal`" if is_study else "Name a file in it"
            msg = f"{path} is a folder with no GDC sample sheet, and no Bismark or bedMethyl files. {advice}."
            raise FileNotFoundError(msg)
    names = pd.Index([sample_named_by(file) for file in files])
    _data.check_unique_samples(names, f"the names of the files, such as {files[0]}")
    return dict(zip(names, files, strict=True))


def _read_calls(file: Path, dialect: Dialect, base: int | None, *, needs_depth: bool, needs_strand: bool) -> Calls:
    table = open_table(file, dialect)
    if (found := find_calls(table)) is None:
        msg = f"{file} has no row of a Bismark coverage file, bedGraph or CpG report, or of a bedMethyl file."
        raise ValueError(msg)
    reader, rows = found
    calls = reader(table, rows, base)
    if needs_depth and calls.depth is None:
        msg = f"{file} gives no numbers of reads, which `min_depth` needs. Use the coverage file or the CpG report."
        raise ValueError(msg)
    if needs_strand and calls.is_reverse is None:
        msg = f"{file} gives no strands, which `merge_strands` needs. Use the CpG report."
        raise ValueError(msg)
    return calls


def _by_site(
    calls: Calls, file: Path, spellings: dict[str, str], *, merge_strands: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Give each site one number, made of its chromosome's place in `spellings` and its position."""
    codes, names = pd.factorize(calls.chromosomes)
    for name in names:
        spellings.setdefault(canonical_chromosome(name), name)
    numbers = pd.Index(spellings).get_indexer(pd.Index([canonical_chromosome(name) for name in names]))
    starts = calls.starts.astype(np.int64) - (calls.is_reverse if merge_strands and calls.is_reverse is not None else 0)
    if len(starts) and not 0 <= starts.min() <= starts.max() < 1 << _POSITION_BITS:
        msg = f"{file} has positions from {starts.min():,} to {starts.max():,}, which lie outside any chromosome."
        raise ValueError(msg)
    keys = (numbers[codes].astype(np.int64) << _POSITION_BITS) + starts
    if pd.Index(keys).is_unique:
        return keys, calls.beta, calls.depth
    keys, site = np.unique(keys, return_inverse=True)
    weights = np.ones(len(site)) if calls.depth is None else calls.depth
    total = np.bincount(site, weights)
    beta = np.bincount(site, np.nan_to_num(calls.beta) * weights) / np.where(total > 0, total, np.nan)
    return keys, beta, None if calls.depth is None else total


def _loci(keys: np.ndarray, spellings: dict[str, str]) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the sites in genome order, and that order."""
    ranked = sorted(spellings, key=lambda name: (not name.isdecimal(), name.zfill(3)))
    codes = pd.Index(ranked).get_indexer(pd.Index(spellings))[keys >> _POSITION_BITS]
    starts = keys & ((1 << _POSITION_BITS) - 1)
    order = np.argsort((codes << _POSITION_BITS) + starts, kind="stable")
    chromosomes = pd.Categorical.from_codes(codes[order], pd.Index([spellings[name] for name in ranked], dtype=str))
    var = pd.DataFrame({"chromosome": chromosomes, "start": starts[order], "end": starts[order] + 1})
    var["gene"] = pd.Categorical.from_codes(np.full(len(var), -1), pd.Index([], dtype=str))
    return var.set_axis(pd.Index(locus_names(var), dtype=str)), order


def _stack(rows: list[np.ndarray], order: np.ndarray, fill: float) -> np.ndarray:
    """Empty `rows` into a matrix, so that the two are never held whole at once."""
    matrix = np.empty((len(rows), len(order)), rows[0].dtype)
    while rows:
        row = rows.pop()
        matrix[len(rows)] = np.pad(row, (0, len(order) - len(row)), constant_values=fill)[order]
    return matrix
