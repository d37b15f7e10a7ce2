"""The expression filter: whether a gene's expression falls as a feature's methylation rises."""

import numpy as np

from cisomics._stats.regression import Fits, is_constant, regress
from cisomics._stats.skipping import first_reason
from cisomics._types import Floats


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
