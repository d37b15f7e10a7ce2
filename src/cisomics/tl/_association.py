"""Tests of features, components or sample columns against phenotypes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import CACHED_FEATURES, count_workers, single_threaded_blas
from cisomics._messages import check_choice, check_count, examples, logger
from cisomics._stats.association import Test, associate, associate_labels, two_valued
from cisomics._stats.multiple_testing import CORRECTIONS, Correction
from cisomics._types import Floats

_MOST_NUMBERED_GROUPS = 20


def association(
    data: _data.Data,
    features: str | Sequence[str] | None,
    phenotypes: str | Sequence[str],
    *,
    test: Test | None = None,
    each_group: bool = False,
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
        Names of features, columns of `.obs`, or keys of `.obsm` such as `"X_pca"`. `None` is all features.
    phenotypes
        Columns of `.obs`. Each test uses the samples that have both values.
    test
        By default `"wilcoxon"` for two groups, `"spearman"` for numbers and ordered levels, and `"kruskal"`
        (Kruskal-Wallis) for more groups. Or `"pearson"`. Against groups, a feature of labels or of two values, such
        as a mutation, has `"fisher"`, a test of their table of counts.
    each_group
        Test each group of a phenotype against the rest, as `phenotype=group`, and each label of a feature likewise.
    cohort
        A column of `.obs`: test in each of its groups apart.
    correction
        `"bh"` or `"holm"`, over all features and cohorts of one phenotype.
    n_components
        How many columns of an embedding to use.
    mod
        The modality, or `"dm_values"`; by default methylation, or else the one that has the features.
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
    _data.check_key_is_free(data, key_added, "association")
    check_choice("test", test, [None, *get_args(Test)])
    check_choice("correction", correction, CORRECTIONS)
    check_count("n_components", n_components, 1)
    names, workers = _data.as_names(phenotypes), count_workers(n_jobs)
    if not names:
        msg = "`phenotypes` is empty. Name columns of `.obs`."
        raise ValueError(msg)
    variables = _data.find_variables(data, features, mod, names + _data.as_names(cohort), n_components=n_components)

    tables, used = [], set()
    if each_group:
        variables = _label_by_label(variables)
    for name in names:
        column = variables.mod.column(name)
        column = column[_data.phenotype_samples(variables.mod, column, mask_obs)].dropna()
        parts = []
        for part, values in (_each_group(column) if each_group else {name: column}).items():
            phenotype, chosen = _coded(values, test)
            for label, own in _data.cohorts(variables.mod, cohort, phenotype.index.sort_values()).items():
                n, effect, pvalue, is_counted = _test_all(
                    variables, phenotype[own], chosen, layer, workers, may_count=test is None and chosen != "spearman"
                )
                columns = {"feature": variables.names, "phenotype": part, "cohort": label}
                columns["test"] = np.array([chosen, "fisher"], object)[is_counted.astype(int)]
                parts.append(pd.DataFrame(columns | {"n": n.astype(np.int64), "effect": effect, "pvalue": pvalue}))
                used.update(own)
        table = pd.concat(parts, ignore_index=True)
        tables.append(table.assign(padj=CORRECTIONS[correction](table["pvalue"].to_numpy())))
    tests = pd.concat(tables, ignore_index=True)
    params = {
        "phenotypes": names,
        "each_group": each_group,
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


def _indicators(groups: pd.Series) -> dict[str, pd.Series]:
    found = {f"{groups.name}={label}": (groups == label).where(groups.notna()) for label in groups.cat.categories}
    return {name: own.astype(np.float64).rename(name) for name, own in found.items()}


def _each_group(column: pd.Series) -> dict[str, pd.Series]:
    """Split labels, and numbers that are few enough to be labels. A measurement stays whole."""
    is_measured = pd.api.types.is_numeric_dtype(column) and not 1 < column.nunique() <= _MOST_NUMBERED_GROUPS
    return {str(column.name): column} if is_measured or not len(column) else _indicators(_data.as_groups(column))


def _has_no_order(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype) and not values.cat.ordered and values.nunique() > 2


def _label_by_label(variables: _data.Variables) -> _data.Variables:
    """Replace each column of labels, unless they have an order, by a column for each."""
    parts = {}
    for name, column in variables.columns.items():
        values = _data.numbers_or_groups(column)
        parts[name] = (
            _indicators(values)
            if isinstance(values.dtype, pd.CategoricalDtype) and not values.cat.ordered
            else {name: column}
        )
    names = pd.Index([part for name in variables.names for part in parts.get(name, [name])], dtype=object)
    return replace(variables, names=names, columns={name: own for part in parts.values() for name, own in part.items()})


def _test_all(
    variables: _data.Variables, phenotype: pd.Series, test: Test, layer: str | None, n_jobs: int, *, may_count: bool
) -> Floats:
    """Return each variable's number of samples, effect and p-value, and whether that is from a table of counts."""
    groups = phenotype.to_numpy()

    def work(values: Floats, *_: slice) -> Floats:
        rows = np.ascontiguousarray(values.T, np.float64)
        by_rank = test if test != "fisher" else "wilcoxon" if groups.max() < 2 else "kruskal"
        found = np.array([*associate(rows, groups, by_rank), np.zeros(len(rows))])
        if may_count or test == "fisher":
            is_binary, codes = two_valued(rows)
            if test == "fisher" and np.isfinite(found[2, ~is_binary]).any():
                msg = 'The test "fisher" is for features of labels or of two values. Leave out `test` for the others.'
                raise ValueError(msg)
            found[2:, is_binary] = associate_labels(codes, groups)[2], np.ones(len(codes))
            found[2, np.isnan(found[1])] = np.nan
        return found

    found = np.empty((4, len(variables.names)))
    for name, column in variables.columns.items():
        values = _data.numbers_or_levels(column[phenotype.index])
        numbers = values.cat.codes.where(values.notna()) if isinstance(values.dtype, pd.CategoricalDtype) else values
        if not _has_no_order(values):
            found[:, variables.names == name] = work(numbers.to_numpy(np.float64)[:, None])
        elif may_count or test == "fisher":
            _data.check_groups(values)
            counted = associate_labels(numbers.to_numpy(np.float64)[None], groups)
            found[:, variables.names == name] = np.array([*counted, np.ones(1)])
        else:
            msg = f"Feature {name!r} holds labels ({examples(values.cat.categories)}). Give it as a phenotype."
            raise ValueError(msg)
    if len(variables.positions):
        matrix = variables.mod.matrix(phenotype.index, layer).select(columns=variables.positions)
        with single_threaded_blas():
            blocks = list(matrix.map(work, n_jobs=n_jobs, label="Association", width=CACHED_FEATURES))
        found[:, variables.feature_places] = np.hstack(blocks)
    return found
