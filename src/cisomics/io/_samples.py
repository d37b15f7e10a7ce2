"""Clinical tables."""

import pandas as pd
import pyarrow as pa

from cisomics._messages import examples, suggest
from cisomics.io._table import MISSING, FilePath, TextTable, decimal_mark, is_number, summary_rows, text_column


def read_samples(
    path: FilePath,
    *,
    index_column: str | None = None,
    encoding: str = "utf-8",
    sep: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a text table with a row for each sample.

    Parameters
    ----------
    path
        A text file, which may be compressed.
    index_column
        The column that names the samples; by default the first.
    encoding, sep, decimal
        As for :func:`read_matrix`.

    Returns
    -------
    The table, indexed by sample. Sample names stay text. Columns of numbers are numeric, TRUE and FALSE are
    boolean, and the rest are text. `NA`, empty cells and words such as `[Not Available]` are missing.
    """
    table = TextTable.open(path, encoding=encoding, sep=sep)
    line, names = table.header()
    if index_column is not None and index_column not in names:
        msg = f"{table.path} has no column {index_column!r}. {suggest(index_column, names)}"
        raise KeyError(msg)
    parsed = table.read(line, len(names), dict.fromkeys(range(len(names)), pa.string()))
    columns = {column: text_column(parsed, column) for column in range(len(names))}
    samples = columns.pop(0 if index_column is None else names.index(index_column))
    if (wrong := (samples == "") | samples.duplicated()).any():
        name = samples[row := int(wrong.argmax())]
        problem = f"sample {name!r} is repeated. Keep one row each" if name else "the row has no sample name"
        msg = f"{table.place_of_row(line, row)}: {problem}. If another column names the samples, pass `index_column`."
        raise ValueError(msg)

    kept = {column: text for column, text in columns.items() if names[column] or (text != "").any()}
    labels = pd.Index([names[column] or f"column {column + 1}" for column in kept])
    if labels.has_duplicates:
        msg = f"{table.path}, line {line}: columns {examples(labels[labels.duplicated()])} are repeated. Rename them."
        raise ValueError(msg)
    mark = decimal_mark(table, decimal)
    samples = samples[~summary_rows(samples, table)]
    texts = {label: text[samples.index] for label, text in zip(labels, kept.values(), strict=True)}
    frame = pd.DataFrame({label: _typed(text, mark) for label, text in texts.items()}, index=samples.index)
    for label in frame.select_dtypes(exclude=["number", "boolean"]) if decimal is None else ():
        if all(is_number(value, ",") for value in frame[label].dropna()):
            row = int(texts[label].str.contains(",").idxmax())
            msg = (
                f"{table.place_of_row(line, row)}: column {label!r} has {texts[label][row]!r}. If the comma is a "
                'decimal mark, pass `decimal=","`; to keep the column as text, pass `decimal="."`.'
            )
            raise ValueError(msg)
    return frame.set_axis(pd.Index(samples.to_numpy(), dtype=str))


def _typed(text: pd.Series, decimal: str) -> pd.Series:
    # Beside a "+", a dash is a label, not a gap.
    missing = set(MISSING) - ({"-"} if (text == "+").any() else set())
    text = text.mask(text.isin(missing))
    values = text.dropna().unique()
    if len(values) and {value.lower() for value in values} <= {"true", "false"}:
        return text.str.lower().map({"true": True, "false": False}).astype("boolean")
    if all(is_number(value, decimal) for value in values):
        return pd.to_numeric(text.map(lambda value: value.replace(decimal, "."), na_action="ignore"))
    return text
