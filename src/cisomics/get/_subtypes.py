"""What describes subtypes: centroids and signatures."""

import numpy as np
import pandas as pd

from cisomics import _data


def centroids(data: _data.Data, *, key: str = "centroids") -> pd.DataFrame:
    """Return the classifier of :func:`cisomics.tl.centroids`, for :func:`cisomics.tl.centroids_predict`.

    Parameters
    ----------
    data
        An object that the tool has run on.
    key
        The tool's `key_added`.

    Returns
    -------
    A row for each `feature` and `group`: the shrunken `score`, which is 0 unless the feature marks the group; the
    shrunken `centroid`, the group's `mean` and the `overall` one; the feature's `scale`, the group's `prior`, and
    whether the feature `is_dm_value`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.centroids(mdata, "subtype")
    >>> markers = co.get.centroids(mdata).query("score != 0")
    >>> sorted(set(markers["group"]))
    ['basal', 'immune', 'luminal']
    """
    return _data.read_table(_data.find_result(data, "centroids", key, None)[1]["centroids"])


def centroids_path(data: _data.Data, *, key: str = "centroids") -> pd.DataFrame:
    """Return each `threshold` tried: its `n_features`, `training_error` and `cv_error`, and whether it was `chosen`.

    Parameters
    ----------
    data, key
        As for :func:`cisomics.get.centroids`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.centroids(mdata, "subtype")
    >>> bool(co.get.centroids_path(mdata).query("chosen")["cv_error"].item() < 0.05)
    True
    """
    result = _data.find_result(data, "centroids", key, None)[1]
    path = _data.read_table(result["path"])
    return path.assign(chosen=path["threshold"] == result["params"]["threshold"])


def centroids_posteriors(data: _data.Data, *, key: str = "predicted") -> pd.DataFrame:
    """Return samples x groups of posteriors from :func:`cisomics.tl.centroids_predict`.

    They take features as independent, and so are too sure where those are correlated.

    Parameters
    ----------
    data, key
        As for :func:`cisomics.get.centroids`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.centroids(mdata, "subtype")
    >>> co.tl.centroids_predict(mdata, co.get.centroids(mdata))
    >>> co.get.centroids_posteriors(mdata).loc["T001"].idxmax(), mdata.obs.loc["T001", "subtype"]
    ('basal', 'basal')
    """
    result = _data.find_result(data, "centroids_predict", key, None)[1]
    samples, groups = (pd.Index(result["params"][name], dtype=str) for name in ("samples", "groups"))
    return pd.DataFrame(result["posteriors"], samples, groups, copy=True)


def signatures(data: _data.Data, *, key: str = "signatures") -> pd.DataFrame:
    """Return the tests of :func:`cisomics.tl.signatures`.

    Parameters
    ----------
    data, key
        As for :func:`cisomics.get.centroids`.

    Returns
    -------
    A row for each `group` and `feature`, with its `gene`: SAM's `statistic`, which is half the rank sum's z; the
    `log_fold_change`, the group's mean less the rest's; the `qvalue`; `significant`; and the `fold_change`, for log2
    values. A constant feature has no statistic.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.signatures(mdata, "subtype")
    >>> sorted(set(co.get.signatures(mdata).query("significant and fold_change > 1")["group"]))
    ['basal', 'immune', 'luminal']
    """
    table = _data.read_table(_data.find_result(data, "signatures", key, None)[1]["tests"])
    with np.errstate(over="ignore"):
        return table.assign(fold_change=np.exp2(table["log_fold_change"]))
