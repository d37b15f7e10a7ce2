"""The expression filter: whether a gene's expression falls as a feature's methylation rises."""

import numpy as np

from cisomics._stats.regression import Fits, is_constant, regress
from cisomics._stats.skipping import first_reason
from cisomics._types import Floats

_ALIASED = 1e-11


def regress_expression(methylation: Floats, expression: Floats, covariates: Floats) -> dict[str, np.ndarray]:
    """Fit pairs x samples of expression on methylation and covariates. `r2` is the partial R² of methylation."""
    bounds = np.arange(len(methylation) + 1)
    fits = Fits(regress(expression, bounds, methylation, bounds, covariates).table[..., 0])
    problems = {
        "infinite expression values": np.isinf(expression).any(axis=1),
        "constant methylation": is_constant(methylation),
        "constant expression": is_constant(expression),
        "too few samples with both methylation and expression": np.isnan(fits.beta),
    }
    r2 = fits.t**2 / (fits.t**2 + fits.df)
    return {"slope": fits.beta, "r2": r2, "pvalue": fits.pvalue, "n": fits.n, "skipped": first_reason(problems)}


def cross_validated_r2(methylation: Floats, expression: Floats, covariates: Floats) -> Floats:
    """Return the share by which methylation lowers the squared error of predicting each sample from the others."""
    is_known = np.isfinite(methylation + expression)
    residuals, leverage = np.where(is_known, expression, 0), np.zeros(is_known.shape)
    basis: list[Floats] = []
    fits: list[tuple[Floats, Floats]] = []
    for term in (np.ones(1), *(covariates - covariates.mean(axis=1, keepdims=True)), methylation):
        column = np.where(is_known, term, 0)
        whole = np.vecdot(column, column)
        for earlier in basis:
            column -= earlier * np.vecdot(column, earlier)[:, None]
        left = np.vecdot(column, column)
        column /= np.sqrt(np.where(left > _ALIASED * whole, left, np.inf))[:, None]
        basis.append(column)
        residuals, leverage = residuals - column * np.vecdot(column, residuals)[:, None], leverage + column**2
        fits = [*fits[-1:], (residuals, 1 - leverage)]
    # A sample that is alone in its level of a covariate cannot be predicted by either model.
    can_predict = fits[0][1] > _ALIASED
    without, full = (((own / room.clip(_ALIASED) * can_predict) ** 2).sum(axis=1) for own, room in fits)
    return 1 - full / np.where(without > 0, without, np.nan)
