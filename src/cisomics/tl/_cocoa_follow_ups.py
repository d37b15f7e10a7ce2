"""A closer look at the sets of a COCOA result: their profiles, and their regions one by one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import count_workers, run
from cisomics._genome import Intervals, RegionSets, canonical_build, join_genes, nearest_genes
from cisomics._genome.overlap import LocusIndex, Overlap
from cisomics._messages import check_count, logger
from cisomics._stats import cocoa as stats
from cisomics._types import Flavor, Floats, Ints
from cisomics.tl._cocoa_inputs import as_region_sets, regions_on_build
from cisomics.tl._flavors import resolve_flavor

_MOST_SETS_BY_DEFAULT = 20
_MOST_BINS, _WIDEST_WINDOW = 1000, 100_000_000


def cocoa_profile(
    data: _data.Data,
    region_sets: RegionSets | Mapping[str, Any],
    names: str | Sequence[str] | None = None,
    *,
    width: int = 14_000,
    n_bins: int = 21,
    mirror: bool = True,
    flavor: Flavor | None = None,
    shared_edges: bool | None = None,
    mod: str | None = None,
    key: str = "cocoa",
    n_jobs: int | None = None,
    key_added: str = "cocoa_profile",
    copy: bool = False,
) -> _data.Data | None:
    """Score the genome around a set's regions, bin by bin. A peak in the middle shows that the signal is their own.

    Each region gives way to a window about its centre. The k-th bins of all windows are scored as one set, with the
    contributions and the settings of :func:`cocoa`.

    Parameters
    ----------
    data
        An object that :func:`cocoa` has run on.
    region_sets
        Those that it was given, or any others.
    names
        The sets to use. By default all of up to 20, and otherwise the 20 that rank best, without near-duplicates.
    width
        Of the window, in bases.
    n_bins
        How many bins it has.
    mirror
        Whether to average each bin with its opposite, since regions have no direction.
    flavor
        Presets `shared_edges`; by default that of the result.
    shared_edges
        Whether neighbouring bins share a base (published), so that a locus on it counts twice.
    mod, key
        Where the result of :func:`cocoa` is.
    n_jobs
        Threads; by default all cores.
    key_added
        Where the profiles are stored. Running :func:`cocoa` again removes them.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    `None`, or the copy. Writes `profiles` to the modality's `.uns[key_added]`, for :func:`cisomics.get.cocoa_profile`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa(mdata, sets, "age", n_permutations=0)
    >>> co.tl.cocoa_profile(mdata, sets, "polycomb_targets")
    >>> profile = co.get.cocoa_profile(mdata)
    >>> float(profile.loc[profile["score"].idxmax(), "position"])
    0.0
    """
    data = _data.editable(data, copy=copy)
    source, workers = _Source.find(data, region_sets, names, mod, key, key_added), count_workers(n_jobs)
    check_count("n_bins", n_bins, 1, _MOST_BINS)
    check_count("width", width, n_bins, _WIDEST_WINDOW)
    bins = {"width": width, "n_bins": n_bins}
    bins |= resolve_flavor("cocoa_profile", flavor or source.params["flavor"], shared_edges=shared_edges)
    scoring: dict[str, Any] = {name: source.params[name] for name in ("aggregate", "weighting")} | bins
    positions = (np.arange(n_bins) - (n_bins - 1) / 2) * width / n_bins

    def table(part: _Part) -> pd.DataFrame:
        values = np.abs(part.fcs) if source.params["absolute"] else part.fcs

        def work(regions: Intervals) -> tuple[Floats, Ints]:
            scores, counts = stats.profile(values, part.index, regions, **scoring)
            return stats.mirrored(scores) if mirror else scores, counts

        scores, counts = map(np.array, zip(*run(work, source.regions, n_jobs=workers, label="Profiles"), strict=True))
        of_set, of_target, of_bin = np.indices((len(scores), len(part.targets), n_bins)).reshape(3, -1)
        baseline = (np.mean if scoring["aggregate"] == "mean" else np.median)(values.astype(np.float64), axis=0)
        covered = np.array([len(part.index.overlap(regions).regions) for regions in source.regions])
        return pd.DataFrame(
            {
                "region_set": of_set,
                "target": part.targets[of_target],
                "bin": of_bin,
                "position": positions[of_bin],
                "score": scores[of_set, of_bin, of_target],
                "baseline": baseline[of_target],
                "n_regions_in_bin": counts[of_set, of_bin],
                "n_regions": covered[of_set],
            }
        )

    profiles = source.named(pd.concat(map(table, source.parts())))
    source.store(key_added, "cocoa_profile", bins | {"mirror": mirror}, profiles=profiles)
    return data if copy else None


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
    source = _Source.find(data, region_sets, names, mod, key, key_added)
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


@dataclass(frozen=True)
class _Part:
    """Targets, by position, whose FCS are defined for the same features."""

    targets: Ints
    features: Ints
    index: LocusIndex
    fcs: Floats


@dataclass(frozen=True)
class _Source:
    """A COCOA result, and the sets to follow up."""

    signal: _data.Modality
    key: str
    params: Mapping[str, Any]
    loci: Intervals
    names: list[str]
    regions: list[Intervals]

    @classmethod
    def find(cls, data: _data.Data, sets: Any, names: Any, mod: str | None, key: str, key_added: str) -> "_Source":
        _data.check_key(data, key_added)
        if key_added == key:
            msg = f"`key_added` would replace the result of `tl.cocoa` under {key!r}. Use another name."
            raise ValueError(msg)
        holder, result = _data.find_result(data, "cocoa", key, mod)
        signal, sets = _data.holding_modality(data, holder), as_region_sets(sets)
        sets = as_region_sets(sets.select(_best(sets, result) if names is None else names))
        loci = signal.loci()
        return cls(signal, key, result["params"], loci, list(sets), regions_on_build(signal, loci, sets))

    def parts(self) -> Iterator[_Part]:
        fcs: Floats = np.asarray(self.signal.adata.varm[self.key])
        usable = np.isfinite(fcs) & (self.loci.codes >= 0)[:, None]
        if self.params["loadings"] is not None:
            usable &= usable.all(axis=1, keepdims=True)
        alike: dict[bytes, list[int]] = {}
        for target, own in enumerate(usable.T):
            alike.setdefault(np.packbits(own).tobytes(), []).append(target)
        for targets in alike.values():
            features = np.flatnonzero(usable[:, targets[0]])
            index = LocusIndex(self.loci.take(features), features)
            yield _Part(np.array(targets), features, index, fcs[np.ix_(features, targets)])

    def named(self, table: pd.DataFrame) -> pd.DataFrame:
        """Sort by the positions of sets and targets, and put their names in their place."""
        names = {"region_set": self.names, "target": self.params["targets"]}
        keys = [key for key in names if key in table]
        table = table.sort_values(keys, kind="stable", ignore_index=True)[[*keys, *table.columns.drop(keys)]]
        return table.assign(**{key: pd.Categorical.from_codes(table[key], pd.Index(names[key], str)) for key in keys})

    def store(self, key: str, tool: str, params: dict[str, Any], **tables: pd.DataFrame) -> None:
        inherited = {name: self.params[name] for name in ("targets", "metric", "absolute", "loadings", "samples")}
        params = params | inherited | {"region_sets": self.names, "source": self.key}
        _data.store_result(self.signal.adata, key, tool=tool, params=params, **tables)
        logger.info("Followed up %d region sets. See uns[%r] of %s.", len(self.names), key, self.signal)


def _best(sets: RegionSets, result: Mapping[str, Any]) -> list[str]:
    if len(sets) <= _MOST_SETS_BY_DEFAULT:
        return list(sets)
    scores = _data.ranked_scores(result["scores"], result["params"]["min_regions"])
    scores = scores[scores["region_set"].isin(sets)]
    if not len(scores):
        msg = (
            f"None of these {len(sets):,} sets was scored by `tl.cocoa`, so none ranks best. Choose some with `names`."
        )
        raise ValueError(msg)
    best = _data.best_sets(scores)[:_MOST_SETS_BY_DEFAULT]
    logger.info("Using the %d best of %d sets. Choose others with `names`.", len(best), len(sets))
    return best
