"""Tests of features, components or sample columns against phenotypes."""

from collections.abc import Sequence
from typing import get_args

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import CACHED_FEATURES, count_workers, single_threaded_blas
from cisomics._messages import check_choice, check_count, examples, logger
from cisomics._stats.association import Test, associate
from cisomics._stats.multiple_testing import CORRECTIONS, Correction
from cisomics._types import Floats


def association(
    data: _data.Data,
    features: str | Sequence[str] | None,
    phenotypes: str | Sequence[str],
    *,
    test: Test | None = None,
    cohort: str | None = None,
    correction: Correction = "bh",
    n_components: int = 10,
    mod: str | None = None,
    layer: str | None = None,
    mask_obs: _data.Mask = None,
    n_jobs: int | None = None,
    key_added: str = "association",
    copy: bool = False,
) -> _data.Data | None:
    """Test components, region sets' signals or any other features against phenotypes, overall or in each cohort.

    Parameters
    ----------
    data
        A MuData or an AnnData, such as that of :func:`cisomics.get.cocoa_signal`.
    features
        Names of features, numeric columns of `.obs`, or keys of `.obsm` such as `"X_pca"`. `None` is all features.
    phenotypes
        Columns of `.obs`. Each test uses the samples that have both values.
    test
        By default `"wilcoxon"` for two groups, `"spearman"` for numbers and ordered levels, and `"kruskal"`
        (Kruskal-Wallis) for more groups. Or `"pearson"`.
    cohort
        A column of `.obs`: test in each of its groups apart.
    correction
        `"bh"` or `"holm"`, over all features and cohorts of one phenotype.
    n_components
        How many columns of an embedding to use.
    mod
        The modality; by default methylation, or else the one that has the features.
    layer
        A layer to use in place of `.X`.
    mask_obs
        The samples to use. By default the tumours, unless the phenotype does not vary among them.
    n_jobs
        Threads; by default all cores.
    key_added
        Where results are stored.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    `None`, or the copy. Writes `tests` to `data.uns[key_added]`, for :func:`cisomics.get.association`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.pca(mdata, 4)
    >>> co.tl.association(mdata, "X_pca", ["subtype", "sex"])
    >>> co.get.association(mdata).query("padj < 0.001")["phenotype"].unique().tolist()
    ['subtype']
    """
    data = _data.editable(data, copy=copy)
    _data.check_key(data, key_added)
    check_choice("test", test, [None, *get_args(Test)])
    check_choice("correction", correction, CORRECTIONS)
    check_count("n_components", n_components, 1)
    names, workers = _data.as_names(phenotypes), count_workers(n_jobs)
    if not names:
        msg = "`phenotypes` is empty. Name columns of `.obs`."
        raise ValueError(msg)
    variables = _data.find_variables(data, features, mod, names + _data.as_names(cohort), n_components=n_components)

    tables, used = [], set()
    for name in names:
        column = variables.mod.column(name)
        samples = _data.phenotype_samples(variables.mod, column, mask_obs)
        phenotype, chosen = _coded(column[samples].dropna(), test)
        parts = []
        for label, own in _data.cohorts(variables.mod, cohort, phenotype.index.sort_values()).items():
            n, effect, pvalue = _test_all(variables, phenotype[own], chosen, layer, workers)
            columns = {"feature": variables.names, "phenotype": name, "cohort": label, "test": chosen}
            parts.append(pd.DataFrame(columns | {"n": n.astype(np.int64), "effect": effect, "pvalue": pvalue}))
            used.update(own)
        table = pd.concat(parts, ignore_index=True)
        tables.append(table.assign(padj=CORRECTIONS[correction](table["pvalue"].to_numpy())))
    tests = pd.concat(tables, ignore_index=True)
    params = {
        "phenotypes": names,
        "cohort": cohort,
        "correction": correction,
        "mod": variables.mod.name,
        "layer": layer,
    }
    _data.store_result(data, key_added, tool="association", params=params | {"samples": sorted(used)}, tests=tests)
    logger.info("Association: %d tests on %d samples. See uns[%r].", tests["pvalue"].count(), len(used), key_added)
    return data if copy else None


def _coded(column: pd.Series, test: Test | None) -> tuple[pd.Series, Test]:
    """Choose the test, and give the phenotype as the numbers that it needs."""
    values = _data.numbers_or_levels(column)
    n_levels, is_labels = values.nunique(), isinstance(values.dtype, pd.CategoricalDtype)
    has_order = not is_labels or values.cat.ordered or n_levels == 2
    test = test or ("wilcoxon" if n_levels == 2 else "spearman" if has_order else "kruskal")
    subject = f"Phenotype {column.name!r} has {n_levels} distinct values ({examples(values.unique())})"
    if n_levels < 2:
        msg = f"{subject} in the {len(values)} samples used. It has to vary; check that the sample names match."
    elif test == "wilcoxon" and n_levels > 2:
        msg = f'{subject}, but the Wilcoxon test compares two. Use "kruskal" or "spearman".'
    elif test in ("spearman", "pearson") and not has_order:
        msg = f"{subject} without an order. Make it numbers, or `pd.Categorical(column, levels, ordered=True)`."
    elif test in ("spearman", "pearson") and not is_labels:
        return values, test
    else:
        levels = _data.as_groups(values)
        logger.info("Coding phenotype %r as 0, 1, ... for %s.", column.name, examples(levels.cat.categories, 8))
        return levels.cat.codes.astype(np.float64), test
    raise ValueError(msg)


def _test_all(variables: _data.Variables, phenotype: pd.Series, test: Test, layer: str | None, n_jobs: int) -> Floats:
    """Return the number of samples, the effect and the p-value of each variable."""

    def work(values: Floats, *_: slice) -> Floats:
        return np.array(associate(np.ascontiguousarray(values.T, np.float64), phenotype.to_numpy(), test))

    found = np.empty((3, len(variables.names)))
    if variables.columns:
        numbers = np.column_stack([_numbers(column[phenotype.index]) for column in variables.columns.values()])
        found[:, variables.names.isin(list(variables.columns))] = work(numbers)
    if len(variables.positions):
        matrix = variables.mod.matrix(phenotype.index, layer).select(columns=variables.positions)
        with single_threaded_blas():
            blocks = list(matrix.map(work, n_jobs=n_jobs, label="Association", width=CACHED_FEATURES))
        found[:, variables.feature_places] = np.hstack(blocks)
    return found


def _numbers(column: pd.Series) -> Floats:
    values = _data.numbers_or_levels(column)
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return values.to_numpy()
    if not values.cat.ordered and values.nunique() > 2:
        msg = f"Feature {column.name!r} holds labels ({examples(values.cat.categories)}). Give it as a phenotype."
        raise ValueError(msg)
    return values.cat.codes.where(values.notna()).to_numpy(np.float64)
