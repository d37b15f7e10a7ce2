"""EM for mixtures of beta distributions, and the search for the number of components.

A feature arrives sorted, as `data`: rows of log x, log(1 - x) and a weight that is 0 on the padding.
A model is an array with a row for each of `A`, `B`, `WEIGHT` and `OFFSET`, and a column for each component.

The steps of EM are inlined into `fit_mixtures`. Otherwise a freshly compiled run and a cached one call differently
optimised copies of them, whose rounding EM magnifies.
"""

import math

import numpy as np
from numba import njit

from cisomics._types import Floats, Ints

A, B, WEIGHT, OFFSET = range(4)
LOG_LIKELIHOOD, CONVERGED = range(2)
MAX_ITERATIONS = 100
# Rows are padded to this multiple, so that no loop ends in slow scalar steps.
PADDING = 32

_MEAN_TOLERANCE = 1e-6
_MIN_GAP = 0.1
_MIN_SIZE = 2.5
_MAX_PRECISION, _UNLIMITED_PRECISION = 1e4, 1e8
_TAIL_QUANTILE = 0.05
_FEWEST_BINS, _MOST_BINS = 64, 256


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})
def _exp(x: float) -> float:
    """Return exp(x) for x <= 0, to 1e-11. Unlike the library's, this compiles to vector instructions."""
    x = max(x, -300.0)
    # Adding 1.5 * 2^52 rounds to a whole number and leaves it in the low bits.
    shifted = x * 1.4426950408889634 + 6755399441055744.0
    r = x - (shifted - 6755399441055744.0) * 0.6931471805599453
    series = 1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * (1 / 362880)))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * series)))))
    return series * np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"}, forceinline=True)
def gamma_terms(x: float) -> tuple[float, float, float]:
    """Return log-gamma, digamma and trigamma, from one logarithm and their asymptotic series."""
    log_gamma = digamma = trigamma = 0.0
    if x < 8:
        product = 1.0
        for _ in range(8):
            step = 1 / x
            product, digamma, trigamma, x = product * x, digamma - step, trigamma + step * step, x + 1
        log_gamma = -math.log(product)
    log, r = math.log(x), 1 / x
    s = r * r
    log_gamma += (
        (x - 0.5) * log - x + 0.9189385332046728 + r * (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680))))
    )
    digamma += log - r / 2 - s * (1 / 12 - s * (1 / 120 - s * (1 / 252 - s * (1 / 240))))
    trigamma += r + s / 2 + r * s * (1 / 6 - s * (1 / 30 - s * (1 / 42 - s * (1 / 30))))
    return log_gamma, digamma, trigamma


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"}, forceinline=True)
def fit_shapes(mean_u: float, mean_v: float, a: float, b: float, cap: float) -> tuple[float, float, float]:
    """Maximise a beta likelihood under a + b <= cap, by Newton steps from (a, b). Also return log B(a, b)."""
    log_beta = 0.0
    for _ in range(200):
        log_a, psi_a, curve_a = gamma_terms(a)
        log_b, psi_b, curve_b = gamma_terms(b)
        log_sum, psi_sum, curve_sum = gamma_terms(a + b)
        slope_a, slope_b = mean_u - psi_a + psi_sum, mean_v - psi_b + psi_sum
        scale = 1 / (curve_a * curve_b - curve_sum * (curve_a + curve_b))
        step_a = ((curve_b - curve_sum) * slope_a + curve_sum * slope_b) * scale
        step_b = ((curve_a - curve_sum) * slope_b + curve_sum * slope_a) * scale
        if a + b + step_a + step_b > cap:
            room = cap - a - b
            step_a = (slope_a - slope_b + curve_b * room) / (curve_a + curve_b)
            step_b = room - step_a
        while a + step_a <= 0 or b + step_b <= 0:
            step_a, step_b = step_a / 2, step_b / 2
        # The last step is small, so a Taylor expansion saves evaluating the functions again.
        log_beta = log_a + log_b - log_sum + (psi_a - psi_sum) * step_a + (psi_b - psi_sum) * step_b
        log_beta += (curve_a * step_a**2 + curve_b * step_b**2 - curve_sum * (step_a + step_b) ** 2) / 2
        a, b = a + step_a, b + step_b
        if abs(step_a) < 1e-3 * a and abs(step_b) < 1e-3 * b:
            break
    return a, b, log_beta


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nnan", "nsz"}, forceinline=True)
def _expect(data: Floats, model: Floats, k: int, sums: Floats, work: Floats) -> None:
    """E-step. Leaves in `work` each component's density relative to the largest, then that largest's log."""
    n, peak, total = data.shape[1], len(work) - 2, len(work) - 1
    for c in range(k):
        a, b, offset = model[A, c] - 1, model[B, c] - 1, model[OFFSET, c]
        for i in range(n):
            value = offset + a * data[0, i] + b * data[1, i]
            work[c, i] = value
            work[peak, i] = value if c == 0 else max(value, work[peak, i])
    for c in range(k):
        for i in range(n):
            value = _exp(work[c, i] - work[peak, i])
            work[c, i] = value
            work[total, i] = value if c == 0 else value + work[total, i]
    for i in range(n):
        work[total, i] = data[2, i] / work[total, i]
    for c in range(k):
        size = sum_u = sum_v = 0.0
        for i in range(n):
            share = work[c, i] * work[total, i]
            size, sum_u, sum_v = size + share, sum_u + share * data[0, i], sum_v + share * data[1, i]
        sums[0, c], sums[1, c], sums[2, c] = size, sum_u, sum_v


