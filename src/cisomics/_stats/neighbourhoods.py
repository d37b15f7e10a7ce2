"""Enrichment of arms and of windows along the genome, against a null in which neighbouring genes are alike.

In the null, genes have the observed scores, in an order that follows a latent value. That is the sum of a gene's own
part and of those of the segments that hold it: short, long, and the whole arm. The parts' variances are fitted to how
the scores correlate with distance, so the null has the cohort's correlation but favours no place.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from scipy import optimize, special

from cisomics._blocks import run, spans
from cisomics._stats.rank_sum import two_sample_pvalues
from cisomics._stats.ranks import centred_ranks, normal_scores
from cisomics._types import Bools, Floats, Ints

_SEGMENT_WIDTHS = np.array([1e6, 4e6, 16e6, 64e6, np.inf])
_N_LAGS, _CELLS_PER_TASK = 200, 1 << 19


@dataclass(frozen=True)
class Neighbours:
    """Genes in genome order, with arms numbered from 0; and the share of variance of each width of segment."""

    arms: Ints
    starts: Ints
    shares: Floats

    @classmethod
    def fit(cls, arms: Ints, starts: Ints, scores: Floats) -> Self:
        """Regress the products of two genes' normal scores on their chances of sharing a segment of each width."""
        z = normal_scores(scores[None])[0]
        z -= z.mean()
        # Tied scores, such as calls, show only part of the latent value. This is their slope on it.
        z /= np.mean(np.sort(z) * special.ndtri((np.arange(len(z)) + 0.5) / len(z))) or 1
        gram, products = 1e-9 * np.eye(len(_SEGMENT_WIDTHS)), np.zeros(len(_SEGMENT_WIDTHS))
        for lag in np.unique(np.geomspace(1, np.bincount(arms).max(), _N_LAGS).astype(np.int64)):
            first = np.flatnonzero(arms[lag:] == arms[:-lag])
            chances = (1 - (starts[first + lag] - starts[first]) / _SEGMENT_WIDTHS[:, None]).clip(0)
            gram, products = gram + chances @ chances.T, products + chances @ (z[first] * z[first + lag])
        root = np.linalg.cholesky(gram)
        shares = optimize.nnls(root.T, np.linalg.solve(root, products))[0]
        return cls(arms, starts, shares / max(1, shares.sum()))

    def draw(self, count: int, generator: np.random.Generator) -> Floats:
        """Return draws x genes of latent values."""
        latent = generator.standard_normal((count, len(self.arms)))
        latent *= np.sqrt(max(1e-6, 1 - float(self.shares.sum())))
        for width, share in zip(_SEGMENT_WIDTHS[self.shares > 0], self.shares[self.shares > 0], strict=True):
            places, shifts = self.starts / width, generator.random(count)
            firsts = self.arms * (int(places.max() + shifts.max()) + 1)
            n_segments = (firsts + (places + shifts.max()).astype(np.int64)).max() + 1
            _add_segments(latent, places, shifts, firsts, generator.normal(0, np.sqrt(share), (count, n_segments)))
        return latent

    def pvalues(
        self, observed: Floats, statistic: Callable[[Floats], Floats], count: int, seed: int, n_jobs: int
    ) -> Floats:
        """Return how often the null reaches each value. `statistic` turns draws x genes into draws x values."""

        def reaching(span: slice) -> Ints:
            null = statistic(self.draw(span.stop - span.start, np.random.default_rng([seed, span.start])))
            return (null >= observed - 1e-9).sum(axis=0)

        tasks = spans(count, max(1, _CELLS_PER_TASK // len(self.arms)))
        return (1 + np.sum(list(run(reaching, tasks, n_jobs=n_jobs, label="Null genomes")), axis=0)) / (1 + count)


def arm_effects(arms: Ints, scores: Floats) -> Floats:
    """Return rows x arms: the chance that one of the arm's genes outscores one elsewhere, less the reverse."""
    sizes = np.bincount(arms)
    sums = np.add.reduceat(centred_ranks(scores), np.cumsum(sizes) - sizes, axis=1)
    return 2 * sums / (sizes * (len(arms) - sizes)).clip(1)


def plain_arm_pvalues(arms: Ints, scores: Floats) -> Floats:
    """Test whether each arm's genes score higher than the rest, by the rank-sum test, as if genes were independent."""
    is_own = arms == np.arange(arms.max() + 1)[:, None]
    both = two_sample_pvalues(*(np.sort(np.where(side, scores, np.nan), axis=1) for side in (is_own, ~is_own)))
    return np.where(arm_effects(arms, scores[None])[0] > 0, both / 2, 1 - both / 2)


@dataclass(frozen=True)
class Windows:
    """For each gene in genome order, the end of the run of genes that start within a distance after it."""

    stops: Ints
    min_calls: int

    @classmethod
    def of(cls, arms: Ints, starts: Ints, width: int, min_calls: int) -> Self:
        """Keep each window within its arm."""
        places = arms * (int(starts.max()) + width + 1) + starts
        return cls(np.searchsorted(places, places + width, side="right"), min_calls)

    def evidence(self, is_called: Bools) -> Floats:
        """Return rows x genes: the log likelihood ratio of an excess, for each window from a call with enough calls.

        That is 0 for a window without an excess, and -1 for the others (Kulldorff 1997).
        """
        counts = np.arange(len(self.stops) + 1)
        return _evidence(np.array(is_called, order="C"), self.stops, self.min_calls, special.xlogy(counts, counts))

    def hotspots(self, is_called: Bools) -> list[tuple[Ints, float]]:
        """Merge the windows that share a call. Return each group's called genes, and its best window's evidence."""
        evidence = self.evidence(is_called[None])[0]
        firsts, called = np.flatnonzero(evidence >= 0), np.flatnonzero(is_called)
        groups = np.split(firsts, np.flatnonzero(firsts[1:] >= self.stops[firsts[:-1]]) + 1) if len(firsts) else []
        return [(called[(called >= own[0]) & (called < self.stops[own[-1]])], evidence[own].max()) for own in groups]

    def best_of_null(self, latent: Floats, n_calls: int) -> Floats:
        """Call as many genes in each draw, and return a column of the best evidence anywhere."""
        cutoffs = np.partition(latent, -n_calls, axis=1)[:, [-n_calls]]
        return self.evidence(latent >= cutoffs).max(axis=1, keepdims=True)


@njit(nogil=True, cache=True)
def _add_segments(latent: Floats, places: Floats, shifts: Floats, firsts: Ints, parts: Floats) -> None:
    """Add to each gene the part of the segment that it falls in, once the segments are shifted."""
    for row in range(len(latent)):
        for gene in range(len(places)):
            latent[row, gene] += parts[row, np.uint64(firsts[gene] + int(places[gene] + shifts[row]))]


@njit(nogil=True, cache=True)
def _evidence(is_called: Bools, stops: Ints, min_calls: int, n_log_n: Floats) -> Floats:
    def binomial(hits: int, trials: int) -> float:
        return n_log_n[hits] + n_log_n[trials - hits] - n_log_n[trials]

    all_genes, evidence = len(stops), np.full(is_called.shape, -1.0)
    totals, called = np.zeros(all_genes + 1, np.int64), np.empty(all_genes + 1, np.int64)
    for row in range(len(is_called)):
        all_calls = 0
        for gene in range(all_genes):
            called[all_calls] = gene
            all_calls += is_called[row, gene]
            totals[gene + 1] = all_calls
        for first in called[:all_calls]:
            calls, genes = totals[stops[first]] - totals[first], stops[first] - first
            ratio = (
                binomial(calls, genes) + binomial(all_calls - calls, all_genes - genes) - binomial(all_calls, all_genes)
            )
            evidence[row, first] = ratio * (calls * all_genes > all_calls * genes) if calls >= min_calls else -1
    return evidence
