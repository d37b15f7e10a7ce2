"""Many small least-squares fits with missing values, each under many sample permutations at once.

A gene's outcome features (sites) are each regressed on an intercept, the covariates and all the gene's predictors.
The permutations are the last axis of every work array, so each step of the algebra is a vector operation.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numba import njit

from cisomics._stats.student import two_sided_pvalues
from cisomics._types import Bools, Floats, Ints

SiteChoice = Literal["sidak", "f_test"]

# On columns of unit length, a smaller share of variance left over is rounding error.
_ALIASED = 1e-11
_BETA, _UNSCALED, _RESIDUAL, _DF, _N, _SITE, _N_SITES, _N_FIELDS = range(8)
_STATISTIC, _NUMERATOR_DF, _LOG_P = range(3)


@dataclass(frozen=True)
class Fits:
    """Each predictor's fit at its chosen site, NaN where it has none. The fields share one shape."""

    table: Floats

    @classmethod
    def of(cls, beta: Floats, unscaled: Floats, residual: Floats, df: Floats, n_sites: Floats | None = None) -> Self:
        """Make fits of summary statistics, which lack `n` and the site."""
        table = np.full((_N_FIELDS, *beta.shape), np.nan)
        table[[_BETA, _UNSCALED, _RESIDUAL, _DF]] = beta, unscaled, residual, df
        table[_N_SITES] = 1 if n_sites is None else n_sites
        return cls(table)

    @classmethod
    def stacked(cls, rows: Iterable["Fits"]) -> Self:
        """Make each vector of fits a row."""
        return cls(np.stack([row.table for row in rows], axis=1))

    def row(self, row: int) -> Self:
        """Return one row."""
        return type(self)(self.table[:, row])

    def take(self, columns: Ints) -> Self:
        """Return some columns."""
        return type(self)(self.table.take(columns, axis=-1))

    beta = property(lambda self: self.table[_BETA])
    unscaled_variance = property(lambda self: self.table[_UNSCALED], doc="The diagonal of (X'X)^-1.")
    residual_variance = property(lambda self: self.table[_RESIDUAL])
    df = property(lambda self: self.table[_DF])
    n = property(lambda self: self.table[_N])
    site = property(lambda self: self.table[_SITE], doc="The chosen row of the outcomes.")
    n_sites = property(lambda self: self.table[_N_SITES], doc="How many sites had a usable fit.")
    se = property(lambda self: np.sqrt(self.unscaled_variance * self.residual_variance))
    t = property(lambda self: self.beta / self.se)
    pvalue = property(lambda self: two_sided_pvalues(self.t, self.df))


def regress(
    outcomes: Floats,
    outcome_bounds: Ints,
    predictors: Floats,
    predictor_bounds: Ints,
    covariates: Floats,
    orders: Ints | None = None,
    *,
    site_choice: SiteChoice = "sidak",
    shuffle_residuals: bool = False,
) -> Fits:
    """Return predictors x permutations of fits. Inputs are features x samples, cut into genes by their bounds.

    `site_choice` picks a site for each predictor by its t-test (`"sidak"`), or one for all by the F-test.
    With `shuffle_residuals` the covariates' part is removed before permuting (Freedman and Lane 1983).
    """
    n_samples = outcomes.shape[1]
    orders = np.arange(n_samples)[None] if orders is None else orders
    # Moving an outcome to other samples is the same as fetching those samples' predictors.
    sources = np.ascontiguousarray(np.argsort(orders, axis=1).T, np.uint32)
    covariates, _ = _unit_rows(np.ascontiguousarray(covariates, np.float64))
    residuals = _residuals(outcomes, covariates if shuffle_residuals else covariates[:0])
    predictors, lengths = _unit_rows(predictors)
    bounds = (np.array(outcome_bounds, np.int64), np.array(predictor_bounds, np.int64))
    table = _regress(residuals, predictors, covariates, *bounds, sources, site_choice == "f_test")
    table[_BETA] /= lengths[:, None]
    table[_UNSCALED] /= lengths[:, None] ** 2
    return Fits(table)


