"""The specificity test: whether a set is more related to the target than the rest of the genome is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from numba import njit

from cisomics._blocks import run, spans
from cisomics._genome.overlap import LocusIndex
from cisomics._stats.cocoa import tails
from cisomics._stats.cocoa.background import Background
from cisomics._stats.cocoa.scores import in_order
from cisomics._stats.cocoa.sums import Rows, studentised_sums
from cisomics._types import Floats, Ints

ROTATION_STAGES = (128, 1024, 8192, 65_536)
_FEWEST_STRETCHES, _MOST_STRETCHES = 8, 128
_LEAST_VARIANCE_KEPT = 0.1
_DRAWS_A_TASK = 16_384


@dataclass(frozen=True)
class _Layout:
    """A set's loci by their place in the genome, cut into stretches that are about independent."""

    ranks: Ints
    weights: Floats
    cuts: Ints
    gain: float


def specificity_test(
    values: Floats,
    index: LocusIndex,
    counts: Floats,
    sets: Sequence[tuple[Ints, Floats]],
    n_regions: Ints,
    *,
    alternative: tails.Alternative,
    n_jobs: int,
) -> dict[str, Floats]:
    """Compare each set with itself rotated along the genome. Return sets x targets of each statistic.

    `values` is loci x targets, each known from `counts` samples. A set is its loci and their weights.
    """
    pvalue, z, fwer = np.full((3, len(sets), values.shape[1]), np.nan)
    background = Background(index, [counts[index.order]])
    sizes = sorted({min(size, len(values)) for size in ROTATION_STAGES})

    def lay_out(position: int) -> _Layout:
        loci, weights = sets[position]
        ranks, weights = in_order(index.ranks.take(loci), weights)
        cuts = _cut_at_gaps(index.starts.take(ranks), weights, min(int(n_regions[position]), _MOST_STRETCHES))
        # The background is fitted with the set in place, so it takes more of its variation than of a rotation's.
        gain = max(background.variance_kept(ranks, weights), _LEAST_VARIANCE_KEPT) ** -0.5
        return _Layout(
            ranks, weights.astype(values.dtype), cuts[[0, -1]] if len(cuts) <= _FEWEST_STRETCHES else cuts, gain
        )

    layouts = list(run(lay_out, range(len(sets)), n_jobs=n_jobs, label="COCOA specificity"))
    for target in range(values.shape[1] if len(values) > 1 else 0):
        rotations = lru_cache(1)(partial(_rotations, background.standardise(values[index.order, target])))
        draw = partial(_draw, layouts, rotations, n_jobs)
        first = draw(np.arange(len(sets)), sizes[0])
        fwer[:, target] = tails.max_statistic_pvalue(*tails.oriented(*first, alternative))
        pvalue[:, target], z[:, target] = tails.sequential_test(first, draw, sizes[1:], alternative, enough=10)
    return {"pvalue_specific": pvalue, "z_specific": z, "fwer_specific": fwer}


def _draw(
    layouts: Sequence[_Layout], rotations: Callable[[int], Rows], n_jobs: int, sets: Ints, count: int
) -> tuple[Floats, Floats]:
    rows = rotations(count)

    def work(span: slice) -> list[Floats]:
        return [
            studentised_sums(own.cuts, own.ranks, own.weights, rows.flat, rows.starts, rows.width, own.gain)
            for own in map(layouts.__getitem__, sets[span])
        ]

    tasks = spans(len(sets), max(1, _DRAWS_A_TASK // count))
    scores = np.concatenate(list(run(work, tasks, n_jobs=n_jobs, label="COCOA rotations")))
    return scores[:, 0], scores[:, 1:]


def _rotations(circle: Floats, count: int) -> Rows:
    """Lay out at least `count` evenly spaced rotations of values in genome order, or all; column 0 is no rotation.

    Row `i` of the table holds `circle[i::stride]`, continued past the end, so a locus's rotations lie side by side.
    """
    stride = max(1, len(circle) // count)
    count = len(circle) // stride
    length = 2 * count + 1
    table = np.ascontiguousarray(np.resize(circle, (length, stride)).T)
    laps, rows = np.divmod(np.arange(len(circle)), stride)
    return Rows(table.ravel(), rows * length + laps, count)


@njit(nogil=True, cache=True)
def _cut_at_gaps(positions: Ints, weights: Floats, count: int) -> Ints:
    """Cut a set into at most `count` stretches of about equal weight, each at the widest gap near its ideal end."""
    cuts, widest, passed = np.zeros(count + 1, np.int64), np.full(count + 1, -1), 0.0
    for at in range(1, len(positions)):
        passed += weights[at - 1]
        # Not a half, which sums of simple fractions would hit or miss by rounding.
        nearest, gap = int(passed * count + 0.4999), positions[at] - positions[at - 1]
        if 0 < nearest < count and gap > widest[nearest]:
            cuts[nearest], widest[nearest] = at, gap
    cuts[count], widest[0], widest[count] = len(positions), 0, 0
    return cuts[widest >= 0]
