"""Null scores: with the targets permuted among samples, or the contributions rotated along the genome."""

import numpy as np

from cisomics._blocks import Matrix, progress_bar, spans
from cisomics._stats.cocoa.contributions import Block, Metric, Panel
from cisomics._stats.cocoa.scores import Rows, Scorer, row_numbers
from cisomics._types import Floats, Ints

_PANEL_COLUMNS = 256
DENSITY_RADIUS = 250
_DENSITY_EDGES = (2, 3, 4, 5, 7, 10)


def permuted_scores(
    matrix: Matrix, targets: Floats, orders: Ints, scorer: Scorer, *, metric: Metric, absolute: bool, n_jobs: int
) -> Floats:
    """Return sets x targets x permutations, for standardised targets x samples.

    Only covered loci are read, and loci x permutations never exists whole.
    """
    loci = scorer.loci()
    covered, numbers = matrix.select(columns=loci), row_numbers(loci)
    target_of, order_of = np.divmod(np.arange(len(targets) * len(orders)), len(orders))

    def one_pass(columns: slice) -> Floats:
        permuted = targets[target_of[columns, None], orders[order_of[columns]]]
        n_panels = -(-len(permuted) // _PANEL_COLUMNS)
        width = -(-len(permuted) // (16 * n_panels)) * 16  # whole vectors, filled with repeats
        padded = np.resize(permuted, (n_panels * width, permuted.shape[1]))
        panels = [Panel(part, matrix.dtype) for part in np.split(padded, n_panels)]
        starts = numbers * width

        def work(values: Floats, span: slice) -> Floats:
            block, partials = Block(values, metric), []
            for panel in panels:
                fcs = block.contributions(panel)
                rows = Rows((np.abs(fcs, out=fcs) if absolute else fcs).ravel(), starts, width, span.start * width)
                partials.append(scorer.partial(rows, int(loci[span.start]), int(loci[span.stop - 1])))
            return np.hstack(partials)[:, : len(permuted)]

        return scorer.combine(covered.map(work, n_jobs=n_jobs, label="COCOA permutations"), n_jobs=n_jobs)

    scores = []
    with progress_bar(len(target_of), "COCOA", "permutation") as bar:
        for columns in spans(len(target_of), scorer.max_columns()):
            scores.append(one_pass(columns))
            bar.update(columns.stop - columns.start)
    return np.hstack(scores).reshape(len(scorer), len(targets), len(orders))


def standardise_by_density(values: Floats, density: Ints) -> Floats:
    """Turn values into z-scores among loci with about as many close neighbours."""
    strata = np.digitize(density, _DENSITY_EDGES)
    scores = np.zeros(len(values), values.dtype)
    for stratum in range(len(_DENSITY_EDGES) + 1):
        members = values[strata == stratum].astype(np.float64)
        if len(members) and members.max() > members.min():
            scores[strata == stratum] = (members - members.mean()) / members.std()
    return scores


def rotations(circle: Floats, ranks: Ints, count: int) -> Rows:
    """Lay out at least `count` evenly spaced rotations, or all there are; column 0 is no rotation.

    `circle` is in genome order and `ranks` gives each locus's place in it. Row `i` of the table holds
    `circle[i::stride]`, continued past the end, so that a locus's rotated values lie side by side.
    """
    stride = max(1, len(circle) // count)
    count = len(circle) // stride
    length = 2 * count + 1
    table = np.ascontiguousarray(np.resize(circle, (length, stride)).T)
    laps, rows = np.divmod(ranks, stride)
    return Rows(table.ravel(), rows * length + laps, count)
