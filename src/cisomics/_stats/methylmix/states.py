"""From fitted components to states: DM-values, cut points and each feature's call."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cisomics._stats.methylmix import flip_over, mixture
from cisomics._stats.methylmix.fit import RUN_HIGH, RUN_LABEL, RUN_LOW, RUN_SIZE, RUN_SUM, Mixtures
from cisomics._stats.multiple_testing import benjamini_hochberg
from cisomics._types import Floats, Ints

StateTest = Literal["fdr", "pvalue", "none"]

_MAX_FDR, _MAX_PVALUE = 0.05, 0.01


@dataclass(frozen=True)
class States:
    """Features x states in rising order of methylation (NaN past a feature's last), and one value a feature."""

    per_state: dict[str, Floats]
    per_feature: dict[str, np.ndarray]
    bic: Floats
    cuts: Floats  # a value at or above cuts[:, k] is in a state above k


def call_states(fits: Mixtures, *, has_reference: bool, test: StateTest, min_difference: float) -> States:
    """Give each component its DM-value, then make the labels monotone."""
    components = np.arange(fits.a.shape[1])
    exists = components < fits.n_states[:, None]
    labels = fits.runs[..., RUN_LABEL].astype(np.int64)
    fitted_sizes, means = _sizes_and_means(fits.runs, labels, components)
    padj = benjamini_hochberg(fits.pvalue)
    dm_values = means - fits.reference_mean[:, None] if has_reference else means
    if has_reference and test != "none":
        passes = padj < _MAX_FDR if test == "fdr" else fits.pvalue < _MAX_PVALUE
        dm_values = np.where(passes & (np.abs(dm_values) > min_difference), dm_values, 0)
    dm_values = np.nan_to_num(dm_values)

    n_runs = np.count_nonzero(fits.runs[..., RUN_SIZE], axis=1)
    for feature in np.flatnonzero(n_runs > np.count_nonzero(fitted_sizes, axis=1)):
        rows = fits.runs[feature, : n_runs[feature]].tolist()
        runs = [flip_over.Run(int(row[RUN_LABEL]), row[RUN_SIZE], row[RUN_SUM]) for row in rows]
        flip_over.repair(runs, dm_values[feature].tolist())
        labels[feature, : len(runs)] = [run.label for run in runs]

    sizes, final_means = _sizes_and_means(fits.runs, labels, components)
    order = np.argsort(np.where(sizes > 0, final_means, fits.a / (fits.a + fits.b)), axis=1, kind="stable")
    columns = {"dm_value": dm_values, "n": sizes, "mean": means, "a": fits.a, "b": fits.b, "weight": fits.weight}
    columns |= {"pvalue": fits.pvalue, "padj": padj}
    hyper, hypo = ((sizes * (sign * dm_values > 0)).sum(axis=1) * has_reference for sign in (1, -1))
    is_called = (fits.n_states > 0) & has_reference
    return States(
        per_state={name: np.take_along_axis(np.where(exists, v, np.nan), order, axis=1) for name, v in columns.items()},
        per_feature={
            "n_states": fits.n_states,
            "direction": np.array(["none", "hyper", "hypo", "dual"], dtype=object)[(hyper > 0) + 2 * (hypo > 0)],
            "prevalence": (hyper + hypo) / np.where(is_called, fits.n_values, np.nan),
            "reference_mean": fits.reference_mean,
            "log_likelihood": fits.report[:, mixture.LOG_LIKELIHOOD],
            "converged": fits.report[:, mixture.CONVERGED] == 1,
        },
        bic=fits.bic,
        cuts=_cuts(fits, np.take_along_axis(np.argsort(order, axis=1), labels, axis=1)),
    )


def label_samples(values: Floats, cuts: Floats) -> Ints:
    """Return the state of samples x features, -1 where missing."""
    states = np.zeros(values.shape, np.int8)
    for cut in cuts.T:
        states += values >= cut
    return np.where(np.isnan(values), np.int8(-1), states)


def _sizes_and_means(runs: Floats, labels: Ints, components: Ints) -> tuple[Floats, Floats]:
    belongs = labels[..., None] == components
    sizes, totals = ((runs[..., field, None] * belongs).sum(axis=1) for field in (RUN_SIZE, RUN_SUM))
    return sizes, totals / np.where(sizes > 0, sizes, np.nan)


def _cuts(fits: Mixtures, run_states: Ints) -> Floats:
    """Cut midway between neighbouring states. Beside an empty outer state, cut outside [0, 1]."""
    boundaries = np.arange(fits.a.shape[1] - 1)
    is_run, is_above = fits.runs[..., RUN_SIZE, None] > 0, run_states[..., None] > boundaries
    below = np.where(is_run & ~is_above, fits.runs[..., RUN_HIGH, None], -3).max(axis=1)
    above = np.where(is_run & is_above, fits.runs[..., RUN_LOW, None], 4).min(axis=1)
    return np.where(boundaries + 1 < fits.n_states[:, None], (below + above) / 2, np.nan)
