"""Statistics under the null: from permuted samples or, without those, from theory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, zip_longest

import numpy as np
from scipy import special

from cisomics._blocks import spans
from cisomics._stats.iprofun.design import Design, Trait, regress_trait
from cisomics._stats.iprofun.settings import Settings, Shuffle
from cisomics._stats.regression import Fits
from cisomics._types import Floats, Ints

_FITS_PER_PASS = 1 << 22
_PERMUTATIONS_PER_PASS = (8, 128)
_DRAWN_FITS, _DRAWS = 1 << 20, (40, 200)
# Effects rarely leave both of two z within this bound.
_NULL_Z, _FEWEST_NULLS, _HIGHEST_CORRELATION = 2.0, 20, 0.95


@dataclass(frozen=True)
class Null:
    """Sets of traits x predictors, and how many each trait has. One that has fewer is NaN in the later sets."""

    sets: Iterable[Fits]
    counts: list[int]


def permuted(design: Design, traits: Sequence[Trait], settings: Settings, shuffle: Shuffle, *, n_jobs: int) -> Null:
    """Fit every gene under each trait's orders, a few at a time."""
    counts, n_predictors = [len(trait.orders) for trait in traits], len(design.types)
    per_pass = int(np.clip(_FITS_PER_PASS // (n_predictors * len(traits)), *_PERMUTATIONS_PER_PASS))
    blank = Fits.of(*np.full((4, n_predictors), np.nan))

    def rows(trait: Trait, orders: Ints) -> list[Fits]:
        if not len(orders):
            return []
        fits = regress_trait(design, trait, orders, settings.site_choice, shuffle, n_jobs=n_jobs).fits
        return [fits.row(place) for place in range(len(orders))]

    def sets() -> Iterator[Fits]:
        for span in spans(max(counts), per_pass):
            yield from map(Fits.stacked, zip_longest(*(rows(own, own.orders[span]) for own in traits), fillvalue=blank))

    return Null(sets(), counts)


def drawn(fits: Fits, pvalues: Floats, seed: int) -> Null:
    """Draw the fits that normal noise would give, with the traits' correlation that the observed ones suggest."""
    values, vectors = np.linalg.eigh(null_correlation(-np.sign(fits.beta) * special.ndtri(pvalues / 2)))
    mixing = vectors * np.sqrt(values.clip(0))
    mixing /= np.linalg.norm(mixing, axis=1, keepdims=True)
    generator, count = np.random.default_rng(seed), int(np.clip(_DRAWN_FITS // fits.beta.size, *_DRAWS))
    se, df = fits.se, np.nan_to_num(fits.df, nan=1)

    def sets() -> Iterator[Fits]:
        for _ in range(count):
            beta = se * (mixing @ generator.standard_normal(se.shape))
            yield Fits.of(beta, fits.unscaled_variance, fits.residual_variance * generator.chisquare(df) / df, fits.df)

    return Null(sets(), [count] * len(se))


def null_correlation(z: Floats) -> Floats:
    """Estimate the correlation of the rows' noise from their small values, undoing what the truncation takes off."""
    candidates = np.linspace(-_HIGHEST_CORRELATION, _HIGHEST_CORRELATION, 39)
    x, y = np.meshgrid(*[np.arange(-19.5, 20) / 20 * _NULL_Z] * 2)
    r = candidates[:, None, None]
    density = np.exp(-(x * x - 2 * r * x * y + y * y) / (2 * (1 - r * r)))
    truncated = (density * x * y).sum(axis=(1, 2)) / (density * x * x).sum(axis=(1, 2))
    correlation = np.eye(len(z))
    for i, j in combinations(range(len(z)), 2):
        a, b = z[[i, j]][:, (np.abs(z[[i, j]]) < _NULL_Z).all(axis=0)]
        if len(a) >= _FEWEST_NULLS and a.any() and b.any():
            correlation[i, j] = correlation[j, i] = np.interp(a @ b / np.sqrt((a @ a) * (b @ b)), truncated, candidates)
    return correlation
