"""Which genes' promoters hold a locus. Kept out of the package's `__init__`, since it loads numba."""

import numpy as np
import pandas as pd

from cisomics._genome.genes import join_genes, start_sites
from cisomics._genome.intervals import Intervals
from cisomics._genome.overlap import LocusIndex


def promoter_genes(loci: Intervals, genes: pd.DataFrame, upstream: int, downstream: int) -> pd.Series:
    """Return the genes, joined by `;`, of those loci that lie in a promoter, indexed by the locus's position."""
    genes = genes.dropna(subset=["chromosome", "start", "end"])
    sites, is_reverse = start_sites(genes)
    starts = sites - np.where(is_reverse, downstream, upstream)
    ends = sites + 1 + np.where(is_reverse, upstream, downstream)
    windows = pd.DataFrame({"chromosome": genes["chromosome"].to_numpy(), "start": starts.clip(0), "end": ends})
    placed = np.flatnonzero(loci.codes >= 0)
    found = LocusIndex(loci.take(placed), placed).overlap(Intervals.from_table(windows, source="The genes"))
    return join_genes(
        placed[found.loci], genes["gene"].to_numpy(object)[np.repeat(found.regions, np.diff(found.offsets))]
    )
