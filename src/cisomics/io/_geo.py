"""The lines that a GEO series matrix has above its table."""

from collections import defaultdict

import pandas as pd

from cisomics.io._cells import typed
from cisomics.io._table import Table

TABLE_END = "!series_matrix_table_end"
_TABLE_BEGIN = "!series_matrix_table_begin"
_KEPT_FIELDS = ("title", "source_name_ch1", "description", "platform_id")


def is_series_matrix(table: Table) -> bool:
    """Recognise the layout."""
    return table.find(r"!(series|sample)_.*") is not None


def series_header(table: Table) -> tuple[int, pd.DataFrame]:
    """Return the line on which the table begins, however many precede it, and the samples by accession."""
    fields: dict[str, list[list[str]]] = defaultdict(list)
    begin = None
    for line, (key, *cells) in table.records(0):
        if key.lower() == _TABLE_BEGIN:
            begin = line
            break
        if key.lower().startswith("!sample_"):
            fields[key.lower().removeprefix("!sample_")].append(cells)
    if begin is None or "geo_accession" not in fields:
        lacking = _TABLE_BEGIN if begin is None else "!Sample_geo_accession"
        msg = f"{table.path} starts as a GEO series matrix, but has no line {lacking!r}. It may be cut off."
        raise ValueError(msg)

    samples = [cell for cell in fields["geo_accession"][0] if cell]
    columns: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for field in (*_KEPT_FIELDS, "characteristics_ch1"):
        for sample, cell in (pair for cells in fields[field] for pair in zip(samples, cells, strict=False)):
            # One line can hold different keys for different samples.
            key, colon, value = cell.partition(":")
            if field in _KEPT_FIELDS or not colon:
                key, value = field.removesuffix("_ch1"), cell
            if value.strip():
                columns[key.strip().lower()][sample].append(value.strip())
    texts = {key: pd.Series(["; ".join(own[name]) for name in samples], samples) for key, own in columns.items()}
    return begin, pd.DataFrame({key: typed(text) for key, text in texts.items()}, index=pd.Index(samples, dtype=str))
