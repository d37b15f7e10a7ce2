"""Each sample's mean signal in each region set."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import count_workers, run
from cisomics._genome import RegionSets
from cisomics._genome.overlap import LocusIndex
from cisomics._messages import check_choice, logger, warn
from cisomics._stats import cocoa as stats
from cisomics._types import Floats
from cisomics.tl._cocoa_inputs import are_peaks, as_region_sets, regions_on_build


def cocoa_signal(
    data: _data.Data,
    region_sets: RegionSets | Mapping[str, Any],
    names: str | Sequence[str] | None = None,
    *,
    mod: str = "methylation",
    layer: str | None = None,
    weighting: stats.Weighting | None = None,
    mask_var: _data.Mask = None,
    n_jobs: int | None = None,
    key_added: str = "cocoa_signal",
    copy: bool = False,
) -> _data.Data | None:
    """Average each sample's signal over each region set. It needs no result of :func:`cocoa`.

    A sample's mean is over the loci and regions for which it has values.

    Parameters
    ----------
    data, region_sets, mod, layer, mask_var
        As for :func:`cocoa`.
    names
        The sets to use; by default all.
    weighting
        As for :func:`cocoa`: by default the mean of the regions' means, and for peaks a mean weighted by overlap.
    n_jobs
        Threads; by default all cores.
    key_added
        Where the result is stored.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    `None`, or the copy. :func:`cisomics.get.cocoa_signal` gives the result as an AnnData. Writes to the modality:

    `.obsm[key_added]`
        Samples x sets, and in a last column the mean of all loci.
    `.uns[key_added]`
        `sets`, with their coverage; their `metadata`; and `params`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa_signal(mdata, sets)
    >>> co.get.cocoa_signal(mdata).shape
    (220, 40)
    """
    data = _data.editable(data, copy=copy)
    signal, workers, sets = _data.modality(data, mod), count_workers(n_jobs), as_region_sets(region_sets)
    _data.check_key_is_free(signal, key_added, "cocoa_signal")
    sets, loci = as_region_sets(sets.select(names)), signal.loci()
    features = np.flatnonzero(signal.feature_mask(mask_var))
    placed = features[loci.codes[features] >= 0]
    if not len(placed):
        msg = f"No feature of {signal} has a position. They come from `cisomics.pp.annotate`."
        raise ValueError(msg)
    loci = loci.take(placed)
    weighting = weighting or ("overlap" if are_peaks(loci) else "region")
    check_choice("weighting", weighting, get_args(stats.Weighting))
    regions, matrix = regions_on_build(signal, loci, sets), signal.matrix(signal.samples, layer)

    overlaps = list(run(LocusIndex(loci, placed).overlap, regions, n_jobs=workers, label="Overlaps"))
    means, n_loci = stats.sample_means(matrix.select(columns=placed), overlaps, weighting, n_jobs=workers)
    total, count = sum(matrix.select(columns=features).map(_totals, n_jobs=workers, label="Means"), np.zeros(1))
    coverage = pd.DataFrame(
        {
            "region_set": list(sets),
            "n_regions": [len(overlap.regions) for overlap in overlaps],
            "n_loci": n_loci,
        }
    )
    if n_empty := (coverage["n_regions"] == 0).sum():
        warn(f"{n_empty:,} of {len(sets):,} sets hold no locus, so their signal is missing.")
    signal.adata.obsm[key_added] = np.column_stack([means, total / np.where(count, count, np.nan)])
    # Each sample's means are its own, so removing others leaves them true: there are no fitted samples.
    params: dict[str, Any] = {"mod": mod, "layer": layer, "weighting": weighting, "genome": sets.genome, "samples": []}
    tables = {"sets": coverage, "metadata": _data.long_metadata(sets.metadata)}
    _data.store_result(signal.adata, key_added, tool="cocoa_signal", params=params, **tables)
    logger.info("Averaged %d samples over %d sets. See obsm[%r] of %s.", *means.shape, key_added, signal)
    return data if copy else None


def _totals(values: Floats, _: slice) -> Floats:
    is_finite = np.isfinite(values)
    return np.array([values.sum(axis=1, where=is_finite, dtype=np.float64), np.count_nonzero(is_finite, axis=1)])
