"""The MethylMix tool."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from cisomics import _data
from cisomics._blocks import Matrix, count_workers
from cisomics._messages import check_count, check_fractions, examples, logger, warn
from cisomics._stats import methylmix as stats
from cisomics._types import Flavor, Floats, Ints
from cisomics.tl._flavors import resolve_flavor

_MAX_STATES = 8
_MIN_REFERENCE = 3
_FIT_BLOCK = 256
_REGRESSION_COLUMNS = ("slope", "r2", "pvalue", "n")


def methylmix(
    data: _data.Data,
    *,
    groupby: str = "sample_type",
    reference: str | int | bool | None = "normal",
    mod: str = "methylation",
    expression_mod: str | None = "rna",
    layer: str | Mapping[str, str] | None = None,
    covariates: str | Sequence[str] | None = None,
    max_pvalue: float = 0.001,
    min_r2: float = 0.1,
    max_states: int = 3,
    min_difference: float = 0.1,
    flavor: Flavor = "default",
    search: stats.Search | None = None,
    state_test: stats.StateTest | None = None,
    mask_obs: _data.Mask = None,
    mask_var: _data.Mask = None,
    n_jobs: int | None = None,
    key_added: str = "methylmix",
    copy: bool = False,
) -> _data.Data | None:
    """Find genes that are hyper- or hypomethylated in some tumours, with an effect on expression (Gevaert et al. 2015).

    A feature is *functional* for a gene if the gene's expression falls as its methylation rises. The beta values of
    each functional feature are fitted with a mixture of beta distributions. A state's *DM-value* is its mean minus
    that of the normals, or 0 if the two do not differ. A *driver* is functional and has a state with a DM-value.

    Parameters
    ----------
    data
        Beta values, with each feature's genes in `.var["gene"]` or as its name.
    groupby
        The column of `.obs` that tells the reference samples from the cases.
    reference
        Their label. With `None`, nothing is tested: a state's value is its mean, and each functional feature is kept.
    mod
        The methylation modality of a MuData.
    expression_mod
        The expression modality, on a log scale. With `None`, or an AnnData as `data`, all features are fitted.
    layer
        A layer of the methylation, or a mapping from modalities to layers.
    covariates
        Columns of `.obs` for the expression filter to adjust for.
    max_pvalue, min_r2
        The filter's limits on the slope's two-sided p-value and on its partial R².
    max_states
        The most components to try, up to 8.
    min_difference
        A state's mean has to differ from the reference mean by more than this.
    flavor
        Presets `search` and `state_test`.
    search
        `"wide"` (default) tries every number of components from three starts, and refuses components of under 2.5
        samples; it treats ties as rounded values. `"stepwise"` (published) tries one start, and stops at the first
        number refused.
    state_test
        The rank-sum test against the reference passes at q < 0.05 over all states (`"fdr"`, default) or at p < 0.01
        (`"pvalue"`, published). With `"none"`, every state keeps its difference.
    mask_obs
        The samples to use, cases and reference together.
    mask_var
        The features to use.
    n_jobs
        Threads; by default all cores.
    key_added
        Where results are stored.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    `None`, or the copy. Read the result with :func:`cisomics.get.methylmix` and :func:`cisomics.get.dm_values`.
    Writes to the methylation modality:

    `.varm[key_added]`
        Each feature's mixture, and each state's DM-value, size, mean and test.
    `.layers[key_added]`
        Each case's state, from 0 in rising order of methylation; -1 for none.
    `.uns[key_added]`
        `pairs` (a row per feature and gene) and `params`.

    Notes
    -----
    Unlike R, missing values are left out feature by feature, R² excludes the covariates' share, and states are
    always monotone in methylation.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> sorted(set(co.get.methylmix(mdata).query("driver")["direction"]))
    ['dual', 'hyper', 'hypo']
    """
    data = _data.editable(data, copy=copy)
    _data.check_key(data, key_added)
    options = resolve_flavor("methylmix", flavor, search=search, state_test=state_test)
    check_count("max_states", max_states, 1, _MAX_STATES)
    check_fractions(max_pvalue=max_pvalue, min_r2=min_r2, min_difference=min_difference)
    signal, workers, covariate_names = _data.modality(data, mod), count_workers(n_jobs), _data.as_names(covariates)
    expression = _expression_modality(data, expression_mod, covariate_names)
    cases, normals = _data.case_and_reference_samples(signal, groupby, reference, mask_obs)
    _check_group_sizes(signal, cases, normals)
    features = np.flatnonzero(signal.feature_mask(mask_var))
    methylation_layer = _data.for_modality(layer, signal)
    if methylation_layer == key_added:
        msg = f"`key_added={key_added!r}` would overwrite the layer that is being fitted. Choose another key."
        raise ValueError(msg)
    matrix = signal.matrix(cases.append(normals), methylation_layer)
    _data.check_beta_values(matrix.select(columns=features), signal, n_jobs=workers)

    pairs = _pairs(signal, features)
    if expression is None:
        pairs = pairs.assign(functional=pd.array([pd.NA] * len(pairs), dtype="boolean"))
    else:
        expression_layer = _data.for_modality(layer, expression) if isinstance(layer, Mapping) else None
        _regress(pairs, signal, matrix, cases, expression, expression_layer, covariate_names, n_jobs=workers)
        passes = (pairs["slope"] < 0) & (pairs["pvalue"] < max_pvalue) & (pairs["r2"] > min_r2)
        pairs = pairs.assign(functional=passes.astype("boolean"))
    is_candidate = pairs["functional"].to_numpy(dtype=bool, na_value=True)
    fitted = np.unique(pairs["position"].to_numpy()[is_candidate])

    fits = _fit(matrix.select(columns=fitted), len(cases), max_states, options["search"], n_jobs=workers)
    states = stats.call_states(
        fits, has_reference=reference is not None, test=options["state_test"], min_difference=min_difference
    )
    has_states = fits.n_states > 0
    labelled = matrix.select(rows=slice(len(cases)), columns=fitted[has_states])
    labels = _label(labelled, states.cuts[has_states], signal.adata.shape, n_jobs=workers)
    mixtures = _mixture_table(states, fitted, signal.adata.var_names)
    pairs = _add_calls(pairs, mixtures, fits, fitted, is_candidate, needs_difference=reference is not None)

    params = options | {
        "groupby": groupby,
        "reference": reference,
        "mod": mod,
        "expression_mod": None if expression is None else expression_mod,
        "layer": layer,
        "covariates": covariate_names,
        "max_pvalue": max_pvalue,
        "min_r2": min_r2,
        "max_states": max_states,
        "min_difference": min_difference,
        "flavor": flavor,
        "samples": cases,
        "reference_samples": normals,
    }
    signal.adata.varm[key_added] = _data.storable(mixtures)
    signal.adata.layers[key_added] = labels
    _data.store_result(signal.adata, key_added, tool="methylmix", params=params, pairs=pairs)
    logger.info(
        "MethylMix: %d cases, %d reference samples; %d features fitted, %d drivers. See uns[%r] of %s.",
        *(len(cases), len(normals), has_states.sum(), pairs["driver"].sum(), key_added, signal),
    )
    return data if copy else None


def _expression_modality(data: _data.Data, name: str | None, covariates: list[str]) -> _data.Modality | None:
    if name is None or not isinstance(data, MuData):
        if covariates:
            msg = "`covariates` adjust the expression filter, which needs a MuData and an `expression_mod`."
            raise ValueError(msg)
        return None
    try:
        return _data.modality(data, name)
    except KeyError as error:
        msg = f"{error.args[0]} To fit without the expression filter, pass `expression_mod=None`."
        raise KeyError(msg) from None


def _check_group_sizes(signal: _data.Modality, cases: pd.Index, normals: pd.Index) -> None:
    if len(cases) < stats.MIN_VALUES:
        msg = f"There are {len(cases)} cases in {signal}, and a mixture needs at least {stats.MIN_VALUES}."
        raise ValueError(msg)
    if 0 < len(normals) < _MIN_REFERENCE:
        warn(
            f"With only {len(normals)} normal (reference) samples, hardly any state can test as different. "
            "Add normals, or pass `reference=None` or `state_test='none'`."
        )


def _pairs(signal: _data.Modality, features: Ints) -> pd.DataFrame:
    """List each feature once for each of its genes, or once if it has none."""
    names = signal.adata.var_names[features]
    if names.has_duplicates:
        msg = (
            f"Feature names are repeated in {signal}: {examples(names[names.duplicated()].unique())}. "
            "Give each its own name, and put the gene in `.var['gene']`."
        )
        raise ValueError(msg)
    pairs = pd.DataFrame({"position": features, "feature": names.to_numpy(dtype=object)})
    pairs = pairs.merge(signal.genes()[["position", "gene"]], on="position", how="left")
    unknown = dict.fromkeys(_REGRESSION_COLUMNS, np.nan)
    return pairs.assign(**unknown, skipped=pd.Series(None, index=pairs.index, dtype=object))


def _regress(
    pairs: pd.DataFrame,
    signal: _data.Modality,
    matrix: Matrix,
    cases: pd.Index,
    expression: _data.Modality,
    layer: str | None,
    covariates: list[str],
    *,
    n_jobs: int,
) -> None:
    """Fill in each pair's regression, or the reason why it has none."""
    design = _data.covariate_matrix([signal, expression], covariates, _data.shared_samples(cases, signal, [expression]))
    measured = expression.genes()
    _data.check_shared_genes(signal, pairs["gene"].dropna(), str(expression), measured["gene"])
    values = expression.matrix(design.index, layer)
    measured, ambiguous = _one_row_a_gene(measured[measured["gene"].isin(pairs["gene"])], values, expression)
    rows = pd.Index(measured["gene"]).get_indexer(pairs["gene"])
    pairs.loc[rows < 0, "skipped"] = "no expression for the gene"
    pairs.loc[pairs["gene"].isna(), "skipped"] = "no gene"
    pairs.loc[pairs["gene"].isin(ambiguous), "skipped"] = "several different expression rows for the gene"
    linked = np.flatnonzero(rows >= 0)
    outcomes = values.select(columns=measured["position"].to_numpy()).in_memory().select(columns=rows[linked])
    predictors = matrix.select(rows=cases.get_indexer(design.index), columns=pairs["position"].to_numpy()[linked])

    def work(block: Floats, span: slice) -> dict[str, np.ndarray]:
        methylation = np.ascontiguousarray(block.T, np.float64)
        return stats.regress_expression(
            methylation, outcomes.select(columns=span).read_by_feature(), design.to_numpy().T
        )

    if blocks := list(predictors.map(work, n_jobs=n_jobs, label="MethylMix filter")):
        for name in blocks[0]:
            pairs.loc[linked, name] = np.concatenate([block[name] for block in blocks])
    logger.info("MethylMix: the expression filter uses %d cases.", len(design))


