"""The iProFun tool."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, get_args

import numpy as np
import pandas as pd
from mudata import MuData

from cisomics import _data
from cisomics._blocks import count_workers, single_threaded_blas
from cisomics._messages import check_choice, check_count, check_fractions, examples, logger, warn
from cisomics._stats import iprofun as stats
from cisomics._stats.permutations import MAX_PERMUTATIONS, resolve_seed
from cisomics._stats.regression import SiteChoice
from cisomics._types import Flavor, Seed
from cisomics.tl import _iprofun_inputs as inputs
from cisomics.tl import _iprofun_tables as tables
from cisomics.tl._flavors import resolve_flavor

_PREDICTORS, _OUTCOMES = ("cna", "methylation", "mutation"), ("rna", "protein", "phospho")
_MAX_OUTCOMES = 6
_ENOUGH_FOR_MIXTURE, _TOO_FEW_FOR_MIXTURE = 100, 10
_DEFAULT_PROPORTION = 0.05


def iprofun(
    mdata: MuData,
    *,
    predictors: str | Sequence[str] | None = None,
    outcomes: Sequence[str] | None = None,
    covariates: str | Sequence[str] | Mapping[str, Sequence[str]] | None = None,
    layer: str | Mapping[str, str] | None = None,
    n_permutations: int = 100,
    permutations: Mapping[str, _data.Orders] | None = None,
    direction: stats.Direction | Mapping[str, stats.Direction] | None = None,
    fwer_predictors: str | Sequence[str] = ("mutation",),
    min_posterior: float = 0.75,
    max_efdr: float = 0.1,
    max_fwer: float = 0.1,
    alternative_proportion: float | Mapping[str, float] = _DEFAULT_PROPORTION,
    tolerance: float = 1e-6,
    flavor: Flavor = "default",
    site_choice: SiteChoice | None = None,
    floor_effect_variance: bool | None = None,
    shuffle: stats.Shuffle | None = None,
    drop_cna_placeholders: bool | None = None,
    mask_obs: _data.Mask = None,
    mask_var: _data.Mask | Mapping[str, _data.Mask] = None,
    rng: Seed = 0,
    n_jobs: int | None = None,
    key_added: str = "iprofun",
    copy: bool = False,
) -> MuData | None:
    """Find which DNA-level changes carry through to a gene's mRNA, protein and phosphoprotein (Song et al. 2019).

    Each outcome feature is regressed on all its gene's predictors and the covariates. For each type of predictor, a
    mixture over the patterns of effects (none, mRNA only, mRNA and protein, ...) turns the moderated t-statistics
    into a posterior for each outcome. Permuting each outcome's samples gives an empirical FDR.

    Parameters
    ----------
    mdata
        Each modality has its genes in `.var["gene"]`, or as its feature names.
    predictors
        Modalities; by default those of `cna`, `methylation` and `mutation` that are present.
    outcomes
        Two to six modalities on a log scale; by default those of `rna`, `protein` and `phospho` that are present.
    covariates
        Columns of `.obs`, or a mapping from outcomes to their own.
    layer
        A layer of every modality, or a mapping from modalities to layers.
    n_permutations
        Shuffles of each outcome, up to 100,000. With 0 there is no eFDR, and calls rest on the posterior alone.
    permutations
        For each outcome, sample orders to use in place of drawn ones: a row each, of names or of positions among
        the samples used; or a table indexed by sample, with a column of names each.
    direction
        The signs that a predictor's significant effects must have, or it loses them all: `"positive"` (the default
        for `cna`), `"negative"`, `"consistent"` (all alike, the default otherwise) or `"none"`. May be a mapping.
    fwer_predictors
        Types with too few predictors for a mixture. They are called by family-wise error, as is any with under 10.
    min_posterior, max_efdr, max_fwer
        The limits for a call. The eFDR does not control error without the limit on the posterior.
    alternative_proportion
        The share of predictors assumed to have a clear effect, which sets the size of effects looked for.
        May be a mapping from outcomes.
    tolerance
        EM stops once the pattern shares change by no more than this in sum, or after 5,000 updates.
    flavor
        Presets the next four arguments.
    site_choice
        For a gene with several outcome features: each predictor's best, corrected for their number (`"sidak"`,
        default), or the best by an F-test of all predictors, uncorrected (`"f_test"`, published).
    floor_effect_variance
        Whether effects are assumed at least as large as their typical standard error (default; not as published).
    shuffle
        Permute an outcome's `"residuals"` on the covariates (default) or its `"values"` (published).
    drop_cna_placeholders
        Whether `cna` log ratios under -10, far beyond all others, count as missing (default; not as published).
    mask_obs
        The samples to use; by default the tumours.
    mask_var
        The features to use: a column of each predictor's `.var`, or a mapping from any modalities to masks.
    rng
        Seed of the permutations.
    n_jobs
        Threads; by default all cores.
    key_added
        Where results are stored.
    copy
        Return a changed copy, and leave `mdata` alone.

    Returns
    -------
    `None`, or the copy. Read the result with :func:`cisomics.get.iprofun`. Writes:

    `mdata.uns[key_added]`
        `associations`, `patterns` (their shares), `models` (hyperparameters) and `params`.
    `.varm[key_added]` of each predictor modality
        The posterior of each pattern; for a feature of several genes, that of its strongest.

    Notes
    -----
    A gene with more predictors than a fifth of the samples has its most correlated features averaged until they fit.
    A predictor that is missing in over half of an outcome's samples is skipped. Unlike in version 0.3.0 of the R
    package, the residual variance enters the moderated t once, so the units of an outcome do not matter.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates=["age", "purity"], n_permutations=10)
    >>> cascade = co.get.iprofun(mdata).query("cascade and predictor == 'cna'")
    >>> cascade["gene"].nunique() > 100
    True
    """
    if not isinstance(mdata, MuData):
        msg = f"iProFun compares modalities, so it needs a MuData, not {type(mdata).__name__}."
        raise TypeError(msg)
    mdata = _data.editable(mdata, copy=copy)
    _data.check_key(mdata, key_added)
    limits: dict[str, Any] = {
        "tolerance": tolerance,
        "min_posterior": min_posterior,
        "max_efdr": max_efdr,
        "max_fwer": max_fwer,
    }
    check_fractions(**limits)
    check_count("n_permutations", n_permutations, 0, MAX_PERMUTATIONS)
    presets = {"site_choice": site_choice, "floor_effect_variance": floor_effect_variance, "shuffle": shuffle}
    options = resolve_flavor("iprofun", flavor, **presets, drop_cna_placeholders=drop_cna_placeholders)
    drop_cna_placeholders = options.pop("drop_cna_placeholders")
    settings = stats.Settings(**options | limits)
    workers, seed = count_workers(n_jobs), resolve_seed(rng)
    causes, effects = _modalities(mdata, predictors, outcomes)
    predictor_names, outcome_names = [mod.name for mod in causes], [mod.name for mod in effects]
    directions = [_direction(direction, mod) for mod in causes]
    _check_permutations(permutations, outcome_names)
    for name in _data.as_names(fwer_predictors):
        check_choice("fwer_predictors", name, dict.fromkeys([*predictor_names, "mutation"]))

    pairs = [mod.genes(_data.for_modality(mask_var, mod)) for mod in causes]
    predictor_genes = pd.concat([own["gene"] for own in pairs])
    samples = _data.mask_by_name(mdata, mask_obs)
    measured = [
        inputs.read_outcome(
            mod,
            causes,
            predictor_genes,
            _data.as_names(_data.for_modality(covariates, mod)),
            samples,
            _data.for_modality(mask_var, mod) if isinstance(mask_var, Mapping) else None,
        )
        for mod in effects
    ]
    links = inputs.link_predictors(causes, pairs, measured)
    by_fwer = [name in _data.as_names(fwer_predictors) for name in predictor_names]
    used = pd.Index(sorted({sample for outcome in measured for sample in outcome.samples}))
    matrices = [mod.matrix(used, _data.for_modality(layer, mod)).in_memory() for mod in causes]
    if drop_cna_placeholders and "cna" in predictor_names:
        kind = predictor_names.index("cna")
        matrices[kind] = inputs.without_placeholders(matrices[kind], used)
    averageable = [None if is_small else matrix for matrix, is_small in zip(matrices, by_fwer, strict=True)]
    links = inputs.group_crowded_genes(links, averageable, measured)
    genes = pd.Index(links["gene"].unique())
    design = inputs.make_design(links, genes)
    uses_mixture = [
        not is_small and _has_enough(name, int(count))
        for name, is_small, count in zip(predictor_names, by_fwer, np.bincount(design.types), strict=True)
    ]
    traits = [
        stats.Trait(
            name=outcome.mod.name,
            outcomes=outcome.matrix(_data.for_modality(layer, outcome.mod)),
            site_bounds=inputs.site_bounds(outcome, genes),
            predictors=[matrix.select(rows=used.get_indexer(outcome.samples)) for matrix in matrices],
            covariates=outcome.covariates.to_numpy().T,
            orders=inputs.sample_orders(outcome, (permutations or {}).get(outcome.mod.name), n_permutations, seed),
            proportion=_proportion(alternative_proportion, outcome.mod),
        )
        for outcome in measured
    ]

    with single_threaded_blas():
        results = stats.analyse(design, traits, directions, uses_mixture, settings, n_jobs=workers)

    site_names = [outcome.sites["feature"].to_numpy(dtype=object) for outcome in measured]
    associations = tables.association_table(results, links, design, traits, predictor_names, site_names)
    posteriors = [
        tables.feature_posteriors(results, links, kind, mod.adata.var_names) for kind, mod in enumerate(causes)
    ]
    params = asdict(settings) | {
        "predictors": predictor_names,
        "outcomes": outcome_names,
        "directions": directions,
        "fwer_predictors": [name for name, mixed in zip(predictor_names, uses_mixture, strict=True) if not mixed],
        "covariates": {mod.name: _data.as_names(_data.for_modality(covariates, mod)) for mod in effects},
        "alternative_proportion": {trait.name: trait.proportion for trait in traits},
        "drop_cna_placeholders": drop_cna_placeholders,
        "layer": layer,
        "n_permutations": max(len(trait.orders) for trait in traits),
        "explicit_permutations": permutations is not None,
        "flavor": flavor,
        "seed": seed,
        "samples": {outcome.mod.name: outcome.samples for outcome in measured},
    }
    stored = {
        "associations": associations,
        "patterns": tables.pattern_table(results, predictor_names, outcome_names),
        "models": tables.model_table(results, predictor_names, outcome_names),
    }
    _forget_earlier_run(mdata, key_added)
    for mod, table in zip(causes, posteriors, strict=True):
        mod.adata.varm[key_added] = table
    _data.store_result(mdata, key_added, tool="iprofun", params=params, **stored)
    logger.info(
        "iProFun: %d genes; %d of %d associations significant. See uns[%r].",
        *(len(genes), associations["significant"].sum(), associations["beta"].count(), key_added),
    )
    return mdata if copy else None


def _modalities(
    mdata: MuData, predictors: str | Sequence[str] | None, outcomes: Sequence[str] | None
) -> tuple[list[_data.Modality], list[_data.Modality]]:
    causes, effects = _data.as_names(predictors), _data.as_names(outcomes)
    if predictors is None:
        causes = [name for name in _PREDICTORS if name in mdata.mod and name not in effects]
    if outcomes is None:
        effects = [name for name in _OUTCOMES if name in mdata.mod and name not in causes]
    found = [_data.modality(mdata, name) for name in causes], [_data.modality(mdata, name) for name in effects]
    if not causes or not 2 <= len(effects) <= _MAX_OUTCOMES or set(causes) & set(effects):
        msg = (
            f"iProFun needs at least one predictor and 2 to {_MAX_OUTCOMES} other modalities as outcomes. It has "
            f"predictors {examples(causes)} and outcomes {examples(effects, 7)}; name them with `predictors` and "
            f"`outcomes`, from {examples(mdata.mod, 10)}."
        )
        raise ValueError(msg)
    return found


def _direction(setting: Any, mod: _data.Modality) -> stats.Direction:
    direction: Any = _data.for_modality(setting, mod) or ("positive" if mod.name == "cna" else "consistent")
    check_choice("direction", direction, get_args(stats.Direction))
    return direction


def _proportion(setting: float | Mapping[str, float], mod: _data.Modality) -> float:
    given = _data.for_modality(setting, mod)
    proportion = _DEFAULT_PROPORTION if given is None else given
    if not 0 < proportion < 1:
        msg = f"`alternative_proportion` must be above 0 and below 1, not {proportion!r}."
        raise ValueError(msg)
    return proportion


def _check_permutations(permutations: Any, outcomes: list[str]) -> None:
    if permutations is not None and not (isinstance(permutations, Mapping) and set(outcomes) <= set(permutations)):
        msg = f"`permutations` must map each outcome ({examples(outcomes, 6)}) to its sample orders."
        raise ValueError(msg)


def _has_enough(name: str, count: int) -> bool:
    if count < _TOO_FEW_FOR_MIXTURE:
        warn(f"Only {count} {name!r} predictors, too few for a mixture: they are called by family-wise error.")
    elif count < _ENOUGH_FOR_MIXTURE:
        warn(
            f"Only {count} {name!r} predictors: the mixture is unreliable under {_ENOUGH_FOR_MIXTURE}. "
            "Add them to `fwer_predictors` to call them by family-wise error."
        )
    return count >= _TOO_FEW_FOR_MIXTURE


def _forget_earlier_run(mdata: MuData, key: str) -> None:
    """Remove posteriors that an earlier run with other predictors left, which would pass for this run's."""
    if _data.is_result(mdata.uns.get(key), "iprofun"):
        for name in set(mdata.uns[key]["params"]["predictors"]) & set(mdata.mod):
            mdata.mod[name].varm.pop(key, None)
