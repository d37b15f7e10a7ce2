"""The consensus matrix, and what is read off it."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from cisomics._stats.trees import leaders
from cisomics._types import Floats, Ints

N_BINS = 100
_AMBIGUOUS = 0.1, 0.9


def consensus_matrix(labels: Ints) -> Floats:
    """Return the share of the repetitions that drew two samples in which they shared a cluster."""
    from cisomics._stats.consensus.agreement import shares_together  # `get` loads numba only when it is asked for this

    return shares_together(np.array(labels, np.int8, order="C"))


@dataclass(frozen=True)
class Summary:
    """One k. Classes are numbered from 0 by falling size, and a mean over no pairs is NaN."""

    classes: Ints
    order: Ints  # of the samples, by class and then along the tree
    cdf: Floats
    pac: float
    items: Floats  # samples x classes
    blocks: Floats  # classes x classes: the mean consensus of their pairs
    within: float
    between: float

    @property
    def separation(self) -> float:
        """The least by which a class's own consensus exceeds that with any other. A lone sample's own is 1."""
        rivals = np.where(np.eye(len(self.blocks), dtype=bool), 0, self.blocks).max(axis=1)
        return float((np.nan_to_num(self.blocks.diagonal(), nan=1) - rivals).min())


def summarise(consensus: Floats, k: int) -> Summary:
    """Cut the average-linkage tree of 1 - consensus into k classes, and describe the matrix by them."""
    pairs = squareform(consensus, checks=False)
    # Bins are closed on the right, and the first holds 0.
    counts = np.bincount((pairs * N_BINS - 1e-7).astype(np.int8), minlength=N_BINS)
    pac = np.count_nonzero((pairs > _AMBIGUOUS[0]) & (pairs < _AMBIGUOUS[1])) / len(pairs)
    tree = linkage(np.subtract(1, pairs, out=pairs), "average")
    _, groups, sizes = np.unique(leaders(tree, len(consensus) - k), return_inverse=True, return_counts=True)
    classes, leaves = np.argsort(np.argsort(-sizes, kind="stable"))[groups], leaves_list(tree)

    members = np.eye(k)[classes]
    totals, others = consensus @ members - members, members.sum(axis=0) - members
    block_totals, n_pairs, is_own = members.T @ totals, members.T @ others, np.eye(k, dtype=bool)
    with np.errstate(invalid="ignore"):
        return Summary(
            classes=classes,
            order=leaves[np.argsort(classes[leaves], kind="stable")],
            cdf=counts.cumsum() / counts.sum(),
            pac=pac,
            items=totals / others,
            blocks=block_totals / n_pairs,
            within=block_totals[is_own].sum() / n_pairs[is_own].sum(),
            between=block_totals[~is_own].sum() / n_pairs[~is_own].sum(),
        )
