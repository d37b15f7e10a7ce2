"""Targets as blocks of loci need them: freed of the covariates, and shuffled."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy import linalg

from cisomics._stats.ranks import midranks
from cisomics._types import Floats, Ints

Metric = Literal["cov", "pearson", "spearman"]

_COLLINEAR = 1e-9
_SAMPLES_A_GROUP, _MOST_GROUPS = 7, 50


@dataclass(frozen=True)
class Targets:
    """Targets x samples, orthogonal to `basis`: samples x an orthonormal basis of the intercept and the covariates.

    For correlations each has unit length. One that the covariates explain wholly is NaN. `fitted` is what they predict.
    """

    residuals: Floats
    fitted: Floats
    basis: Floats
    metric: Metric

    @classmethod
    def of(cls, values: Floats, covariates: Floats, metric: Metric) -> Self:
        """Take samples x covariates out of targets x samples. For Spearman, both are ranked first."""
        if metric == "spearman":
            values, covariates = midranks(values), midranks(covariates.T).T
        covariates = covariates[:, np.ptp(covariates, axis=0) > 0]
        scaled = (covariates - covariates.mean(axis=0)) / covariates.std(axis=0)
        others = linalg.orth(scaled, _COLLINEAR) if scaled.size else scaled
        centred = values - values.mean(axis=1, keepdims=True)
        fitted = centred @ others @ others.T
        residuals = centred - fitted
        residuals[_lengths(residuals)[:, 0] <= _COLLINEAR * _lengths(centred)[:, 0]] = np.nan
        basis = np.column_stack([np.full(len(others), len(others) ** -0.5), others])
        return cls(residuals if metric == "cov" else residuals / _lengths(residuals), fitted, basis, metric)

    def __len__(self) -> int:
        return len(self.residuals)

    @property
    def is_adjusted(self) -> bool:
        """Whether there are covariates."""
        return self.basis.shape[1] > 1

    def shuffled(self, target: int, orders: Ints) -> Floats:
        """Return one target in each of the orders.

        Shuffled residuals gain a chance share of the covariates, which the observed ones lack, so it is taken out
        again and the length restored.
        """
        values = self.residuals[target][orders]
        if not self.is_adjusted:
            return values
        freed = values - values @ self.basis @ self.basis.T
        lengths, left = _lengths(values), _lengths(freed)
        return freed * lengths / np.where(left > _COLLINEAR * lengths, left, np.inf)

    def peers(self, target: int, strata: Ints) -> Ints:
        """Split each stratum into groups of samples for which the covariates predict about the same target.

        Residuals are alike only within those: the spread of a binary or skewed target follows its mean.
        """
        fitted = self.fitted[target]
        rounded = np.round(fitted / (np.ptp(fitted) or 1), 9)
        groups = np.zeros(len(strata), np.int64)
        for stratum in np.unique(strata):
            members = np.flatnonzero(strata == stratum)
            count = np.clip(len(members) // _SAMPLES_A_GROUP, 1, _MOST_GROUPS)
            groups[members] = (midranks(rounded[None, members])[0] - 0.5) * count // len(members)
        return strata * _MOST_GROUPS + groups


def _lengths(rows: Floats) -> Floats:
    return np.linalg.norm(rows, axis=1, keepdims=True)
