"""Everything about a feature's mixture that needs its values. The rest is decided from these summaries."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Literal, Self

import numpy as np
from numba import njit

from cisomics._stats.methylmix import mixture
from cisomics._stats.rank_sum import rank_sum_pvalues, two_sample_pvalues
from cisomics._types import Floats, Ints

Search = Literal["wide", "stepwise"]

MIN_VALUES = 5
RUN_LABEL, RUN_SIZE, RUN_SUM, RUN_LOW, RUN_HIGH = range(5)
_EDGE_WITHOUT_INTERIOR = 0.01
# A value this close to 0 or 1 has hit the floor of the assay, and says only that it is within the noise of there.
_AT_BOUNDARY, _ASSAY_NOISE = 1e-3, 0.02
_WIDEST_ROUNDING = 0.05


@dataclass(frozen=True)
class Mixtures:
    """A row a feature. Components are in the order they were fitted; a feature that was not has none."""

    n_states: Ints
    n_values: Ints
    a: Floats
    b: Floats
    weight: Floats
    bic: Floats
    report: Floats
    runs: Floats  # stretches of sorted values with one label: features x runs x the RUN_ fields
    pvalue: Floats
    reference_mean: Floats

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Join blocks of features."""
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


def fit_block(cases: Floats, reference: Floats, *, max_states: int, search: Search) -> Mixtures:
    """Fit features x cases of beta values, and test each component against features x reference samples."""
    ordered, reference = np.sort(cases, axis=1), np.sort(reference, axis=1)
    n_values = np.count_nonzero(~np.isnan(ordered), axis=1)
    n_reference = np.count_nonzero(~np.isnan(reference), axis=1)
    can_fit = (n_values >= MIN_VALUES) & ((n_reference > 0) | (reference.shape[1] == 0))
    clamped = _spread_ties(ordered, n_values) if search == "wide" else _clamp(ordered)
    np.clip(clamped, 1e-300, np.nextafter(1, 0), out=clamped)
    n_states, models, bic, report, labels = mixture.fit_mixtures(
        ordered, np.log(clamped), np.log1p(-clamped), n_values * can_fit, max_states, search == "wide"
    )
    _give_ties_one_label(ordered, labels)
    return Mixtures(
        n_states=n_states,
        n_values=n_values,
        a=models[:, mixture.A],
        b=models[:, mixture.B],
        weight=models[:, mixture.WEIGHT],
        bic=bic,
        report=report,
        # Two beta densities cross at most twice, so k of them take the lead at most 2k - 1 times.
        runs=_runs(ordered, labels, 2 * max_states - 1),
        pvalue=rank_sum_pvalues(ordered, labels, max_states, reference),
        reference_mean=_means(reference),
    )


def compare_groups(cases: Floats, reference: Floats) -> Floats:
    """Take all the cases as one state. Return each feature's two means and its p-value."""
    ordered, reference = np.sort(cases, axis=1), np.sort(reference, axis=1)
    return np.array([_means(ordered), _means(reference), two_sample_pvalues(ordered, reference)])


def _means(rows: Floats) -> Floats:
    counts = np.count_nonzero(~np.isnan(rows), axis=1)
    return np.nansum(rows, axis=1) / np.where(counts > 0, counts, np.nan)


def _clamp(values: Floats) -> Floats:
    """Move exact zeros and ones halfway to the nearest other value, where the likelihood is finite."""
    interior = np.where((values > 0) & (values < 1), values, np.nan)
    lowest = np.nan_to_num(np.fmin.reduce(interior, axis=1, keepdims=True), nan=_EDGE_WITHOUT_INTERIOR)
    highest = np.nan_to_num(np.fmax.reduce(interior, axis=1, keepdims=True), nan=1 - _EDGE_WITHOUT_INTERIOR)
    return np.clip(values, lowest / 2, (1 + highest) / 2)


@njit(nogil=True, cache=True)
def _end_of_tie(row: Floats, start: int) -> int:
    stop = start + 1
    while stop < len(row) and row[stop] == row[start]:
        stop += 1
    return stop


@njit(nogil=True, cache=True)
def _spread_ties(ordered: Floats, counts: Ints) -> Floats:
    """Spread equal values evenly over the interval that they were rounded from.

    Left as a spike, a few exact zeros have so high a likelihood that they take a component from a real state.
    """
    spread = ordered.copy()
    for f, n in enumerate(counts):
        row, start = ordered[f], 0
        while start < n:
            value, stop = row[start], _end_of_tie(row, start)
            low = high = value
            if start == 0 and value <= _AT_BOUNDARY:
                low, high = 0.0, _ASSAY_NOISE
            elif stop == n and value >= 1 - _AT_BOUNDARY:
                low, high = 1 - _ASSAY_NOISE, 1.0
            if stop - start > 1:
                below, above = row[start - 1] if start else 0.0, row[stop] if stop < n else 1.0
                low = min(low, max((below + value) / 2, value - _WIDEST_ROUNDING))
                high = max(high, min((value + above) / 2, value + _WIDEST_ROUNDING))
            for i in range(start, stop):
                spread[f, i] = low + (high - low) * (i - start + 0.5) / (stop - start)
            start = stop
    return spread


@njit(nogil=True, cache=True)
def _give_ties_one_label(ordered: Floats, labels: Ints) -> None:
    for f in range(len(ordered)):
        row, start = ordered[f], 0
        while start < len(row):
            stop = _end_of_tie(row, start)
            middle = labels[f, (start + stop) // 2]
            for i in range(start, stop):
                labels[f, i] = middle
            start = stop


@njit(nogil=True, cache=True)
def _runs(ordered: Floats, labels: Ints, most: int) -> Floats:
    runs = np.zeros((len(ordered), most, 5))
    for f in range(len(ordered)):
        run = -1
        for i, label in enumerate(labels[f]):
            if label < 0:
                break
            if (run < 0 or label != runs[f, run, RUN_LABEL]) and run + 1 < most:
                run += 1
                runs[f, run, RUN_LABEL], runs[f, run, RUN_LOW] = label, ordered[f, i]
            runs[f, run, RUN_SIZE] += 1
            runs[f, run, RUN_SUM] += ordered[f, i]
            runs[f, run, RUN_HIGH] = ordered[f, i]
    return runs
