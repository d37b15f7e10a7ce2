"""COCOA's settings, and its targets in groups that share their samples."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, get_args

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import Matrix
from cisomics._genome import Intervals, RegionSets, check_positions_fit, check_same_build
from cisomics._messages import check_choice, check_count, check_fractions, examples
from cisomics._stats import cocoa as stats
from cisomics._stats.permutations import MAX_PERMUTATIONS, draw_permutations, restrict_permutations
from cisomics._types import Bools, Ints
from cisomics.tl._flavors import resolve_flavor

_MAX_CPG_WIDTH = 2

# Targets that share their samples: their positions among all targets, their FCS, and how to shuffle them.
Group = tuple[Ints, stats.Contributions, stats.Shuffling | None]


def as_region_sets(region_sets: Any) -> RegionSets:
    """Wrap a plain mapping, and refuse an empty one."""
    if not isinstance(region_sets, Mapping):
        msg = (
            f"The second argument is the region sets, not a {type(region_sets).__name__}. "
            "`cisomics.io.read_region_sets` reads them from files."
        )
        raise TypeError(msg)
    sets = region_sets if isinstance(region_sets, RegionSets) else RegionSets(region_sets)
    if not len(sets):
        msg = "`region_sets` is empty, or none of them is chosen. Read some with `cisomics.io.read_region_sets`."
        raise ValueError(msg)
    return sets


def regions_on_build(signal: _data.Modality, loci: Intervals, sets: RegionSets) -> list[Intervals]:
    """Return each set's regions, once it is clear that they and the loci are on one build."""
    check_same_build(signal.genome(), sets.genome)
    regions = [sets.intervals(name) for name in sets]
    check_positions_fit([loci], sets.genome, str(signal).capitalize(), refuse=True)
    check_positions_fit(regions, sets.genome, "The collection of region sets", refuse=True)
    return regions


def are_peaks(loci: Intervals) -> bool:
    """Say whether most loci are wider than a CpG."""
    widths = (loci.ends - loci.starts)[loci.codes >= 0]
    return bool(np.count_nonzero(widths > _MAX_CPG_WIDTH) > len(widths) / 2)


def resolve_settings(loci: Intervals, flavor: str, **given: Any) -> stats.Settings:
    """Fill in the defaults that depend on the data and the flavor, and check every choice."""
    peaks, is_mean = are_peaks(loci), given["aggregate"] == "mean"
    usual_side = "greater" if given["absolute"] else "two-sided"
    chosen = given | resolve_flavor("cocoa", flavor, **given)
    chosen["metric"] = given["metric"] or ("pearson" if peaks else "cov")
    chosen["weighting"] = given["weighting"] or ("region" if not peaks else "overlap" if is_mean else "pair")
    chosen["alternative"] = given["alternative"] or usual_side
    check_choice("alternative", chosen["alternative"], get_args(stats.Alternative))
    fits = {"sequential": True, "gamma": chosen["alternative"] == usual_side}
    fits["pearson3"] = fits["gamma"] and is_mean and given["absolute"]
    if not fits[chosen["tail"]]:
        check_choice("tail", given["tail"], [None, *(tail for tail, is_fit in fits.items() if is_fit)])
        chosen["tail"] = "sequential"
    check_choice("metric", chosen["metric"], get_args(stats.Metric))
    check_choice("aggregate", chosen["aggregate"], get_args(stats.Aggregate))
    check_choice("weighting", chosen["weighting"], get_args(stats.Weighting) if is_mean else ["region", "pair"])
    check_count("min_regions", chosen["min_regions"], 0)
    check_fractions(min_jaccard=chosen["min_jaccard"])
    check_count("n_permutations", chosen["n_permutations"], 0, MAX_PERMUTATIONS)
    return stats.Settings(**chosen)


def target_groups(
    matrix: Matrix,
    table: pd.DataFrame,
    covariates: pd.DataFrame,
    orders: Ints | None,
    strata: Ints,
    settings: stats.Settings,
    *,
    seed: int,
    n_jobs: int,
) -> Iterator[Group]:
    """Split the targets by the samples they are known for: each is shuffled among its own samples."""
    patterns, group_of = np.unique(table.notna().to_numpy().T, axis=0, return_inverse=True)
    groups = [(np.flatnonzero(group_of == group), known) for group, known in enumerate(patterns)]
    adjusted = [_adjusted(table.iloc[known, columns], covariates[known], settings) for columns, known in groups]
    for (columns, known), targets in zip(groups, adjusted, strict=True):
        own = matrix.select(rows=known)
        if orders is None:
            shuffling = _drawn(own, targets, table.index[known], strata[known], settings.n_permutations, seed)
        else:
            shuffling = _given(own, targets, orders, known)
        yield columns, stats.observed_contributions(own, targets, n_jobs=n_jobs), shuffling


def _adjusted(table: pd.DataFrame, covariates: pd.DataFrame, settings: stats.Settings) -> stats.Targets:
    problem = None
    if (is_flat := table.nunique() < 2).any():
        problem = f"Target {examples(table.columns[is_flat])} does not vary among the samples that have every covariate"
    else:
        targets = stats.Targets.of(table.to_numpy(np.float64).T, covariates.to_numpy(), settings.metric)
        if len(table) < (n_terms := targets.basis.shape[1] - 1) + _data.MIN_SAMPLES:
            problem = (
                f"Target {examples(table.columns)} has {len(table)} samples, too few for {n_terms} covariate terms"
            )
        elif (is_explained := np.isnan(targets.residuals).any(axis=1)).any():
            problem = f"The covariates explain target {examples(table.columns[is_explained])} wholly"
    if problem:
        msg = f"{problem}. Leave out some of the `covariates`."
        raise ValueError(msg)
    return targets


def _drawn(
    matrix: Matrix, targets: stats.Targets, samples: pd.Index, strata: Ints, count: int, seed: int
) -> stats.Shuffling:
    groups = np.array([targets.peers(own, strata) if targets.is_adjusted else strata for own in range(len(targets))])

    @lru_cache(len(stats.FURTHER_STAGES) + 1)
    def draw(target: int, count: int) -> Ints:
        return draw_permutations(samples.to_numpy(dtype=object), count, [seed, count], groups[target])

    def orders(target: int, count: int) -> Ints:
        return draw(target if targets.is_adjusted else 0, count)  # without covariates, all share one draw

    return stats.Shuffling(matrix, targets, orders, [count * factor for factor in (1, *stats.FURTHER_STAGES)], groups)


def _given(matrix: Matrix, targets: stats.Targets, orders: Ints, known: Bools) -> stats.Shuffling:
    own = restrict_permutations(orders, known)
    return stats.Shuffling(matrix, targets, lambda *_: own, [len(own)], np.zeros(targets.residuals.shape, np.int64))
