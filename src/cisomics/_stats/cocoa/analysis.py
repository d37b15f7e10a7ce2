"""One COCOA analysis: from contributions of loci to the scores and tests of every set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cisomics._blocks import run
from cisomics._genome import Intervals
from cisomics._genome.overlap import LocusIndex
from cisomics._stats.cocoa.association import Shuffling, Tail, association_test
from cisomics._stats.cocoa.contributions import Contributions
from cisomics._stats.cocoa.duplicates import leaders
from cisomics._stats.cocoa.scores import Aggregate, MeanScorer, MedianScorer, Scorer, Weighting
from cisomics._stats.cocoa.specificity import specificity_test
from cisomics._stats.cocoa.tails import Alternative
from cisomics._stats.cocoa.targets import Metric
from cisomics._stats.multiple_testing import benjamini_hochberg
from cisomics._stats.ranks import midranks
from cisomics._types import Floats

_STATISTICS = ("score", "z", "pvalue", "pvalue_empirical", "fwer", "z_specific", "pvalue_specific", "fwer_specific")


@dataclass(frozen=True)
class Settings:
    """The choices that `tl.cocoa` documents."""

    metric: Metric
    absolute: bool
    aggregate: Aggregate
    weighting: Weighting
    undefined: str
    alternative: Alternative
    tail: Tail
    min_regions: int
    min_jaccard: float
    n_permutations: int


@dataclass(frozen=True)
class SetResults:
    """Sets x targets of each statistic, and sets x targets x permutations of null scores."""

    columns: dict[str, np.ndarray]
    null: Floats


def analyse(
    contributions: Contributions,
    loci: Intervals,
    names: Any,
    sets: Sequence[Intervals],
    shuffling: Shuffling | None,
    settings: Settings,
    *,
    n_jobs: int,
) -> SetResults:
    """Score and test the sets. Without `shuffling`, only specificity is tested."""
    fcs = contributions.fcs
    usable = (loci.codes >= 0) & (np.isfinite(fcs).all(axis=1) | (settings.undefined == "zero"))
    if not usable.any():
        msg = "No locus has both a position and a defined contribution: all are unplaced, constant or missing."
        raise ValueError(msg)
    values = np.nan_to_num(fcs[usable], nan=0, posinf=0, neginf=0)
    values = np.abs(values) if settings.absolute else values
    index = LocusIndex(loci.take(usable), names[usable])
    means, scorer, coverage = _cover(index, sets, settings, n_jobs=n_jobs)

    shape = (len(sets), fcs.shape[1])
    columns: dict[str, np.ndarray] = {name: np.full(shape, np.nan) for name in _STATISTICS}
    columns |= {name: np.broadcast_to(counts[:, None], shape) for name, counts in coverage.items()}
    columns["group"] = np.tile(np.arange(len(sets))[:, None], shape[1])
    null = np.full((*shape, shuffling.sizes[0] if shuffling else 0), np.nan, fcs.dtype)
    covered = np.flatnonzero(coverage["n_regions"])
    is_passing = coverage["n_regions"][covered] >= settings.min_regions
    passing, tested = np.flatnonzero(is_passing), covered[is_passing]
    if len(covered):
        columns["score"][covered] = scores = scorer.score(values, n_jobs=n_jobs)
        # A set too small to be tested does not stand for one that is.
        orders = np.array([np.lexsort((-own, ~is_passing)) for own in scores.T])
        groups = leaders(means.parts(range(len(means))), index.ranks, orders, settings.min_jaccard)
        columns["group"][covered] = covered[groups]
    if settings.n_permutations and len(tested):
        related = values * contributions.scales[usable, None]
        found = specificity_test(
            related if scorer is means else midranks(related.T).T,
            index,
            contributions.counts[usable],
            means.parts(passing),
            coverage["n_regions"][tested],
            alternative=settings.alternative,
            n_jobs=n_jobs,
        )
        del means
        if shuffling:
            scorer = scorer.select(passing)
            permuted, null[tested] = association_test(
                replace(shuffling, matrix=shuffling.matrix.select(columns=usable)),
                scorer,
                columns["score"][tested],
                absolute=settings.absolute,
                alternative=settings.alternative,
                tail=settings.tail,
                n_jobs=n_jobs,
            )
            found |= permuted
        for name, statistic in found.items():
            columns[name][tested] = statistic

    for raw, adjusted in (("pvalue", "padj"), ("pvalue_specific", "padj_specific")):
        columns[adjusted] = np.apply_along_axis(benjamini_hochberg, 0, columns[raw])
    return SetResults(columns, null)


def _cover(
    index: LocusIndex, sets: Sequence[Intervals], settings: Settings, *, n_jobs: int
) -> tuple[MeanScorer, Scorer, dict[str, np.ndarray]]:
    """Overlap every set with the loci. Return the covered sets' weights and their scorer, and the coverage columns."""
    is_median = settings.aggregate == "median"

    def work(regions: Intervals) -> tuple[Any, Any, dict[str, float]]:
        overlap = index.overlap(regions)
        loci, weights = MeanScorer.describe(overlap, settings.weighting)
        coverage: dict[str, Any] = {
            "n_regions": len(overlap.offsets) - 1,
            "n_loci": len(loci),
            "n_regions_total": len(regions),
            "mean_region_size": (regions.ends - regions.starts).mean() if len(regions) else np.nan,
            "sum_overlap": overlap.shares.sum() if settings.weighting == "overlap" else np.nan,
        }
        return (loci, weights), MedianScorer.describe(overlap, settings.weighting) if is_median else None, coverage

    weighted, grouped, rows = zip(*run(work, sets, n_jobs=n_jobs, label="COCOA overlaps"), strict=True)
    covered = [position for position, row in enumerate(rows) if row["n_regions"]]
    means = MeanScorer([weighted[position] for position in covered])
    scorer = MedianScorer([grouped[position] for position in covered]) if is_median else means
    return means, scorer, {name: np.array([row[name] for row in rows]) for name in rows[0]}
