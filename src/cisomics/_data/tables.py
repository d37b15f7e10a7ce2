"""Tables and parameters in a form that survives `.h5mu` and Zarr on every supported anndata."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cisomics._messages import examples

_NUMBERS_AS_OBJECTS = ("integer", "floating", "mixed-integer-float")


def storable(value: Any) -> Any:
    """Convert to what both file formats keep: text in tables becomes categorical, and sequences arrays."""
    if isinstance(value, pd.DataFrame):
        columns = {name: _categorical(c) if _is_text(c.dtype) else c.array for name, c in value.items()}
        frame = pd.DataFrame(columns, index=value.index, columns=value.columns)
        # anndata writes the names of rows; making them here keeps the table the same after reading.
        return frame.set_axis(frame.index.astype(str)) if isinstance(frame.index, pd.RangeIndex) else frame
    if isinstance(value, Mapping):
        return {name: storable(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple | pd.Index):
        return np.array([str(entry) for entry in value], dtype=object)
    return value.item() if isinstance(value, np.generic) else value


def savable_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Give a user's table of samples names and types that can be saved."""
    # HDF5 and Zarr read "/" as a folder.
    table = table.rename(columns=lambda name: str(name).replace("/", "_"))
    if table.columns.has_duplicates:
        msg = f"Columns {examples(table.columns[table.columns.duplicated()])} of the samples table are repeated."
        raise ValueError(msg)
    for name, column in table.items():
        if column.dtype == object and pd.api.types.infer_dtype(column) == "boolean":
            table[name] = column.astype("boolean")
        elif column.dtype.kind in "mM":
            table[name] = column.astype(str).where(column.notna())
        elif column.dtype.kind != "i" and (
            isinstance(column.dtype, pd.Float64Dtype) or pd.api.types.infer_dtype(column) in _NUMBERS_AS_OBJECTS
        ):
            table[name] = column.to_numpy(float, na_value=float("nan"))
    return storable(table)


def _is_text(dtype: Any) -> bool:
    return pd.api.types.is_object_dtype(dtype) or isinstance(dtype, pd.StringDtype)


def _categorical(column: pd.Series) -> pd.Categorical:
    codes, labels = pd.factorize(column, sort=True)
    return pd.Categorical.from_codes(codes, categories=pd.Index(labels).astype(str))


def read_table(stored: pd.DataFrame) -> pd.DataFrame:
    """Return a copy of a stored table, with plain text columns."""
    table = stored.reset_index(drop=True)
    text = [name for name, dtype in table.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
    return table.assign(**{str(name): table[name].to_numpy(dtype=object, na_value=np.nan) for name in text})
