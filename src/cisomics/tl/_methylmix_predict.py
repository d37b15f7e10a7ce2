"""Fitted states applied to new samples."""

from os import PathLike

import numpy as np
import pandas as pd
from anndata import AnnData, read_h5ad

from cisomics import _data
from cisomics._blocks import Matrix, count_workers
from cisomics._messages import examples, logger, warn
from cisomics._stats.beta_states import label_samples
from cisomics._stats.groups import column_means
from cisomics._types import Floats


def methylmix_predict(
    data: _data.Data,
    model: _data.Data | str | PathLike[str],
    *,
    mod: str = "methylation",
    layer: str | None = None,
    mask_obs: _data.Mask = None,
    n_jobs: int | None = None,
    key_added: str = "methylmix_predict",
    copy: bool = False,
) -> _data.Data | None:
    """Give new samples, even a single one, the states of drivers that were fitted on another cohort.

    Each beta value is placed between the fit's cut points, so training samples get their own labels back. Features are
    matched by name. A cluster of probes is averaged from the same probes as in training.

    Parameters
    ----------
    data
        Beta values, processed as those of the fit were.
    model
        What :func:`cisomics.get.methylmix_model` returns, or the path it was saved to, or a fitted object.
    mod
        The methylation modality of a MuData.
    layer
        A layer to use in place of `.X`.
    mask_obs
        The samples to use, in place of the tumours.
    n_jobs
        Threads; by default all cores.
    key_added
        Where results are stored.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    `None`, or the copy. Writes to the modality's `.uns[key_added]`. :func:`cisomics.get.dm_values` and the like read it
    as they do a fit; pass `key` only if the object has a fit too. Prevalences and the states' sizes are those of the
    new samples. A driver that the data lack keeps its column, with missing values.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> new = mdata["methylation"][["T001"]].copy()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.methylmix_predict(new, co.get.methylmix_model(mdata))
    >>> bool((co.get.dm_values(new).X == co.get.dm_values(mdata)["T001"].X).all())
    True
    """
    data = _data.editable(data, copy=copy)
    signal = _data.modality(data, mod)
    _data.check_key_is_free(signal, key_added, _data.PREDICTION)
    fit = _data.find_fit(_data.find_fit(_loaded(model), "methylmix", None).model(), "methylmix", None)
    if not len(fit.var):
        msg = "The model has no driver, so there is nothing to predict."
        raise ValueError(msg)
    samples = _data.default_samples(signal, mask_obs)
    values = _model_values(signal, samples, layer, fit.var, count_workers(n_jobs))
    states = label_samples(values, _data.by_state(fit.mixtures, "cut"))

    counts = {name: (states == int(name[2:])).sum(axis=0) for name in fit.mixtures.filter(regex=r"^n_\d+$")}
    mixtures = fit.mixtures.assign(**{name: fit.mixtures[name] * 0 + count for name, count in counts.items()})
    if fit.has_reference:
        sizes = np.nan_to_num(_data.by_state(mixtures, "n"))
        n_altered = (sizes * (_data.by_state(mixtures, "dm_value") != 0)).sum(axis=1)
        mixtures["prevalence"] = n_altered / np.where(sizes.any(axis=1), sizes.sum(axis=1), np.nan)
    pairs = fit.pairs.assign(prevalence=mixtures.loc[fit.pairs["feature"], "prevalence"].to_numpy())
    tables = {"pairs": pairs, "features": fit.var, "mixtures": mixtures, "states": states, "values": values}
    params = {**fit.params, "mod": mod, "layer": layer, "samples": samples}
    _data.store_result(signal.adata, key_added, tool=_data.PREDICTION, params=params, **tables)
    logger.info(
        "MethylMix: predicted %d drivers in %d samples. See uns[%r] of %s.", *states.shape[::-1], key_added, signal
    )
    return data if copy else None


def _loaded(model: object) -> _data.Data:
    if isinstance(model, _data.Data):
        return model
    if not isinstance(model, str | PathLike) or not str(model).endswith(".h5ad"):
        msg = f"`model` must come from `cisomics.get.methylmix_model`, or be its `.h5ad` file, not {model!r:.60}."
        raise TypeError(msg)
    loaded: AnnData = read_h5ad(model)
    return loaded


def _model_values(
    signal: _data.Modality, samples: pd.Index, layer: str | None, features: pd.DataFrame, n_jobs: int
) -> Floats:
    """Return samples x the model's features, NaN for those that the data lack."""
    names, wanted = signal.adata.var_names, features.index.to_series()
    if "probes" in features and "probes" in signal.var:
        # Clusters are numbered anew in each cohort, so one name can mean other probes.
        names, wanted = pd.Index(_probe_sets(signal.var["probes"])), _probe_sets(features["probes"])
        if not wanted.isin(names).all():
            msg = (
                f"The clusters of {signal} are not those of the model. Give the single probes, which are averaged here."
            )
            raise ValueError(msg)
    elif "probes" in features and features["probes"].astype(object).str.split(";").explode().isin(names).any():
        wanted = features["probes"].astype(object).str.split(";").explode()
    else:
        _data.check_unique_features(names[names.isin(features.index)], signal)
    positions = wanted.map(pd.Series(range(len(names)), names)[~names.duplicated()]).dropna()
    if not len(positions):
        msg = f"None of the model's features ({examples(wanted)}) is in {signal} ({examples(names)}). Name them alike."
        raise ValueError(msg)
    if len(absent := features.index.difference(positions.index)):
        warn(f"{len(absent)} of the model's {len(features)} drivers are not in {signal}: {examples(absent)}.")
    matrix = signal.matrix(samples, layer).select(columns=positions.to_numpy(np.int64))
    _data.check_beta_values(matrix, signal, n_jobs=n_jobs)
    columns, groups = np.unique(features.index.get_indexer(positions.index), return_inverse=True)
    means = Matrix.of(column_means(matrix, groups, n_jobs=n_jobs))
    return means.padded(pd.Index(columns).get_indexer(pd.RangeIndex(len(features)))).read()


def _probe_sets(probes: pd.Series) -> pd.Series:
    return probes.astype(object).map(lambda listed: ";".join(sorted(str(listed).split(";"))))
