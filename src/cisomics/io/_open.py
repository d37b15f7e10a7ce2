"""Opening any file that holds a table."""

from cisomics.io._delimited import open_text
from cisomics.io._parquet import open_parquet
from cisomics.io._paths import FilePath, data_file
from cisomics.io._source import Dialect
from cisomics.io._table import Table


def open_table(path: FilePath, dialect: Dialect, *, preamble: str | None = None) -> Table:
    """Read the top of a file, less leading lines that match `preamble`."""
    path = data_file(path)
    return open_parquet(path) if path.suffix.lower() in (".parquet", ".pq") else open_text(path, dialect, preamble)
