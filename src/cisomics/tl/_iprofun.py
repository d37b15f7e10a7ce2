"""The iProFun tool."""

from collections.abc import Mapping, Sequence
from typing import Any

from mudata import MuData

from cisomics import _data
from cisomics._blocks import count_workers
from cisomics._messages import check_count, examples
from cisomics._stats import iprofun as stats
from cisomics._stats.permutations import MAX_PERMUTATIONS
from cisomics._stats.regression import SiteChoice
from cisomics._types import Flavor, Seed
from cisomics.tl._flavors import resolve_flavor
from cisomics.tl._iprofun_calling import DEFAULT_PROPORTION, MAX_OUTCOMES, Calling, calling_settings, store
from cisomics.tl._iprofun_job import Job
from cisomics.tl._iprofun_tables import feature_posteriors


def iprofun(
    mdata: MuData,
    *,
    predictors: str | Sequence[str] | None = None,
    outcomes: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] | Mapping[str, Sequence[str]] | None = None,
    layer: str | Mapping[str, str] | None = None,
    n_permutations: int = 100,
    permutations: Mapping[str, _data.Orders] | None = None,
    direction: stats.Direction | Mapping[str, stats.Direction] | None = None,
    fwer_predictors: str | Sequence[str] = ("mutation",),
    rule: stats.Rule = "package",
    min_posterior: float = 0.75,
    max_efdr: float = 0.1,
    max_fdr: float | None = None,
    max_fwer: float = 0.1,
    alternative_proportion: float | Mapping[str, float] = DEFAULT_PROPORTION,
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
    into a posterior for each outcome. Permutations give two error rates: the paper's eFDR, and an `fdr` that allows for
    correlated outcomes and for evidence borrowed between them.

    Parameters
    ----------
    mdata
        Each modality has its genes in `.var["gene"]`, or as its feature names.
    predictors
        Modalities; by default those of `cna`, `methylation` and `mutation` that are present. `"dm_values"`, or the key
        of a MethylMix result, stands for its drivers' DM-values.
    outcomes
        Up to six modalities on a log scale; by default those of `rna`, `protein` and `phospho` that are present.
        One outcome gets the separate analysis, by p-values.
    covariates
        Columns of `.obs`, or a mapping from outcomes to their own.
    layer
        A layer of every modality, or a mapping from modalities to layers.
    n_permutations
        Shuffles of each outcome, up to 100,000. With 0 there is no eFDR; under 20, `fdr` assumes normal noise.
    permutations
        For each outcome, sample orders to use in place of drawn ones: a row each, of names or of positions among
        the samples used; or a table indexed by sample, with a column of names each. `fdr` needs orders that move a
        sample alike in all outcomes, so with these it is computed only if `max_fdr` is given.
    direction
        The signs that a predictor's significant effects must have, or it loses them all: `"positive"` (the default
        for `cna`), `"negative"`, `"consistent"` (all alike, the default otherwise) or `"none"`. May be a mapping.
    fwer_predictors
        Types to call by family-wise error. Any other with under 100 predictors gets the separate analysis.
    rule
        `"package"` checks the signs of a predictor's significant effects. `"paper"` checks those of all its effects
        first, and then finds for each outcome the lowest posterior whose eFDR passes.
    min_posterior, max_efdr, max_fwer
        The method's limits for a call. They do not control its error by themselves.
    max_fdr
        The limit on `fdr`, which does: 0.05 by default, and 1 (none) as published.
    alternative_proportion
        The share of predictors assumed to have a clear effect, which sets the size of effects looked for.
        May be a mapping from outcomes.
    tolerance
        EM stops once the pattern shares change by no more than this in sum, or after 5,000 updates.
    flavor
        Presets `max_fdr` and the next four arguments.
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
        `associations`, `posteriors`, `patterns` (their shares), `models` (hyperparameters) and `params`.
    `.varm[key_added]` of each predictor modality
        The posterior of each pattern; for a feature of several genes, that of its strongest.

    Notes
    -----
    A gene with more predictors than a fifth of the samples has its most correlated features averaged until they fit.
    A predictor that is missing in over half of an outcome's samples is skipped. Unlike in version 0.3.0 of the R
    package, the residual variance enters the moderated t once, so the units of an outcome do not matter.

    MethylMix chooses its drivers for their effect on mRNA, so for DM-values that effect is no new evidence.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates=["age", "purity"], n_permutations=10)
    >>> cascade = co.get.iprofun(mdata).query("cascade and predictor == 'cna'")
    >>> cascade["gene"].nunique() > 100
    True
    """
    mdata = _data.editable(_data.check_cohort(mdata, "iProFun"), copy=copy)
    _data.check_key_is_free(mdata, key_added, "iprofun")
    check_count("n_permutations", n_permutations, 0, MAX_PERMUTATIONS)
    presets = {"site_choice": site_choice, "floor_effect_variance": floor_effect_variance, "shuffle": shuffle}
    options = resolve_flavor("iprofun", flavor, **presets, drop_cna_placeholders=drop_cna_placeholders)
    limits = {"tolerance": tolerance, "min_posterior": min_posterior, "max_efdr": max_efdr, "max_fwer": max_fwer}
    causes, effects = _modalities(mdata, predictors, outcomes)
    names, traits = [mod.name for mod in causes], [mod.name for mod in effects]
    _check_permutations(permutations, traits)

    def each(setting: Any, mods: list[_data.Modality]) -> dict[str, Any]:
        return {mod.name: _data.for_modality(setting, mod, names) for mod in mods}

    masks = each(mask_var, [*causes, *effects] if isinstance(mask_var, Mapping) else causes)
    job = Job(
        predictors=causes,
        outcomes=effects,
        covariates={name: _data.as_names(own) for name, own in each(covariates, effects).items()},
        layers=each(layer, [mod for mod in (*causes, *effects) if mod.name in mdata.mod]),
        sample_masks=dict.fromkeys(traits, _data.mask_by_name(mdata, mask_obs)),
        feature_masks={name: mask for name, mask in masks.items() if mask is not None},
        shuffle=options.pop("shuffle"),
        drop_cna_placeholders=options.pop("drop_cna_placeholders"),
        n_permutations=n_permutations,
        permutations=permutations,
        calling=Calling.of(
            each(direction, causes),
            each(alternative_proportion, effects),
            fwer_predictors,
            calling_settings(flavor, rule, 1 if max_fdr is None and permutations else max_fdr, rng, limits, **options),
        ),
    )
    found, params = job.run(count_workers(n_jobs))
    posteriors = {mod.name: feature_posteriors(found["posteriors"], mod) for mod in causes if mod.name in mdata.mod}
    del found["posteriors"]["position"]  # it would not survive slicing
    _forget_earlier_run(mdata, key_added)
    for name, table in posteriors.items():
        mdata.mod[name].varm[key_added] = table
    store(mdata, key_added, found, params | {"layer": layer, "flavor": flavor})
    return mdata if copy else None


def _modalities(
    mdata: MuData, predictors: str | Sequence[str] | None, outcomes: str | Sequence[str] | None
) -> tuple[list[_data.Modality], list[_data.Modality]]:
    causes, effects = _data.as_names(predictors), _data.as_names(outcomes)
    if predictors is None:
        causes = [name for name in _data.PREDICTORS if name in mdata.mod and name not in effects]
    if outcomes is None:
        effects = [name for name in _data.ABUNDANCES if name in mdata.mod and name not in causes]
    found = (
        [_data.modality_or_dm_values(mdata, name) for name in causes],
        [_data.modality(mdata, name) for name in effects],
    )
    if not causes or not 1 <= len(effects) <= MAX_OUTCOMES or set(causes) & set(effects):
        msg = (
            f"iProFun needs at least one predictor and 1 to {MAX_OUTCOMES} other modalities as outcomes. It has "
            f"predictors {examples(causes)} and outcomes {examples(effects, 7)}; name them with `predictors` and "
            f"`outcomes`, from {examples(mdata.mod, 10)}."
        )
        raise ValueError(msg)
    return found


def _check_permutations(permutations: Any, outcomes: list[str]) -> None:
    if permutations is not None and not (isinstance(permutations, Mapping) and set(outcomes) <= set(permutations)):
        msg = f"`permutations` must map each outcome ({examples(outcomes, 6)}) to its sample orders."
        raise ValueError(msg)


def _forget_earlier_run(mdata: MuData, key: str) -> None:
    """Remove posteriors that an earlier run with other predictors left, which would pass for this run's."""
    if _data.is_result(mdata.uns.get(key), "iprofun"):
        for name in set(mdata.uns[key]["params"]["predictors"]) & set(mdata.mod):
            mdata.mod[name].varm.pop(key, None)
        _data.remove_follow_ups(mdata, key, "iprofun")
