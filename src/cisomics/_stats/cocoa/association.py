"""The association test: whether a set is related to the target at all, by shuffling the target among the samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from cisomics._blocks import Matrix, progress_bar, spans
from cisomics._stats.cocoa import tails
from cisomics._stats.cocoa.contributions import Block, Panel
from cisomics._stats.cocoa.scores import Scorer
from cisomics._stats.cocoa.targets import Targets
from cisomics._stats.permutations import chance_of_arrangement
from cisomics._types import Floats, Ints

Tail = Literal["pearson3", "gamma", "sequential"]

FURTHER_STAGES = (4, 20)
_PANEL_COLUMNS = 640
_PASS_CELLS = 1 << 25


@dataclass(frozen=True)
class Shuffling:
    """Samples x loci, the targets, and the numbers of permutations to try in turn.

    `orders(target, count)` gives that many for one target, which mix samples only within its row of `groups`.
    """

    matrix: Matrix
    targets: Targets
    orders: Callable[[int, int], Ints]
    sizes: Sequence[int]
    groups: Ints


def association_test(
    shuffling: Shuffling,
    scorer: Scorer,
    observed: Floats,
    *,
    absolute: bool,
    alternative: tails.Alternative,
    tail: Tail,
    n_jobs: int,
) -> tuple[dict[str, Floats], Floats]:
    """Test sets x targets of scores. Return each statistic, and sets x targets x permutations of null scores."""
    permute = partial(_permuted_scores, shuffling, absolute=absolute, n_jobs=n_jobs)
    null = permute(range(len(shuffling.targets)), shuffling.sizes[0], scorer)
    # The two sides of a signed score lie about 0.
    is_folded = not absolute and alternative == "two-sided"
    fold = np.abs if is_folded else np.asarray
    side: tails.Alternative = "greater" if is_folded else alternative

    def draw(target: int, sets: Ints, count: int) -> tuple[Floats, Floats]:
        return fold(observed[sets, target]), fold(permute([target], count, scorer.select(sets))[:, 0])

    pvalue, empirical, z, fwer = np.empty((4, *observed.shape))
    for target in range(len(shuffling.targets)):
        first = fold(observed[:, target]), fold(null[:, target])
        extremes = tails.oriented(*first, side)
        empirical[:, target] = tails.counted_pvalue(tails.count_reaching(*extremes), null.shape[2])
        fwer[:, target] = tails.max_statistic_pvalue(*extremes)
        z[:, target] = tails.z_score(observed[:, target], null[:, target])
        if tail == "sequential":
            further = partial(draw, target)
            pvalue[:, target] = tails.sequential_test(first, further, shuffling.sizes[1:], side, enough=20)[0]
        else:
            pvalue[:, target] = (tails.gamma_pvalue if tail == "gamma" else tails.log_pearson3_pvalue)(*extremes)
        if tail != "gamma":
            # Few samples allow few arrangements, and no fitted tail can make one rarer than it is.
            least = chance_of_arrangement(shuffling.targets.residuals[target], shuffling.groups[target])
            pvalue[:, target] = np.maximum(pvalue[:, target], np.minimum(least, empirical[:, target]))
    return {"pvalue": pvalue, "pvalue_empirical": empirical, "z": z, "fwer": fwer}, null


def _permuted_scores(
    shuffling: Shuffling, targets: Sequence[int], count: int, scorer: Scorer, *, absolute: bool, n_jobs: int
) -> Floats:
    """Return sets x targets x permutations. Only covered loci are read, and loci x permutations never exists whole."""
    covered, model = shuffling.matrix.select(columns=scorer.loci), shuffling.targets

    def shuffled(place: int, columns: slice) -> Floats:
        own = slice(max(0, columns.start - place * count), columns.stop - place * count)
        return model.shuffled(targets[place], shuffling.orders(targets[place], count)[own])

    def one_pass(columns: slice) -> Floats:
        places = range(columns.start // count, (columns.stop - 1) // count + 1)
        permuted = np.concatenate([shuffled(place, columns) for place in places])
        n_panels = -(-len(permuted) // _PANEL_COLUMNS)
        width = -(-len(permuted) // (16 * n_panels)) * 16  # whole vectors, filled with repeats
        padded = np.resize(permuted, (n_panels * width, permuted.shape[1]))
        panels = [Panel(part, covered.dtype) for part in np.split(padded, n_panels)]
        n_columns = len(permuted)

        def work(values: Floats, score: Callable[[Floats], Floats]) -> Floats:
            block, partials = Block(values, model), []
            for panel in panels:
                fcs = block.contributions(panel)
                partials.append(score(np.abs(fcs, out=fcs) if absolute else fcs))
            return np.hstack(partials)[:, :n_columns]

        partials = covered.map(work, given=scorer.of_block, n_jobs=n_jobs, label="COCOA permutations")
        return scorer.combine(partials, n_jobs=n_jobs)

    scores = []
    with progress_bar(len(targets) * count, "COCOA", "permutation") as bar:
        for columns in spans(len(targets) * count, min(scorer.max_columns(), _PASS_CELLS // covered.shape[0])):
            scores.append(one_pass(columns))
            bar.update(columns.stop - columns.start)
    return np.hstack(scores).reshape(len(scorer), len(targets), count)
