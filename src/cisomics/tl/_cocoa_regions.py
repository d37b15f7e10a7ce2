"""The regions of COCOA's sets, one by one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._genome import RegionSets, canonical_build, join_genes, nearest_genes
from cisomics._genome.overlap import Overlap
from cisomics._stats import cocoa as stats
from cisomics._types import Floats, Ints
from cisomics.tl._cocoa_source import Source


def cocoa_regions(
    data: _data.Data,
    region_sets: RegionSets | Mapping[str, Any],
    names: str | Sequence[str] | None = None,
    *,
    genes: pd.DataFrame | None = None,
    mod: str | None = None,
    key: str = "cocoa",
    key_added: str = "cocoa_regions",
    copy: bool = False,
) -> _data.Data | None:
    """Score each covered region of some sets, and find where that stands among all the loci.

    Parameters
    ----------
    data, region_sets, names
        As for :func:`cocoa_profile`.
    genes
        A table from :func:`cisomics.datasets.genes` or :func:`cisomics.io.read_gtf`, to name each region's nearest
        gene. The genes that `.var` gives a region's loci are listed in any case.
    mod, key
        Where the result of :func:`cocoa` is.
    key_added
        Where the regions are stored. Running :func:`cocoa` again removes them.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    `None`, or the copy. Writes `regions` and their `loci` to the modality's `.uns[key_added]`, for
    :func:`cisomics.get.cocoa_regions`, :func:`cisomics.get.cocoa_top_regions` and :func:`cisomics.get.cocoa_loci`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa(mdata, sets, "age", n_permutations=0)
    >>> co.tl.cocoa_regions(mdata, sets, "polycomb_targets")
    >>> len(co.get.cocoa_top_regions(mdata)) > 140
    True
    """
    data = _data.editable(data, copy=copy)
    source = Source.find(data, region_sets, names, mod, key)
    _data.check_key_is_free(source.signal, key_added, "cocoa_regions")
    if genes is not None:
        advice = 'Use genes of the same build, and name it in their `.attrs["genome"]`.'
        source.signal.check_build_of_genes(canonical_build(genes.attrs.get("genome")), advice)
    tables, loci, weighting = [], [], source.params["weighting"]
    for part in source.parts():
        overlaps = [part.index.overlap(regions) for regions in source.regions]
        of_set = np.repeat(np.arange(len(overlaps)), [len(overlap.regions) for overlap in overlaps])
        sizes = np.concatenate([np.diff(overlap.offsets) for overlap in overlaps])
        features = part.features[np.concatenate([overlap.loci for overlap in overlaps])]
        places = [regions.take(own.regions).to_table() for regions, own in zip(source.regions, overlaps, strict=True)]
        described = pd.concat(places, ignore_index=True).assign(
            region_set=of_set,
            region=np.concatenate([overlap.regions for overlap in overlaps]),
            n_loci=sizes,
            genes=_genes_of_groups(source.signal, features, sizes),
        )
        described = described if genes is None else described.join(nearest_genes(described, genes))
        absolute = _means_and_quantiles(np.abs(part.fcs), overlaps, weighting)
        scored = absolute if source.params["absolute"] else _means_and_quantiles(part.fcs, overlaps, weighting)
        statistics = dict(zip(("score", "quantile", "score_abs", "quantile_abs"), scored + absolute, strict=True))
        for column, target in enumerate(part.targets):
            tables.append(described.assign(target=target, **{name: own[:, column] for name, own in statistics.items()}))
        loci.append(pd.DataFrame({"region_set": np.repeat(of_set, sizes), "feature": features}))
    members = pd.concat(loci).drop_duplicates()
    members = source.named(members.assign(feature=source.signal.adata.var_names[members["feature"]]))
    source.store(key_added, "cocoa_regions", {}, regions=source.named(pd.concat(tables)), loci=members)
    return data if copy else None


def _means_and_quantiles(values: Floats, overlaps: list[Overlap], weighting: stats.Weighting) -> tuple[Floats, Floats]:
    means = np.vstack([stats.region_means(values, overlap, weighting) for overlap in overlaps])
    return means, stats.quantiles_among(values, means)


def _genes_of_groups(signal: _data.Modality, features: Ints, sizes: Ints) -> pd.Series:
    """Join the genes of each run of features. A feature that only stands for itself, as a probe may, has none."""
    if "gene" not in signal.var:
        return pd.Series(np.nan, range(len(sizes)), object)
    genes = signal.var["gene"].to_numpy(dtype=object, na_value=None)[features]
    is_gene = genes != signal.var.index.to_numpy(dtype=object)[features]
    return join_genes(np.repeat(np.arange(len(sizes)), sizes)[is_gene], genes[is_gene]).astype(object)
