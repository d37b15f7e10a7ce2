"""Reasons why features have no result."""

from collections.abc import Mapping

import numpy as np

from cisomics._types import Bools


def first_reason(problems: Mapping[str, Bools]) -> np.ndarray:
    """Name the first problem that applies to each feature; `None` where none does."""
    applies = np.array(list(problems.values()))
    return np.array([*problems, None], dtype=object)[np.where(applies.any(axis=0), applies.argmax(axis=0), -1)]
