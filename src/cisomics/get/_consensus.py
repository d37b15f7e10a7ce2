"""The results of consensus clustering, for the chosen k or any other."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._messages import check_choice, check_count, examples
from cisomics._stats.consensus import matrix
from cisomics._stats.contingency import pair_agreement


def _stored(data: _data.Data, key: str) -> Mapping[str, Any]:
    return _data.find_result(data, "consensus_cluster", key, None)[1]


def _place(result: Mapping[str, Any], k: int | None) -> int:
    ks = result["summary"]["k"].tolist()
    if k is None and result["params"]["k"] == 1:
        msg = f"No structure was found, so no k was chosen. To look at one anyway, pass `k` from {ks[0]} to {ks[-1]}."
        raise ValueError(msg)
    check_choice("k", k := result["params"]["k"] if k is None else k, ks)
    return ks.index(k)


def _samples(result: Mapping[str, Any]) -> pd.Index:
    return pd.Index(result["params"]["samples"], dtype=str)


def consensus(data: _data.Data, *, key: str = "consensus") -> pd.DataFrame:
    """Return the evidence for each number of classes.

    Parameters
    ----------
    data
        An object that :func:`cisomics.tl.consensus_cluster` has run on.
    key
        The tool's `key_added`.

    Returns
    -------
    `k`, `chosen`
        No row is chosen if there is no structure.
    `cdf_area`, `delta_area`
        The area under the CDF of the pairs' consensus, and its relative gain over the k before.
    `pac`
        The share of ambiguous pairs, strictly between 0.1 and 0.9. It falls with k even for noise.
    `within`, `between`
        The mean consensus of pairs in one class, and in two.
    `separation`
        The least by which a class's own consensus exceeds that with another; 0.8 counts as stable.
    `distance`
        Between the closest two classes, in standard deviations along the line that joins them. From 4 they are apart;
        under it, they shade into each other.
    `pvalue`
        Against data without clusters; under 0.01 counts.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.consensus_cluster(mdata, k=range(2, 6), n_repetitions=100)
    >>> co.get.consensus(mdata).query("chosen")["k"].item()
    3
    """
    result = _stored(data, key)
    table = _data.read_table(result["summary"])
    table.insert(1, "chosen", table["k"] == result["params"]["k"])
    return table


def consensus_classes(data: _data.Data, k: int | None = None, *, key: str = "consensus") -> pd.Series:
    """Return each sample's class, in the order of the consensus matrix. It is ready to be a column of `.obs`.

    Parameters
    ----------
    data, key
        As for :func:`cisomics.get.consensus`.
    k
        The number of classes; by default the chosen one.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.consensus_cluster(mdata, k=range(2, 6), n_repetitions=100)
    >>> mdata.obs["two"] = co.get.consensus_classes(mdata, 2)
    >>> mdata.obs["two"].cat.categories.tolist()
    ['1', '2']
    """
    result = _stored(data, key)
    place = _place(result, k)
    return _data.numbered_classes(result["classes"][place], _samples(result)).iloc[result["order"][place]].rename(key)


def consensus_items(data: _data.Data, k: int | None = None, *, key: str = "consensus") -> pd.DataFrame:
    """Return samples x classes of item consensus: a sample's mean with the class's other members.

    Parameters
    ----------
    data, k, key
        As for :func:`cisomics.get.consensus_classes`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.consensus_cluster(mdata, k=range(2, 6), n_repetitions=100)
    >>> co.get.consensus_items(mdata).shape
    (200, 3)
    """
    result = _stored(data, key)
    ks, place = result["summary"]["k"].to_numpy(), _place(result, k)
    items = result["items"][:, ks[:place].sum() : ks[: place + 1].sum()]
    return pd.DataFrame(items, _samples(result), [str(code + 1) for code in range(ks[place])], copy=True)


def consensus_clusters(data: _data.Data, k: int | None = None, *, key: str = "consensus") -> pd.DataFrame:
    """Return each `cluster`, its `n` samples and the mean `consensus` of their pairs, missing for a lone sample.

    Parameters
    ----------
    data, k, key
        As for :func:`cisomics.get.consensus_classes`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.consensus_cluster(mdata, k=range(2, 6), n_repetitions=100)
    >>> co.get.consensus_clusters(mdata)["consensus"].round(1).tolist()
    [1.0, 1.0, 1.0]
    """
    classes = consensus_classes(data, k, key=key)
    items = consensus_items(data, k, key=key).loc[classes.index]
    own = pd.Series(items.to_numpy()[np.arange(len(items)), classes.cat.codes], items.index)
    return own.groupby(classes.rename("cluster"), observed=True).agg(n="size", consensus="mean").reset_index()


def consensus_matrix(
    data: _data.Data, k: int | None = None, *, max_samples: int | None = None, key: str = "consensus"
) -> pd.DataFrame:
    """Return samples x samples of consensus, in order of class and then of the tree.

    Parameters
    ----------
    data, k, key
        As for :func:`cisomics.get.consensus_classes`.
    max_samples
        Take at most this many, evenly along that order.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.consensus_cluster(mdata, k=range(2, 6), n_repetitions=100)
    >>> co.get.consensus_matrix(mdata, max_samples=50).shape
    (50, 50)
    """
    result = _stored(data, key)
    place = _place(result, k)
    order = result["order"][place]
    if max_samples is not None:
        check_count("max_samples", max_samples, 2)
        order = order[np.linspace(0, len(order) - 1, min(len(order), max_samples)).round().astype(int)]
    names = _samples(result)[order]
    return pd.DataFrame(matrix.consensus_matrix(result["labels"][place][order]), names, names)


def consensus_cdf(data: _data.Data, *, key: str = "consensus") -> pd.DataFrame:
    """Return the share of pairs at or below each consensus from 0.01 to 1, with a column for each k.

    Parameters
    ----------
    data, key
        As for :func:`cisomics.get.consensus`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.consensus_cluster(mdata, k=range(2, 6), n_repetitions=100)
    >>> co.get.consensus_cdf(mdata).columns.tolist()
    [2, 3, 4, 5]
    """
    result = _stored(data, key)
    edges = pd.Index(np.arange(1, matrix.N_BINS + 1) / matrix.N_BINS, name="consensus")
    return pd.DataFrame(result["cdf"].T, edges, pd.Index(result["summary"]["k"].to_numpy(), name="k"), copy=True)


def cluster_agreement(data: _data.Data, columns: Sequence[str]) -> pd.DataFrame:
    """Compare clusterings, or any labels, on the samples that have both.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    columns
        Two or more columns of `.obs`.

    Returns
    -------
    A row for each `first` and `second` column, with their `n` samples. `jaccard` is the share of the pairs of samples
    together in either that are together in both; `adjusted_rand` is 0 by chance and 1 for the same partition. For
    consensus clusterings, `first_within`, `first_between` and so on repeat :func:`cisomics.get.consensus`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.consensus_cluster(mdata, k=range(2, 6), n_repetitions=100)
    >>> co.get.cluster_agreement(mdata, ["consensus", "subtype"])["adjusted_rand"].round(1).item()
    1.0
    """
    if len(names := _data.as_names(columns)) < 2:
        msg = f"`columns` must name two or more columns of `.obs`, not {examples(names)}."
        raise ValueError(msg)
    mod, rows = _data.find_variables(data, names, None, [], n_components=1).mod, []
    for pair in combinations(names, 2):
        first, second = (_data.as_groups(mod.column(name)) for name in pair)
        table = pd.crosstab(first.to_numpy(), second.to_numpy()).to_numpy()
        row = dict(
            zip(
                ("first", "second", "n", "jaccard", "adjusted_rand"),
                (*pair, table.sum(), *pair_agreement(table)),
                strict=True,
            )
        )
        for side, name in zip(("first", "second"), pair, strict=True):
            is_consensus = _data.is_result(data.uns.get(name), "consensus_cluster")
            chosen = consensus(data, key=name).query("chosen") if is_consensus else {}
            row |= {f"{side}_{field}": next(iter(chosen.get(field, [])), np.nan) for field in ("within", "between")}
        rows.append(row)
    return pd.DataFrame(rows)
