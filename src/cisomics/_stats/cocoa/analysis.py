"""One COCOA analysis: from contributions of loci to the scores and tests of every set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cisomics._blocks import Matrix, run
from cisomics._genome import Intervals
from cisomics._genome.overlap import LocusIndex
from cisomics._stats.cocoa.contributions import Metric
from cisomics._stats.cocoa.inference import Tail, association_test, specificity_test
from cisomics._stats.cocoa.scores import SCORERS, Aggregate, Rows, Weighting
from cisomics._stats.multiple_testing import benjamini_hochberg
from cisomics._types import Floats, Ints

_STATISTICS = ("score", "z", "pvalue", "pvalue_empirical", "z_specific", "pvalue_specific")


@dataclass(frozen=True)
class Settings:
    """The choices that `tl.cocoa` documents."""

    metric: Metric
    absolute: bool
    aggregate: Aggregate
    weighting: Weighting
    undefined: str
    tail: Tail
    min_regions: int
    n_permutations: int


@dataclass(frozen=True)
class Shuffling:
    """What the association test needs: samples x loci, targets x samples, and permutations."""

    matrix: Matrix
    targets: Floats
    orders: Ints
    more_orders: Callable[[int], Ints] | None


@dataclass(frozen=True)
class SetResults:
    """Sets x targets of each statistic, and sets x targets x permutations of null scores."""

    columns: dict[str, np.ndarray]
    null: Floats


def analyse(
    fcs: Floats,
    loci: Intervals,
    names: np.ndarray,
    sets: Sequence[Intervals],
    shuffling: Shuffling | None,
    settings: Settings,
    *,
    n_jobs: int,
) -> SetResults:
    """Score and test the sets on loci x targets of contributions. Without `shuffling`, only specificity is tested."""
    usable = (loci.codes >= 0) & (np.isfinite(fcs).all(axis=1) | (settings.undefined == "zero"))
    if not usable.any():
        msg = "No locus has both a position and a defined contribution: all are unplaced, constant or missing."
        raise ValueError(msg)
    values = np.nan_to_num(fcs[usable], nan=0, posinf=0, neginf=0)
    values = np.abs(values) if settings.absolute else values
    index = LocusIndex(loci.take(usable), names[usable])
    parts, coverage = _cover(index, sets, settings, n_jobs=n_jobs)

    shape = (len(sets), fcs.shape[1])
    columns: dict[str, np.ndarray] = {name: np.full(shape, np.nan) for name in _STATISTICS}
    null = np.full((*shape, len(shuffling.orders) if shuffling else 0), np.nan, fcs.dtype)
    covered = np.flatnonzero(coverage["n_regions"])
    if len(covered):
        scorer = SCORERS[settings.aggregate]([parts[position] for position in covered])
        del parts
        columns["score"][covered] = scorer.score(Rows.of(values), n_jobs=n_jobs)
    passing = np.flatnonzero(coverage["n_regions"][covered] >= settings.min_regions)
    if settings.n_permutations and len(passing):
        scorer, tested = scorer.select(passing), covered[passing]
        columns["pvalue_specific"][tested], columns["z_specific"][tested] = specificity_test(
            values, index, scorer, absolute=settings.absolute, n_jobs=n_jobs
        )
        if shuffling:
            test = association_test(
                shuffling.matrix.select(columns=usable),
                shuffling.targets,
                scorer,
                columns["score"][tested],
                shuffling.orders,
                shuffling.more_orders,
                metric=settings.metric,
                absolute=settings.absolute,
                tail=settings.tail,
                n_jobs=n_jobs,
            )
            null[tested] = test.null
            for name in ("pvalue", "pvalue_empirical", "z"):
                columns[name][tested] = getattr(test, name)

    for raw, adjusted in (("pvalue", "padj"), ("pvalue_specific", "padj_specific")):
        columns[adjusted] = np.apply_along_axis(benjamini_hochberg, 0, columns[raw])
    columns |= {name: np.broadcast_to(counts[:, None], shape) for name, counts in coverage.items()}
    return SetResults(columns, null)


def _cover(
    index: LocusIndex, sets: Sequence[Intervals], settings: Settings, *, n_jobs: int
) -> tuple[list[Any], dict[str, np.ndarray]]:
    """Overlap every set with the loci. Return what the scorer keeps of each, and the coverage columns."""

    def work(regions: Intervals) -> tuple[Any, dict[str, float]]:
        overlap = index.overlap(regions)
        coverage: dict[str, Any] = {
            "n_regions": len(overlap.offsets) - 1,
            "n_loci": np.count_nonzero(np.diff(np.sort(overlap.loci), prepend=-1)),
            "n_regions_total": len(regions),
            "mean_region_size": (regions.ends - regions.starts).mean() if len(regions) else np.nan,
            "sum_overlap": overlap.shares.sum() if settings.weighting == "overlap" else np.nan,
        }
        return SCORERS[settings.aggregate].describe(overlap, settings.weighting), coverage

    parts, rows = zip(*run(work, sets, n_jobs=n_jobs, label="COCOA overlaps"), strict=True)
    return list(parts), {name: np.array([row[name] for row in rows]) for name in rows[0]}