def without_covariates(rows: Floats, covariates: Floats) -> Floats:
    """Return each row's residuals on its own samples. A row with nothing left becomes NaN."""
    return _residuals(rows, _unit_rows(np.ascontiguousarray(covariates, np.float64))[0])


def is_constant(rows: Floats) -> Bools:
    """Say which rows have one value, wherever they have any."""
    return np.fmin.reduce(rows, axis=1) == np.fmax.reduce(rows, axis=1)


@njit(nogil=True, cache=True)
def _unit_rows(rows: Floats) -> tuple[Floats, Floats]:
    """Centre and scale each row, keeping NaN. A constant or infinite row becomes zeros."""
    scaled, lengths = np.zeros(rows.shape), np.ones(len(rows))
    for i, row in enumerate(rows):
        count, total, low, high = 0, 0.0, np.inf, -np.inf
        for value in row:
            if value == value:
                count, total, low, high = count + 1, total + value, min(low, value), max(high, value)
        if high > low and math.isfinite(total):
            squares = 0.0
            for value in row:
                squares += (value - total / count) ** 2 if value == value else 0.0
            lengths[i] = math.sqrt(squares)
            for j, value in enumerate(row):
                scaled[i, j] = (value - total / count) / lengths[i]
    return scaled, lengths


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@njit(nogil=True, cache=True)
def _residuals(outcomes: Floats, covariates: Floats) -> Floats:
    """Remove the intercept and covariates on each row's own samples. A row with nothing left becomes NaN."""
    residuals, lengths = _unit_rows(outcomes)
    n_samples, last = outcomes.shape[1], len(covariates) + 1
    basis = np.empty((last + 1, n_samples))
    for row in range(len(outcomes)):
        for j in range(last + 1):
            for i in range(n_samples):
                value = 1.0 if j == 0 else residuals[row, i] if j == last else covariates[j - 1, i]
                basis[j, i] = 0.0 if np.isnan(outcomes[row, i]) else value
            for earlier in range(j):
                overlap = _dot(basis[j], basis[earlier])
                for i in range(n_samples):
                    basis[j, i] -= overlap * basis[earlier, i]
            left = _dot(basis[j], basis[j])
            scale = 0.0 if left <= _ALIASED else lengths[row] if j == last else 1 / math.sqrt(left)
            for i in range(n_samples):
                basis[j, i] *= scale
        for i in range(n_samples):
            residuals[row, i] = np.nan if scale == 0 or np.isnan(outcomes[row, i]) else basis[last, i]
    return residuals


@njit(nogil=True, cache=True)
def _regress(
    outcomes: Floats,
    predictors: Floats,
    covariates: Floats,
    outcome_bounds: Ints,
    predictor_bounds: Ints,
    sources: Ints,
    by_f_test: bool,  # noqa: FBT001
) -> Floats:
    n_samples, lanes = sources.shape
    base = 1 + len(covariates)
    most = base
    for gene in range(len(predictor_bounds) - 1):
        most = max(most, base + predictor_bounds[gene + 1] - predictor_bounds[gene])
    table = np.full((_N_FIELDS, len(predictors), lanes), np.nan)
    best = np.empty((3, most, lanes))
    design, permuted = np.empty((most, n_samples)), np.empty((most, n_samples, lanes))
    whole, gram = np.empty((most, most)), np.empty((most + 1, most + 1, lanes))
    pivots, solved = np.empty((most, lanes)), np.empty((3, most, lanes))
    base_is_current = False
    for gene in range(len(predictor_bounds) - 1):
        first, size = predictor_bounds[gene], base + predictor_bounds[gene + 1] - predictor_bounds[gene]
        if size == base or outcome_bounds[gene] == outcome_bounds[gene + 1]:
            continue
        is_complete = _fill_design(design, covariates, predictors[first : first + size - base])
        for j in range(size):
            for k in range(j + 1):
                whole[j, k] = _dot(design[j], design[k])
            if j >= base or not (is_complete and base_is_current):
                for i in range(n_samples):
                    for lane in range(lanes):
                        permuted[j, i, lane] = design[j, sources[i, lane]]
        base_is_current = is_complete
        for site in range(outcome_bounds[gene], outcome_bounds[gene + 1]):
            if _cross_products(gram, whole, permuted, outcomes[site], size) > 1:
                _factorise(gram, pivots, size)
                _solve(solved, gram, pivots, base, size)
                _keep_best(table, best, gram, pivots, solved, base, size, first, site, by_f_test)
    return table


