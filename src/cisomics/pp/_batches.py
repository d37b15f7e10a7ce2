"""Batch effects: the check, and ComBat."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.special import fdtrc

from cisomics import _data
from cisomics._blocks import count_workers, single_threaded_blas
from cisomics._messages import check_count, examples, warn
from cisomics._stats.combat import MIN_FEATURES, Correction, fit_combat
from cisomics._stats.pca import principal_scores
from cisomics._types import Floats, Ints


def batch_check(
    data: _data.Data,
    batch: str = "batch",
    *,
    mod: str = "methylation",
    layer: str | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Test whether batches differ, by a one-way ANOVA of the first principal component, as MethylMix does.

    Parameters
    ----------
    data, mod, n_jobs
        As for :func:`to_beta`.
    batch
        The sample column that names the batches.
    layer
        The layer to test, in place of `.X`.

    Returns
    -------
    A row for each `sample_type` with two batches or more: `n_samples`, `n_batches`, `f`, `r2` (the component's
    variance that lies between batches) and `pvalue`. The data are not changed.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> mdata.obs["plate"] = ["A", "B"] * 110
    >>> mdata["rna"].X[::2] += 1
    >>> check = co.pp.batch_check(mdata, "plate", mod="rna")
    >>> check.query("pvalue < 0.001")["sample_type"].tolist()
    ['tumor', 'normal']
    """
    signal, workers, rows = _data.modality(data, mod), count_workers(n_jobs), []
    batches = _batch_labels(signal, batch)
    for kind, samples in _data.samples_by_type(signal).items():
        labels = batches[samples].dropna()
        n_samples, n_batches = len(labels), len(set(labels))
        if 1 < n_batches < n_samples:
            with single_threaded_blas():
                scores = principal_scores(signal.matrix(labels.index, layer), 1, n_jobs=workers).scores[:, 0]
            means = pd.Series(scores).groupby(labels.to_numpy()).transform("mean").to_numpy()
            between, within = (means**2).sum(), ((scores - means) ** 2).sum()
            with np.errstate(divide="ignore", invalid="ignore"):
                f, r2 = between / (n_batches - 1) / (within / (n_samples - n_batches)), between / (between + within)
            rows.append((kind, n_samples, n_batches, f, r2, fdtrc(n_batches - 1, n_samples - n_batches, f)))
    return pd.DataFrame(rows, columns=["sample_type", "n_samples", "n_batches", "f", "r2", "pvalue"])


