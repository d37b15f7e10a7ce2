"""Checks that several tools make of their input."""

import numpy as np
import pandas as pd

from cisomics._blocks import Matrix
from cisomics._data.modality import Modality
from cisomics._messages import examples
from cisomics._types import Floats


def check_beta_values(matrix: Matrix, mod: Modality, *, n_jobs: int) -> None:
    """Refuse values outside [0, 1], naming the scale they seem to be on."""

    def extremes(values: Floats, _: slice) -> tuple[float, float]:
        return np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)

    found = np.array([(np.nan, np.nan), *matrix.map(extremes, n_jobs=n_jobs, label="Checking values")])
    low, high = np.fmin.reduce(found[:, 0]), np.fmax.reduce(found[:, 1])
    if not (low < 0 or high > 1):
        return
    if low >= -0.5 and high <= 0.5:
        advice = "They look like beta values shifted by 0.5: add 0.5."
    elif low >= -0.25 and high <= 1.25:
        advice = "If batch correction pushed them just outside, clip them to [0, 1]."
    elif low >= 0 and high <= 100:
        advice = "If they are percentages, divide by 100."
    else:
        advice = "If they are M-values, convert them: beta = 2**M / (1 + 2**M)."
    msg = f"The values of {mod} range from {low:.8g} to {high:.8g}, but beta values in [0, 1] are needed. {advice}"
    raise ValueError(msg)


def check_shared_genes(mod: Modality, own: pd.Series, others: str, theirs: pd.Series) -> None:
    """Refuse two lists of genes with nothing in common."""
    if not own.isin(theirs).any():
        msg = (
            f"There are no shared genes between {mod} ({examples(own.unique())}) and {others} "
            f"({examples(theirs.unique())}). Name each feature's gene in `.var['gene']` (in a file, a column "
            "`gene`), with the same kind of identifier on both sides."
        )
        raise ValueError(msg)
