"""A classifier for subtypes."""

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import count_workers, single_threaded_blas
from cisomics._messages import check_column, check_count, examples, logger, warn
from cisomics._stats import centroids as stats
from cisomics._stats.permutations import resolve_seed
from cisomics._types import Seed

_MODEL_COLUMNS = ("feature", "group", "centroid", "overall", "scale", "prior", "is_dm_value")


def centroids(
    data: _data.Data,
    groupby: str = "consensus",
    *,
    threshold: float | None = None,
    n_folds: int = 10,
    mod: str | None = None,
    source: str | None = None,
    layer: str | None = None,
    mask_obs: _data.Mask = None,
    mask_var: _data.Mask = None,
    rng: Seed = 0,
    n_jobs: int | None = None,
    key_added: str = "centroids",
    copy: bool = False,
) -> _data.Data | None:
    """Find the few features that tell groups apart, by nearest shrunken centroids (PAM; Tibshirani et al. 2002).

    Parameters
    ----------
    data, mod, source, layer, mask_obs, mask_var, rng, n_jobs, key_added, copy
        As for :func:`cisomics.tl.consensus_cluster`. Gaps are left out, feature by feature.
    groupby
        The column of `.obs` with the groups. One of a single sample is left out.
    threshold
        By how many standard errors each centroid moves towards the overall one. By default the largest, of 30, with
        the fewest errors in cross-validation.
    n_folds
        Each group is dealt evenly to this many folds.

    Returns
    -------
    `None`, or the copy. Writes `centroids` and `path` to `data.uns[key_added]`, for :func:`cisomics.get.centroids` and
    :func:`cisomics.get.centroids_path`.

    Notes
    -----
    Groups that were clustered from the same features are easy to tell apart, so their cross-validated error says how
    well the classifier repeats the clustering, not that the groups are real.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.centroids(mdata, "subtype")
    >>> co.tl.centroids_predict(mdata, co.get.centroids(mdata))
    >>> bool((mdata.obs["predicted"] == mdata.obs["subtype"]).sum() > 195)
    True
    """
    data = _data.editable(data, copy=copy)
    _data.check_key_is_free(data, key_added, "centroids")
    check_count("n_folds", n_folds, 2)
    if threshold is not None and not threshold >= 0:
        msg = f"`threshold` must be 0 or more, not {threshold!r}."
        raise ValueError(msg)
    found = _data.profiles(data, mod=mod, source=source, layer=layer, mask_obs=mask_obs, mask_var=mask_var)
    _data.check_unique_features(found.features, found.mod)
    groups, seed = _data.groups_to_compare(found.mod, groupby, found.samples), resolve_seed(rng)
    matrix = found.matrix.select(rows=found.samples.get_indexer(groups.index))
    classes, names = groups.cat.codes.to_numpy(np.int64), groups.cat.categories.astype(str).to_numpy(object)

    with single_threaded_blas():
        model, thresholds, errors = stats.train(matrix, classes, n_folds, seed, n_jobs=count_workers(n_jobs))
    strongest = np.abs(model.scores).max(axis=0)
    path = pd.DataFrame({"threshold": thresholds, "n_features": (strongest > thresholds[:, None]).sum(axis=1)})
    path["training_error"], path["cv_error"] = errors
    best = float(thresholds[path["cv_error"] == path["cv_error"].min()].max()) if threshold is None else threshold
    if not (strongest > best).any():
        warn(f"No feature tells the groups of {groupby!r} apart at threshold {best:.3g}: all samples get the largest.")

    by_feature = {"feature": found.features.to_numpy(object), "overall": model.overall, "scale": model.scale}
    table = pd.DataFrame({name: np.repeat(own, len(names)) for name, own in by_feature.items()}).assign(
        group=np.resize(names, model.scores.size),
        score=model.shrunken_scores(best).T.ravel(),
        centroid=(model.overall + model.shifts(best) * model.scale).T.ravel(),
        mean=(model.overall + model.shifts(0) * model.scale).T.ravel(),
        prior=np.resize(model.priors, model.scores.size),
    )[["feature", "group", "score", "centroid", "mean", "overall", "scale", "prior"]]
    table["is_dm_value"] = _data.are_dm_values(matrix)
    params = {"groupby": groupby, "threshold": best, "n_folds": n_folds, "mod": found.mod.name, "layer": layer}
    params |= {"source": found.source, "seed": seed, "samples": groups.index}
    _data.store_result(data, key_added, tool="centroids", params=params, centroids=table, path=path)
    logger.info("Centroids: %d features at threshold %.3g. See uns[%r].", (strongest > best).sum(), best, key_added)
    return data if copy else None


