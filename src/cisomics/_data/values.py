"""The scale that a modality's values are on, and whether the methods take it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cisomics._blocks import Matrix, count_workers
from cisomics._data.modality import Modality
from cisomics._genome import Intervals, check_positions_fit, has_coordinates
from cisomics._messages import warn
from cisomics._types import Bools, Floats

PREDICTORS, ABUNDANCES = ("cna", "methylation", "mutation"), ("rna", "protein", "phospho")
_MOST_ON_A_LOG_SCALE = 100
# A thousandth of the normal copy number is no measurement. The second bound spares tables in other units.
_LOWEST_LOG_RATIO, _TIMES_LARGE_CHANGE = -10, 20
_ADVICE = {
    "centered": 'They look like beta values shifted by 0.5: add 0.5, with `cisomics.pp.to_beta(data, "centered")`.',
    "percent": 'They look like percentages: convert them with `cisomics.pp.to_beta(data, "percent")`.',
    "m": 'They look like M-values: convert them with `cisomics.pp.to_beta(data, "m")`.',
    "overshoot": "If batch correction pushed them just outside, clip them to [0, 1].",
    "stray": "Most are in range, so the others may be typing errors, or some samples or rows are on another scale.",
    "differences": "They look like differences, such as DM-values, and cannot be turned back into beta values.",
    "unknown": "That is not the usual range of percentages or of M-values: check that this is methylation.",
}


@dataclass(frozen=True)
class Range:
    """The extremes of the observed values, and the share of them that lie in [0, 1]."""

    low: float
    high: float
    share_in_unit: float

    @classmethod
    def of(cls, matrix: Matrix, *, n_jobs: int) -> Self:
        """Look at every value."""

        def summarise(values: Floats, _: slice) -> tuple[Any, ...]:
            low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
            outside = np.count_nonzero((values < 0) | (values > 1)) if low < 0 or high > 1 else 0
            return low, high, outside, values.size - np.count_nonzero(np.isnan(values))

        found = np.array([(np.nan, np.nan, 0, 0), *matrix.map(summarise, n_jobs=n_jobs, label="Checking values")])
        share = 1 - found[:, 2].sum() / max(1, found[:, 3].sum())
        return cls(np.fmin.reduce(found[:, 0]), np.fmax.reduce(found[:, 1]), share)

    def __str__(self) -> str:
        return f"range from {self.low:.8g} to {self.high:.8g}"

    @property
    def is_unlogged(self) -> bool:
        """Whether these are abundances that no logarithm could have given."""
        return self.low >= 0 and self.high > _MOST_ON_A_LOG_SCALE

    @property
    def methylation_scale(self) -> str:
        """Name the scale that methylation with this range is likely on, judging the matrix as a whole."""
        low, high, is_mostly_beta = self.low, self.high, self.share_in_unit > 0.8
        likely = {
            "beta": not (low < 0 or high > 1),
            "centered": low >= -0.5 and high <= 0.5 and (low < -0.25 or not is_mostly_beta),
            "overshoot": low >= -0.25 and high <= 1.25,
            "differences": low >= -1 and high <= 1,
            # Bisulfite percentages can be mostly zeros.
            "percent": low >= 0 and 20 < high <= 100 and (high == 100 or not is_mostly_beta),
            "stray": is_mostly_beta,
            "m": low < 0,
        }
        return next((scale for scale, fits in likely.items() if fits), "unknown")

    def why_not_beta(self, mod: Modality) -> str:
        """Give the range and the likely scale."""
        return f"The values of {mod} {self}, but beta values in [0, 1] are needed. {_ADVICE[self.methylation_scale]}"


def check_beta_values(matrix: Matrix, mod: Modality, *, n_jobs: int) -> None:
    """Refuse values outside [0, 1], naming the scale they seem to be on."""
    if (found := Range.of(matrix, n_jobs=n_jobs)).methylation_scale != "beta":
        raise ValueError(found.why_not_beta(mod))


def cna_placeholders(values: Floats) -> Bools:
    """Mark the impossibly low log ratios that copy-number callers write for the log of zero coverage."""
    if (impossible := values < _LOWEST_LOG_RATIO).any():
        impossible &= values < -_TIMES_LARGE_CHANGE * np.quantile(np.abs(values[np.isfinite(values)]), 0.9)
    return impossible


def check_assay(mod: Modality) -> None:
    """Warn of values on a scale that the methods do not take, and of positions that do not fit the build."""
    if mod.name in ("methylation", *ABUNDANCES) and mod.adata.X is not None:
        found = Range.of(mod.matrix(mod.samples, None), n_jobs=count_workers(None))
        if mod.name == "methylation" and found.methylation_scale != "beta":
            warn(found.why_not_beta(mod))
        elif mod.name != "methylation" and found.is_unlogged:
            warn(f"The values of {mod} {found}, so they are not on a log scale. Use `cisomics.pp.log_transform`.")
    if mod.genome() and has_coordinates(mod.var.columns):
        loci = Intervals.from_table(mod.var, source=f"The `.var` of {mod}", allow_unplaced=True)
        check_positions_fit([loci], mod.genome(), str(mod).capitalize())
