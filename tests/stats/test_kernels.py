"""The numerical kernels against SciPy and plain NumPy, on seeded random input."""

import os
import subprocess
import sys
from itertools import groupby

import numpy as np
import pytest
from helpers import DATA, tsv
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from cisomics._stats.cocoa.scores import MedianScorer
from cisomics._stats.consensus.matrix import consensus_matrix
from cisomics._stats.iprofun.calls import Cutoffs
from cisomics._stats.iprofun.patterns import fit_patterns, pattern_matrix
from cisomics._stats.methylmix import flip_over, mixture
from cisomics._stats.multiple_testing import benjamini_hochberg
from cisomics._stats.permutations import draw_permutations, restrict_permutations
from cisomics._stats.rank_sum import rank_sum_pvalues
from cisomics._stats.regression import log_f_tail, regress
from cisomics._stats.student import two_sided_pvalues


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def test_gamma_terms():
    x = np.geomspace(1e-4, 1e7, 200)
    expected = np.c_[special.gammaln(x), special.digamma(x), special.polygamma(1, x)]
    assert_allclose([mixture.gamma_terms(value) for value in x], expected, rtol=1e-9, atol=1e-10)


def test_beta_shapes_are_the_maximum_likelihood_ones(rng):
    x = rng.beta(*rng.uniform(0.3, 40, 2), 100)
    a, b, log_beta = mixture.fit_shapes(np.log(x).mean(), np.log1p(-x).mean(), 1.0, 1.0, 1e8)
    assert_allclose((a, b), stats.beta.fit(x, floc=0, fscale=1)[:2], rtol=1e-5)
    assert log_beta == pytest.approx(special.betaln(a, b), abs=1e-7)


