"""A named collection of region sets."""

import re
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from cisomics._genome.builds import canonical_build
from cisomics._genome.database import read_database, write_database
from cisomics._genome.intervals import Intervals
from cisomics._messages import check_column, examples, suggest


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
        metadata = getattr(mapping, "metadata", None) if metadata is None else metadata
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

    def select(
        self,
        names: str | Iterable[str] | Iterable[bool] | None = None,
        /,
        *,
        pattern: str | None = None,
        **metadata: Any,
    ) -> Self:
        """Keep the sets that meet every condition. Text is compared in any letter case.

        Parameters
        ----------
        names
            Names, in the order wanted; or True and False for each set, such as `sets.metadata["n_regions"] > 500`.
        pattern
            A regular expression to find in the set's name or in any text of its metadata, such as `"EZH2|SUZ12"`.
        **metadata
            For a column of `.metadata`, the value or the values to keep, as in `cellType=["MCF-7", "T-47D"]`.

        Examples
        --------
        >>> import cisomics as co
        >>> _, sets = co.datasets.simulate()
        >>> list(sets.select(pattern="enhancers"))
        ['luminal_enhancers', 'basal_enhancers']
        """
        table = self.metadata.loc[self._named(names)]
        if pattern is not None:
            table = table[matches(table, pattern)]
        for field, wanted in metadata.items():
            column = table[check_column("The metadata", field, table.columns)].dropna()
            asked = pd.Series(list(wanted) if pd.api.types.is_list_like(wanted) else [wanted], dtype=object)
            if not (is_wanted := _comparable(column).isin(_comparable(asked))).any():
                msg = f"No region set has {field} = {examples(asked)}. {suggest(examples(asked, 1), column.unique())}"
                raise ValueError(msg)
            table = table.loc[column.index[is_wanted]]
        if pattern is not None and not len(table):
            msg = f"No region set's name or metadata matches {pattern!r}. The names are {examples(self)}."
            raise ValueError(msg)
        return type(self)({name: self._sets[name] for name in table.index}, genome=self.genome, metadata=table)

    def merge(self, name: str = "merged", *, by: str | None = None) -> Self:
        """Join the sets into one, in which regions that overlap or touch become a single region.

        Parameters
        ----------
        name
            The new set's name.
        by
            A column of `.metadata`: make a set for each of its values, named after it. Sets without a value are left
            out. The metadata that a new set's members agree on is kept, and `n_sets` counts them.

        Examples
        --------
        >>> import cisomics as co
        >>> _, sets = co.datasets.simulate()
        >>> sets.select(pattern="enhancers").merge("enhancers").metadata["n_regions"].to_dict()
        {'enhancers': 300}
        """
        labels = name if by is None else self.metadata[check_column("The metadata", by, self.metadata.columns)]
        groups = self.metadata.groupby(pd.Series(labels, self.metadata.index).dropna().map(str), sort=False)
        sets = {str(label): Intervals.union([self._sets[own] for own in rows.index]) for label, rows in groups}
        shared = groups.first().where(groups.nunique(dropna=False) < 2).dropna(axis=1, how="all")
        return type(self)(sets, genome=self.genome, metadata=shared.assign(n_sets=groups.size()))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the sets, their build and their metadata to one Arrow file, which :meth:`load` opens at once.

        Parameters
        ----------
        path
            The file, such as `sets.arrow`.

        Examples
        --------
        >>> import cisomics as co
        >>> _, sets = co.datasets.simulate()
        >>> sets.save("sets.arrow")
        """
        write_database(Path(path).expanduser(), list(self._sets.values()), self.genome, self.metadata.loc[list(self)])

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Open a file that :meth:`save` wrote.

        Parameters
        ----------
        path
            The file.

        Examples
        --------
        >>> import cisomics as co
        >>> co.datasets.simulate()[1].save("sets.arrow")
        >>> co.RegionSets.load("sets.arrow")
        RegionSets: 40 sets, 6,000 regions, genome simulated
        """
        regions, genome, metadata = read_database(Path(path).expanduser())
        return cls(dict(zip(metadata.index, regions, strict=True)), genome=genome, metadata=metadata)

    def _named(self, names: Any) -> list[str]:
        if names is None:
            return list(self)
        given = names if isinstance(names, pd.Series) else pd.Series([names] if isinstance(names, str) else list(names))
        if pd.api.types.is_bool_dtype(given):
            if not isinstance(names, pd.Series) and len(given) == len(self):
                given.index = self.metadata.index
            if not self.metadata.index.isin(given.index).all():
                msg = f"True and False are needed for each of the {len(self):,} sets, by name or in their order."
                raise ValueError(msg)
            given = given.index[given.to_numpy(bool, na_value=False)]
        for name in given:
            self.intervals(name)
        return list(dict.fromkeys(given))

    def __or__(self, other: "RegionSets") -> Self:
        """Put two collections on one build side by side."""
        if not isinstance(other, RegionSets):
            return NotImplemented
        if self.genome != other.genome:
            msg = (
                f"Sets on genome builds {self.genome or 'unknown'} and {other.genome or 'unknown'} cannot be combined."
            )
            raise ValueError(msg)
        if shared := [name for name in other if name in self]:
            msg = f"Both collections have sets named {examples(shared)}. Select or rename them first."
            raise ValueError(msg)
        metadata = pd.concat([self.metadata, other.metadata])
        return type(self)(self._sets | other._sets, genome=self.genome, metadata=metadata)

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


def matches(metadata: pd.DataFrame, pattern: str) -> np.ndarray:
    """Say of each set whether its name, which is the index, or any text of its metadata matches, in any letter case."""
    try:
        search = re.compile(pattern, re.IGNORECASE).search
    except re.error as error:
        msg = f"{pattern!r} is not a regular expression ({error}). Put a backslash before each of ()[]*+?."
        raise ValueError(msg) from None
    rows = metadata.itertuples(name=None)
    return np.array([any(isinstance(value, str) and search(value) for value in row) for row in rows], bool)


def _comparable(values: pd.Series) -> pd.Series:
    return values.astype(object).map(lambda value: str(value).strip().casefold().removesuffix(".0"))