def centroids_predict(
    data: _data.Data,
    model: pd.DataFrame,
    *,
    mod: str | None = None,
    source: str | None = None,
    layer: str | None = None,
    mask_obs: _data.Mask = None,
    key_added: str = "predicted",
    copy: bool = False,
) -> _data.Data | None:
    """Give each sample the group of the nearest centroid, on the features that it has.

    Parameters
    ----------
    data, mod, source, layer, mask_obs, key_added, copy
        As for :func:`cisomics.tl.consensus_cluster`. The values have to be of the kind trained on: for DM-values, run
        :func:`cisomics.tl.methylmix_predict` first.
    model
        The table of :func:`cisomics.get.centroids`. It names no sample, and can be shared as a CSV file.

    Returns
    -------
    `None`, or the copy. Writes `data.obs[key_added]`, and the posterior of each group for
    :func:`cisomics.get.centroids_posteriors`. A sample with under half of the model's features gets no group.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.centroids(mdata, "subtype")
    >>> co.tl.centroids_predict(mdata, co.get.centroids(mdata))
    >>> sorted(mdata.obs["predicted"].cat.categories)
    ['basal', 'immune', 'luminal']
    """
    data = _data.editable(data, copy=copy)
    _data.check_key_is_free(data, key_added, "centroids_predict")
    _data.check_column_is_free(data, key_added, is_own=_data.is_result(data.uns.get(key_added), "centroids_predict"))
    by_feature, shifts, priors = _read_model(model)
    if by_feature["is_dm_value"].any() and source is None and _data.holds_fit(data):
        source = "methylmix"
    found = _data.profiles(data, mod=mod, source=source, layer=layer, mask_obs=mask_obs, mask_var=None)
    is_shared = found.features.isin(shifts.index)
    _data.check_unique_features(found.features[is_shared], found.mod)
    if 2 * is_shared.sum() < len(shifts):
        msg = (
            f"The data have {is_shared.sum()} of the {len(shifts)} features that the model uses, and need half. "
            f"They lack {examples(shifts.index.difference(found.features))}."
        )
        raise ValueError(msg)
    features, values = found.features[is_shared], found.matrix.select(columns=is_shared).read()
    if by_feature["is_dm_value"].any() and found.source is None:
        _data.check_dm_values(found.matrix, "The model was trained on DM-values", "methylmix_predict")
    overall, scale = by_feature.loc[features, ["overall", "scale"]].to_numpy().T
    chances = stats.class_posteriors((values - overall) / scale, shifts.loc[features].to_numpy().T, priors)
    is_known = 2 * np.isfinite(values).sum(axis=1) >= len(shifts)
    groups = pd.Categorical.from_codes(np.where(is_known, chances.argmax(axis=1), -1), pd.Index(shifts.columns, str))

    params = {"groups": shifts.columns, "mod": found.mod.name, "source": found.source, "samples": found.samples}
    posteriors = np.where(is_known[:, None], chances, np.nan)
    _data.store_result(data, key_added, tool="centroids_predict", params=params, posteriors=posteriors)
    data.obs[key_added] = pd.Series(groups, found.samples).reindex(data.obs_names)
    logger.info("Classified %d of %d samples. See obs[%r].", is_known.sum(), len(is_known), key_added)
    return data if copy else None


def _read_model(model: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """Return the columns by feature, the used features x groups of standardised centroids, and the priors."""
    if not isinstance(model, pd.DataFrame):
        msg = f"`model` must be the table of `cisomics.get.centroids`, not {type(model).__name__}."
        raise TypeError(msg)
    table = model[[check_column("`model`", name, model.columns) for name in _MODEL_COLUMNS]]
    table = table.astype({"feature": str, "group": str}).assign(
        shift=(table["centroid"] - table["overall"]) / table["scale"]
    )
    priors = table.groupby("group", sort=False)["prior"].first()
    shifts = table.set_index(["feature", "group"])["shift"].unstack().reindex(columns=priors.index)  # noqa: PD010
    if shifts.isna().any(axis=None) or not len(shifts := shifts[(shifts.abs() > 1e-12).any(axis=1)]):
        msg = "`model` needs a feature that tells groups apart, and for each of its features a row for every group."
        raise ValueError(msg)
    return table.groupby("feature").first(), shifts, priors.to_numpy()