@njit(nogil=True, cache=True, error_model="numpy", forceinline=True)
def _run_em(data: Floats, pooled: Floats, edges: Ints, cap: float, model: Floats, work: Floats) -> tuple[float, bool]:
    """Start from the groups between `edges` and iterate on `pooled`.

    Return the log-likelihood of `data`, and whether EM converged.
    """
    k, n = len(edges) - 1, edges[-1]
    sums = np.zeros((3, k))
    for c in range(k):
        if edges[c] >= edges[c + 1]:
            return -np.inf, False
        for i in range(edges[c], edges[c + 1]):
            sums[0, c], sums[1, c], sums[2, c] = sums[0, c] + 1, sums[1, c] + data[0, i], sums[2, c] + data[1, i]
        # Geometric means give shapes close to the maximum.
        low, high = math.exp(sums[1, c] / sums[0, c]), math.exp(sums[2, c] / sums[0, c])
        spread = max(2 * (1 - low - high), 1 / (cap - 2))
        model[A, c], model[B, c] = 0.5 + low / spread, 0.5 + high / spread
    iteration, moved = 0, 1.0
    while iteration < MAX_ITERATIONS and moved >= _MEAN_TOLERANCE:
        moved = 0.0 if iteration else 1.0
        for c in range(k):
            size, before = sums[0, c], model[A, c] / (model[A, c] + model[B, c])
            if not size > 1e-9:
                return -np.inf, False
            a, b, log_beta = fit_shapes(sums[1, c] / size, sums[2, c] / size, model[A, c], model[B, c], cap)
            model[A, c], model[B, c], model[WEIGHT, c] = a, b, size / n
            model[OFFSET, c] = math.log(size / n) - log_beta
            moved = max(moved, abs(a / (a + b) - before))
        _expect(pooled, model, k, sums, work)
        iteration += 1
    _expect(data, model, k, sums, work)
    log_likelihood, product = 0.0, 1.0
    for i in range(n):
        log_likelihood, product = log_likelihood + work[-2, i], product * work[-1, i]
        if product < 1e-200:
            log_likelihood, product = log_likelihood - math.log(product), 1.0
    return log_likelihood - math.log(product), moved < _MEAN_TOLERANCE


