"""Coordinates as `.var` holds them, from the ways that files write them."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from cisomics._messages import check_choice, examples
from cisomics._types import TEXT

COORDINATES = ["chromosome", "start", "end"]
_UNMAPPED = ("*", "0", "chr0", "MULTI")
_LOCUS_NAME = (
    r"^(?P<chromosome>(?i:chr)[\w.]+?|\d\d?|[XYM]|MT)[:_-](?P<start>[\d,]+)(?:[:_-](?P<end>[\d,]+))?(?:#\d+)?$"
)


def zero_based(chromosome: pd.Series, start: pd.Series, end: pd.Series | None, base: int) -> pd.DataFrame:
    """Convert positions that count from `base`; without `end`, of single bases. Unmapped ones become missing."""
    check_choice("base", base, (0, 1))
    start = start - base
    end = start + 1 if end is None else end
    placed = chromosome.notna() & ~chromosome.isin(_UNMAPPED) & (start >= 0) & end.notna()
    table = pd.DataFrame({"chromosome": chromosome.where(placed).astype("category"), "start": start, "end": end})
    if placed.all() and not (table[["start", "end"]] % 1).any(axis=None):
        return table.astype({"start": np.int64, "end": np.int64})
    return table.assign(start=start.where(placed), end=end.where(placed))


def locus_names(table: pd.DataFrame) -> pd.Series:
    """Name each row `chromosome:start-end`."""
    chromosome, start, end = (pa.array(table[field]).cast(pa.large_string()) for field in COORDINATES)
    colon, dash = (pa.scalar(mark, pa.large_string()) for mark in ":-")
    names = compute.binary_join_element_wise(chromosome, compute.binary_join_element_wise(start, end, dash), colon)
    return pd.Series(pd.array(names, dtype=TEXT), index=table.index)


def loci_from_names(names: pd.Index, base: int | None) -> pd.DataFrame:
    """Read coordinates off names such as `chr1:100-200`. Other names get none."""
    parts = compute.extract_regex(pa.array(names, pa.large_string()), _LOCUS_NAME).flatten()
    chromosome, start, end = (pd.Series(part.to_pandas().array, index=names) for part in parts)
    start, end = (pd.to_numeric(part.astype(object).str.replace(",", "")) for part in (start, end))
    if base is None and (is_point := start.notna() & (end.isna() | (start == end))).any():
        msg = (
            f"Features such as {examples(names[is_point])} name one position, which may count from 0 or from 1. "
            "Say which with `base`: Illumina, Bismark and R count from 1."
        )
        raise ValueError(msg)
    return zero_based(chromosome, start, end.fillna(start + 1 - (base or 0)), base or 0)


def band_table(bands: pd.DataFrame, genome: str | None) -> pd.DataFrame:
    """Keep the named cytobands and give each its arm."""
    bands = bands.dropna(subset="band")
    arms = bands["chromosome"].str.removeprefix("chr") + bands["band"].str[0]
    bands = bands.assign(arm=arms)[[*COORDINATES, "band", "arm", "stain"]].reset_index(drop=True)
    bands.attrs["genome"] = genome
    return bands
