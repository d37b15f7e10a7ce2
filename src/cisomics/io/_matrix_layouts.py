"""The layouts of matrices. Each only describes where a table's header and columns are."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import islice

import pandas as pd

from cisomics._genome import ENSEMBL_GENE, PROBE_ID
from cisomics._messages import check_column, examples, warn
from cisomics._names import squashed
from cisomics.io import _geo
from cisomics.io._cells import MISSING, is_number, typed
from cisomics.io._matrix_columns import (
    FEATURE_ID,
    annotation_name,
    check_header,
    holds_words,
    name_annotations,
    naming_column,
)
from cisomics.io._paths import sample_named_by
from cisomics.io._table import Record, Rows, Table

GCT_MARK = r"#1[.,][23]"
# Where a sample has several columns, the first of these is its value.
_FIREHOSE_MEASURES = (
    *("beta_value", "normalized_count", "scaled_estimate", "rpkm"),
    *("reads_per_million_mirna_mapped", "raw_count", "signal"),
)
_MEASURE_SUFFIX = r"(?i)(.+?)[ ._](unshared[ ._])?(?:log[ ._]ratio|avg[ ._]beta)"
_TITLE_LINES = 10
_DETECTION = r"(?i)detection[ ._]*p|(^|[ ._])p[ ._-]?val(ue)?s?(\.\d+)?$"


@dataclass(frozen=True)
class Layout:
    """A matrix's rows, and what each column is. Without an `id_column`, features are named by their position."""

    rows: Rows
    samples: dict[int, str]
    annotations: dict[int, str] = field(default_factory=dict)
    id_column: int | None = 0
    layers: dict[str, list[int]] = field(default_factory=dict)
    obs: pd.DataFrame | None = None
    n_features: int | None = None
    base: int | None = None
    genome: str | None = None


def find_layout(table: Table, annotations: Collection[str]) -> Layout:
    """Return the first layout that fits."""
    for describe in (_geo_series, _gct, _two_headers, _gdc_expression, _gdc_liftover, _one_sample):
        if layout := describe(table):
            return layout
    return _headed(table, *table.header(), annotations)


def _headed(table: Table, line: int, names: list[str], given: Collection[str]) -> Layout:
    """One header row: the plain table, and those of R, Xena, GISTIC, cBioPortal, LinkedOmics, PDC and GenomeStudio."""
    for name in given:
        check_column(table.path, name, names)
    known = [annotation_name(name) for name in names]
    first, naming = naming_column(table, line, names)
    id_column = None if known[naming] == "chromosome" else naming
    columns = {column: name for column, name in enumerate(names) if column >= first and column != id_column}
    columns = {column: name for column, name in columns.items() if not re.search(_DETECTION, name)}

    measures = {column: found for column, name in columns.items() if (found := re.fullmatch(_MEASURE_SUFFIX, name))}
    if samples := {column: found[1] for column, found in measures.items() if not found[2]}:
        of_samples = tuple(samples.values())
        described = {column: name for column, name in columns.items() if name and not name.startswith(of_samples)}
        unshared = {found[1]: column for column, found in measures.items() if found[2]}
        layers = {"unshared": list(unshared.values())} if list(unshared) == list(samples.values()) else {}
        layout = Layout(Rows(line, len(names), ignore=r"(Mean|Median|StdDev)\b"), samples, layers=layers)
    else:
        described = {column: name for column, name in columns.items() if known[column] or name in given}
        samples = {column: name for column, name in columns.items() if column not in described}
        for column in list(samples)[:-1]:
            if not holds_words(table, line, column):
                break
            described[column] = samples.pop(column)
            warn(f"{table.path}: column {described[column]!r} holds text, so it describes features and is no sample.")
        layout = Layout(Rows(line, len(names)), samples)
    check_header(table, line, names[naming], [name for name in samples.values() if name])

    named = name_annotations(dict(sorted(described.items())))
    if names[0] == "ENTITY_STABLE_ID" and _ids_are(table, line, PROBE_ID):
        named = _with_genes_from(named, "name")
    return replace(layout, annotations=named, id_column=id_column)


def _ids_are(table: Table, line: int, pattern: str) -> bool:
    return any(re.match(pattern, fields[0]) for _, fields in table.below(line))


def _with_genes_from(annotations: dict[int, str], stand_in: str) -> dict[int, str]:
    if "gene" in annotations.values():
        return annotations
    return {column: "gene" if name == stand_in else name for column, name in annotations.items()}


def _geo_series(table: Table) -> Layout | None:
    if not _geo.is_series_matrix(table):
        return None
    begin, records = _geo.series_header(table)
    rows = list(islice(table.records(begin), 2))
    if len(rows) < 2:
        msg = f"{table.path} is cut off after line {begin}, where its table begins."
        raise ValueError(msg)
    if any(fields[0].lower() == _geo.TABLE_END for _, fields in rows):
        msg = (
            f"{table.path}, line {begin}: the table is empty, so this series keeps its values in supplementary files. "
            "Read those as the matrix, and this file as the samples."
        )
        raise ValueError(msg)
    line, names = rows[0]
    samples = dict(enumerate(names[1:], start=1))
    return Layout(Rows(line, len(names), end=_geo.TABLE_END), samples, obs=records)


