"""Annotation of array probes: Illumina's manifests, the Zhou lab's, Xena's probe maps and plain tables."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cisomics._genome import (
    COORDINATES,
    Intervals,
    build_named_in,
    canonical_build,
    check_positions_fit,
    distinct_genes,
    join_genes,
    one_build,
    probe_names,
    zero_based,
)
from cisomics._messages import examples, logger
from cisomics._names import named_like, squashed
from cisomics.io._cells import label_column, number_column
from cisomics.io._matrix_columns import GENE_COLUMN
from cisomics.io._open import open_table
from cisomics.io._paths import FilePath
from cisomics.io._source import Dialect
from cisomics.io._table import Rows, Table

# For each field, the first of these columns that a file has, less its punctuation.
_COLUMNS = {
    "probe": (r"ilmnid", r"probeid|probe|id(ref)?|cpg|compositeelementref", r"name|"),
    "chromosome": (r"cpgchrm|chr|chrom|chromosome|seqnames",),
    "start": (r"cpgbeg|chromstart|start",),
    "end": (r"cpgend|chromend|end",),
    "position": (r"mapinfo", r"pos|position|genomiccoordinate"),
    "gene": (r"genesuniq", GENE_COLUMN),
    "gene_region": (r"ucscrefgenegroup",),
    "island": (r"relationto(ucsccpg)?island|cgiposition",),
    "build": (r"genomebuild",),
    "masked": (r"maskgeneral|mgeneral|mfgchangeflagged",),
    "snp": (r"masksnp5common|msnpcommon5pt", r"probesnps10"),
    "snp_distance": (r"snpdistance",),
    "snp_frequency": (r"snpminorallelefrequency",),
}
_HG38_COLUMNS = {"chromosome": (r"chrhg38",), "start": (r"starthg38",), "end": (r"endhg38",)}
_LISTS = ("gene", "gene_region", "island")
_NUMERIC = ("start", "end", "position")
_ILLUMINA_BUILDS = {"36": "hg18", "37": "hg19", "38": "hg38"}
_CONTROLS = r"\[Controls\]|\d+(?:[,;\t\"]|$)"
_SNP_BASES, _SNP_FREQUENCY = 10, 0.01


def read_manifest(
    path: FilePath,
    *,
    genome: str | None = None,
    base: int | None = None,
    encoding: str = "utf-8",
    sep: str | None = None,
) -> pd.DataFrame:
    r"""Read a probe annotation, for :func:`cisomics.pp.annotate`.

    Parameters
    ----------
    path
        Illumina's manifest of the 450K, EPIC or EPICv2 array; a manifest, gene, mask or `coord` file of the Zhou lab;
        a Xena probe map; or any table of probes with their genes or positions.
    genome
        The build, where the file does not give it. EPIC's B5 manifest has two, and gives hg19 unless told `"hg38"`.
    base
        Whether the positions of a plain table count from 0 or 1. By default `start` counts from 0.
    encoding, sep
        As for :func:`read_matrix`.

    Returns
    -------
    A row a probe, without controls, and those of these columns that the file has: `chromosome`, `start` and `end`
    (zero-based, half-open; of a CpG's C alone; missing where unmapped), `gene` (each once, joined by `;`),
    `gene_region`, `island`, `masked`, and `snp` (a known SNP lies within 10 bases, or within 5 by the Zhou lab).
    `name` is the probe without EPICv2's suffix. `.attrs["genome"]` names the build.

    Examples
    --------
    >>> from pathlib import Path
    >>> import cisomics as co
    >>> _ = Path("probes.csv").write_text("probe,gene,chromosome,start,end\ncg00000001,MGMT,chr10,500,501\n")
    >>> manifest = co.io.read_manifest("probes.csv", genome="GRCh37")
    >>> manifest["gene"].to_dict(), manifest.attrs["genome"]
    ({'cg00000001': 'MGMT'}, 'hg19')
    """
    dialect = Dialect(encoding, sep, ".")
    table = open_table(path, dialect)
    line, names = table.find("IlmnID") or table.header()
    found = _find_columns(names, _COLUMNS)
    is_lifted = canonical_build(genome) == "hg38" and len(lifted := _find_columns(names, _HG38_COLUMNS)) == 3
    if is_lifted:
        found = {field: column for field, column in found.items() if field not in ("position", "build")} | lifted
    has_loci = "chromosome" in found and ("start" in found or "position" in found)
    if not has_loci and not {"gene", "masked", "snp"} & set(found):
        msg = f"{table.path}, line {line}: {examples(names, 6)} are not the columns of a probe annotation."
        raise ValueError(msg)

    has_heading = table.find(r"\[Assay\]") is not None
    rows = Rows(line, len(names), ignore=_CONTROLS if has_heading or names[0] == "IlmnID" else None)
    types = {column: pa.float64() if field in _NUMERIC else pa.string() for field, column in found.items()}
    parsed = table.read(rows, {0: pa.string()} | types)
    _check_count(table, len(parsed))
    cells = {
        field: pd.Series(number_column(parsed, column)) if field in _NUMERIC else label_column(parsed, column)
        for field, column in found.items()
    }
    probes = cells["probe"] if "probe" in cells else _ordering(table.path, dialect, len(parsed))
    if probes.isna().all():
        msg = f"{table.path} names no probes below line {line}."
        raise ValueError(msg)
    manifest = pd.DataFrame({"name": probe_names(probes)} | _descriptions(cells))
    stated = "hg38" if is_lifted else build_named_in(table.path.name)
    if has_loci:
        base = 1 if "position" in found and squashed(names[found["position"]]) == "mapinfo" else base
        manifest[COORDINATES], in_file = _loci(cells, base, table)
        stated = in_file or stated
    build = one_build({str(table.path): stated, "`genome`": genome})
    if has_loci:
        place = table.place_of_row
        loci = Intervals.from_table(manifest, source=str(path), name_row=lambda i: place(rows, i), allow_unplaced=True)
        check_positions_fit([loci], build, str(table.path))
        logger.info("%s: %d probes, %d of them unmapped.", table.path, len(manifest), (loci.codes < 0).sum())

    if "gene" in manifest and probes.duplicated().any():
        manifest["gene"] = probes.map(join_genes(probes, manifest["gene"]))
    is_first = probes.notna() & ~probes.duplicated()
    manifest = manifest[is_first].set_axis(pd.Index(probes[is_first], dtype=str))
    manifest.attrs["genome"] = build
    return manifest


def _find_columns(names: list[str], fields: Mapping[str, tuple[str, ...]]) -> dict[str, int]:
    found = {}
    for field, patterns in fields.items():
        matches = (i for pattern in patterns for i in named_like(names, pattern))
        if (column := next(matches, None)) is not None:
            found[field] = column
    return found


def _check_count(table: Table, n_probes: int) -> None:
    declared = table.find(r"Loci Count")
    if declared and declared[1][1].isdecimal() and n_probes < int(declared[1][1]):
        msg = (
            f"{table.path}, line {declared[0]}: {int(declared[1][1]):,} probes are declared, but {n_probes:,} follow. "
            "The file may be cut off. If you removed probes yourself, remove that line too."
        )
        raise ValueError(msg)


def _ordering(path: Path, dialect: Dialect, n_rows: int) -> pd.Series:
    """Read the probes of a `coord` file, which has none of its own, from the `ordering` file beside it."""
    beside = sorted(path.parent.glob(f"{path.name.split('.')[0]}.*ordering.tsv*")) if ".coord." in path.name else []
    if not beside:
        msg = f"{path} has no column such as `IlmnID` or `Probe_ID`, and no `ordering` file beside it names its probes."
        raise ValueError(msg)
    table = open_table(beside[0], dialect)
    line, names = table.header()
    probes = label_column(table.read(Rows(line, len(names)), {0: pa.string()}), 0)
    if len(probes) != n_rows:
        msg = f"{path} has {n_rows:,} rows and {beside[0]} has {len(probes):,}, so they do not belong together."
        raise ValueError(msg)
    return probes


def _loci(cells: dict[str, pd.Series], base: int | None, table: Table) -> tuple[pd.DataFrame, str | None]:
    """Return the coordinates, and the build that the rows name."""
    chromosomes, build = cells["chromosome"], None
    if "build" in cells and cells["build"].notna().any():
        usual = cells["build"].mode()[0]
        chromosomes = chromosomes.where(cells["build"].fillna(usual) == usual)
        build = _ILLUMINA_BUILDS.get(usual, usual)
    if "position" in cells and base is not None:
        return zero_based(chromosomes, cells["position"], None, base), build
    if "start" not in cells or ("end" not in cells and base is None):
        msg = f"{table.path} gives one position for a probe, which may count from 0 or from 1. Say which with `base`."
        raise ValueError(msg)
    loci = zero_based(chromosomes, cells["start"], cells.get("end"), base or 0)
    # Some files span the C and the G. With the C alone, overlaps do not depend on whose manifest is used.
    return loci.assign(end=loci["end"].mask(loci["end"] - loci["start"] == 2, loci["start"] + 1)), build


def _descriptions(cells: dict[str, pd.Series]) -> dict[str, pd.Series]:
    columns = {field: distinct_genes(text) for field, text in cells.items() if field in _LISTS}
    for field in {"masked", "snp"} & set(cells):
        columns[field] = cells[field].notna() & ~cells[field].str.lower().isin(["false", "0", "f"])
    if "snp_distance" in cells and "snp_frequency" in cells:
        columns["snp"] = _has_near_snp(cells["snp_distance"], cells["snp_frequency"])
    return dict(sorted(columns.items()))


def _has_near_snp(distances: pd.Series, frequencies: pd.Series) -> pd.Series:
    """EPIC lists every SNP under a probe, however rare or far, in two parallel lists."""
    is_parallel = distances.str.count(";") == frequencies.str.count(";")
    distance, frequency = (
        pd.to_numeric(lists[is_parallel].astype(object).str.split(";").explode(), errors="coerce")
        for lists in (distances, frequencies)
    )
    near = distance.index[(distance.to_numpy() <= _SNP_BASES) & (frequency.to_numpy() >= _SNP_FREQUENCY)]
    return pd.Series(np.isin(distances.index, near), distances.index)
