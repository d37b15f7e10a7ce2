"""Cox's proportional-hazards model, for many features that share their patients and covariates."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numba import njit

from cisomics._types import Bools, Floats, Ints

Ties = Literal["efron", "breslow"]
Transform = Literal["km", "rank", "identity", "log"]

SUMMARIES = ("n", "n_events", "loglik_null", "loglik_covariates", "loglik", "wald", "score", "concordance")
_MOST_STEPS = 60
_SETTLED = 1e-9  # relative change of the log likelihood, as in R
_COLLINEAR = 1e-9
_STILL_MOVING = 1e-3  # in standard deviations of the term


@dataclass(frozen=True)
class Fits:
    """Features x terms, where the covariates' terms come first. A term that is constant or collinear is NaN.

    `ph_chisq` and `ph_df` have a column for each variable, then one for all together.
    """

    coef: Floats
    se: Floats
    unbounded: Bools
    ph_chisq: Floats
    ph_df: Floats
    summaries: Floats


def fit(
    features: Floats,
    covariates: Floats,
    variable_of: Ints,
    time: Floats,
    event: Bools,
    strata: Ints,
    *,
    ties: Ties,
    transform: Transform,
) -> Fits:
    """Fit each of features x terms x patients beside patients x covariates, on the patients for whom it is finite.

    `variable_of` numbers the variable that each term of a model belongs to.
    """
    order = np.lexsort((-time, strata))
    times, moments = np.unique(time[order], return_inverse=True)
    measures = (features[:, :, order], covariates[order], times, event[order])
    codes = (moments, strata[order], variable_of)
    arguments: list[Any] = [np.array(own, np.float64, order="C") for own in measures]
    arguments += [*(np.array(own, np.int64) for own in codes), ties == "efron", get_args(Transform).index(transform)]
    return Fits(*_fit_all(*arguments))


@njit(nogil=True, cache=True, error_model="numpy")
def _fit_all(
    features: Floats,
    covariates: Floats,
    times: Floats,
    event: Floats,
    moments: Ints,
    strata: Ints,
    variable_of: Ints,
    efron: bool,  # noqa: FBT001
    transform: int,
) -> tuple[Floats, Floats, Bools, Floats, Floats, Floats]:
    n_features, n_covariates, n_terms = len(features), covariates.shape[1], len(variable_of)
    coef, se = np.full((n_features, n_terms), np.nan), np.full((n_features, n_terms), np.nan)
    unbounded, summaries = np.zeros((n_features, n_terms), np.bool_), np.full((n_features, len(SUMMARIES)), np.nan)
    ph_chisq, ph_df = np.zeros((n_features, variable_of[-1] + 2)), np.zeros((n_features, variable_of[-1] + 2))
    loglik_of_complete = np.nan
    for feature in range(n_features):
        rows, x, scales = _design(features[feature], covariates)
        patients = (event[rows], moments[rows], strata[rows])
        summaries[feature, 0], summaries[feature, 1] = len(rows), patients[0].sum()
        if not summaries[feature, 1]:
            continue
        beta, loglik_null, score, is_fitted = _maximise(x, patients, efron)
        if len(rows) == len(event) and np.isfinite(loglik_of_complete):
            loglik_covariates = loglik_of_complete
        else:
            reduced = x[:, :n_covariates].copy()
            best = _maximise(reduced, patients, efron)[0]
            loglik_covariates = _derivatives(reduced, best, patients, efron, times[:0])[0]
            loglik_of_complete = loglik_covariates if len(rows) == len(event) else loglik_of_complete
        clock = _transformed_times(times, patients[1], patients[0], transform)
        loglik, scores, information = _derivatives(x, beta, patients, efron, clock)
        inverse = _invert(information[0], is_fitted, 0.0)
        step = _times(inverse, scores[0])
        for term in range(n_terms):
            if is_fitted[term]:
                coef[feature, term], se[feature, term] = (
                    beta[term] / scales[term],
                    inverse[term, term] ** 0.5 / scales[term],
                )
                unbounded[feature, term] = abs(step[term]) > _STILL_MOVING or inverse[term, term] == 0
        _test_proportional(scores, information, inverse, is_fitted, variable_of, ph_chisq[feature], ph_df[feature])
        wald = _quadratic(information[0], beta)
        found = (loglik_null, loglik_covariates, loglik, wald, score, _concordance(_times(x, beta), patients))
        for place, value in enumerate(found):
            summaries[feature, 2 + place] = value
    return coef, se, unbounded, ph_chisq, ph_df, summaries


@njit(nogil=True, cache=True, error_model="numpy")
def _design(terms: Floats, covariates: Floats) -> tuple[Ints, Floats, Floats]:
    """Return the patients that have the feature, their standardised terms, and the scales of those."""
    rows, n = np.empty(len(covariates), np.int64), 0
    for row in range(len(covariates)):
        rows[n] = row
        n += np.isfinite(terms[0, row])
    first = covariates.shape[1]
    x, scales = np.zeros((n, first + len(terms))), np.ones(first + len(terms))
    for term in range(len(scales) if n else 0):
        total = squares = 0.0
        for i in range(n):
            x[i, term] = covariates[rows[i], term] if term < first else terms[term - first, rows[i]]
        origin = x[0, term]  # makes a constant exactly 0
        for i in range(n):
            x[i, term] -= origin
            total += x[i, term]
        for i in range(n):
            x[i, term] -= total / n
            squares += x[i, term] ** 2
        scales[term] = (squares / n) ** 0.5 if squares > 0 else 1.0
        for i in range(n):
            x[i, term] /= scales[term]
    return rows[:n], x, scales


@njit(nogil=True, cache=True, error_model="numpy")
def _maximise(x: Floats, patients: tuple[Floats, Ints, Ints], efron: bool) -> tuple[Floats, float, float, Bools]:  # noqa: FBT001
    """Climb by Newton's method, halving a step that falls.

    Return the coefficients, the log likelihood and the score test at 0, and which terms can be fitted.
    """
    beta, no_clock = np.zeros(x.shape[1]), np.zeros(0)
    loglik, scores, information = _derivatives(x, beta, patients, efron, no_clock)
    is_fitted = np.ones(len(beta), np.bool_)
    inverse = _invert(information[0], is_fitted, _COLLINEAR * float(patients[0].sum()))
    for term in range(len(beta)):
        is_fitted[term] = inverse[term, term] > 0
    loglik_null, score, step = loglik, _quadratic(inverse, scores[0]), _times(inverse, scores[0])
    for _ in range(_MOST_STEPS):
        tried, scores, information = _derivatives(x, beta + step, patients, efron, no_clock)
        tolerance = _SETTLED * (1 + abs(loglik))
        if not (np.isfinite(tried) and tried >= loglik - tolerance):
            step = step / 2
            continue
        beta = beta + step
        if tried - loglik <= tolerance:
            break
        loglik, step = tried, _times(_invert(information[0], is_fitted, 0.0), scores[0])
    return beta, loglik_null, score, is_fitted


@njit(nogil=True, cache=True, error_model="numpy")
def _derivatives(
    x: Floats,
    beta: Floats,
    patients: tuple[Floats, Ints, Ints],
    efron: bool,  # noqa: FBT001
    clock: Floats,
) -> tuple[float, Floats, Floats]:
    """Return the log likelihood, the score and the information, for patients by stratum and then falling time.

    With a `clock`, which has a value for each moment, also the last two weighted by it and by its square.
    """
    event, moments, strata = patients
    n, size = x.shape
    n_powers = 3 if len(clock) else 1
    loglik, scores, information = 0.0, np.zeros((n_powers, size)), np.zeros((n_powers, size, size))
    # Sums of risk times (1, x) times (1, x), over those at risk and over those who die at this moment.
    at_risk, dying = np.zeros((size + 1, size + 1)), np.zeros((size + 1, size + 1))
    row, died, mean = np.ones(size + 1), np.zeros(size), np.zeros(size)
    linear, n_deaths = _times(x, beta), 0
    highest = linear.max()
    for i in range(n):
        if i and strata[i] != strata[i - 1]:
            at_risk[:] = 0.0
        risk = np.exp(linear[i] - highest)
        for a in range(size):
            row[a + 1] = x[i, a]
            died[a] += event[i] * x[i, a]
        for a in range(size + 1):
            for b in range(a + 1):
                at_risk[a, b] += risk * row[a] * row[b]
                dying[a, b] += event[i] * risk * row[a] * row[b]
        loglik += event[i] * (linear[i] - highest)
        n_deaths += int(event[i])
        if not n_deaths or (i + 1 < n and moments[i + 1] == moments[i] and strata[i + 1] == strata[i]):
            continue
        for death in range(n_deaths):
            gone = death / n_deaths if efron else 0.0
            total, weight = at_risk[0, 0] - gone * dying[0, 0], 1.0
            loglik -= np.log(total)
            for a in range(size):
                mean[a] = (at_risk[a + 1, 0] - gone * dying[a + 1, 0]) / total
            for power in range(n_powers):
                for a in range(size):
                    scores[power, a] += weight * (died[a] / n_deaths - mean[a])
                    for b in range(a + 1):
                        second = (at_risk[a + 1, b + 1] - gone * dying[a + 1, b + 1]) / total
                        information[power, a, b] += weight * (second - mean[a] * mean[b])
                        information[power, b, a] = information[power, a, b]
                weight *= clock[moments[i]] if len(clock) else 1.0
        dying[:], died[:], n_deaths = 0.0, 0.0, 0
    return loglik, scores, information


@njit(nogil=True, cache=True, error_model="numpy")
def _transformed_times(times: Floats, moments: Ints, event: Floats, transform: int) -> Floats:
    """Return the time of each moment on the test's scale, centred on the deaths and of unit spread among them."""
    leaving, dying, clock = np.zeros(len(times)), np.zeros(len(times)), np.empty(len(times))
    for i in range(len(moments)):
        leaving[moments[i]] += 1
        dying[moments[i]] += event[i]
    earlier, surviving, mean, squares = 0.0, 1.0, 0.0, 0.0
    for moment, time in enumerate(times):
        choices = (1 - surviving, earlier + (leaving[moment] + 1) / 2, time, np.log(time) if time > 0 else 0.0)
        clock[moment] = choices[transform]
        mean += dying[moment] * clock[moment]
        surviving *= 1 - dying[moment] / max(len(moments) - earlier, 1)
        earlier += leaving[moment]
    n_deaths = dying.sum()
    for moment in range(len(times)):
        clock[moment] -= mean / n_deaths
        squares += dying[moment] * clock[moment] ** 2
    return clock / ((squares / n_deaths) ** 0.5 if squares > 0 else 1.0)


