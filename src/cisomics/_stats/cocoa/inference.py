"""The two tests of a region set: whether it is related to the target at all, and more than the genome is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from cisomics._blocks import Matrix, spans
from cisomics._genome.overlap import LocusIndex
from cisomics._stats.cocoa import nulls, tails
from cisomics._stats.cocoa.contributions import Metric, standardise_targets
from cisomics._stats.cocoa.scores import Scorer
from cisomics._types import Floats, Ints

Tail = Literal["pearson3", "gamma", "sequential"]
# Given some sets and a number of draws, their observed statistics and sets x draws of null ones.
Draw = Callable[[Ints, int], tuple[Floats, Floats]]

PERMUTATION_STAGES = (1, 4, 20)
ROTATION_STAGES = (128, 1024, 8192, 65_536)
_MIN_DRAWS_TO_EXTRAPOLATE = 1000
_BEYOND_DOUBT = 1e-9
_STAGE_CELLS = 1 << 23


@dataclass(frozen=True)
class Association:
    """Sets x targets of each statistic, and sets x targets x permutations of null scores."""

    pvalue: Floats
    pvalue_empirical: Floats
    z: Floats
    null: Floats


def association_test(
    matrix: Matrix,
    targets: Floats,
    scorer: Scorer,
    observed: Floats,
    orders: Ints,
    more_orders: Callable[[int], Ints] | None,
    *,
    metric: Metric,
    absolute: bool,
    tail: Tail,
    n_jobs: int,
) -> Association:
    """Compare sets x targets of scores with those under `orders`; two-sided for signed scores.

    The sequential tail asks `more_orders` for further permutations, for the sets that need them.
    """
    standardised = standardise_targets(targets, metric)
    permute = partial(nulls.permuted_scores, matrix, metric=metric, absolute=absolute, n_jobs=n_jobs)
    null = permute(standardised, orders, scorer)
    sizes = [len(orders) * factor for factor in (PERMUTATION_STAGES if more_orders else (1,))]

    def draw(target: int, sets: Ints, count: int) -> tuple[Floats, Floats]:
        if more_orders is None or count == len(orders):
            scores = null[sets, target]
        else:
            scores = permute(standardised[[target]], more_orders(count), scorer.select(sets))[:, 0]
        return np.abs(observed[sets, target]), np.abs(scores)

    pvalue, empirical, z = np.empty((3, *observed.shape))
    for target in range(len(targets)):
        magnitudes = draw(target, np.arange(len(scorer)), len(orders))
        empirical[:, target] = tails.counted_pvalue(tails.count_reaching(*magnitudes), len(orders))
        z[:, target] = tails.z_score(observed[:, target], null[:, target])
        if tail == "sequential":
            pvalue[:, target] = sequential_test(partial(draw, target), len(scorer), sizes, enough=20)[0]
        else:
            pvalue[:, target] = (tails.gamma_pvalue if tail == "gamma" else tails.log_pearson3_pvalue)(*magnitudes)
    return Association(pvalue, empirical, z, null)


def specificity_test(
    values: Floats, index: LocusIndex, scorer: Scorer, *, absolute: bool, n_jobs: int
) -> tuple[Floats, Floats]:
    """Compare each set with itself rotated along the genome. Return sets x targets of p-values and of z."""
    density = index.density(nulls.DENSITY_RADIUS)
    ranks = np.empty(len(values), np.int64)
    ranks[index.order] = np.arange(len(values))
    sizes = sorted({min(size, len(values)) for size in ROTATION_STAGES})

    def draw(circle: Floats, sets: Ints, count: int) -> tuple[Floats, Floats]:
        scores = scorer.select(sets).score(nulls.rotations(circle, ranks, count), n_jobs=n_jobs)
        if not absolute:
            scores = np.abs(scores - scores.mean(axis=1, keepdims=True))
        return scores[:, 0], scores[:, 1:]

    pvalue, z = np.full((2, len(scorer), values.shape[1]), np.nan)
    for target in range(values.shape[1] if len(values) > 1 else 0):
        circle = nulls.standardise_by_density(values[index.order, target], density)
        pvalue[:, target], z[:, target] = sequential_test(partial(draw, circle), len(scorer), sizes, enough=10)
    return pvalue, z


def sequential_test(draw: Draw, n_tests: int, sizes: Sequence[int], *, enough: int) -> tuple[Floats, Floats]:
    """Test with ever more draws, leaving a test once `enough` of its null values reach the observed one.

    This is the scheme of Besag and Clifford (1991) in stages, so a null test stays cheap while a real one gets its
    resolution. A value beyond all of at least 1,000 draws takes a fitted tail, if that is smaller than its count.
    Return the p-values, and z against each test's last draws.
    """
    pvalue, z = np.empty((2, n_tests))
    undecided = np.ones(n_tests, bool)
    for size in sizes:
        active = np.flatnonzero(undecided)
        for span in spans(len(active), max(1, _STAGE_CELLS // size)):
            tests = active[span]
            observed, null = draw(tests, size)
            reaching = tails.count_reaching(observed, null)
            pvalue[tests], z[tests] = tails.counted_pvalue(reaching, null.shape[1]), tails.z_score(observed, null)
            if null.shape[1] >= _MIN_DRAWS_TO_EXTRAPOLATE:
                beyond = reaching == 0
                fitted = tails.pearson3_tail(observed[beyond], null[beyond])
                pvalue[tests[beyond]] = np.fmin(pvalue[tests[beyond]], fitted)
            undecided[tests] = (reaching < enough) & (pvalue[tests] > _BEYOND_DOUBT)
    return pvalue, z
