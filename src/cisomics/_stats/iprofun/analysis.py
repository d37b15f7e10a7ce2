"""One iProFun analysis: regressions, pattern posteriors, permutations and calls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from cisomics._blocks import progress_bar, run, spans
from cisomics._stats.iprofun import calls
from cisomics._stats.iprofun.design import Design, Regressions, Trait, regress_trait
from cisomics._stats.iprofun.moderation import Moderated, moderate
from cisomics._stats.iprofun.patterns import PatternFit, fit_patterns, pattern_matrix
from cisomics._stats.multiple_testing import sidak
from cisomics._stats.regression import Fits, SiteChoice
from cisomics._types import Floats, Ints

Shuffle = Literal["residuals", "values"]

_FITS_PER_PASS = 1 << 22
_PERMUTATIONS_PER_PASS = (8, 128)


@dataclass(frozen=True)
class Settings:
    """The choices that `tl.iprofun` documents."""

    site_choice: SiteChoice
    floor_effect_variance: bool
    shuffle: Shuffle
    tolerance: float
    min_posterior: float
    max_efdr: float
    max_fwer: float


@dataclass(frozen=True)
class Mixture:
    """The mixture of one predictor type. `members` are its predictors, and `traits` has an entry a trait."""

    members: Ints
    traits: list[Moderated]
    patterns: PatternFit
    marginals: Floats


@dataclass(frozen=True)
class Results:
    """Traits x predictors of each statistic, each trait's regressions, and the mixture of each type that has one."""

    columns: dict[str, np.ndarray]
    regressions: list[Regressions]
    mixtures: dict[int, Mixture]


def analyse(
    design: Design,
    traits: Sequence[Trait],
    directions: Sequence[calls.Direction],
    uses_mixture: Sequence[bool],
    settings: Settings,
    *,
    n_jobs: int,
) -> Results:
    """Run the method. Predictor types that do not use the mixture are called by family-wise error."""
    regressions = [_regress(design, trait, None, settings, n_jobs=n_jobs) for trait in traits]
    fits = Fits(np.concatenate([regression.fits.table for regression in regressions], axis=1))
    pvalue = sidak(fits.pvalue, fits.n_sites) if settings.site_choice == "sidak" else fits.pvalue
    members = [np.flatnonzero(design.types == kind) for kind in range(len(directions))]
    mixtures = {
        kind: _fit_mixture(fits, members[kind], traits, settings) for kind in np.flatnonzero(uses_mixture).tolist()
    }

    t, posterior, efdr, fwer = np.full((4, *pvalue.shape), np.nan)
    for mixture in mixtures.values():
        t[:, mixture.members] = [moderated.t for moderated in mixture.traits]
        posterior[:, mixture.members] = mixture.marginals
    passes = posterior > settings.min_posterior
    with progress_bar(sum(len(trait.orders) for trait in traits), "iProFun", "permutation") as bar:
        for index, trait in enumerate(traits):
            if mixtures and len(trait.orders):
                fitted = list(mixtures.values())
                efdr[index] = _empirical_fdr(design, trait, index, fitted, settings, bar.update, n_jobs=n_jobs)
                passes[index] &= efdr[index] < settings.max_efdr
    direction_ok = np.ones(passes.shape, bool)
    for kind, own in enumerate(members):
        if kind not in mixtures:
            fwer[:, own] = calls.family_wise_error(pvalue[:, own])
            passes[:, own] = fwer[:, own] < settings.max_fwer
        direction_ok[:, own] = calls.keeps_direction(fits.beta[:, own], passes[:, own], directions[kind])

    significant = passes & direction_ok
    columns = {"beta": fits.beta, "se": fits.se, "posterior": posterior, "efdr": efdr, "significant": significant}
    columns |= {"cascade": np.broadcast_to(significant.all(axis=0), passes.shape), "direction_ok": direction_ok}
    columns |= {"pvalue": pvalue, "fwer": fwer, "t_moderated": t}
    for name in ("n", "df", "residual_variance", "n_sites", "site"):
        columns[name] = np.where(np.isnan(fits.beta), np.nan, getattr(fits, name))
    return Results(columns, regressions, mixtures)


def _regress(design: Design, trait: Trait, orders: Ints | None, settings: Settings, *, n_jobs: int) -> Regressions:
    residuals = settings.shuffle == "residuals"
    return regress_trait(
        design, trait, orders, site_choice=settings.site_choice, shuffle_residuals=residuals, n_jobs=n_jobs
    )


def _moderate(fits: Fits, trait: Trait, settings: Settings) -> Moderated:
    return moderate(
        fits,
        proportion=trait.proportion,
        adjust_for_sites=settings.site_choice == "sidak",
        floor_effect_variance=settings.floor_effect_variance,
    )


def _posteriors(moderated: Sequence[Moderated], settings: Settings) -> tuple[PatternFit, Floats]:
    """Fit the patterns. Also return traits x predictors of marginals, missing where the trait is."""
    log_ratios = np.array([trait.log_ratio for trait in moderated])
    patterns = fit_patterns(log_ratios, tolerance=settings.tolerance)
    marginals = np.minimum(1, pattern_matrix(len(moderated)).T.astype(np.float64) @ patterns.posterior)
    return patterns, np.where(np.isnan(log_ratios), np.nan, marginals)


def _fit_mixture(fits: Fits, members: Ints, traits: Sequence[Trait], settings: Settings) -> Mixture:
    moderated = [_moderate(fits.take(index, members), trait, settings) for index, trait in enumerate(traits)]
    return Mixture(members, moderated, *_posteriors(moderated, settings))


def _empirical_fdr(
    design: Design,
    trait: Trait,
    index: int,
    mixtures: Sequence[Mixture],
    settings: Settings,
    advance: Callable[[], object],
    *,
    n_jobs: int,
) -> Floats:
    """Shuffle one trait, keep the others as observed, and count how often its marginals get as high."""
    n_predictors = len(design.member_bounds) - 1
    rising = [np.argsort(mixture.marginals[index]) for mixture in mixtures]  # sorted cutoffs are faster to look up

    def count(fits: Fits, permutation: int) -> Ints:
        counts = np.zeros(n_predictors, np.int64)
        for mixture, order in zip(mixtures, rising, strict=True):
            moderated = list(mixture.traits)
            moderated[index] = _moderate(fits.take(permutation, mixture.members), trait, settings)
            permuted = _posteriors(moderated, settings)[1][index]
            counts[mixture.members[order]] = calls.count_reaching(mixture.marginals[index, order], permuted)
        return counts

    total = np.zeros(n_predictors, np.int64)
    for span in spans(len(trait.orders), int(np.clip(_FITS_PER_PASS // n_predictors, *_PERMUTATIONS_PER_PASS))):
        work = partial(count, _regress(design, trait, trait.orders[span], settings, n_jobs=n_jobs).fits)
        for counts in run(work, range(span.stop - span.start), n_jobs=n_jobs, label=f"iProFun eFDR: {trait.name}"):
            total += counts
            advance()
    efdr = np.full(n_predictors, np.nan)
    for mixture in mixtures:
        efdr[mixture.members] = calls.empirical_fdr(
            mixture.marginals[index], total[mixture.members] / len(trait.orders)
        )
    return efdr