@njit(nogil=True, cache=True)
def _test_proportional(
    scores: Floats, information: Floats, inverse: Floats, is_fitted: Bools, variable_of: Ints, chisq: Floats, df: Floats
) -> None:
    """Fill in the score tests for adding each variable's product with the clock, then all of them."""
    size = len(variable_of)
    left = scores[1] - _times(information[1], _times(inverse, scores[0]))
    variance, chosen = information[2].copy(), is_fitted.copy()
    for a in range(size):
        explained = _times(information[1], _times(inverse, information[1, a]))
        for b in range(size):
            variance[a, b] -= explained[b]
    for variable in range(len(chisq)):
        for term in range(size):
            chosen[term] = is_fitted[term] and (variable_of[term] == variable or variable == len(chisq) - 1)
        own = _invert(variance, chosen, _COLLINEAR)
        chisq[variable] = _quadratic(own, left)
        for term in range(size):
            df[variable] += own[term, term] > 0


@njit(nogil=True, cache=True, error_model="numpy")
def _concordance(linear: Floats, patients: tuple[Floats, Ints, Ints]) -> float:
    """Return the share of comparable pairs in which the one at higher risk dies first; equal risks count a half."""
    event, moments, strata = patients
    order, ranks = np.argsort(linear), np.ones(len(linear), np.int64)
    for place in range(1, len(order)):
        ranks[order[place]] = ranks[order[place - 1]] + (linear[order[place]] > linear[order[place - 1]])
    tree = np.zeros(len(linear) + 1)  # Fenwick's, of the ranks of those who lived longer
    agreeing = pairs = counted = 0.0
    start = 0
    while start < len(linear):
        if start and strata[start] != strata[start - 1]:
            tree[:], counted = 0.0, 0.0
        stop = start
        while stop < len(linear) and moments[stop] == moments[start] and strata[stop] == strata[start]:
            stop += 1
        # Someone censored at a moment outlives those who die at it.
        for status in range(2):
            for i in range(start, stop if status else start):
                pairs += event[i] * counted
                for node in (ranks[i] - 1, ranks[i]):
                    while node:
                        agreeing += event[i] * tree[node] / 2
                        node &= node - 1
            for i in range(start, stop):
                node = ranks[i] if event[i] == status else len(tree)
                counted += event[i] == status
                while node < len(tree):
                    tree[node] += 1
                    node += node & -node
        start = stop
    return agreeing / pairs


@njit(nogil=True, cache=True)
def _invert(matrix: Floats, chosen: Bools, least: float) -> Floats:
    """Invert the chosen part of a symmetric matrix by sweeping. A term with a pivot under `least` is left at 0."""
    swept, size = matrix.copy(), len(matrix)
    for k in range(size):
        pivot = swept[k, k]
        scale = 1 / pivot if chosen[k] and pivot > max(least, 1e-12 * matrix[k, k], 0.0) else 0.0
        for a in range(size):
            for b in range(size):
                if a != k and b != k:
                    swept[a, b] -= swept[a, k] * swept[k, b] * scale
        for a in range(size):
            swept[a, k] *= -scale
            swept[k, a] *= scale
        swept[k, k] = scale
    return swept


@njit(nogil=True, cache=True)
def _times(matrix: Floats, vector: Floats) -> Floats:
    product = np.zeros(len(matrix))
    for a in range(len(matrix)):
        for b in range(len(vector)):
            product[a] += matrix[a, b] * vector[b]
    return product


@njit(nogil=True, cache=True)
def _quadratic(matrix: Floats, vector: Floats) -> float:
    return (_times(matrix, vector) * vector).sum()
