"""Fitted states applied to beta values. Kept out of `methylmix`, which loads numba."""

import numpy as np
from scipy import special

from cisomics._types import Floats, Ints

# At 0 and 1 a beta density is 0 or infinite, and an assay cannot tell those values from these.
_EDGE = 1e-3


def label_samples(values: Floats, cuts: Floats) -> Ints:
    """Return the state of samples x features, -1 where missing."""
    states = np.zeros(values.shape, np.int8)
    for cut in cuts.T:
        states += values >= cut
    return np.where(np.isnan(values), np.int8(-1), states)


def log_density(values: Floats, a: Floats, b: Floats, weight: Floats) -> Floats:
    """Return the log of a component's weighted beta density."""
    x = np.clip(np.asarray(values, np.float64), _EDGE, 1 - _EDGE)
    return np.log(weight) - special.betaln(a, b) + (a - 1) * np.log(x) + (b - 1) * np.log1p(-x)


def posteriors(values: Floats, a: Floats, b: Floats, weight: Floats) -> Floats:
    """Return samples x features x states, from parameters of features x states that are NaN past the last state."""
    # The states come first while this is worked out, since NumPy is slow along a short last axis.
    densities = log_density(values, *(own.T[:, None] for own in (a, b, weight)))
    np.copyto(densities, -np.inf, where=np.isnan(a.T[:, None]))
    densities -= densities.max(axis=0, initial=-np.inf)
    shares = np.exp(densities, out=densities)
    return np.moveaxis(shares / shares.sum(axis=0), 0, -1)
