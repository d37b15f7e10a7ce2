"""Plain differential methylation, the baseline that MethylMix is compared with."""

from typing import Literal

import numpy as np

from cisomics import _data
from cisomics._blocks import CACHED_FEATURES, count_workers
from cisomics._genome import feature_table
from cisomics._messages import check_fractions, logger
from cisomics._stats.methylmix import compare_groups, differs
from cisomics._types import Flavor, Floats
from cisomics.tl._flavors import resolve_flavor


def differential_methylation(
    data: _data.Data,
    *,
    groupby: str = "sample_type",
    reference: _data.Labels = "normal",
    case: _data.Labels | None = None,
    min_difference: float = 0.1,
    flavor: Flavor = "default",
    test: Literal["fdr", "pvalue"] | None = None,
    mod: str = "methylation",
    layer: str | None = None,
    mask_obs: _data.Mask = None,
    mask_var: _data.Mask = None,
    n_jobs: int | None = None,
    key_added: str = "differential_methylation",
    copy: bool = False,
) -> _data.Data | None:
    """Compare all the cases with the reference, feature by feature, by Wilcoxon's rank-sum test.

    This is what MethylMix would do with one state and no expression. It misses changes in a few of the tumours, and
    keeps those that do nothing.

    Parameters
    ----------
    data, groupby, reference, case, mod, mask_obs, mask_var, n_jobs, key_added, copy
        As for :func:`cisomics.tl.methylmix`.
    min_difference
        The means have to differ by more than this.
    flavor
        Presets `test`.
    test
        A feature passes at q < 0.05 (`"fdr"`, default) or at p < 0.01 (`"pvalue"`, published).
    layer
        A layer to use in place of `.X`.

    Returns
    -------
    `None`, or the copy. Writes `tests` to the modality's `.uns[key_added]`, for
    :func:`cisomics.get.differential_methylation`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.differential_methylation(mdata)
    >>> sorted(set(co.get.differential_methylation(mdata)["direction"]))
    ['hyper', 'hypo', 'none']
    """
    data = _data.editable(data, copy=copy)
    options = resolve_flavor("differential_methylation", flavor, test=test)
    check_fractions(min_difference=min_difference)
    signal, workers = _data.modality(data, mod), count_workers(n_jobs)
    _data.check_key_is_free(signal, key_added, "differential_methylation")
    cases, normals = _data.case_and_reference_samples(signal, groupby, case, reference, mask_obs)
    if not len(normals):
        msg = "`reference` has to name the group to compare with."
        raise ValueError(msg)
    features = np.flatnonzero(signal.feature_mask(mask_var))
    matrix = signal.matrix(cases.append(normals), layer).select(columns=features)
    _data.check_beta_values(matrix, signal, n_jobs=workers)

    def work(block: Floats, _: slice) -> Floats:
        return compare_groups(*(np.ascontiguousarray(part.T, np.float64) for part in np.split(block, [len(cases)])))

    blocks = matrix.map(work, n_jobs=workers, label="Differential methylation", width=CACHED_FEATURES)
    mean, reference_mean, pvalue = np.hstack([np.empty((3, 0)), *blocks])
    difference = mean - reference_mean
    padj, passes = differs(difference, pvalue, options["test"], min_difference)
    tests = feature_table(signal.var.iloc[features])
    tests = tests.assign(mean=mean, reference_mean=reference_mean, difference=difference, pvalue=pvalue, padj=padj)
    tests["direction"] = np.array(["none", "hyper", "hypo"], object)[passes * (1 + (difference < 0))]
    params = options | {"groupby": groupby, "reference": reference, "case": case, "min_difference": min_difference}
    params |= {"flavor": flavor, "mod": mod, "layer": layer, "samples": cases, "reference_samples": normals}
    _data.store_result(signal.adata, key_added, tool="differential_methylation", params=params, tests=tests)
    logger.info(
        "Differential methylation: %d of %d features differ. See uns[%r] of %s.",
        passes.sum(),
        len(tests),
        key_added,
        signal,
    )
    return data if copy else None