def combat(
    data: _data.Data,
    batch: str = "batch",
    *,
    mod: str = "methylation",
    covariates: str | Sequence[str] | None = None,
    parametric: bool = True,
    clip: bool | None = None,
    min_batch_size: int = 2,
    layer: str | None = None,
    n_jobs: int | None = None,
    copy: bool = False,
) -> _data.Data | None:
    """Remove batch effects with ComBat (Johnson, Li and Rabinovic 2007). :func:`batch_check` says if there are any.

    Tumours, normals and controls are corrected apart, so that their difference is never taken for a batch's. Gaps
    stay gaps. A feature that is constant within a batch is left alone, as in R's sva.

    Parameters
    ----------
    data, mod, layer, n_jobs, copy
        As for :func:`to_beta`.
    batch
        The sample column that names the batches.
    covariates
        Sample columns whose effects are kept.
    parametric
        `False` takes the prior from the other features' estimates, as the MethylMix package does. Of more than 25,000
        features, 25,000 evenly spread ones serve.
    clip
        Keep the result in [0, 1]. By default this is done for methylation that is in that range.
    min_batch_size
        Samples of a batch with fewer of their type are left as they are, with a warning; so are those that lack a
        batch or a covariate.

    Returns
    -------
    `None`, or the copy.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> mdata.obs["plate"] = ["A", "B"] * 110
    >>> mdata["rna"].X[::2] += 1
    >>> co.pp.combat(mdata, "plate", mod="rna")
    >>> round(float(abs(mdata["rna"].X[::2].mean() - mdata["rna"].X[1::2].mean())), 1)
    0.0
    """
    check_count("min_batch_size", min_batch_size, 2)
    data, signal = _data.changeable(data, mod, copy=copy)
    matrix, workers = signal.matrix(signal.samples, layer), count_workers(n_jobs)
    designs, left_out = _designs(signal, batch, _data.as_names(covariates), min_batch_size)
    if clip is None:
        clip = mod == "methylation" and _data.Range.of(matrix, n_jobs=workers).methylation_scale == "beta"
    with single_threaded_blas():
        fits = [
            (rows, fit_combat(matrix.select(rows=rows), codes, terms, parametric=parametric, n_jobs=workers))
            for rows, codes, terms in designs
        ]

        def of_block(span: slice) -> list[tuple[Ints, Correction]]:
            return [(rows, correction.of_features(span)) for rows, correction in fits]

        def correct(values: Floats, corrections: list[tuple[Ints, Correction]]) -> Floats:
            for rows, correction in corrections:
                values[rows] = correction.apply(values[rows])
            return values.clip(0, 1, out=values) if clip else values

        corrected = matrix.transformed(correct, given=of_block, n_jobs=workers, label="Correcting")

    n_unchanged = max((correction.n_unchanged for _, correction in fits), default=0)
    if fits and n_unchanged == matrix.shape[1]:
        warn(f"ComBat needs {MIN_FEATURES} features that vary within every batch, and {signal} has fewer.")
    summary = f"removed the effect of {batch!r} in {sum(len(rows) for rows, _ in fits)} samples"
    if left_out:
        warn(
            f"Samples {examples(left_out, 10)} of {signal} are not corrected: they lack a batch or a covariate, or "
            f"their batch has under {min_batch_size} samples of their type."
        )
        summary += f"; left {len(left_out)} samples as they were"
    if n_unchanged:
        summary += f"; left {n_unchanged:,} features that are constant or hardly seen in a batch"
    _data.set_values(signal, layer, corrected)
    _data.record_step(signal.adata, "combat", summary)
    return data if copy else None


def _batch_labels(signal: _data.Modality, batch: str) -> pd.Series:
    labels = signal.column(batch).astype(object).map(str, na_action="ignore")
    if labels.dropna().is_unique:
        msg = f"No two samples of {signal} share a value of {batch!r} ({examples(labels)}), so it names no batches."
        raise ValueError(msg)
    _data.check_spelling(labels)
    return labels


def _designs(
    signal: _data.Modality, batch: str, covariates: list[str], min_size: int
) -> tuple[list[tuple[np.ndarray, np.ndarray, np.ndarray]], list[str]]:
    """Return each type's rows, batches and covariates, and the samples that cannot be corrected."""
    labels, coded = _batch_labels(signal, batch), _data.covariate_matrix([signal], covariates, signal.samples)
    designs, left_out = [], []
    for kind, samples in _data.samples_by_type(signal).items():
        own = labels[samples[samples.isin(coded.index)]].dropna()
        own = own[own.map(own.value_counts()) >= min_size]
        left_out += list(samples.difference(own.index))
        codes, names = pd.factorize(own, sort=True)
        if len(names) < 2:
            continue
        members = np.eye(len(names))[codes]
        terms = _independent(coded.loc[own.index].to_numpy())
        if np.linalg.matrix_rank(np.hstack([members, terms])) < len(names) + terms.shape[1]:
            msg = (
                f"Among the {kind} samples, the covariates {examples(covariates, 6)} are confounded with {batch!r}: "
                "their effects cannot be told apart. Leave out the covariate that follows the batches."
            )
            raise ValueError(msg)
        designs.append((signal.samples.get_indexer(own.index), codes, terms))
    if not designs:
        warn(f"No type of sample in {signal} spans two batches of {batch!r}, so there is nothing to correct.")
    return designs, left_out


def _independent(terms: np.ndarray) -> np.ndarray:
    """Return a basis of the centred covariates. One that is constant within a type, or repeats others, drops out."""
    terms = terms[:, np.ptp(terms, axis=0) > 0]
    return orth((terms - terms.mean(axis=0)) / terms.std(axis=0), 1e-10) if terms.size else terms
