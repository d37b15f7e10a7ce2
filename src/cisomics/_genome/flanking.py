"""The genes on either side of a locus."""

import numpy as np
import pandas as pd

from cisomics._genome.genes import join_genes, start_sites
from cisomics._genome.intervals import Intervals, canonical_chromosome


def flanking_genes(loci: Intervals, genes: pd.DataFrame, n_each_side: int) -> pd.Series:
    """Return the genes that start nearest before and after each locus, joined by `;` and indexed by its position."""
    genes = genes.dropna(subset=["gene", "chromosome", "start", "end"]).drop_duplicates(["gene", "chromosome"])
    genes = genes.assign(site=start_sites(genes)[0]).sort_values(["site", "gene"])
    of_loci = np.array([*map(canonical_chromosome, loci.chromosomes), ""])[loci.codes]
    positions, linked = [np.empty(0, np.int64)], [np.empty(0, object)]
    for chromosome, own in genes.groupby(genes["chromosome"].astype(object).map(canonical_chromosome).to_numpy()):
        here = np.flatnonzero(of_loci == chromosome)
        ranks = np.searchsorted(own["site"], loci.starts[here])[:, None] + np.arange(-n_each_side, n_each_side)
        exists = (ranks >= 0) & (ranks < len(own))
        positions.append(np.repeat(here, exists.sum(axis=1)))
        linked.append(own["gene"].to_numpy(object)[ranks[exists]])
    return join_genes(np.concatenate(positions), np.concatenate(linked))
