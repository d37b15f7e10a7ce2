"""Survival by group: Kaplan-Meier curves and the log-rank test. It does without numba, so that `get` may use it."""

import numpy as np
from scipy import special

from cisomics._types import Bools, Floats, Ints

Z_95 = float(special.ndtri(0.975))
_HALF_WITHIN = 1e-8


def curve(time: Floats, event: Bools) -> dict[str, np.ndarray]:
    """Return the estimate at each distinct time, with Greenwood's standard error of its log, and 95% limits."""
    times, moments = np.unique(time, return_inverse=True)
    leaving, dying = np.bincount(moments), np.bincount(moments[event], minlength=len(times))
    at_risk = np.cumsum(leaving[::-1])[::-1]
    survival = np.cumprod(1 - dying / at_risk)
    with np.errstate(divide="ignore", invalid="ignore"):
        se = np.sqrt(np.cumsum(dying / (at_risk * (at_risk - dying))))
        margin = np.where(survival > 0, np.exp(Z_95 * se), np.nan)
    counts = {"time": times, "n_risk": at_risk, "n_event": dying, "n_censor": leaving - dying}
    limits = {"lower": survival / margin, "upper": np.minimum(survival * margin, 1)}
    return counts | {"survival": survival, "se_log_survival": se} | limits


def median(times: Floats, survival: Floats) -> float:
    """Return when a curve falls to a half; if it stays there a while, the middle of that stretch."""
    reached, passed = (times[survival < 0.5 + margin] for margin in (_HALF_WITHIN, -_HALF_WITHIN))
    return float((reached[0] + (passed if len(passed) else reached)[0]) / 2) if len(reached) else np.nan


def log_rank(groups: Ints, time: Floats, event: Bools, strata: Ints) -> tuple[Floats, Floats, Ints]:
    """Test each row of features x patients of group numbers, where -1 leaves a patient out.

    Return features x groups of expected events, and each feature's chi-squared and its degrees of freedom.
    """
    size = max(1, int(groups.max()) + 1)
    observed, expected = np.zeros((2, len(groups), size))
    variance = np.zeros((len(groups), size, size))
    for stratum in np.unique(strata[event]):
        patients = np.flatnonzero(strata == stratum)
        patients = patients[np.argsort(-time[patients])]
        # The last patient of each time at which someone dies: all up to there are at risk.
        lasts = np.searchsorted(-time[patients], np.unique(-time[patients[event[patients]]]), "right") - 1
        is_member = groups[:, None, patients] == np.arange(size)[:, None]
        at_risk = np.cumsum(is_member, axis=2, dtype=np.int32)[:, :, lasts]
        dead = np.cumsum(is_member & event[patients], axis=2, dtype=np.int32)[:, :, lasts]
        total, deaths = at_risk.sum(axis=1, keepdims=True), np.diff(dead.sum(axis=1, keepdims=True), prepend=0)
        shares = at_risk / np.maximum(total, 1)
        spread = shares * (deaths * (total - deaths) / np.maximum(total - 1, 1))
        observed += dead[:, :, -1]
        expected += (shares * deaths).sum(axis=2)
        variance += spread.sum(axis=2)[:, :, None] * np.eye(size) - spread @ shares.transpose(0, 2, 1)
    sizes, axes = np.linalg.eigh(variance)
    is_free = sizes > 1e-10
    excess = np.einsum("fg,fga->fa", observed - expected, axes)
    return expected, (excess**2 / np.where(is_free, sizes, np.inf)).sum(axis=1), is_free.sum(axis=1)
