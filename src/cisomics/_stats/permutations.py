"""Seeds and sample permutations. A permutation is a row: sample `k` takes the values of sample `row[k]`."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from scipy.special import gammaln

from cisomics._types import Bools, Floats, Ints, Seed

MAX_PERMUTATIONS = 100_000
_SMALLEST_GROUP = 8


def resolve_seed(rng: Seed) -> int:
    """Turn `rng` into a number that can be stored and that repeats the run."""
    if isinstance(rng, Integral) and 0 <= int(rng) < 2**63:
        return int(rng)
    return int(np.random.default_rng(rng).integers(2**63))


def draw_permutations(names: np.ndarray, count: int, seed: list[int], strata: Ints | None = None) -> Ints:
    """Shuffle samples within strata. The draw follows the names, so it ignores the order samples are stored in."""
    generator = np.random.default_rng(seed)
    by_name = np.argsort(names.astype(str))
    groups = np.zeros(len(names), np.int64) if strata is None else strata[by_name]
    orders = np.empty((count, len(names)), np.int64)
    for group in dict.fromkeys(groups.tolist()):
        members = by_name[groups == group]
        orders[:, members] = generator.permuted(np.tile(members, (count, 1)), axis=1)
    return orders


def draw_together(names: Sequence[np.ndarray], count: int, seed: list[int]) -> list[Ints]:
    """Shuffle several tables so that a sample moves alike in all, as far as they share their samples. Names are sorted.

    Samples move among those that are in the same tables. Where such a group is small it joins the largest, and each
    table follows the shuffle past the samples that it lacks.
    """
    everyone, places = np.unique(np.concatenate(names).astype(str), return_inverse=True)
    positions = np.split(places, np.cumsum([len(own) for own in names[:-1]]))
    present = np.array([np.isin(np.arange(len(everyone)), own) for own in positions])
    _, groups, sizes = np.unique(present, axis=1, return_inverse=True, return_counts=True)
    groups = np.where(sizes[groups] < _SMALLEST_GROUP, sizes.argmax(), groups)
    orders = draw_permutations(everyone, count, seed, groups)
    return [restrict_permutations(orders, own) for own in present]


def chance_of_arrangement(values: Floats, strata: Ints) -> float:
    """Return the chance that a shuffle within strata leaves every sample with the value that it has."""
    levels = np.unique(values, return_inverse=True)[1]
    alike, sizes = (np.unique(keys, return_counts=True)[1] for keys in (strata * len(values) + levels, strata))
    return float(np.exp(gammaln(alike + 1).sum() - gammaln(sizes + 1).sum()))


def restrict_permutations(orders: Ints, keep: Bools) -> Ints:
    """Return the permutations induced on a subset, by following each cycle past the samples left out."""
    restricted = orders[:, keep]
    while (outside := ~keep[restricted]).any():
        restricted = np.where(outside, np.take_along_axis(orders, restricted, axis=1), restricted)
    return (np.cumsum(keep) - 1)[restricted]