def test_f_tail(rng):
    f, top, bottom = rng.lognormal(0, 2, 300).clip(max=300), rng.integers(1, 30, 300), rng.integers(1, 300, 300)
    ours = [log_f_tail(a * b, float(b), float(c)) for a, b, c in zip(f, top, bottom, strict=True)]
    assert_allclose(ours, stats.f.logsf(f, top, bottom), rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("shuffle_residuals", [False, True])
def test_permuted_regressions_with_gaps(rng, shuffle_residuals):
    n = 40
    outcomes, predictors, covariates = (rng.normal(3, 2, (rows, n)) for rows in (6, 4, 2))
    outcomes[rng.random(outcomes.shape) < np.linspace(0, 0.65, 6)[:, None]] = np.nan
    predictors[1, :3] = np.nan
    orders = np.array([rng.permutation(n) for _ in range(5)])
    fits = regress(outcomes, [0, 4, 6], predictors, [0, 3, 4], covariates, orders, shuffle_residuals=shuffle_residuals)
    base = np.c_[np.ones(n), covariates.T]
    for y in outcomes if shuffle_residuals else ():
        y -= base @ np.linalg.lstsq(base[~np.isnan(y)], y[~np.isnan(y)])[0]
    for sites, own in ((range(4), [0, 1, 2]), (range(4, 6), [3])):
        design = np.c_[predictors[own].T, base]
        for lane, order in enumerate(orders):
            by_site = []
            for y in outcomes[sites][:, order]:
                keep = ~np.isnan(y + design.sum(axis=1))
                beta, (rss,), rank, _ = np.linalg.lstsq(design[keep], y[keep])
                se = np.sqrt(np.diag(np.linalg.inv(design[keep].T @ design[keep])) * rss / (keep.sum() - rank))
                by_site.append([2 * stats.t.sf(np.abs(beta / se), keep.sum() - rank), beta, se])
            by_site = np.array(by_site)[..., : len(own)]
            expected = by_site[by_site[:, 0].argmin(axis=0), :, range(len(own))]
            assert_allclose(
                np.c_[fits.pvalue[own, lane], fits.beta[own, lane], fits.se[own, lane]], expected, rtol=1e-8
            )


@pytest.mark.parametrize(("size", "decimals"), [(20, 9), (20, 1), (200, 9)])
def test_rank_sum(rng, size, decimals):
    values, reference = (np.sort(rng.random((10, n)).round(decimals), axis=1) for n in (size, 7))
    labels = rng.integers(0, 2, values.shape).astype(np.int8)
    method = "exact" if (size, decimals) == (20, 9) else "asymptotic"
    expected = [
        [stats.mannwhitneyu(row[own == group], other, method=method).pvalue for group in (0, 1)]
        for row, own, other in zip(values, labels, reference, strict=True)
    ]
    assert_allclose(rank_sum_pvalues(values, labels, 2, reference), expected, rtol=1e-10)


def test_median_of_medians(rng):
    values, offsets = rng.normal(size=(500, 150)), np.cumsum([0, *range(1, 30), 300])
    loci = rng.integers(0, 500, offsets[-1])
    expected = np.median([np.median(group, axis=0) for group in np.split(values[loci], offsets[1:-1])], axis=0)
    assert_allclose(MedianScorer([(loci, offsets)]).score(values, n_jobs=1)[0], expected)


@pytest.mark.parametrize("n_traits", [2, 3, 5])
def test_pattern_em(rng, n_traits):
    ratios = rng.normal(0, 3, (n_traits, 300))
    ratios[0, :40], ratios[:, -1] = np.nan, 900
    logs = np.nan_to_num(ratios).T @ pattern_matrix(n_traits).T
    shares, change = np.r_[0.8, np.full(2**n_traits - 1, 0.2 / (2**n_traits - 1))], 1
    while change > 1e-4:
        updated = special.softmax(logs + np.log(shares), axis=1).mean(axis=0)
        shares, change = updated, np.abs(updated - shares).sum()
    fit = fit_patterns(ratios, tolerance=1e-4)
    assert_allclose(fit.posterior.T, special.softmax(logs + np.log(shares), axis=1), atol=1e-12)


def test_benjamini_hochberg_passes_over_gaps(rng):
    pvalues = rng.random(50) ** 3
    assert_allclose(benjamini_hochberg(np.r_[np.nan, pvalues]), np.r_[np.nan, stats.false_discovery_control(pvalues)])


def test_permutations_stay_within_strata_and_subsets(rng):
    strata, keep = rng.integers(0, 3, 30), rng.random(30) < 0.6
    orders = draw_permutations(np.arange(30), 50, [1], strata)
    restricted = restrict_permutations(orders, keep)
    assert_array_equal(np.sort(restricted, axis=1), np.tile(np.arange(keep.sum()), (50, 1)))
    assert (strata[keep][restricted] == strata[keep]).all()
    assert len(np.unique(restricted, axis=0)) > 40


def is_split(values):
    stretches = [value for value, _ in groupby(values)]
    return len(stretches) > len(set(stretches))


def test_flip_over_repair_is_that_of_r_wherever_r_ends_monotone():
    unrepaired = []
    for row in tsv(DATA / "methylmix", "flip_over").itertuples():
        dm_values, x = (np.array(text.split(";"), float) for text in (row.dm_values, row.x))
        raw, theirs = (np.array(list(text[1:]), int) - 1 for text in (row.labels_raw, row.labels_final))
        starts = np.flatnonzero(np.diff(raw, prepend=-1))
        runs = [
            flip_over.Run(raw[at], len(part), part.sum())
            for at, part in zip(starts, np.split(x, starts[1:]), strict=True)
        ]
        flip_over.repair(runs, dm_values.tolist())
        ours = np.repeat([run.label for run in runs], [run.size for run in runs])
        assert not is_split(ours)
        if is_split(dm_values[theirs]):
            unrepaired.append(row.Index)
        else:
            assert_array_equal(dm_values[ours], dm_values[theirs])
            assert is_split(theirs) or np.array_equal(ours, theirs)
    # R miscounts the upper run by one; passes over three components that form three runs; gives up on two split states.
    miscounted, three_runs, two_split = [1, 3], [17, 20, 23, 26, 29, 32], [30, 31, 35]
    assert unrepaired == sorted(miscounted + three_runs + two_split)


def test_students_tail_is_scipys():
    rng = np.random.default_rng(0)
    df = np.r_[20, 20, 20, 5, np.inf, np.nan, 50, np.exp(rng.uniform(0, 14, 20_000))]
    t = np.r_[3, 0, np.inf, 1, 1, 1, np.nan, rng.uniform(-4, 4, 20_000)]
    assert_allclose(two_sided_pvalues(t, df), 2 * special.stdtr(df, -np.abs(t)), rtol=1e-10)


def test_the_consensus_counts_the_draws_that_have_both_samples():
    labels = np.random.default_rng(0).integers(-1, 3, (70, 9))
    labels[0] = -1
    drawn = (labels[:, None] >= 0) & (labels >= 0)
    expected = (drawn & (labels[:, None] == labels)).sum(axis=2) / drawn.sum(axis=2).clip(1)
    np.fill_diagonal(expected, 1)
    assert_allclose(consensus_matrix(labels), expected)


@pytest.mark.parametrize("seed", range(10))
def test_cutoffs_weigh_the_scores_at_or_above_them(seed):
    rng = np.random.default_rng(seed)
    cutoffs, scores = (rng.integers(0, 9, rng.integers(0, 30)).astype(float) for _ in range(2))
    weights, reaches = rng.random(len(scores)), scores >= np.sort(cutoffs)[:, None]
    assert_allclose(Cutoffs(cutoffs).count(scores), reaches.sum(axis=1))
    assert_allclose(Cutoffs(cutoffs).count(scores, weights), reaches @ weights)


def test_a_mixture_is_the_same_freshly_compiled_and_from_the_cache(tmp_path):
    """Workers load what the client may just have compiled."""
    code = (
        "import numpy as np; from cisomics._stats.methylmix import fit_block;"
        "x = np.random.default_rng(0).beta(6, 9, (50, 1000)); x[:, ::3] += 0.1;"
        "print(fit_block(x, x[:, :0], max_states=3, search='wide').a.tolist())"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (subprocess.check_output([sys.executable, "-c", code], env=environment) for _ in range(2))
    assert fresh == cached
