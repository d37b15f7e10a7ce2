"""A stored COCOA result, as its follow-ups read it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._genome import Intervals, RegionSets
from cisomics._genome.overlap import LocusIndex
from cisomics._messages import logger
from cisomics._types import Floats, Ints
from cisomics.tl._cocoa_inputs import as_region_sets, regions_on_build

_MOST_SETS_BY_DEFAULT = 20


@dataclass(frozen=True)
class Part:
    """Targets, by position, whose FCS are defined for the same features."""

    targets: Ints
    features: Ints
    index: LocusIndex
    fcs: Floats


@dataclass(frozen=True)
class Source:
    """A COCOA result, and the sets to follow up."""

    signal: _data.Modality
    key: str
    params: Mapping[str, Any]
    loci: Intervals
    names: list[str]
    regions: list[Intervals]

    @classmethod
    def find(cls, data: _data.Data, sets: Any, names: Any, mod: str | None, key: str) -> "Source":
        """Take the sets of these `names`, or else the best."""
        holder, result = _data.find_result(data, "cocoa", key, mod)
        signal, sets = _data.holding_modality(data, holder), as_region_sets(sets)
        sets = as_region_sets(sets.select(_best(sets, result) if names is None else names))
        loci = signal.loci()
        return cls(signal, key, result["params"], loci, list(sets), regions_on_build(signal, loci, sets))

    def parts(self) -> Iterator[Part]:
        """Group the targets, so that most share one index of loci."""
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
            yield Part(np.array(targets), features, index, fcs[np.ix_(features, targets)])

    def named(self, table: pd.DataFrame) -> pd.DataFrame:
        """Sort by the positions of sets and targets, and put their names in their place."""
        names = {"region_set": self.names, "target": self.params["targets"]}
        keys = [key for key in names if key in table]
        table = table.sort_values(keys, kind="stable", ignore_index=True)[[*keys, *table.columns.drop(keys)]]
        return table.assign(**{key: pd.Categorical.from_codes(table[key], pd.Index(names[key], str)) for key in keys})

    def store(self, key: str, tool: str, params: dict[str, Any], **tables: pd.DataFrame) -> None:
        """Write a result that goes when the source is replaced."""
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