def _one_row_a_gene(
    measured: pd.DataFrame, values: Matrix, expression: _data.Modality
) -> tuple[pd.DataFrame, list[str]]:
    """Use a gene's repeated expression rows once if they agree. Set the gene aside if they do not."""
    repeated = measured[measured["gene"].duplicated(keep=False)]
    rows = pd.DataFrame(values.select(columns=repeated["position"].to_numpy()).read_by_feature())
    distinct = rows.assign(gene=repeated["gene"].to_numpy()).drop_duplicates()["gene"]
    ambiguous = list(distinct[distinct.duplicated()].unique())
    if len(repeated):
        warn(
            f"Genes {examples(repeated['gene'].unique(), 10)} have repeated rows in {expression}. Identical rows are "
            f"used once; {len(ambiguous)} genes whose rows differ are skipped until you keep one row for each."
        )
    return measured[~measured["gene"].isin(ambiguous)].drop_duplicates("gene"), ambiguous


def _fit(matrix: Matrix, n_cases: int, max_states: int, search: stats.Search, *, n_jobs: int) -> stats.Mixtures:
    def work(block: Floats, _: slice | None = None) -> stats.Mixtures:
        cases, normals = (np.ascontiguousarray(part.T, np.float64) for part in np.split(block, [n_cases]))
        return stats.fit_block(cases, normals, max_states=max_states, search=search)

    blocks = list(matrix.map(work, n_jobs=n_jobs, label="MethylMix mixtures", width=_FIT_BLOCK))
    return stats.Mixtures.concatenate(blocks or [work(matrix.read())])


