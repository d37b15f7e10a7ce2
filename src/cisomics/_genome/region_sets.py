"""A named collection of region sets."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from cisomics._genome.builds import canonical_build
from cisomics._genome.intervals import Intervals
from cisomics._messages import suggest


class RegionSets(Mapping[str, Any]):
    """Named sets of genomic regions on one genome build.

    `sets[name]` is a PyRanges. Regions are zero-based and half-open, are never merged, and have no strand.

    Parameters
    ----------
    mapping
        Each set's name, and its regions: a PyRanges, or a DataFrame with `chromosome`, `start` and `end`
        in any letter case.
    genome
        The build, such as `"hg38"` or `"GRCh38"`.
    metadata
        Facts about the sets, indexed by name.

    Attributes
    ----------
    genome
        The build in UCSC's spelling, or `None`.
    metadata
        A row per set: `n_regions` and the columns given.

    Examples
    --------
    >>> import cisomics as co, pandas as pd
    >>> peaks = pd.DataFrame({"chromosome": ["chr1", "chr2"], "start": [100, 500], "end": [300, 900]})
    >>> co.RegionSets({"ESR1": peaks}, genome="GRCh38")
    RegionSets: 1 sets, 2 regions, genome hg38
    """

    def __init__(
        self, mapping: Mapping[str, Any], *, genome: str | None = None, metadata: pd.DataFrame | None = None
    ) -> None:
        if not isinstance(mapping, Mapping):
            msg = f"RegionSets takes a mapping from names to regions, not {type(mapping).__name__}."
            raise TypeError(msg)
        self._sets = {
            str(name): table
            if isinstance(table, Intervals)
            else Intervals.from_table(table, source=f"Region set {name!r}")
            for name, table in mapping.items()
        }
        self.genome = canonical_build(getattr(mapping, "genome", None) if genome is None else genome)
        names = pd.Index(list(self._sets), name="region_set")
        described = pd.DataFrame(index=names) if metadata is None else metadata.reindex(names)
        self.metadata = described.assign(n_regions=[len(regions) for regions in self._sets.values()])

    def intervals(self, name: str) -> Intervals:
        """Return one set as plain arrays, without the cost of a PyRanges."""
        if name not in self._sets:
            msg = f"There is no region set {name!r}. {suggest(name, self._sets)}"
            raise KeyError(msg)
        return self._sets[name]

    def __getitem__(self, name: str) -> Any:
        return self.intervals(name).to_pyranges()

    def __contains__(self, name: object) -> bool:
        return name in self._sets

    def __iter__(self) -> Iterator[str]:
        return iter(self._sets)

    def __len__(self) -> int:
        return len(self._sets)

    def __repr__(self) -> str:
        n_regions = sum(map(len, self._sets.values()))
        return f"RegionSets: {len(self):,} sets, {n_regions:,} regions, genome {self.genome or 'unknown'}"
