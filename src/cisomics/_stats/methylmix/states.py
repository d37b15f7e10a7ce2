"""From fitted components to states: DM-values, cut points and each feature's call."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cisomics._stats.beta_states import log_density
from cisomics._stats.methylmix import flip_over, mixture
from cisomics._stats.methylmix.fit import RUN_HIGH, RUN_LABEL, RUN_LOW, RUN_SIZE, RUN_SUM, Mixtures
from cisomics._stats.multiple_testing import benjamini_hochberg
from cisomics._types import Bools, Floats, Ints

StateTest = Literal["fdr", "pvalue", "none"]

_MAX_FDR, _MAX_PVALUE = 0.05, 0.01
_BISECTIONS = 10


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
    dm_values = means - fits.reference_mean[:, None] if has_reference else means
    padj, passes = differs(dm_values, fits.pvalue, test, min_difference)
    if has_reference and test != "none":
        dm_values = np.where(passes, dm_values, 0)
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
        cuts=_cuts(fits, labels, np.take_along_axis(np.argsort(order, axis=1), labels, axis=1)),
    )


def differs(differences: Floats, pvalues: Floats, test: StateTest, min_difference: float) -> tuple[Floats, Bools]:
    """Return the adjusted p-values, and which differences from the reference are significant and large enough."""
    padj = benjamini_hochberg(pvalues)
    return padj, (padj < _MAX_FDR if test == "fdr" else pvalues < _MAX_PVALUE) & (np.abs(differences) > min_difference)


def _sizes_and_means(runs: Floats, labels: Ints, components: Ints) -> tuple[Floats, Floats]:
    belongs = labels[..., None] == components
    sizes, totals = ((runs[..., field, None] * belongs).sum(axis=1) for field in (RUN_SIZE, RUN_SUM))
    return sizes, totals / np.where(sizes > 0, sizes, np.nan)


def _cuts(fits: Mixtures, run_components: Ints, run_states: Ints) -> Floats:
    """Cut between neighbouring states' values, where their densities cross. Beside an empty outer one, past [0, 1]."""
    boundaries = np.arange(fits.a.shape[1] - 1)
    is_run, is_above = fits.runs[..., RUN_SIZE, None] > 0, run_states[..., None] > boundaries
    lower = np.where(is_run & ~is_above, fits.runs[..., RUN_HIGH, None], -3)
    upper = np.where(is_run & is_above, fits.runs[..., RUN_LOW, None], 4)
    below, above = lower.max(axis=1), upper.min(axis=1)
    sides = np.array([np.take_along_axis(run_components, run, axis=1) for run in (lower.argmax(1), upper.argmin(1))])
    shapes = [np.take_along_axis(values[None], sides, axis=2) for values in (fits.a, fits.b, fits.weight)]

    def upper_leads(x: Floats) -> Bools:
        return np.less(*log_density(x, *shapes))

    middle = (below + above) / 2
    # Where labels were repaired, the densities do not cross between the states.
    crosses = (below >= 0) & (above <= 1) & ~upper_leads(below) & upper_leads(above)
    for _ in range(_BISECTIONS):
        x = (below + above) / 2
        below, above = np.where(upper_leads(x), [below, x], [x, above])
    cuts = np.where(crosses, (below + above) / 2, middle)
    return np.where(boundaries + 1 < fits.n_states[:, None], cuts, np.nan)