@njit(nogil=True, cache=True)
def _pool(x: Floats, data: Floats) -> Floats:
    """Replace close values by one weighted point with their mean logs, which keeps the M-step exact.

    Bins are even in sqrt(x) - sqrt(1 - x), on which a beta distribution is about as wide wherever its mean lies.
    """
    n_bins = min(max(len(x) // 8 // PADDING * PADDING, _FEWEST_BINS), _MOST_BINS)
    if len(x) <= n_bins:
        return data
    low, high = math.sqrt(x[0]) - math.sqrt(1 - x[0]), math.sqrt(x[-1]) - math.sqrt(1 - x[-1])
    scale = n_bins / (high - low + 1e-9)
    pooled = np.zeros((3, n_bins))
    for i, value in enumerate(x):
        place = min(int((math.sqrt(value) - math.sqrt(1 - value) - low) * scale), n_bins - 1)
        for row in range(3):
            pooled[row, place] += data[row, i]
    for place in range(n_bins):
        for row in range(2):
            pooled[row, place] /= max(pooled[2, place], 1)
    return pooled


@njit(nogil=True, cache=True)
def _start_edges(x: Floats, k: int, start: int, wide: bool) -> Ints:  # noqa: FBT001
    """Cut sorted values at equal quantiles (start 0), or set apart the lowest (1) or highest (2) few."""
    edges = np.full(k + 1, len(x), np.int64)
    edges[0] = 0
    for cut in range(1, k):
        if start == 0:
            quantile = cut / k
        elif start == 1:
            quantile = _TAIL_QUANTILE if cut == 1 else (cut - 1) / (k - 1)
        else:
            quantile = 1 - _TAIL_QUANTILE if cut == k - 1 else cut / (k - 1)
        # A value equal to the cut goes up. The cut is above x[i] for any i below its (fractional) position.
        position = math.ceil((len(x) - 1) * quantile - 1e-9)
        edges[cut] = np.searchsorted(x, x[position])
        if wide and edges[cut] <= edges[cut - 1] < len(x):
            edges[cut] = np.searchsorted(x, x[edges[cut - 1]], side="right")
    return edges


@njit(nogil=True, cache=True)
def _is_admissible(model: Floats, k: int, min_weight: float) -> bool:
    for c in range(k):
        mean = model[A, c] / (model[A, c] + model[B, c])
        if k > 1 and model[WEIGHT, c] < min_weight:
            return False
        for other in range(c):
            if not abs(mean - model[A, other] / (model[A, other] + model[B, other])) > _MIN_GAP:
                return False
    return True


@njit(nogil=True, cache=True, forceinline=True)
def select_model(
    x: Floats,
    data: Floats,
    wide: bool,  # noqa: FBT001
    chosen: Floats,
    bic: Floats,
    report: Floats,
) -> int:
    """Choose the number of components by BIC, return it, and fill `chosen`, `bic` and `report`.

    A wide search tries every number from three starts. Otherwise one start is tried, until a number is refused.
    """
    n, n_chosen, lowest = len(x), 0, np.inf
    model, work = np.empty(chosen.shape), np.empty((len(bic) + 2, data.shape[1]))
    cap, min_weight = (_MAX_PRECISION, _MIN_SIZE / n) if wide else (_UNLIMITED_PRECISION, 0.0)
    pooled = _pool(x, data) if wide else data
    for k in range(1, len(bic) + 1):
        for start in range(3 if wide and k > 1 else 1):
            edges = _start_edges(x, k, start, wide)
            log_likelihood, converged = _run_em(data, pooled, edges, cap, model, work)
            if not (np.isfinite(log_likelihood) and _is_admissible(model, k, min_weight)):
                continue
            score = -2 * log_likelihood + (3 * k - 1) * math.log(n)
            bic[k - 1] = score if np.isnan(bic[k - 1]) else min(score, bic[k - 1])
            if score < lowest:
                n_chosen, lowest = k, score
                for row in range(len(model)):
                    for c in range(k):
                        chosen[row, c] = model[row, c]
                report[LOG_LIKELIHOOD], report[CONVERGED] = log_likelihood, converged
        if not wide and n_chosen < k:
            break
    return n_chosen


@njit(nogil=True, cache=True)
def fit_mixtures(
    ordered: Floats,
    log_x: Floats,
    log_rest: Floats,
    counts: Ints,
    max_states: int,
    wide: bool,  # noqa: FBT001
) -> tuple[Ints, Floats, Floats, Floats, Ints]:
    """Fit each row's first `counts` values. Return sizes, models, BIC, reports, and each value's component."""
    n_features = len(ordered)
    n_states, models = np.zeros(n_features, np.int64), np.full((n_features, 4, max_states), np.nan)
    bic, reports = np.full((n_features, max_states), np.nan), np.full((n_features, 2), np.nan)
    labels = np.full(ordered.shape, -1, np.int8)
    for f in range(n_features):
        n = counts[f]
        if n == 0:
            continue
        data = np.empty((3, -(-n // PADDING) * PADDING))
        for i in range(data.shape[1]):
            data[0, i], data[1, i], data[2, i] = log_x[f, min(i, n - 1)], log_rest[f, min(i, n - 1)], i < n
        model = models[f]
        n_states[f] = select_model(ordered[f, :n], data, wide, model, bic[f], reports[f])
        for i in range(n):
            highest = -np.inf
            for c in range(n_states[f]):
                density = model[OFFSET, c] + (model[A, c] - 1) * data[0, i] + (model[B, c] - 1) * data[1, i]
                if density > highest:
                    highest, labels[f, i] = density, c
    return n_states, models, bic, reports, labels
