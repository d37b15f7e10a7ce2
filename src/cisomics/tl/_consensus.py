"""The consensus clustering tool."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import count_workers
from cisomics._messages import check_count, check_fractions, examples, logger, warn
from cisomics._stats.consensus import analysis
from cisomics._stats.pca import MAX_SAMPLES
from cisomics._stats.permutations import resolve_seed
from cisomics._types import Flavor, Ints, Seed
from cisomics.tl._flavors import resolve_flavor

_MAX_K, _MIN_SAMPLES = 50, 6
_REPETITIONS = 20, 10_000


def consensus_cluster(
    data: _data.Data,
    *,
    k: int | Iterable[int] = range(2, 11),
    n_repetitions: int = 1000,
    fraction: float = 0.8,
    flavor: Flavor = "default",
    start: analysis.Start | None = None,
    mod: str | None = None,
    source: str | None = None,
    layer: str | None = None,
    mask_obs: _data.Mask = None,
    mask_var: _data.Mask = None,
    rng: Seed = 0,
    n_jobs: int | None = None,
    key_added: str = "consensus",
    copy: bool = False,
) -> _data.Data | None:
    """Find subtypes, by how often k-means puts two samples together (Monti et al. 2003).

    The classes are cut from the average-linkage tree of that consensus. Of the k that beat data without clusters, the
    largest whose classes are stable is chosen. If there is none, all samples are one class, and a warning says so.

    Parameters
    ----------
    data
        A MuData, whose DM-values are clustered, or an AnnData, whose matrix is. A gap counts as the feature's mean,
        and a sample that lacks over half of the values is left out.
    k
        The numbers of classes to try, from 2 to 50. A single one is used whatever the evidence.
    n_repetitions
        How many times samples are drawn, from 20 to 10,000.
    fraction
        The share of samples in a draw.
    flavor
        Presets `start`.
    start
        `"merge"` (default) reaches each k by merging down from many clusters, which finds small subtypes reliably.
        `"random"` (published) starts from k random samples.
    mod
        A modality whose matrix is clustered, in place of the DM-values.
    source
        The key of the MethylMix result whose DM-values are clustered.
    layer
        A layer to use in place of `.X`.
    mask_obs
        The samples to use, in place of the tumours. There may be up to 20,000.
    mask_var
        The features to use.
    rng
        A seed or generator.
    n_jobs
        Threads; by default all cores.
    key_added
        Where results are stored.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    `None`, or the copy. Writes to `data`:

    `.obs[key_added]`
        The classes at the chosen k: `"1"`, `"2"`, ... by falling size.
    `.uns[key_added]`
        Every k's results, for :func:`cisomics.get.consensus` and the functions named after it.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.consensus_cluster(mdata)
    >>> mdata.obs["consensus"].nunique()
    3
    """
    data = _data.editable(data, copy=copy)
    _data.check_key_is_free(data, key_added, "consensus_cluster")
    _data.check_column_is_free(data, key_added, is_own=_data.is_result(data.uns.get(key_added), "consensus_cluster"))
    options = resolve_flavor("consensus_cluster", flavor, start=start)
    check_count("n_repetitions", n_repetitions, *_REPETITIONS)
    check_fractions(fraction=fraction)
    asked, seed, workers = _numbers_of_classes(k), resolve_seed(rng), count_workers(n_jobs)
    found = _data.profiles(data, mod=mod, source=source, layer=layer, mask_obs=mask_obs, mask_var=mask_var)
    if len(found.samples) > MAX_SAMPLES:
        msg = (
            f"There are {len(found.samples):,} samples, and the limit is {MAX_SAMPLES:,}. Cluster some with `mask_obs`."
        )
        raise ValueError(msg)
    counts = found.matrix.map(lambda values, _: np.isfinite(values).sum(axis=1), n_jobs=workers, label="Counting gaps")
    n_known = np.sum(list(counts), axis=0)
    is_used = (2 * n_known >= n_known.max(initial=0)) & (n_known > 0)
    samples, n_drawn = found.samples[is_used], int(fraction * is_used.sum() + 1e-9)
    if len(samples) < _MIN_SAMPLES or not len(ks := asked[asked < n_drawn]):
        msg = f"{len(samples)} samples with values, {n_drawn} of them in a draw, are too few for {asked[0]} classes."
        raise ValueError(msg)
    if not is_used.all():
        warn(f"Samples {examples(found.samples[~is_used])} lack over half of the values, and get no class.")

    result = analysis.consensus_cluster(
        found.matrix.select(rows=is_used),
        ks,
        n_drawn=n_drawn,
        n_repetitions=n_repetitions,
        seed=seed,
        n_jobs=workers,
        **options,
    )
    chosen = int(ks[0]) if len(asked) == 1 else result.best_k
    if result.best_k == 1:
        outcome = "All samples are one class" if chosen == 1 else "The classes are a split of one group"
        warn(f"No structure: no k gives stable classes beyond chance. {outcome}; see `cisomics.get.consensus`.")
    classes = np.array([own.classes for own in result.summaries], np.int8)
    params = options | {"k": chosen, "n_repetitions": n_repetitions, "fraction": fraction, "flavor": flavor}
    params |= {"mod": found.mod.name, "source": found.source, "layer": layer, "seed": seed, "samples": samples}
    _data.store_result(data, key_added, tool="consensus_cluster", params=params, classes=classes, **_tables(result, ks))
    codes = classes[list(ks).index(chosen)] if chosen > 1 else np.zeros(len(samples), np.int8)
    data.obs[key_added] = _data.numbered_classes(codes, samples).reindex(data.obs_names)
    logger.info("Consensus clustering: %d samples in %d classes. See obs[%r].", len(samples), chosen, key_added)
    return data if copy else None


def _numbers_of_classes(k: int | Iterable[int]) -> Ints:
    ks = set()
    for own in k if isinstance(k, Iterable) and not isinstance(k, str) else [k]:
        check_count("k", own, 2, _MAX_K)
        ks.add(own)
    check_count("k", min(ks, default=0), 2, _MAX_K)
    return np.array(sorted(ks), np.int64)


def _tables(result: analysis.Consensus, ks: Ints) -> dict[str, object]:
    summaries = result.summaries
    areas = np.array([own.cdf.mean() for own in summaries])
    summary = pd.DataFrame({"k": ks, "cdf_area": areas, "delta_area": np.r_[areas[0], np.diff(areas) / areas[:-1]]})
    for name in ("pac", "within", "between", "separation"):
        summary[name] = [getattr(own, name) for own in summaries]
    return {
        "summary": summary.assign(distance=result.distances, pvalue=result.pvalues),
        "order": np.array([own.order for own in summaries], np.int32),
        "cdf": np.array([own.cdf for own in summaries]),
        "items": np.hstack([own.items for own in summaries]),
        "labels": result.labels,
    }