@njit(nogil=True, cache=True)
def _fill_design(design: Floats, covariates: Floats, predictors: Floats) -> bool:
    """Stack the gene's columns, with zeros for samples that lack a predictor. Say whether none does."""
    is_complete = True
    for i in range(design.shape[1]):
        present = True
        for j in range(len(predictors)):
            present &= not np.isnan(predictors[j, i])
        design[0, i] = present
        for j in range(len(covariates)):
            design[1 + j, i] = covariates[j, i] if present else 0.0
        for j in range(len(predictors)):
            design[1 + len(covariates) + j, i] = predictors[j, i] if present else 0.0
        is_complete &= present
    return is_complete


@njit(nogil=True, cache=True, fastmath={"contract"})
def _cross_products(gram: Floats, whole: Floats, permuted: Floats, outcome: Floats, size: int) -> int:
    """Fill the lower triangle of [X y]'[X y] on the outcome's observed samples, and count those."""
    lanes = gram.shape[2]
    is_missing = np.isnan(outcome)
    observed, missing = np.flatnonzero(~is_missing), np.flatnonzero(is_missing)
    by_subtraction = len(missing) < len(observed)
    samples, sign = (missing, -1.0) if by_subtraction else (observed, 1.0)
    total = np.empty(lanes)
    for j in range(size + 1):
        for k in range(j + 1):
            start = whole[j, k] if by_subtraction and j < size else 0.0
            for lane in range(lanes):
                total[lane] = start
            if j < size:
                for i in samples:
                    for lane in range(lanes):
                        total[lane] += sign * permuted[j, i, lane] * permuted[k, i, lane]
            else:
                column = k if k < size else 0
                for i in observed:
                    factor = outcome[i] if k < size else outcome[i] ** 2
                    for lane in range(lanes):
                        total[lane] += factor * permuted[column, i, lane]
            for lane in range(lanes):
                gram[j, k, lane] = total[lane]
    return len(observed)


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})
def _factorise(gram: Floats, pivots: Floats, size: int) -> None:
    """Overwrite `gram` below the diagonal with its Cholesky factor. `pivots` is 1 / diagonal, or 0 if aliased."""
    lanes = gram.shape[2]
    total = np.empty(lanes)
    for j in range(size):
        for row in range(j, size + 1):
            for lane in range(lanes):
                total[lane] = gram[row, j, lane]
            for k in range(j):
                for lane in range(lanes):
                    total[lane] -= gram[row, k, lane] * gram[j, k, lane]
            if row == j:
                for lane in range(lanes):
                    pivots[j, lane] = 1 / math.sqrt(total[lane]) if total[lane] > _ALIASED else 0.0
            else:
                for lane in range(lanes):
                    gram[row, j, lane] = total[lane] * pivots[j, lane]


@njit(nogil=True, cache=True, fastmath={"contract"})
def _solve(solved: Floats, factor: Floats, pivots: Floats, base: int, size: int) -> None:
    """Put each predictor's coefficient in `solved[0]` and its unscaled variance in `solved[1]`."""
    lanes = factor.shape[2]
    total = np.empty(lanes)
    for j in range(base, size):
        # solved[2] is column j of the factor's inverse.
        for row in range(j, size):
            for lane in range(lanes):
                total[lane] = row == j
            for k in range(j, row):
                for lane in range(lanes):
                    total[lane] -= factor[row, k, lane] * solved[2, k, lane]
            for lane in range(lanes):
                solved[2, row, lane] = total[lane] * pivots[row, lane]
        for lane in range(lanes):
            beta = variance = 0.0
            for row in range(j, size):
                beta += solved[2, row, lane] * factor[size, row, lane]
                variance += solved[2, row, lane] ** 2
            solved[0, j, lane], solved[1, j, lane] = beta, variance


