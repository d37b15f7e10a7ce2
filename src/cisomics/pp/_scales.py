"""Changes of scale."""

from typing import Literal

import numpy as np
from scipy.special import expit

from cisomics import _data
from cisomics._blocks import Matrix, count_workers
from cisomics._messages import check_choice
from cisomics._stats.ranks import normal_scores
from cisomics._types import Floats

# Each scale's name in words, its conversion, and the values it can take.
_SCALES = {
    "m": ("M-values", lambda values: expit(values * np.log(2)), (-np.inf, np.inf)),
    "percent": ("percentages", lambda values: values / 100, (0, 100)),
    "centered": ("beta values less 0.5", lambda values: values + 0.5, (-0.5, 0.5)),
}


def to_beta(
    data: _data.Data,
    scale: Literal["m", "percent", "centered", "beta"],
    *,
    mod: str = "methylation",
    layer: str | None = None,
    n_jobs: int | None = None,
    copy: bool = False,
) -> _data.Data | None:
    """Convert methylation to beta values. Values that do not fit the scale are refused, never clipped.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    scale
        What the values are: `"m"` (beta = 2^M / (1 + 2^M)), `"percent"`, or `"centered"` (beta - 0.5). With
        `"beta"` they are only checked.
    mod
        The modality.
    layer
        The layer to change, in place of `.X`.
    n_jobs
        Threads; by default all cores.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    `None`, or the copy.

    Examples
    --------
    >>> import cisomics as co, numpy as np
    >>> from anndata import AnnData
    >>> values = AnnData(np.array([[-2.0, 0.0, 2.0]]))
    >>> co.pp.to_beta(values, "m")
    >>> values.X.round(2).tolist()
    [[0.2, 0.5, 0.8]]
    """
    check_choice("scale", stated := str(scale).lower(), [*_SCALES, "beta"])
    data, signal = _data.changeable(data, mod, copy=copy)
    matrix, workers = signal.matrix(signal.samples, layer), count_workers(n_jobs)
    if stated == "beta":
        _data.check_beta_values(matrix, signal, n_jobs=workers)
        return data if copy else None
    name, convert, (lowest, highest) = _SCALES[stated]
    found = _data.Range.of(matrix, n_jobs=workers)
    if found.methylation_scale == "beta":
        msg = f"The values of {signal} {found}, so they are beta values already, not {name}."
        raise ValueError(msg)
    if found.methylation_scale not in (stated, "unknown") or found.low < lowest or found.high > highest:
        msg = f"These cannot be converted as {name}. {found.why_not_beta(signal)}"
        raise ValueError(msg)
    beta = matrix.transformed(lambda values, _: convert(values), n_jobs=workers, label="Converting")
    _data.set_values(signal, layer, beta)
    _data.record_step(signal.adata, "to_beta", f"converted {name} to beta values")
    return data if copy else None


def log_transform(
    data: _data.Data,
    *,
    mod: str = "rna",
    layer: str | None = None,
    normalize: bool | None = None,
    if_needed: bool = False,
    n_jobs: int | None = None,
    copy: bool = False,
) -> _data.Data | None:
    """Take log2(value + 1) of abundances. Values that look logged already (negative, or none over 100) are refused.

    Parameters
    ----------
    data, mod, layer, n_jobs, copy
        As for :func:`to_beta`.
    normalize
        First divide each sample by its depth: the median ratio to the features' geometric means (Anders and Huber
        2010). By default this is done for counts, that is, when all values are whole numbers.
    if_needed
        Leave values that look logged as they are, in place of refusing them.

    Returns
    -------
    `None`, or the copy.

    Examples
    --------
    >>> import cisomics as co, numpy as np
    >>> from anndata import AnnData
    >>> rna = AnnData(np.array([[0.0, 3.0, 1023.0]]))
    >>> co.pp.log_transform(rna, normalize=False)
    >>> rna.X.tolist()
    [[0.0, 2.0, 10.0]]
    """
    data, signal = _data.changeable(data, mod, copy=copy)
    matrix, workers = signal.matrix(signal.samples, layer), count_workers(n_jobs)
    if not (found := _data.Range.of(matrix, n_jobs=workers)).is_unlogged:
        if if_needed:
            return data if copy else None
        msg = f"The values of {signal} {found}, so they seem to be on a log scale already, and are not logged twice."
        raise ValueError(msg)
    if normalize is None:
        normalize = not any(matrix.map(lambda values, _: (values % 1 > 0).any(), n_jobs=workers, label="Checking"))
    depths = _depths(matrix, workers)[:, None] if normalize else 1
    logged = matrix.transformed(lambda values, _: np.log2(values / depths + 1), n_jobs=workers, label="Taking logs")
    _data.set_values(signal, layer, logged)
    _data.record_step(signal.adata, "log_transform", f"took log2(x + 1){' at equal depth' if normalize else ''}")
    return data if copy else None


def _depths(matrix: Matrix, n_jobs: int) -> Floats:
    def log_ratios(values: Floats, _: slice) -> Floats:
        # Features seen in most samples serve, so that one failed sample does not leave none.
        logs = np.log(np.where(values > 0, values, np.nan))
        logs = logs[:, np.isfinite(logs).mean(axis=0) >= 0.9]
        return logs - np.nanmean(logs, axis=0)

    ratios = np.concatenate([*matrix.map(log_ratios, n_jobs=n_jobs, label="Measuring depth")], axis=1)
    return np.exp([np.median(own) if len(own := row[np.isfinite(row)]) else 0 for row in ratios])


def rank_normalize(
    data: _data.Data,
    *,
    mod: str = "rna",
    layer: str | None = None,
    by_type: bool = True,
    n_jobs: int | None = None,
    copy: bool = False,
) -> _data.Data | None:
    """Map each feature to a standard normal by its ranks, as the iProFun paper does with its traits.

    The n observed values become the normal quantiles at (rank - 0.5) / n. Ties are averaged, and gaps stay.

    Parameters
    ----------
    data, mod, layer, n_jobs, copy
        As for :func:`to_beta`.
    by_type
        Rank tumours, normals and controls each among themselves. The tumours' scores then do not depend on the others,
        but types can no longer be compared.

    Returns
    -------
    `None`, or the copy.

    Examples
    --------
    >>> import cisomics as co, numpy as np
    >>> from anndata import AnnData
    >>> co.pp.rank_normalize(AnnData(np.array([[5.0], [np.nan], [900], [1]])), copy=True).X.ravel().round(2).tolist()
    [0.0, nan, 0.97, -0.97]
    """
    data, signal = _data.changeable(data, mod, copy=copy)
    groups = _data.samples_by_type(signal).values() if by_type else [signal.samples]
    rows = [signal.samples.get_indexer(samples) for samples in groups]

    def score(values: Floats, _: slice) -> Floats:
        for own in rows:
            values[own] = normal_scores(values[own].T).T
        return values

    scores = signal.matrix(signal.samples, layer).transformed(score, n_jobs=count_workers(n_jobs), label="Ranking")
    _data.set_values(signal, layer, scores)
    place = "" if layer is None else f", in layer {layer!r}"
    _data.record_step(signal.adata, "rank_normalize", f"mapped each feature's ranks to a standard normal{place}")
    return data if copy else None
