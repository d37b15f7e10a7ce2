"""The COCOA tool."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, Literal

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import count_workers, single_threaded_blas
from cisomics._genome import Intervals, RegionSets
from cisomics._genome.overlap import covered_loci
from cisomics._messages import check_count, examples, logger, warn
from cisomics._stats import cocoa as stats
from cisomics._stats.permutations import resolve_seed
from cisomics._types import Flavor, Ints, Seed
from cisomics.tl._cocoa_inputs import Group, as_region_sets, regions_on_build, resolve_settings, target_groups

_ALPHA = 0.05
_COLUMNS = [
    *("region_set", "target", "score", "n_regions", "n_loci", "pvalue", "padj", "pvalue_specific", "padj_specific"),
    *("significant", "z", "z_specific", "pvalue_empirical", "n_regions_total", "mean_region_size", "sum_overlap"),
    *("fwer", "fwer_specific", "group"),
]


def cocoa(
    data: _data.Data,
    region_sets: RegionSets | Mapping[str, Any],
    targets: str | Sequence[str] | None = None,
    *,
    loadings: str | None = None,
    mod: str = "methylation",
    layer: str | None = None,
    covariates: str | Sequence[str] | None = None,
    metric: stats.Metric | None = None,
    absolute: bool = True,
    aggregate: stats.Aggregate = "mean",
    weighting: stats.Weighting | None = None,
    alternative: stats.Alternative | None = None,
    min_regions: int = 100,
    min_jaccard: float = 0.5,
    n_components: int = 10,
    n_permutations: int = 1000,
    permutations: _data.Orders | None = None,
    strata: str | None = None,
    flavor: Flavor = "default",
    undefined: Literal["drop", "zero"] | None = None,
    tail: stats.Tail | None = None,
    mask_obs: _data.Mask = None,
    mask_var: _data.Mask = None,
    rng: Seed = 0,
    n_jobs: int | None = None,
    key_added: str = "cocoa",
    copy: bool = False,
) -> _data.Data | None:
    """Rank region sets by how closely their signal follows a sample variable (Lawson et al. 2020).

    Each locus gets a feature contribution score (FCS), its covariance or correlation with the target. A set's score
    is the mean or median FCS of its loci. `pvalue` asks whether the set is related to the target at all, by
    permuting samples; `pvalue_specific` whether more so than the rest of the genome, by rotating the loci along it.

    Parameters
    ----------
    data
        Features need `chromosome`, `start` and `end` in `.var`.
    region_sets
        On the genome build of `uns["genome"]`.
    targets
        Columns of `.obs`, or a key of `.obsm` such as `"X_pca"` or `"X_mofa"`. A column with two levels, or ordered
        ones, is coded 0, 1, ...; any other categorical gives a target a level. Missing values leave a sample out.
        A MethylMix driver's name or gene means its DM-value, and `"rna:ESR1"` a feature of another modality.
    loadings
        A key of `.varm` such as `"PCs"` or `"LFs"`, in place of targets. Only specificity is tested.
    mod
        The modality of a MuData.
    layer
        A layer to use in place of `.X`.
    covariates
        Columns of `.obs`, such as purity, age or batch. The FCS become partial covariances or correlations, and the
        target's residuals are shuffled among samples that the covariates make alike. Samples lacking one are left out.
    metric
        By default `"cov"` for single bases and `"pearson"` for peaks. Data are peaks if most loci are over 2 bases.
    absolute
        Whether to score the size of the FCS.
    aggregate
        How FCS are summarised.
    weighting
        `"region"` summarises within each region, then over regions (the default for single bases). `"pair"` pools all
        overlaps. `"overlap"`, for means, weights each by the share of the region it covers (the default for peaks).
    alternative
        The side that both tests look at: by default `"greater"`, and `"two-sided"` for signed scores.
    min_regions
        Sets with fewer covered regions keep their score but are not tested.
    min_jaccard
        A set joins the `group` of a better one if they share this much of the loci that either covers.
    n_components
        How many columns of an embedding or of loadings to use.
    n_permutations
        Sample shuffles, up to 100,000. With 0, only scores are computed.
    permutations
        Sample orders to use in place of drawn ones: a row each, of names or of positions among the samples used.
    strata
        A column of `.obs`; samples are shuffled only within its groups.
    flavor
        Presets `undefined` and `tail`.
    undefined
        Whether loci without an FCS are dropped (default) or count as 0 (published).
    tail
        How `pvalue` is found. `"pearson3"` counts, and fits the log null scores once the score is beyond them all
        (default for absolute means). `"sequential"` counts, with up to 20 times the permutations where needed (default
        otherwise). `"gamma"` is the published fit.
    mask_obs
        The samples to use. By default the tumours, or all the samples of an embedding.
    mask_var
        The loci to use.
    rng
        Seed of the permutations.
    n_jobs
        Threads; by default all cores.
    key_added
        Where results are stored.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    `None`, or the copy. Read the result with :func:`cisomics.get.cocoa`. Writes to the modality:

    `.varm[key_added]`
        FCS, loci x targets, NaN where undefined.
    `.varm[key_added + "_significant_sets"]`
        Which loci each significant set covers, for :func:`cisomics.get.gene_evidence`.
    `.uns[key_added]`
        `scores`, `null_scores` (sets x targets x permutations), `target_values`, the sets' `metadata` and `params`.

    Notes
    -----
    Unlike R, samples are matched by name, strand is ignored, the gamma is fitted to the null alone, and no
    p-value is 0. Fitted p-values below about 1e-4 are extrapolations: good for ranking, not for quoting.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa(mdata, sets, "age")
    >>> co.get.cocoa(mdata).query("significant")["region_set"].tolist()
    ['polycomb_targets']
    """
    data = _data.editable(data, copy=copy)
    signal, workers, seed = _data.modality(data, mod), count_workers(n_jobs), resolve_seed(rng)
    _data.check_key_is_free(signal, key_added, "cocoa")
    sets, names, adjusting = as_region_sets(region_sets), _data.as_names(targets), _data.as_names(covariates)
    _check_inputs(names, loadings, adjusting, shuffled_twice=strata is not None and permutations is not None)
    check_count("n_components", n_components, 1)
    features = signal.feature_mask(mask_var)
    all_loci = signal.loci()
    loci = all_loci.take(features)
    regions = regions_on_build(signal, loci, sets)
    settings = resolve_settings(
        loci,
        flavor,
        metric=metric,
        absolute=absolute,
        aggregate=aggregate,
        weighting=weighting,
        undefined=undefined,
        alternative=alternative,
        tail=tail,
        min_jaccard=min_jaccard,
        min_regions=min_regions,
        n_permutations=n_permutations if permutations is None else 1,
    )
    feature_names = signal.adata.var_names[features]

    if loadings is not None:
        weights = _data.loading_table(signal, loadings, n_components=n_components)
        table, supplied = weights.iloc[:0], stats.Contributions.supplied(weights.to_numpy()[features])
        groups: Iterator[Group] = iter([(np.arange(table.shape[1]), supplied, None)])
    else:
        table = _data.target_table(signal, names, mask=mask_obs, n_components=n_components)
        design = _data.covariate_matrix([signal], adjusting, table.index)
        table = table.loc[design.index]
        orders = None if permutations is None else _data.explicit_orders(permutations, table.index)
        codes = _data.strata_codes(signal, strata, table.index)
        matrix = signal.matrix(table.index, layer).select(columns=features)
        groups = target_groups(matrix, table, design, orders, codes, settings, seed=seed, n_jobs=workers)
    samples = table.index

    positions, contributions, results = [], [], []
    with single_threaded_blas():
        for columns, own, shuffling in groups:
            results.append(stats.analyse(own, loci, feature_names, regions, shuffling, settings, n_jobs=workers))
            positions.append(columns)
            contributions.append(own.fcs)
    order = np.argsort(np.concatenate(positions))
    fcs = np.hstack(contributions)[:, order]
    n_undefined = int(np.count_nonzero(~np.isfinite(fcs).all(axis=1)))
    scores = _score_table(results, order, list(sets), list(table.columns), both_tests=loadings is None)
    _warn_about_coverage(scores, settings, loci, regions)

    aligned = np.full((len(features), len(order)), np.nan, fcs.dtype)
    aligned[features] = np.where(np.isnan(fcs), 0, fcs) if settings.undefined == "zero" else fcs
    null = np.concatenate([result.null for result in results], axis=1)[:, order]
    params = asdict(settings) | {
        "n_permutations": null.shape[2] or n_permutations,
        "explicit_permutations": permutations is not None,
        "targets": table.columns,
        "loadings": loadings,
        "mod": mod,
        "layer": layer,
        "covariates": adjusting,
        "strata": strata,
        "flavor": flavor,
        "genome": sets.genome,
        "n_loci": len(loci),
        "n_loci_undefined": n_undefined,
        "seed": seed,
        "samples": samples,
    }
    tables = {"target_values": table.to_numpy(np.float64), "metadata": _data.long_metadata(sets.metadata)}
    significant = scores.loc[scores["significant"], "region_set"].unique()
    covered = (
        covered_loci(all_loci, features, [sets.intervals(name) for name in significant]) if len(significant) else None
    )
    signal.adata.varm[key_added] = aligned
    _data.store_result(signal.adata, key_added, tool="cocoa", params=params, scores=scores, null_scores=null, **tables)
    _data.remove_follow_ups(signal.adata, key_added, "cocoa")
    _data.store_covered_loci(signal.adata, key_added, covered)
    logger.info(
        "COCOA: %d samples, %d loci (%d without an FCS); %d of %d tests significant. See uns[%r] of %s.",
        *(len(samples), len(loci), n_undefined, scores["significant"].sum(), len(scores), key_added, signal),
    )
    return data if copy else None


def _check_inputs(targets: list[str], loadings: str | None, covariates: list[str], *, shuffled_twice: bool) -> None:
    if bool(targets) == (loadings is not None):
        msg = 'Give either `targets` (columns of `.obs`, or a key of `.obsm` such as "X_pca") or `loadings`.'
    elif covariates and loadings is not None:
        msg = 'Loadings cannot be adjusted for `covariates`. Give their embedding, such as "X_pca", as `targets`.'
    elif shuffled_twice:
        msg = "Give `strata` or explicit `permutations`, not both."
    else:
        return
    raise ValueError(msg)


def _score_table(
    results: list[stats.SetResults], order: Ints, sets: list[str], targets: list[str], *, both_tests: bool
) -> pd.DataFrame:
    columns = {
        name: np.hstack([result.columns[name] for result in results])[:, order].T.ravel() for name in results[0].columns
    }
    columns["region_set"] = np.tile(np.array(sets, dtype=object), len(targets))
    columns["target"] = np.repeat(np.array(targets, dtype=object), len(sets))
    columns["group"] = np.array(sets, dtype=object)[columns["group"]]
    columns["significant"] = (columns["padj_specific"] < _ALPHA) & ((columns["padj"] < _ALPHA) | (not both_tests))
    return pd.DataFrame({name: columns[name] for name in _COLUMNS})


def _warn_about_coverage(
    scores: pd.DataFrame, settings: stats.Settings, loci: Intervals, regions: list[Intervals]
) -> None:
    best = scores["n_regions"].max()
    if best == 0:
        theirs = dict.fromkeys(name for intervals in regions for name in intervals.chromosomes)
        warn(
            f"No region holds any locus. The loci are on {examples(loci.chromosomes)} and the regions on "
            f"{examples(theirs)}: check the chromosome names and the genome build."
        )
    elif best < settings.min_regions and settings.n_permutations:
        warn(
            f"No set was tested: the best covered has {best} regions with a locus, and `min_regions` is "
            f"{settings.min_regions}. Lower it to get p-values."
        )
