"""The mixture over patterns of effects: which of the traits each predictor affects."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
from numba import njit

from cisomics._types import Bools, Floats

MAX_UPDATES = 5000
_START_SHARE_OF_NO_EFFECT = 0.8
# Keeps products clear of subnormal numbers, which are slow.
_FLOOR = 1e-140
_CHUNK = 256
_DECISIVE = 50  # six such log ratios still have a finite product


@dataclass(frozen=True)
class PatternFit:
    """Pattern shares, and patterns x predictors of posteriors (NaN for a predictor without any trait)."""

    shares: Floats
    posterior: Floats
    n_updates: int


@cache
def pattern_matrix(n_traits: int) -> Bools:
    """Return patterns x traits, by number of effects and then by position: 000, 100, 010, 001, 110, ..."""
    subsets = [subset for size in range(n_traits + 1) for subset in combinations(range(n_traits), size)]
    return np.array([[trait in subset for trait in range(n_traits)] for subset in subsets])


def fit_patterns(log_ratios: Floats, *, tolerance: float, last_update: bool = False) -> PatternFit:
    """Fit the shares by EM, from traits x predictors of log likelihood ratios. A missing trait favours no pattern.

    With `last_update`, the posteriors are those that gave the final shares, not those that follow from them.
    """
    patterns, missing = pattern_matrix(len(log_ratios)), np.isnan(log_ratios)
    informed = ~missing.all(axis=0)
    posterior = np.full((len(patterns), len(informed)), np.nan)
    if not informed.any():
        return PatternFit(np.full(len(patterns), np.nan), posterior, 0)
    ratios = np.where(missing, 0, log_ratios)[:, informed]
    # Scaled so that each predictor's likeliest pattern has likelihood 1.
    present, absent = np.exp(np.clip(ratios, -320, 0)), np.exp(np.clip(-ratios, -320, 0))
    likelihood = _likelihoods(patterns, np.ascontiguousarray(present), np.ascontiguousarray(absent))
    shares, earlier, n_updates = _run_em(likelihood, len(ratios[0]), tolerance)
    joint = likelihood.transpose(1, 0, 2).reshape(len(patterns), -1)[:, : len(ratios[0])]
    joint = joint * (earlier if last_update else shares)[:, None]
    posterior[:, informed] = joint / joint.sum(axis=0)
    return PatternFit(shares, posterior, n_updates)


def prior_log_odds(log_ratios: Floats, weights: Floats) -> Floats:
    """Return the log odds of an effect on each trait, given the other traits and patterns x predictors of `weights`."""
    patterns = pattern_matrix(len(log_ratios)).astype(np.float64)
    ratios = np.where(np.isnan(log_ratios), 0, log_ratios).clip(-_DECISIVE, _DECISIVE)
    joint = np.exp(patterns @ ratios) * weights
    return np.log((patterns.T @ joint) / ((1 - patterns.T) @ joint)) - ratios


@njit(nogil=True, cache=True)
def _likelihoods(patterns: Bools, present: Floats, absent: Floats) -> Floats:
    """Return chunks x patterns x predictors; a chunk stays in cache for both halves of an update."""
    n = present.shape[1]
    likelihood = np.zeros((-(-n // _CHUNK), len(patterns), _CHUNK))
    for k in range(len(patterns)):
        for i in range(n):
            product = 1.0
            for trait in range(len(present)):
                product = max(_FLOOR, product * (present[trait, i] if patterns[k, trait] else absent[trait, i]))
            likelihood[i // _CHUNK, k, i % _CHUNK] = product
    return likelihood


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nnan", "nsz"})
def _run_em(likelihood: Floats, n: int, tolerance: float) -> tuple[Floats, Floats, int]:
    n_chunks, n_patterns, width = likelihood.shape
    shares = np.full(n_patterns, (1 - _START_SHARE_OF_NO_EFFECT) / (n_patterns - 1))
    shares[0] = _START_SHARE_OF_NO_EFFECT
    mixed, support, earlier = np.empty(width), np.zeros(n_patterns), shares.copy()
    n_updates, change = 0, np.inf
    while change > tolerance and n_updates < MAX_UPDATES:
        for chunk in range(n_chunks):
            values = likelihood[chunk]
            # Patterns come in fours, as there are at least two traits. The floor spares the padding a zero divisor.
            for k in range(0, n_patterns, 4):
                a, b, c, d = shares[k], shares[k + 1], shares[k + 2], shares[k + 3]
                for i in range(width):
                    part = a * values[k, i] + b * values[k + 1, i] + c * values[k + 2, i] + d * values[k + 3, i]
                    mixed[i] = part + (mixed[i] if k else 1e-300)
            for i in range(width):
                mixed[i] = 1 / mixed[i]
            for k in range(0, n_patterns, 4):
                a = b = c = d = 0.0
                for i in range(width):
                    a, b = a + mixed[i] * values[k, i], b + mixed[i] * values[k + 1, i]
                    c, d = c + mixed[i] * values[k + 2, i], d + mixed[i] * values[k + 3, i]
                support[k], support[k + 1] = support[k] + a, support[k + 1] + b
                support[k + 2], support[k + 3] = support[k + 2] + c, support[k + 3] + d
        change = 0.0
        for k in range(n_patterns):
            updated = max(_FLOOR, shares[k] * support[k] / n)
            change += abs(updated - shares[k])
            earlier[k], shares[k], support[k] = shares[k], updated, 0.0
        n_updates += 1
    return shares, earlier, n_updates
