"""Sample orders that the user supplies in place of drawn permutations."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cisomics._types import Ints

Orders: TypeAlias = np.ndarray | Sequence[Sequence[Any]] | pd.DataFrame


def explicit_orders(orders: Orders, samples: pd.Index) -> Ints:
    """Return permutations x samples as positions in `samples`: sample `k` takes the values of `row[k]`.

    Rows hold positions or names. A DataFrame indexed by sample has a column of names for each permutation.
    """
    if isinstance(orders, pd.DataFrame) and orders.index.isin(samples).any():
        orders = orders.reindex(samples).T
    table = np.asarray(orders)
    if table.dtype.kind not in "iuf":
        table = samples.get_indexer(pd.Index(table.ravel())).reshape(table.shape)
    is_table = table.ndim == 2 and len(table) > 0 and table.shape[1] == len(samples)
    if not is_table or (np.sort(table, axis=1) != np.arange(len(samples))).any():
        msg = (
            f"Each of the `permutations` must hold each of the {len(samples)} samples used exactly once, by name or "
            f"by position from 0. Got a table of shape {table.shape} that does not."
        )
        raise ValueError(msg)
    return table.astype(np.int64)
