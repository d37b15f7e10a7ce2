"""The MethylMix tool."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import get_args

import numpy as np
import pandas as pd
from mudata import MuData

from cisomics import _data
from cisomics._blocks import count_workers
from cisomics._messages import check_choice, check_count, check_fractions, logger, warn
from cisomics._stats import methylmix as stats
from cisomics._stats.methylmix.pairs import Sign
from cisomics._types import Flavor, Ints
from cisomics.tl._flavors import resolve_flavor
from cisomics.tl._methylmix_expression import Expression
from cisomics.tl._methylmix_fit import ExpressionTest, Fitter, Result, Settings
from cisomics.tl._methylmix_store import store

_MAX_STATES = 8
_MIN_REFERENCE = 3


def methylmix(
    data: _data.Data,
    *,
    groupby: str = "sample_type",
    reference: _data.Labels | None = "normal",
    case: _data.Labels | None = None,
    cohort: str | None = None,
    mod: str = "methylation",
    expression_mod: str | None = "rna",
    layer: str | Mapping[str, str] | None = None,
    links: str | pd.DataFrame | None = None,
    expression_test: ExpressionTest = "regression",
    sign: Sign = "negative",
    covariates: str | Sequence[str] | None = None,
    pool_reference: bool | None = None,
    max_pvalue: float = 0.001,
    min_r2: float = 0.1,
    cross_validate: bool = False,
    max_states: int = 3,
    min_difference: float = 0.1,
    flavor: Flavor = "default",
    search: stats.Search | None = None,
    state_test: stats.StateTest | None = None,
    empirical_fdr: bool | None = None,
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
        Their label, or several. With `None`, nothing is tested: a state's value is its mean, and each functional
        feature is kept.
    case
        The cases' label, or several; by default all the others.
    cohort
        A column of `.obs`, such as the cancer type. Each of its groups is fitted against its own reference, and is read
        by passing `cohort` to `get`. The main result is then the joint map: all cases against all reference samples,
        on the features that have one state in those.
    mod
        The methylation modality of a MuData.
    expression_mod
        The expression modality, on a log scale. With `None`, or an AnnData as `data`, all features are fitted.
    layer
        A layer of the methylation, or a mapping from modalities to layers.
    links
        Other genes for the features: a column of `.var`, as :func:`cisomics.pp.link_promoters` and
        :func:`cisomics.pp.link_enhancers` write, or a table of `feature` and `gene`. Only linked features are used.
    expression_test
        What makes a pair functional. `"regression"` is the paper's filter. `"pairs"` is EpiMix's rank-sum test between
        the states, at q < 0.05; `"both"` needs the two. `"empirical"`, for enhancers, is the pair test against genes on
        other chromosomes.
    sign
        How expression has to change as methylation rises.
    covariates
        Columns of `.obs` that the tests of expression adjust for, such as purity.
    pool_reference
        Whether reference samples join the tests of expression. By default they join the pair test and the fold change,
        and not the regression.
    max_pvalue, min_r2
        The filter's limits on the slope's two-sided p-value and on its partial R².
    cross_validate
        Apply `min_r2` to the R² of predicting each sample from the others.
    max_states
        The most components to try, up to 8.
    min_difference
        A state's mean has to differ from the reference mean by more than this.
    flavor
        Presets `search`, `state_test` and `empirical_fdr`.
    search
        `"wide"` (default) tries every number of components from three starts, and refuses components of under 2.5
        samples; it treats ties as rounded values. `"stepwise"` (published) tries one start, and stops at the first
        number refused.
    state_test
        The rank-sum test against the reference passes at q < 0.05 over all states (`"fdr"`, default) or at p < 0.01
        (`"pvalue"`, published). With `"none"`, every state keeps its difference.
    empirical_fdr
        Whether the empirical test needs q < 0.05 (default), or only its two p-values under 0.05 (published).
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
        `pairs` (a row per feature and gene) and `params`. With `cohort`, also each cohort's tables, whose states are in
        `.layers[key_added + "_cohorts"]`.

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
    options = resolve_flavor("methylmix", flavor, search=search, state_test=state_test, empirical_fdr=empirical_fdr)
    check_choice("expression_test", expression_test, get_args(ExpressionTest))
    check_choice("sign", sign, get_args(Sign))
    check_choice("pool_reference", pool_reference, (None, True, False))
    check_count("max_states", max_states, 1, _MAX_STATES)
    check_fractions(max_pvalue=max_pvalue, min_r2=min_r2, min_difference=min_difference)
    limits = (max_pvalue, min_r2, bool(cross_validate), max_states, min_difference)
    settings = Settings(expression_test, sign, pool_reference, *limits, **options)
    signal, workers, covariate_names = _data.modality(data, mod), count_workers(n_jobs), _data.as_names(covariates)
    _data.check_key_is_free(signal, key_added, "methylmix")
    measured = _expression_modality(data, expression_mod, settings, covariate_names)
    if reference is None and (cohort is not None or expression_test != "regression"):
        msg = "`cohort` and the pair test need a `reference`, to tell which states differ."
        raise ValueError(msg)
    cases, normals = _data.case_and_reference_samples(signal, groupby, case, reference, mask_obs)
    _check_group_sizes(str(signal), cases, normals)
    pairs = _pairs(signal, np.flatnonzero(signal.feature_mask(mask_var)), links)
    own_layer, samples = _data.for_modality(layer, signal), cases.append(normals)
    if own_layer in (key_added, _data.cohort_layer(key_added)):
        msg = f"`key_added={key_added!r}` would overwrite the layer that is being fitted. Choose another key."
        raise ValueError(msg)
    methylation = signal.matrix(samples, own_layer)
    _data.check_beta_values(methylation.select(columns=pairs["position"].unique()), signal, n_jobs=workers)
    expression = None
    if measured is not None:
        _data.shared_samples(cases, signal, [measured])
        its_layer = _data.for_modality(layer, measured) if isinstance(layer, Mapping) else None
        expression = Expression.of(
            signal, measured, samples, pairs["gene"], layer=its_layer, covariates=covariate_names, n_jobs=workers
        )

    fitter = Fitter(signal, methylation, samples, pairs, expression, settings, workers)
    by_cohort = {} if cohort is None else _fit_cohorts(fitter, cohort, cases, normals)
    result = fitter.fit(cases, normals, unimodal_only=cohort is not None)
    params = asdict(settings) | {
        "groupby": groupby,
        "reference": reference,
        "case": case,
        "cohort": cohort,
        "mod": mod,
        "expression_mod": None if measured is None else expression_mod,
        "layer": layer,
        "links": "a table" if isinstance(links, pd.DataFrame) else links,
        "covariates": covariate_names,
        "flavor": flavor,
    }
    store(signal, key_added, params, result, by_cohort, layer=own_layer, n_jobs=workers)
    logger.info(
        "MethylMix: %d cases, %d normals; %d features fitted (EM settled for %d), %d drivers. See uns[%r] of %s.",
        *(len(cases), len(normals), len(result.positions), result.mixtures["converged"].sum()),
        *(result.pairs["driver"].sum(), key_added, signal),
    )
    return data if copy else None


def _expression_modality(
    data: _data.Data, name: str | None, settings: Settings, covariates: list[str]
) -> _data.Modality | None:
    if settings.cross_validate and settings.expression_test in ("pairs", "empirical"):
        msg = '`cross_validate` is for the regression. Use `expression_test="regression"` or `"both"`.'
        raise ValueError(msg)
    if name is None or not isinstance(data, MuData):
        if covariates or settings.cross_validate or settings.expression_test != "regression":
            msg = "`covariates`, `cross_validate` and `expression_test` need a MuData and an `expression_mod`."
            raise ValueError(msg)
        return None
    try:
        return _data.modality(data, name)
    except KeyError as error:
        msg = f"{error.args[0]} To fit without the expression filter, pass `expression_mod=None`."
        raise KeyError(msg) from None


def _check_group_sizes(place: str, cases: pd.Index, normals: pd.Index) -> None:
    if len(cases) < stats.MIN_VALUES:
        msg = f"There are {len(cases)} cases in {place}, and a mixture needs at least {stats.MIN_VALUES}."
        raise ValueError(msg)
    if 0 < len(normals) < _MIN_REFERENCE:
        warn(
            f"With only {len(normals)} normal (reference) samples in {place}, hardly any state can test as different. "
            "Add normals, or pass `reference=None` or `state_test='none'`."
        )


def _pairs(signal: _data.Modality, features: Ints, links: str | pd.DataFrame | None) -> pd.DataFrame:
    """List each feature once for each of its genes. Without `links`, one that has none is listed too."""
    names = signal.adata.var_names[features]
    _data.check_unique_features(names, signal)
    genes = signal.genes() if links is None else _data.feature_links(signal, links)
    pairs = pd.DataFrame({"position": features, "feature": names.to_numpy(dtype=object)})
    pairs = pairs.merge(genes[["position", "gene"]], on="position", how="left")
    if links is not None and not len(pairs := pairs.dropna(subset="gene", ignore_index=True)):
        msg = "None of the features of `mask_var` has a gene in `links`."
        raise ValueError(msg)
    return pairs


def _fit_cohorts(fitter: Fitter, column: str, cases: pd.Index, normals: pd.Index) -> dict[str, Result]:
    groups, lacking = {}, {}
    for name, members in _data.cohorts(fitter.signal, column, cases.append(normals)).items():
        own = cases[cases.isin(members)], normals[normals.isin(members)]
        if len(own[0]) < stats.MIN_VALUES:
            lacking[name] = f"under {stats.MIN_VALUES} cases"
        elif not len(own[1]):
            lacking[name] = "no reference samples"
        elif fitter.expression is not None and not fitter.expression.can_test(own[0]):
            lacking[name] = "no case with expression and every covariate"
        else:
            _check_group_sizes(f"cohort {name!r}", *own)
            groups[str(name)] = own
    reasons = "; ".join(f"{name!r} has {reason}" for name, reason in list(lacking.items())[:10])
    if not groups:
        msg = f"No cohort can be fitted: {reasons}. Reference samples need a label in {column!r} too."
        raise ValueError(msg)
    if lacking:
        warn(f"{len(lacking)} cohorts are only in the joint map, without a fit of their own: {reasons}.")
    return {name: fitter.fit(*own) for name, own in groups.items()}
