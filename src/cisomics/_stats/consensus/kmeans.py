"""k-means by Hartigan's method, on the samples' inner products, so that its cost does not grow with the features.

For each cluster, `sums` holds every sample's summed products with its members, and `tally` its size and the members'
summed products with each other. Moving a sample changes two rows.
"""

import numpy as np
from numba import njit

from cisomics._types import Floats, Ints

_SIZE, _TOTAL = range(2)
_MAX_SWEEPS, _FEWEST_SEEDS = 50, 20
# Products are scaled to a mean of 1 on the diagonal. A smaller gain is rounding, and would move a sample for ever.
_LEAST_GAIN = 1e-6


def draw(n: int, size: int, count: int, generator: np.random.Generator) -> Ints:
    """Return `count` rows of `size` of the n samples, in random order."""
    return np.array([generator.permutation(n)[:size] for _ in range(count)], np.int64)


def count_seeds(ks: Ints, n: int) -> int:
    """Say from how many clusters to merge down: enough that a small group is likely to get one."""
    return int(max(ks[-1], min(max(_FEWEST_SEEDS, 2 * ks[-1]), n // 2)))


@njit(nogil=True, cache=True)
def cluster(gram: Floats, draws: Ints, ks: Ints, n_seeds: int) -> tuple[Ints, Floats]:
    """Cluster each row's samples for each of the rising `ks`. A row is in random order: its first samples are seeds.

    With `n_seeds`, start from that many clusters and merge the closest two, settling at each k on the way down.
    With 0, start afresh for each k. Return ks x samples x draws of labels, -1 if not drawn, and ks x draws of the
    share of variance that the clusters explain.
    """
    n, most = len(gram), max(n_seeds, ks[-1])
    found, explained = np.full((len(ks), n, len(draws)), -1, np.int8), np.zeros((len(ks), len(draws)))
    sums, tally, labels = np.empty((most, n)), np.empty((2, most)), np.empty(n, np.int64)
    lengths = np.empty(n)
    for i in range(n):
        lengths[i] = gram[i, i]
    for row in range(len(draws)):
        seeds, size = draws[row], 0
        drawn = _in_order(seeds, n)
        for place in range(len(ks) - 1, -1, -1):
            if size == 0 or n_seeds == 0:
                size = max(n_seeds, ks[place])
                _start(gram, lengths, drawn, seeds[:size], labels, sums, tally)
                _settle(gram, lengths, drawn, size, labels, sums, tally)
            while size > ks[place]:
                _merge_closest(drawn, size, labels, sums, tally)
                size -= 1
                if size <= ks[-1]:
                    _settle(gram, lengths, drawn, size, labels, sums, tally)
            whole = squares = between = 0.0
            for i in drawn:
                found[place, i, row] = labels[i]
                squares += lengths[i]
                for c in range(size):
                    whole += sums[c, i]
            for c in range(size):
                between += tally[_TOTAL, c] / tally[_SIZE, c]
            explained[place, row] = (between - whole / len(drawn)) / max(squares - whole / len(drawn), _LEAST_GAIN)
    return found, explained


@njit(nogil=True, cache=True)
def _in_order(samples: Ints, n: int) -> Ints:
    is_drawn, ordered, count = np.zeros(n, np.bool_), np.empty(len(samples), np.int64), 0
    for i in samples:
        is_drawn[i] = True
    for i in range(n):
        if is_drawn[i]:
            ordered[count], count = i, count + 1
    return ordered


@njit(nogil=True, cache=True)
def _start(gram: Floats, lengths: Floats, drawn: Ints, seeds: Ints, labels: Ints, sums: Floats, tally: Floats) -> None:
    """Give each sample to its nearest seed. A seed keeps its own cluster, even beside an identical one."""
    for i in drawn:
        nearest = np.inf
        for c, seed in enumerate(seeds):
            distance = -np.inf if seed == i else lengths[seed] - 2 * gram[seed, i]
            if distance < nearest:
                nearest, labels[i] = distance, c
    sums.fill(0)
    tally.fill(0)
    for i in drawn:
        own, row = sums[labels[i]], gram[i]
        for j in range(len(row)):
            own[j] += row[j]
    for i in drawn:
        tally[_SIZE, labels[i]] += 1
        tally[_TOTAL, labels[i]] += sums[labels[i], i]


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})
def _settle(gram: Floats, lengths: Floats, drawn: Ints, size: int, labels: Ints, sums: Floats, tally: Floats) -> None:
    """Move each sample in turn to the cluster where it adds least to the sum of squares, until none gains."""
    inverse = np.empty(size)  # 1 / (members + 1)
    for c in range(size):
        inverse[c] = 1 / (tally[_SIZE, c] + 1)
    unmoved = 0
    for _ in range(_MAX_SWEEPS):
        for i in drawn:
            unmoved += 1
            if unmoved > len(drawn):
                return
            own, length = labels[i], lengths[i]
            members = tally[_SIZE, own]
            if members < 2:
                continue
            least = (members * length - 2 * sums[own, i] + tally[_TOTAL, own] / members) / (members - 1) - _LEAST_GAIN
            best = own
            for c in range(size):
                cost = (tally[_SIZE, c] * length - 2 * sums[c, i] + tally[_TOTAL, c] / tally[_SIZE, c]) * inverse[c]
                if cost < least and c != own:
                    least, best = cost, c
            if best != own:
                for c, sign in ((own, -1.0), (best, 1.0)):
                    tally[_TOTAL, c] += sign * 2 * sums[c, i] + length
                    tally[_SIZE, c] += sign
                    inverse[c] = 1 / (tally[_SIZE, c] + 1)
                    changed, row = sums[c], gram[i]
                    for j in range(len(row)):
                        changed[j] += sign * row[j]
                labels[i], unmoved = best, 0


@njit(nogil=True, cache=True)
def _merge_closest(drawn: Ints, size: int, labels: Ints, sums: Floats, tally: Floats) -> None:
    """Join the two clusters whose union adds least to the sum of squares. The last takes the freed number."""
    across = np.zeros((size, size))
    for i in drawn:
        for c in range(labels[i]):
            across[labels[i], c] += sums[c, i]
    least, kept, freed = np.inf, 0, 1
    for high in range(size):
        for low in range(high):
            n_high, n_low, of_high, of_low = (
                tally[_SIZE, high],
                tally[_SIZE, low],
                tally[_TOTAL, high],
                tally[_TOTAL, low],
            )
            cost = of_high / n_high + of_low / n_low - (of_high + of_low + 2 * across[high, low]) / (n_high + n_low)
            if cost < least:
                least, kept, freed = cost, low, high
    last = size - 1
    tally[_TOTAL, kept] += 2 * across[freed, kept]
    for j in range(sums.shape[1]):
        sums[kept, j], sums[freed, j] = sums[kept, j] + sums[freed, j], sums[last, j]
    for field in range(2):
        tally[field, kept], tally[field, freed] = tally[field, kept] + tally[field, freed], tally[field, last]
    for i in drawn:
        labels[i] = kept if labels[i] == freed else freed if labels[i] == last else labels[i]
