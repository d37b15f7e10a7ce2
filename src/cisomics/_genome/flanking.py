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
    # Loci between the same two genes have the same neighbours, so those are listed once for each such gap.
    gaps, n_gaps, keys, linked = np.full(len(loci), -1), 0, [np.empty(0, np.int64)], [np.empty(0, object)]
    for chromosome, own in genes.groupby(genes["chromosome"].astype(object).map(canonical_chromosome).to_numpy()):
        here = np.flatnonzero(of_loci == chromosome)
        used, own_gaps = np.unique(np.searchsorted(own["site"], loci.starts[here]), return_inverse=True)
        ranks = used[:, None] + np.arange(-n_each_side, n_each_side)
        exists = (ranks >= 0) & (ranks < len(own))
        keys.append(n_gaps + np.nonzero(exists)[0])
        linked.append(own["gene"].to_numpy(object)[ranks[exists]])
        gaps[here], n_gaps = n_gaps + own_gaps, n_gaps + len(used)
    placed = np.flatnonzero(gaps >= 0)
    return join_genes(np.concatenate(keys), np.concatenate(linked)).reindex(gaps[placed]).set_axis(placed)
