"""A Parquet file as a table: its column names are line 1."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from cisomics.io._paths import damaged
from cisomics.io._table import HEAD_LINES, Record, Rows, Table, Types


@dataclass(frozen=True)
class _ParquetTable(Table):
    columns: list[str]
    n_rows: int

    def records(self, after_line: int) -> Iterator[Record]:
        return islice(_records(self.path, self.columns), after_line, None)

    def estimate_rows(self, rows: Rows) -> int:
        return self.n_rows

    def _parse(self, rows: Rows, types: Types) -> Iterator[pa.Table]:
        try:
            stored = parquet.read_table(self.path, columns=[self.columns[column] for column in types])
        except (pa.ArrowException, OSError) as error:
            raise damaged(self.path, error) from None
        cast = {}
        for column, kind in types.items():
            try:
                values = stored[self.columns[column]][max(0, rows.after_line - 1) :].cast(kind, safe=False)
            except pa.ArrowException as error:
                msg = f"{self.path}: column {self.columns[column]!r} does not hold what its place calls for ({error})."
                raise ValueError(msg) from None
            cast[str(column)] = values.fill_null("") if kind == pa.string() else values
        yield pa.table(cast)


def open_parquet(path: Path) -> Table:
    """Open a file. pandas stores its index last, and here it comes first."""
    try:
        with parquet.ParquetFile(path) as file:
            schema, n_rows = file.schema_arrow, file.metadata.num_rows
        index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if name in schema.names]
        columns = index + [name for name in schema.names if name not in index]
        head = list(islice(_records(path, columns), HEAD_LINES))
    except (pa.ArrowException, OSError) as error:
        raise damaged(path, error) from None
    return _ParquetTable(path, "\t", ".", may_have_commas=False, head=head, columns=columns, n_rows=n_rows)


def _records(path: Path, columns: list[str]) -> Iterator[Record]:
    yield 1, ["" if name.startswith("__index_level_") else name for name in columns]
    with parquet.ParquetFile(path) as file:
        rows = (row for batch in file.iter_batches(HEAD_LINES) for row in batch.to_pylist())
        for line, row in enumerate(rows, start=2):
            yield line, ["" if row[name] is None else str(row[name]) for name in columns]
