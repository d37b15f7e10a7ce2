"""Enrichment of arms and of windows along the genome, against a null in which neighbouring genes are alike.

In the null, genes have the observed scores, in an order that follows a latent value. That is the sum of a gene's own
part and of those of the segments that hold it: short, long, and the whole arm. The parts' variances are fitted to how
the scores correlate with distance, so the null has the cohort's correlation but favours no place.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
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
        latent = np.sqrt(max(1e-6, 1 - float(self.shares.sum()))) * generator.standard_normal((count, len(self.arms)))
        for width, share in zip(_SEGMENT_WIDTHS[self.shares > 0], self.shares[self.shares > 0], strict=True):
            segments = (self.starts / width + generator.random((count, 1))).astype(np.int64)
            segments += self.arms * (segments.max() + 1)
            latent += np.take_along_axis(generator.normal(0, np.sqrt(share), (count, segments.max() + 1)), segments, 1)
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
        totals = np.pad(np.cumsum(is_called, axis=1), ((0, 0), (1, 0)))
        rows, first = np.nonzero(is_called & (totals[:, self.stops] - totals[:, :-1] >= self.min_calls))
        calls, genes = totals[rows, self.stops[first]] - totals[rows, first], self.stops[first] - first
        all_calls, all_genes = totals[rows, -1], len(self.stops)
        ratio = (
            _binomial(calls, genes) + _binomial(all_calls - calls, all_genes - genes) - _binomial(all_calls, all_genes)
        )
        evidence = np.full(is_called.shape, -1.0)
        evidence[rows, first] = np.where(calls * all_genes > all_calls * genes, ratio, 0)
        return evidence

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


def _binomial(hits: Ints, trials: Ints | int) -> Floats:
    return special.xlogy(hits, hits) + special.xlogy(trials - hits, trials - hits) - special.xlogy(trials, trials)