@njit(nogil=True, cache=True, error_model="numpy")
def _keep_best(
    table: Floats,
    best: Floats,
    factor: Floats,
    pivots: Floats,
    solved: Floats,
    base: int,
    size: int,
    first: int,
    site: int,
    by_f_test: bool,  # noqa: FBT001
) -> None:
    """Record this site for each predictor and permutation where it has the smallest p so far."""
    for lane in range(factor.shape[2]):
        n, total = np.round(factor[0, 0, lane]), factor[size, size, lane]
        df, n_predictors, unexplained, explained = n, 0, total, 0.0
        for j in range(size):
            df -= pivots[j, lane] > 0
            if j < base:
                unexplained -= factor[size, j, lane] ** 2
            else:
                n_predictors += pivots[j, lane] > 0
                explained += factor[size, j, lane] ** 2
        if df < 1 or n_predictors == 0 or unexplained <= _ALIASED * total:
            continue
        variance = max(unexplained - explained, 1e-15 * total) / df
        for j in range(base, size):
            row, is_usable = first + j - base, pivots[j, lane] > 0
            if not (is_usable or by_f_test):
                continue
            beta, unscaled = solved[0, j, lane], solved[1, j, lane]
            statistic = (explained if by_f_test else beta * beta / unscaled) / variance
            numerator_df, log_p = (n_predictors if by_f_test else 1), np.nan
            if np.isnan(table[_SITE, row, lane]):
                table[_N_SITES, row, lane], wins = 1, True
            else:
                table[_N_SITES, row, lane] += 1
                rival, rival_df = best[_STATISTIC, j, lane], table[_DF, row, lane]
                wins = statistic > rival
                # Tails are needed only when the larger statistic has the fewer degrees of freedom.
                if numerator_df != best[_NUMERATOR_DF, j, lane] or (df < rival_df if wins else df > rival_df):
                    if np.isnan(best[_LOG_P, j, lane]):
                        best[_LOG_P, j, lane] = log_f_tail(rival, best[_NUMERATOR_DF, j, lane], rival_df)
                    log_p = log_f_tail(statistic, float(numerator_df), df)
                    wins = log_p < best[_LOG_P, j, lane]
            if wins:
                best[_STATISTIC, j, lane], best[_NUMERATOR_DF, j, lane] = statistic, numerator_df
                best[_LOG_P, j, lane] = log_p
                table[_BETA, row, lane] = beta if is_usable else np.nan
                table[_UNSCALED, row, lane] = unscaled if is_usable else np.nan
                table[_RESIDUAL, row, lane], table[_DF, row, lane] = variance, df
                table[_N, row, lane], table[_SITE, row, lane] = n, site


@njit(nogil=True, cache=True, error_model="numpy")
def log_f_tail(scaled_f: float, numerator_df: float, df: float) -> float:
    """Return log P(F > scaled_f / numerator_df). SciPy's version cannot be called from a cached kernel."""
    if scaled_f <= 0:
        return 0.0
    a, b, x, rest = df / 2, numerator_df / 2, df / (df + scaled_f), scaled_f / (df + scaled_f)
    log_front = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(x) + b * math.log(rest)
    is_small = x < (a + 1) / (a + b + 2)
    if not is_small:
        a, b, x = b, a, rest
    # The continued fraction of the incomplete beta function (DLMF 8.17.22), by its forward recurrence.
    lower, upper, earlier_lower, earlier_upper = 1.0, 1.0, 1.0, 0.0
    for m in range(1000):
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        earlier_lower, earlier_upper = lower + odd * earlier_lower, upper + odd * earlier_upper
        scale = 1 / (earlier_lower + even * lower)
        updated = (earlier_upper + even * upper) * scale
        has_settled = abs(updated - upper) < 1e-13 * updated
        upper, earlier_lower, earlier_upper = updated, earlier_lower * scale, earlier_upper * scale
        if has_settled:
            break
    log_tail = log_front + math.log(upper / a)
    return log_tail if is_small else math.log1p(-math.exp(log_tail))
