"""Which columns of a matrix are samples, and which describe features."""

import re
from collections.abc import Collection

import pandas as pd

from cisomics._genome import ENSEMBL_GENE, coordinate_columns
from cisomics._messages import examples, warn
from cisomics.io._cells import MISSING, is_number
from cisomics.io._table import Table

GENE_COLUMN = r"genes?|gene.?symbols?|gene.?names?|(hugo|hgnc).?symbol|symbol|ucsc.?refgene.?name"
FEATURE_ID = rf"cg\d{{8}}.*|{ENSEMBL_GENE}.*"
_POSITION_COLUMN = r"position|pos|mapinfo|genomic.?coordinate"
# Some of these hold numbers, and would otherwise pass for samples.
_OTHER_ANNOTATIONS = (
    r"((entrez|ncbi|ensembl)?.?gene|transcript).?id|entrez(.?id)?|locus(.?id)?|(gene.?)?(length|type|biotype)"
    r"|cytoband|strand|description|name|width|peptides?|phosphosites?|sites?|accession(.?number)?"
    r"|remarks?|comments?|notes?"
)
_NAMES_ITS_COLUMN = r"^$|id|gene|probe|sample|name|symbol|feature|site|ref|cpg|protein|peak|locus|region|^x$"
_SAMPLE_ID = r"TCGA[-.]\w\w[-.]\w{4}.*|GSM\d+|C3[LN][-.]\d{5}.*"
_COMMON_GENES = ["A1BG", "A2M", "AAAS", "ACTB", "AKT1", "BRCA1", "EGFR", "GAPDH", "KRAS", "MYC", "PTEN", "TP53"]


def annotation_name(name: str) -> str | None:
    """Return the name in `.var` of a column that is known to describe features."""
    if re.fullmatch(GENE_COLUMN, name, re.IGNORECASE):
        return "gene"
    if re.fullmatch(f"{_POSITION_COLUMN}|{_OTHER_ANNOTATIONS}", name, re.IGNORECASE):
        return name.lower()
    return next(iter(coordinate_columns(pd.Index([name]))), None)


def position_column(names: Collection[str]) -> str | None:
    """Find the column that gives a single base."""
    return next((name for name in names if re.fullmatch(_POSITION_COLUMN, name, re.IGNORECASE)), None)


def name_annotations(columns: dict[int, str]) -> dict[int, str]:
    """Give these columns distinct names in `.var`."""
    named: dict[int, str] = {}
    for column, name in columns.items():
        choices = (annotation_name(name), name.replace("/", "_"), f"column {column + 1}")
        named[column] = next(choice for choice in choices if choice and choice not in named.values())
    return named


def holds_words(table: Table, line: int, column: int) -> bool:
    """Say whether a column starts mostly with text, and with nothing that could be a number spelled oddly."""
    cells = _filled_cells(table, line, column)
    is_word = (re.search(r"[A-DF-Za-df-z]", cell) and not is_number(cell) for cell in cells)
    return 2 * len(cells) > len(table.below(line)) and all(is_word)


def _filled_cells(table: Table, line: int, column: int) -> list[str]:
    return [cell for _, fields in table.below(line) for cell in fields[column : column + 1] if cell not in MISSING]


def naming_column(table: Table, line: int, names: list[str]) -> tuple[int, int]:
    """Return the first column that belongs to the table, and the one that names the features."""
    first = table.first_column(line)
    cells = _filled_cells(table, line, first)
    # R and pandas write row numbers.
    if not names[0] and all(map(str.isdecimal, cells)) and (annotation_name(names[1]) or holds_words(table, line, 1)):
        return 1, 1
    if not all(is_number(cell, table.decimal) for cell in cells) or not any(table.decimal in cell for cell in cells):
        return first, first
    worded = [column for column in range(first + 1, len(names)) if holds_words(table, line, column)]
    if len(worded) != 1:
        msg = f"{table.path}, line {line + 1}: the first column holds values ({examples(cells)}), not names."
        raise ValueError(msg)
    return first, worded[0]


def check_header(table: Table, line: int, corner: str, samples: list[str]) -> None:
    """Refuse sample names that are no such thing."""
    names = pd.Index(samples, dtype=object)
    features = pd.Index([fields[0] for _, fields in table.below(line)], dtype=object)
    is_numeric = all(is_number(name, table.decimal) or name in MISSING for name in samples)
    if not samples:
        problem = "there are no sample columns"
    elif is_numeric and (any(table.decimal in name for name in samples) or re.fullmatch(FEATURE_ID, corner)):
        problem = f"the header holds values ({examples(samples)}). Add a first line that names the samples"
    elif names.has_duplicates:
        problem = f"sample names are repeated ({examples(names[names.duplicated()].unique())}). Keep one column each"
    elif names.str.fullmatch(FEATURE_ID).mean() > 0.5 or names.isin(_COMMON_GENES).sum() > 2:
        problem = f"the columns look like features ({examples(samples)}). Transpose it, so that samples are columns"
    elif len(features) and features.str.fullmatch(_SAMPLE_ID).mean() > 0.5:
        problem = f"the rows look like samples ({examples(features)}). Transpose it, so that samples are columns"
    else:
        if is_numeric and not re.search(_NAMES_ITS_COLUMN, corner, re.IGNORECASE):
            warn(f"{table.path}, line {line}: taking {examples(samples)} as sample names. If not, add a header.")
        return
    msg = f"{table.path}, line {line}: {problem}."
    raise ValueError(msg)