def _label(matrix: Matrix, cuts: Floats, shape: tuple[int, int], *, n_jobs: int) -> Ints:
    labels = np.full(shape, -1, np.int8)
    blocks = matrix.map(
        lambda block, span: (span, stats.label_samples(block, cuts[span])), n_jobs=n_jobs, label="MethylMix states"
    )
    for span, states in blocks:
        labels[np.ix_(matrix.rows, matrix.columns[span])] = states
    return labels


def _mixture_table(states: stats.States, fitted: Ints, features: pd.Index) -> pd.DataFrame:
    """Lay the states out with a row for every feature, fitted or not."""
    columns = dict(states.per_feature)
    for name, values in (states.per_state | {"cut": states.cuts}).items():
        columns |= {f"{name}_{state}": column for state, column in enumerate(values.T)}
    columns |= {f"bic_{size}": column for size, column in enumerate(states.bic.T, start=1)}
    blanks = {"n_states": 0, "direction": "none", "converged": False}
    table = {}
    for name, values in columns.items():
        table[name] = np.full(len(features), blanks.get(name, np.nan), values.dtype)
        table[name][fitted] = values
    return pd.DataFrame(table, index=features)


def _add_calls(
    pairs: pd.DataFrame,
    mixtures: pd.DataFrame,
    fits: stats.Mixtures,
    fitted: Ints,
    is_candidate: np.ndarray,
    *,
    needs_difference: bool,
) -> pd.DataFrame:
    positions = pairs["position"].to_numpy()
    calls = {
        name: mixtures[name].to_numpy()[positions] for name in ("n_states", "direction", "prevalence", "converged")
    }
    has_states = calls["n_states"] > 0
    is_sparse = np.isin(positions, fitted[fits.n_values < stats.MIN_VALUES])
    skipped = pairs["skipped"].mask(is_candidate & ~has_states, "no values in the reference samples")
    skipped = skipped.mask(is_sparse, f"fewer than {stats.MIN_VALUES} cases with a value")
    is_driver = is_candidate & has_states & ((calls["direction"] != "none") | (not needs_difference))
    leading = ["feature", "gene", "functional", "n_states", "direction", "prevalence", "driver", "skipped"]
    return pairs.assign(**calls, driver=is_driver, skipped=skipped)[[*leading, *_REGRESSION_COLUMNS, "converged"]]
