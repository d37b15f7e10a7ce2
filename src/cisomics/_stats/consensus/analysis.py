"""Consensus clustering, from a matrix to the chosen number of classes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from cisomics._blocks import Matrix, run, single_threaded_blas, spans
from cisomics._stats.consensus import kmeans, structure
from cisomics._stats.consensus.matrix import Summary, consensus_matrix, summarise
from cisomics._stats.pca import centred, wide_blocks
from cisomics._types import Bools, Floats, Ints

Start = Literal["merge", "random"]

_REPETITIONS_AT_ONCE, _MOST_STATES = 10, 8


@dataclass(frozen=True)
class Consensus:
    """An entry for each k."""

    labels: Ints  # ks x samples x repetitions
    summaries: list[Summary]
    pvalues: Floats
    distances: Floats
    best_k: int


def consensus_cluster(
    matrix: Matrix, ks: Ints, *, n_drawn: int, n_repetitions: int, start: Start, seed: int, n_jobs: int
) -> Consensus:
    """Cluster draws of the samples for each of the rising `ks`."""
    draws = kmeans.draw(matrix.shape[0], n_drawn, n_repetitions, np.random.default_rng([seed, 0]))
    n_seeds = kmeans.count_seeds(ks, n_drawn) if start == "merge" else 0
    with single_threaded_blas():
        gram, are_states = _products(matrix, n_jobs)
        parts = run(
            lambda span: kmeans.cluster(gram, draws[span], ks, n_seeds)[0],
            spans(n_repetitions, _REPETITIONS_AT_ONCE),
            n_jobs=n_jobs,
            label="Consensus clustering",
        )
        labels = np.concatenate(list(parts), axis=2)
        pvalues = structure.cluster_pvalues(gram, ks, seed, n_jobs=n_jobs)
    # One k at a time, since each holds several samples x samples matrices.
    with threadpool_limits(n_jobs, user_api="blas"):
        summaries = [summarise(consensus_matrix(own), int(k)) for k, own in zip(ks, labels, strict=True)]
        distances = np.array([structure.least_distance(gram, own.classes) for own in summaries])
        # Any one state splits samples cleanly. Classes have to differ in states that go together, even the closest two.
        if are_states:
            closest = [structure.closest_classes(gram, own.classes) for own in summaries]
            overall, *by_k = (
                _joint_pvalue(matrix, gram, rows, n_jobs) for rows in (np.ones(len(gram), bool), *closest)
            )
            pvalues = np.maximum(pvalues, by_k).clip(overall)
    return Consensus(labels, summaries, pvalues, distances, structure.choose_k(ks, summaries, pvalues, distances))


def _products(matrix: Matrix, n_jobs: int) -> tuple[Floats, bool]:
    """Return the centred samples' inner products, and whether most features have only a few values."""

    def work(values: Floats, _: slice) -> tuple[Floats, Ints]:
        values = centred(values)
        n_steps = np.count_nonzero(np.diff(np.sort(values, axis=0), axis=0), axis=0)
        values[:, n_steps == 0] = 0
        return values @ values.T, n_steps[n_steps > 0]

    gram, n_steps = np.zeros((matrix.shape[0],) * 2), []
    for products, own in matrix.map(work, bounds=wide_blocks(matrix), n_jobs=n_jobs, label="Distances"):
        gram += products
        n_steps.append(own)
    if not gram.any():
        msg = f"The {len(gram)} samples are all alike in these {matrix.shape[1]} features, so they cannot be clustered."
        raise ValueError(msg)
    gram /= gram.diagonal().mean()
    return gram.astype(np.float32), bool(np.median(np.concatenate(n_steps)) <= _MOST_STATES)


def _joint_pvalue(matrix: Matrix, gram: Floats, rows: Bools, n_jobs: int) -> float:
    blocks = matrix.map(lambda values, _: centred(values)[rows].var(axis=0), n_jobs=n_jobs, label="Variances")
    return structure.correlation_pvalue(gram[np.ix_(rows, rows)], np.concatenate(list(blocks)))
