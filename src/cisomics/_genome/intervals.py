"""Genomic intervals as plain arrays, and their conversion from and to tables."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self

import numpy as np
import pandas as pd

from cisomics._messages import examples
from cisomics._types import Bools, Ints

_SPELLINGS = {
    "chromosome": ("chromosome", "chrom", "chr", "seqnames"),
    "start": ("start", "chromstart"),
    "end": ("end", "chromend", "stop"),
}
MAX_POSITION = 1 << 40


def canonical_chromosome(name: object) -> str:
    """Give `chr1`, `1` and `1.0` one name, and `chrM` and `MT` another."""
    text = re.sub(r"^CHR|\.0$", "", str(name).strip().upper())
    return "MT" if text == "M" else text


def coordinate_columns(columns: pd.Index) -> dict[str, Any]:
    """Find the columns that hold `chromosome`, `start` and `end`, in any letter case."""
    by_lower = {str(column).strip().lower(): column for column in reversed(columns)}
    return {
        field: by_lower[found[0]]
        for field, spellings in _SPELLINGS.items()
        if (found := [spelling for spelling in spellings if spelling in by_lower])
    }


def has_coordinates(columns: pd.Index) -> bool:
    """Say whether all three are there."""
    return len(coordinate_columns(columns)) == len(_SPELLINGS)


@dataclass(frozen=True)
class Intervals:
    """Zero-based, half-open intervals. A code of -1 marks one without a position."""

    chromosomes: tuple[str, ...]
    codes: Ints
    starts: Ints
    ends: Ints

    def __len__(self) -> int:
        return len(self.codes)

    @classmethod
    def from_table(
        cls, table: Any, *, source: str, name_row: Callable[[int], str] | None = None, allow_unplaced: bool = False
    ) -> Self:
        """Convert a DataFrame, or a PyRanges of either generation. `source` and `name_row` serve error messages."""
        frame = pd.DataFrame(table) if isinstance(table, pd.DataFrame) else getattr(table, "df", None)
        if not isinstance(frame, pd.DataFrame):
            msg = f"{source} must be a DataFrame or PyRanges, not {type(table).__name__}."
            raise TypeError(msg)
        if frame.shape == (0, 0):
            frame = pd.DataFrame(columns=list(_SPELLINGS))
        found = coordinate_columns(frame.columns)
        if absent := [field for field in _SPELLINGS if field not in found]:
            msg = (
                f"{source} lacks the coordinate columns {examples(absent)} (it has {examples(frame.columns, 6)}). "
                "Add `chromosome`, `start` and `end`, zero-based and half-open."
            )
            raise ValueError(msg)
        codes, names = pd.factorize(frame[found["chromosome"]])
        starts, ends = (_positions(frame[found[field]], source) for field in ("start", "end"))
        unplaced = (codes < 0) | ~(starts >= 0) | np.isnan(ends)
        wrong = (starts > ends) | (ends > MAX_POSITION) | (starts > np.floor(starts)) | (ends > np.floor(ends))
        wrong = wrong & ~unplaced if allow_unplaced else wrong | unplaced
        if wrong.any():
            row = int(wrong.argmax())
            place = name_row(row) if name_row else f"{source}, row {str(frame.index[row])!r}"
            chromosome = frame[found["chromosome"]].iloc[row]
            msg = (
                f"{place}: {chromosome}:{starts[row]:.15g}-{ends[row]:.15g} is not an interval. "
                "Each needs a chromosome and whole numbers: a start of 0 or more, and an end not before it."
            )
            raise ValueError(msg)
        return cls(
            tuple(map(str, names)),
            np.where(unplaced, -1, codes).astype(np.int32),
            np.where(unplaced, 0, starts).astype(np.int64),
            np.where(unplaced, 0, ends).astype(np.int64),
        )

    def take(self, rows: Ints | Bools) -> Self:
        """Keep some intervals."""
        return type(self)(self.chromosomes, self.codes[rows], self.starts[rows], self.ends[rows])

    def to_table(self) -> pd.DataFrame:
        """Return `chromosome`, `start` and `end`. All intervals must have a position."""
        chromosomes = np.array(self.chromosomes, dtype=object)[self.codes]
        return pd.DataFrame({"chromosome": chromosomes, "start": self.starts, "end": self.ends})

    def to_pyranges(self) -> Any:
        """Convert to the PyRanges generation that is installed with this Python."""
        pyranges = import_module("pyranges1" if sys.version_info >= (3, 12) else "pyranges")
        return pyranges.PyRanges(self.to_table().rename(columns=str.capitalize))

    @classmethod
    def union(cls, parts: Sequence[Self]) -> Self:
        """Merge all intervals that overlap or touch, in order of chromosome and start."""
        spelled = {canonical_chromosome(name): name for part in reversed(parts) for name in part.chromosomes}
        code_of = {name: code for code, name in enumerate(sorted(spelled))}
        origins = np.concatenate(
            [
                np.array([code_of[canonical_chromosome(name)] for name in part.chromosomes], int)[part.codes]
                for part in parts
            ]
        ) * (2 * MAX_POSITION)
        # With starts and ends sorted apart, a gap opens wherever a start lies past the end before it.
        starts = np.sort(origins + np.concatenate([part.starts for part in parts]))
        ends = np.sort(origins + np.concatenate([part.ends for part in parts]))
        opens = starts > np.r_[-1, ends][:-1]
        codes, starts = np.divmod(starts[opens], 2 * MAX_POSITION)
        ends = ends[np.roll(opens, -1)] % (2 * MAX_POSITION)
        return cls(tuple(spelled[name] for name in code_of), codes.astype(np.int32), starts, ends)


def _positions(column: pd.Series, source: str) -> np.ndarray:
    try:
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        msg = f"{source} has text in its {column.name!r} column, where positions belong ({error})."
        raise ValueError(msg) from None
