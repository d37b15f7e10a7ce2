"""The COCOA tool."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cache, partial
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import Matrix, count_workers, single_threaded_blas
from cisomics._genome import Intervals, RegionSets, check_positions_fit, check_same_build
from cisomics._messages import check_choice, check_count, examples, logger, warn
from cisomics._stats import cocoa as stats
from cisomics._stats.permutations import MAX_PERMUTATIONS, draw_permutations, resolve_seed, restrict_permutations
from cisomics._types import Flavor, Ints, Seed
from cisomics.tl._flavors import resolve_flavor

_ALPHA = 0.05
_MAX_CPG_WIDTH = 2
_COLUMNS = [
    *("region_set", "target", "score", "n_regions", "n_loci", "pvalue", "padj", "pvalue_specific", "padj_specific"),
    *("significant", "z", "z_specific", "pvalue_empirical", "n_regions_total", "mean_region_size", "sum_overlap"),
]


def cocoa(
    data: _data.Data,
    region_sets: RegionSets | Mapping[str, Any],
    targets: str | Sequence[str] | None = None,
    *,
    loadings: str | None = None,
    mod: str = "methylation",
    layer: str | None = None,
    metric: stats.Metric | None = None,
    absolute: bool = True,
    aggregate: stats.Aggregate = "mean",
    weighting: stats.Weighting | None = None,
    min_regions: int = 100,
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
    permuting samples; `pvalue_specific` whether more so than the rest of the genome, by rotating the FCS along it.

    Parameters
    ----------
    data
        Features need `chromosome`, `start` and `end` in `.var`.
    region_sets
        On the genome build of `uns["genome"]`.
    targets
        Columns of `.obs`, or a key of `.obsm` such as `"X_pca"` or `"X_mofa"`. A column with two levels, or ordered
        ones, is coded 0, 1, ...; any other categorical gives a target a level. Missing values leave a sample out.
    loadings
        A key of `.varm` such as `"PCs"` or `"LFs"`, in place of targets. Only specificity is tested.
    mod
        The modality of a MuData.
    layer
        A layer to use in place of `.X`.
    metric
        By default `"cov"` for single bases and `"pearson"` for peaks. Data are peaks if most loci are over 2 bases.
    absolute
        Whether to score the size of the FCS. Signed scores get two-sided tests.
    aggregate
        How FCS are summarised.
    weighting
        `"region"` summarises within each region, then over regions (the default for single bases). `"pair"` pools all
        overlaps. `"overlap"`, for means, weights each by the share of the region it covers (the default for peaks).
    min_regions
        Sets with fewer covered regions keep their score but are not tested.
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
        How `pvalue` is found. `"pearson3"` fits the log null scores (default for absolute means). `"sequential"`
        counts, with up to 20 times the permutations where needed (default otherwise). `"gamma"` is the published fit.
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
    `.uns[key_added]`
        `scores`, `null_scores` (sets x targets x permutations) and `params`.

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
    _data.check_key(data, key_added)
    signal, workers, seed = _data.modality(data, mod), count_workers(n_jobs), resolve_seed(rng)
    sets = region_sets if isinstance(region_sets, RegionSets) else RegionSets(region_sets)
    names = _data.as_names(targets)
    _check_inputs(sets, names, loadings, shuffled_twice=strata is not None and permutations is not None)
    check_count("n_components", n_components, 1)
    features = signal.feature_mask(mask_var)
    loci = signal.loci().take(features)
    check_same_build(signal.genome(), sets.genome)
    settings = _settings(
        loci,
        flavor,
        metric=metric,
        absolute=absolute,
        aggregate=aggregate,
        weighting=weighting,
        undefined=undefined,
        tail=tail,
        min_regions=min_regions,
        n_permutations=n_permutations if permutations is None else 1,
    )
    regions = [sets.intervals(name) for name in sets]
    check_positions_fit([loci], sets.genome, str(signal).capitalize(), refuse=True)
    check_positions_fit(regions, sets.genome, "The collection of region sets", refuse=True)
    feature_names = signal.adata.var_names.to_numpy(dtype=object)[features]

    if loadings is not None:
        table = _data.loading_table(signal, loadings, n_components=n_components)
        samples = signal.samples[:0]
        groups: Iterator[_Group] = iter([(np.arange(table.shape[1]), table.to_numpy()[features], None)])
    else:
        table = _data.target_table(signal, names, mask=mask_obs, n_components=n_components)
        samples = table.index
        orders = None if permutations is None else _data.explicit_orders(permutations, samples)
        codes = None if strata is None else _data.strata_codes(signal, strata, samples)
        matrix = signal.matrix(samples, layer).select(columns=features)
        groups = _target_groups(matrix, table, orders, codes, settings, seed=seed, n_jobs=workers)

    positions, contributions, results = [], [], []
    with single_threaded_blas():
        for columns, fcs, shuffling in groups:
            results.append(stats.analyse(fcs, loci, feature_names, regions, shuffling, settings, n_jobs=workers))
            positions.append(columns)
            contributions.append(fcs)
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
        "strata": strata,
        "flavor": flavor,
        "genome": sets.genome,
        "n_loci": len(loci),
        "n_loci_undefined": n_undefined,
        "seed": seed,
        "samples": samples,
    }
    signal.adata.varm[key_added] = aligned
    _data.store_result(signal.adata, key_added, tool="cocoa", params=params, scores=scores, null_scores=null)
    logger.info(
        "COCOA: %d samples, %d loci (%d without an FCS); %d of %d tests significant. See uns[%r] of %s.",
        *(len(samples), len(loci), n_undefined, scores["significant"].sum(), len(scores), key_added, signal),
    )
    return data if copy else None


# Targets that share their samples: their positions among all targets, their FCS, and how to shuffle them.
_Group = tuple[Ints, np.ndarray, stats.Shuffling | None]


def _check_inputs(sets: RegionSets, targets: list[str], loadings: str | None, *, shuffled_twice: bool) -> None:
    if not len(sets):
        msg = "`region_sets` is empty. Read some with `cisomics.io.read_region_sets`."
    elif bool(targets) == (loadings is not None):
        msg = 'Give either `targets` (columns of `.obs`, or a key of `.obsm` such as "X_pca") or `loadings`.'
    elif shuffled_twice:
        msg = "Give `strata` or explicit `permutations`, not both."
    else:
        return
    raise ValueError(msg)


def _settings(loci: Intervals, flavor: str, **given: Any) -> stats.Settings:
    """Fill in the defaults that depend on the data and the flavor, and check every choice."""
    widths = (loci.ends - loci.starts)[loci.codes >= 0]
    peaks = np.count_nonzero(widths > _MAX_CPG_WIDTH) > len(widths) / 2
    is_mean = given["aggregate"] == "mean"
    chosen = given | resolve_flavor("cocoa", flavor, **given)
    chosen["metric"] = given["metric"] or ("pearson" if peaks else "cov")
    chosen["weighting"] = given["weighting"] or ("region" if not peaks else "overlap" if is_mean else "pair")
    if chosen["tail"] == "pearson3" and not (is_mean and given["absolute"]):
        check_choice("tail", given["tail"], [None, "sequential", "gamma"])
        chosen["tail"] = "sequential"
    check_choice("metric", chosen["metric"], get_args(stats.Metric))
    check_choice("aggregate", chosen["aggregate"], get_args(stats.Aggregate))
    check_choice("weighting", chosen["weighting"], get_args(stats.Weighting) if is_mean else ["region", "pair"])
    check_count("min_regions", chosen["min_regions"], 0)
    check_count("n_permutations", chosen["n_permutations"], 0, MAX_PERMUTATIONS)
    return stats.Settings(**chosen)


def _target_groups(
    matrix: Matrix,
    table: pd.DataFrame,
    orders: Ints | None,
    strata: Ints | None,
    settings: stats.Settings,
    *,
    seed: int,
    n_jobs: int,
) -> Iterator[_Group]:
    """Split the targets by the samples they are known for: each is shuffled among its own samples."""
    values, names = table.to_numpy(np.float64).T, table.index.to_numpy(dtype=object)
    patterns, group_of = np.unique(~np.isnan(values), axis=0, return_inverse=True)

    def draw(known: np.ndarray, count: int) -> Ints:
        return draw_permutations(names[known], count, [seed, count], None if strata is None else strata[known])

    for group, known in enumerate(patterns):
        columns = np.flatnonzero(group_of == group)
        own_matrix, own_targets = matrix.select(rows=known), values[columns][:, known]
        fcs = stats.observed_contributions(own_matrix, own_targets, settings.metric, n_jobs=n_jobs)
        if orders is not None:
            shuffling = stats.Shuffling(own_matrix, own_targets, restrict_permutations(orders, known), None)
        else:
            more = cache(partial(draw, known))
            shuffling = stats.Shuffling(own_matrix, own_targets, more(settings.n_permutations), more)
        yield columns, fcs, shuffling


def _score_table(
    results: list[stats.SetResults], order: Ints, sets: list[str], targets: list[str], *, both_tests: bool
) -> pd.DataFrame:
    columns = {
        name: np.hstack([result.columns[name] for result in results])[:, order].T.ravel() for name in results[0].columns
    }
    columns["region_set"] = np.tile(np.array(sets, dtype=object), len(targets))
    columns["target"] = np.repeat(np.array(targets, dtype=object), len(sets))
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