def _gct(table: Table) -> Layout | None:
    if (version := table.find(GCT_MARK)) is None:
        return None
    below = table.records(version[0])
    (line, sizes), (header_line, names) = next(below, (version[0], [])), next(below, (0, []))
    sizes = [size for size in sizes if size]
    if len(sizes) not in (2, 4) or not all(size.isdecimal() for size in sizes) or not names:
        msg = f"{table.path}, line {line}: a GCT file gives its numbers of rows and samples here, and then a header."
        raise ValueError(msg)
    n_features, n_samples, n_described, n_sample_rows = map(int, [*sizes, "1", "0"][:4])
    samples = {column: name for column, name in enumerate(names) if column > n_described and name}
    if len(samples) != n_samples:
        msg = f"{table.path}, line {header_line}: {len(samples)} samples, but line {line} declares {n_samples}."
        raise ValueError(msg)
    check_header(table, header_line, "", list(samples.values()))

    sample_rows = list(islice(below, n_sample_rows))
    index = pd.Index(list(samples.values()), dtype=str)
    obs = {
        label: typed(pd.Series(cells, range(1, len(cells) + 1)).reindex(samples, fill_value=""), table.decimal).array
        for _, (label, *cells) in sample_rows
    }
    annotations = name_annotations(dict(enumerate(names[1 : n_described + 1], start=1)))
    if _ids_are(table, header_line, ENSEMBL_GENE):
        annotations = _with_genes_from(annotations, "description")
    rows = Rows(sample_rows[-1][0] if sample_rows else header_line, len(names))
    return Layout(rows, samples, annotations, obs=pd.DataFrame(obs, index=index), n_features=n_features)


def _two_headers(table: Table) -> Layout | None:
    """Firehose and legacy TCGA: samples in one row, and what each column measures in the next."""
    if (top := table.find(r"Hybridization.REF")) is None or not table.below(top[0]):
        return None
    names, (line, kinds) = top[1], table.below(top[0])[0]
    if all(is_number(kind, table.decimal) or kind in MISSING for kind in kinds[1:]):
        return None
    columns = {column: kind.lower() for column, kind in enumerate(kinds) if 0 < column < len(names) and kind}
    measure = next((kind for kind in _FIREHOSE_MEASURES if kind in columns.values()), None)
    if measure is None and len(set(columns.values())) > 1:
        msg = f"{table.path}, line {line}: each sample has {examples(set(columns.values()))}. Keep one of these."
        raise ValueError(msg)
    samples = {column: names[column] for column, kind in columns.items() if measure in (kind, None)}
    check_header(table, top[0], "", list(samples.values()))
    # Every sample repeats the annotations; the first one's serve.
    firsts = {kind: column for column, kind in reversed(columns.items()) if annotation_name(kind)}
    annotations = name_annotations({column: kind for kind, column in reversed(firsts.items())})
    # The 27K array's files predate hg19.
    is_hg19 = "chromosome" in annotations.values() and "methylation27" not in table.path.name.lower()
    return Layout(Rows(line, len(kinds)), samples, annotations, base=1, genome="hg19" if is_hg19 else None)


def _header_with(table: Table, *labels: str) -> Record | None:
    headers = ((line, list(map(squashed, fields))) for line, fields in table.head[:_TITLE_LINES])
    return next(((line, names) for line, names in headers if all(names.count(one) == 1 for one in labels)), None)


def _gdc_expression(table: Table) -> Layout | None:
    if (header := _header_with(table, "geneid", "tpmunstranded")) is None:
        return None
    line, names = header
    kinds = {"genename": "gene", "genetype": "gene_type"}
    described = {column: kinds[name] for column, name in enumerate(names) if name in kinds}
    layers = {"counts": [names.index("unstranded")]} if "unstranded" in names else {}
    samples = {names.index("tpmunstranded"): sample_named_by(table.path)}
    return Layout(Rows(line, len(names), ignore="N_"), samples, described, names.index("geneid"), layers)


def _gdc_liftover(table: Table) -> Layout | None:
    if (header := _header_with(table, "compositeelementref", "betavalue")) is None:
        return None
    line, names = header
    wanted = ("chromosome", "start", "end", "gene")
    described = {column: kind for column, name in enumerate(names) if (kind := annotation_name(name)) in wanted}
    samples, naming = {names.index("betavalue"): sample_named_by(table.path)}, names.index("compositeelementref")
    return Layout(
        Rows(line, len(names)), samples, described, naming, base=1, genome="hg38" if "start" in names else None
    )


def _one_sample(table: Table) -> Layout | None:
    """GDC's beta values and HTSeq's counts: an ID and a value, with no header."""
    line, fields = table.head[0] if table.head else (0, [])
    if len(fields) < 2 or any(fields[2:]) or not re.fullmatch(f"{FEATURE_ID}|{PROBE_ID}", fields[0]):
        return None
    return Layout(Rows(line - 1, len(fields), ignore="__"), {1: sample_named_by(table.path)})
