"""Clinical tables."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from cisomics import _data
from cisomics._limits import MAX_CLINICAL_CELLS
from cisomics._messages import check_column, examples, warn
from cisomics._names import named_like
from cisomics.io import _geo
from cisomics.io._cells import is_number, text_column, typed
from cisomics.io._open import open_table
from cisomics.io._paths import FilePath
from cisomics.io._source import Dialect
from cisomics.io._table import Rows, Table

_SUMMARY_ROW = r"(grand )?total|sum|mean|average|median|stddev|(notes?|source|abbreviations?|legend): .*|[*#] .*"
# Where the first column is one of these, the first of those names the samples.
_NOT_THE_SAMPLE = r"patientid|fileid|bcr\w+uuid|caseid|(project)?projectid|studyid"
_NAMES_ROWS = r"(sample|patient|case|subject)?(id|name|barcode)?s?"
_MAY_NAME_ROWS = (
    r"column1|x|.*(ids?|idx|index|name|code|sample|patient|case|subject|donor|participant|specimen|aliquot|accession).*"
)
_GDC_CASE = r"cases?submitterid"
_SAMPLE_COLUMNS = (
    *(r"sampleid|sample|bcraliquotbarcode", r"bcrsamplebarcode|samples?submitterid"),
    rf"bcrpatientbarcode|{_GDC_CASE}",
)
_VITAL_STATUS = r"(demographic)?vitalstatus"
_DAYS_TO_DEATH = r"(demographic)?(daystodeath|deathdaysto)"
_DAYS_FOLLOWED = r"(diagnoses)?(daystolastfollowup|lastcontactdaysto)"
_MANY_LEVELS, _FEW_ODD = 10, 0.05


def read_samples(
    path: FilePath,
    *,
    index_column: str | None = None,
    encoding: str = "utf-8",
    sep: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    r"""Read a table with a row for each sample or patient.

    cBioPortal's, GDC's and TCGA's biotab tables, LinkedOmics' transposed ones and the sample records of a GEO series
    matrix are told apart by their content.

    Parameters
    ----------
    path
        A text file, which may be compressed, a workbook, or a Parquet file.
    index_column
        The column that names the samples; by default the first. Where the layout has another for it, or the first is
        no identifier and another is called `sample`, that one.
    encoding, sep, decimal, sheet
        As for :func:`read_matrix`.

    Returns
    -------
    The table, indexed by sample. Sample names and codes such as `007` stay text. Columns of numbers are numeric, TRUE
    and FALSE are boolean, and the rest are text. `NA`, empty cells and words such as `[Not Available]` are missing.
    A table with `OS_STATUS` or `vital_status` gains `event` (1 is death), and `months` or `days` as the file counts.

    Examples
    --------
    >>> from pathlib import Path
    >>> import cisomics as co
    >>> _ = Path("clinical.csv").write_text("sample,age,stage\n007,61,II\n008,[Not Available],I\n")
    >>> co.io.read_samples("clinical.csv")["age"].to_dict()
    {'007': 61.0, '008': nan}
    """
    table = open_table(path, Dialect(encoding, sep, decimal, sheet))
    if _geo.is_series_matrix(table):
        records = _geo.series_header(table)[1]
        if index_column is None:
            return records
        return records.set_index(check_column(table.path, index_column, records.columns))
    texts, rows = _texts(table)
    is_transposed = texts.columns[0].lower() == "attrib_name" or ".tsi" in table.path.suffixes
    if is_transposed:
        texts = _checked_labels(texts.set_index(texts.columns[0]).T.reset_index(names="sample"), table, rows)
    naming = _sample_column(texts) if index_column is None else check_column(table.path, index_column, texts.columns)
    if _matching([naming], _GDC_CASE):
        texts = _one_row_a_case(texts, naming)
    texts = texts[(texts != list(texts.columns)).any(axis=1)]  # tables that were pasted together repeat the header
    samples = texts.pop(naming)
    if (wrong := (samples == "") | samples.duplicated()).any():
        name = samples[row := wrong.idxmax()]
        problem = f"sample {name!r} is repeated. Keep one row each" if name else "the row has no sample name"
        msg = f"{table.place_of_row(rows, row)}: {problem}. If another column names the samples, pass `index_column`."
        raise ValueError(msg)

    texts = texts.loc[~summary_rows(samples, table)]
    frame = pd.DataFrame({label: typed(text, table.decimal) for label, text in texts.items()}, index=texts.index)
    for label in frame.select_dtypes(exclude=["number", "boolean"]):
        _check_text(frame[label].dropna(), table, None if is_transposed else rows)
    frame = _with_survival(frame, table).set_axis(pd.Index(samples[frame.index].to_numpy(), dtype=str))
    frame.attrs["index_column"] = naming
    return frame


def _check_text(cells: pd.Series, table: Table, rows: Rows | None) -> None:
    """Say why a column that looks like a measurement has stayed text."""

    def described(is_odd: pd.Series) -> str:
        place = table.path if rows is None else table.place_of_row(rows, is_odd.idxmax())
        return f"{place}: column {cells.name!r} has {cells[is_odd.idxmax()]!r}"

    if table.may_have_commas and cells.str.contains(",").any() and all(is_number(cell, ",") for cell in cells):
        msg = (
            f'{described(cells.str.contains(","))}. If the comma is a decimal mark, pass `decimal=","`; '
            'to keep the column as text, pass `decimal="."`.'
        )
        raise ValueError(msg)
    is_odd = ~cells.map(lambda cell: is_number(cell, table.decimal)).astype(bool)
    numbers = cells[~is_odd]
    is_measured = numbers.str.contains(table.decimal, regex=False).any() or len(set(numbers)) > _MANY_LEVELS
    if is_measured and 0 < is_odd.sum() <= max(1, _FEW_ODD * len(cells)):
        warn(f"{described(is_odd)} among numbers, so it stays text. To use it as numbers, write NA there.")


def read_texts(path: FilePath, dialect: Dialect) -> pd.DataFrame:
    """Read every column of a table as text."""
    return _texts(open_table(path, dialect))[0]


def summary_rows(names: pd.Series, table: Table) -> pd.Series:
    """Mark, with a warning, the totals, averages and footnotes that spreadsheets and pipelines add to a table."""
    is_summary = names.str.fullmatch(_SUMMARY_ROW, case=False)
    if is_summary.any():
        warn(f"{table.path}: leaving out the summary rows {examples(names[is_summary])}.")
    return is_summary


def _texts(table: Table) -> tuple[pd.DataFrame, Rows]:
    line, names = table.header()
    # A biotab has up to two more header rows, the last of "CDE_ID:" cells.
    more_headers = [number for number, fields in table.below(line)[:2] if any(c.startswith("CDE_ID:") for c in fields)]
    rows = Rows(max([line, *more_headers]), len(names))
    if table.estimate_rows(rows) * rows.width > MAX_CLINICAL_CELLS:
        msg = f"{table.path} is past the limit of {MAX_CLINICAL_CELLS:,} cells for a table of samples. Is it a matrix?"
        raise ValueError(msg)
    parsed = table.read(rows, dict.fromkeys(range(len(names)), pa.string()))
    columns = {column: text_column(parsed, column) for column in range(len(names))}
    first = table.first_column(line)
    kept = {column: text for column, text in columns.items() if column == first or names[column] or (text != "").any()}
    labels = [names[column] or f"column {column + 1}" for column in kept]
    return _checked_labels(pd.DataFrame(kept).set_axis(labels, axis=1), table, Rows(line, len(names))), rows


def _checked_labels(texts: pd.DataFrame, table: Table, rows: Rows) -> pd.DataFrame:
    if len(repeated := texts.columns[texts.columns.duplicated()]):
        msg = f"{table.path}, line {rows.after_line}: columns {examples(repeated)} are repeated. Rename them."
        raise ValueError(msg)
    return texts


def _matching(labels: Sequence[str] | pd.Index, pattern: str) -> str | None:
    return next((labels[place] for place in named_like(labels, pattern)), None)


def _sample_column(texts: pd.DataFrame) -> str:
    first, second = texts.columns[0], texts.columns[:2][-1]
    if first == "column 1" and texts[first].str.isdecimal().all() and _matching([second], _NAMES_ROWS):
        return second  # beside the row numbers that R and pandas write
    if _matching([first], _NOT_THE_SAMPLE) or not _matching([first], _MAY_NAME_ROWS) or texts[first].duplicated().any():
        return next(filter(None, (_matching(texts.columns, pattern) for pattern in _SAMPLE_COLUMNS)), first)
    return first


def _one_row_a_case(texts: pd.DataFrame, naming: str) -> pd.DataFrame:
    """GDC repeats a case for each treatment and diagnosis. What differs between its rows is listed."""
    merged = texts.drop_duplicates(naming).copy()
    by_case = texts.groupby(naming, sort=False)
    for label in by_case.nunique().max().loc[lambda most: most > 1].index:
        merged[label] = by_case[label].agg(lambda own: "; ".join(own[typed(own).notna()].unique())).to_numpy()
    return merged


def _with_survival(frame: pd.DataFrame, table: Table) -> pd.DataFrame:
    status = _matching(frame.columns, "osstatus") or _matching(frame.columns, _VITAL_STATUS)
    if status is None or "event" in frame:
        return frame
    try:
        derived = {"event": (event := _data.survival_events(frame[status]))}
    except ValueError as error:
        warn(f"{table.path} gets no `event` column. {error}")
        return frame

    def numbers(pattern: str) -> pd.Series | None:
        label = _matching(frame.select_dtypes("number").columns, pattern)
        return None if label is None else frame[label]

    months, death, followed = map(numbers, ("osmonths", _DAYS_TO_DEATH, _DAYS_FOLLOWED))
    if months is not None:
        derived["months"] = months
    elif death is not None and followed is not None:
        derived["days"] = death.where(event == 1, followed.where(event == 0))
    return pd.concat([frame, pd.DataFrame(derived).drop(columns=frame.columns, errors="ignore")], axis=1)
