"""One assay from the tables of several centres."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from anndata import AnnData

from cisomics import _data
from cisomics._blocks import Matrix, count_workers
from cisomics._messages import check_choice, check_count, examples, warn
from cisomics._stats.groups import group_means
from cisomics._types import Floats


def remove_center_effect(
    centers: Mapping[str, AnnData],
    *,
    reference: str | None = None,
    scale: bool = False,
    min_shared: int = 3,
    n_jobs: int | None = None,
) -> AnnData:
    """Join centres' tables, removing their differences through the samples that they both measured.

    For each feature, a centre is shifted so that its mean over the shared samples equals the reference's. Then a
    sample's measurements are averaged.

    Parameters
    ----------
    centers
        Each centre's name and its samples x features, on a log scale.
    reference
        The centre that the others are matched to; by default the first.
    scale
        Match the standard deviation too, which takes more shared samples to estimate.
    min_shared
        The shared samples that a feature needs. With fewer, the centre's values of it become missing, unless that
        centre is the only one that has it.
    n_jobs
        Threads; by default all cores.

    Returns
    -------
    A new AnnData of all samples and features, whose `obs["center"]` says who measured each sample.

    Examples
    --------
    >>> import cisomics as co, pandas as pd
    >>> from anndata import AnnData
    >>> first = AnnData(pd.DataFrame({"AKT1": [1.0, 2.0, 3.0]}, ["A", "B", "C"]))
    >>> second = AnnData(pd.DataFrame({"AKT1": [11.0, 12.0, 13.0, 15.0]}, ["A", "B", "C", "D"]))
    >>> co.pp.remove_center_effect({"JHU": first, "PNNL": second}).to_df()["AKT1"].to_dict()
    {'A': 1.0, 'B': 2.0, 'C': 3.0, 'D': 5.0}
    """
    if not isinstance(centers, Mapping) or len(centers) < 2:
        msg = 'Pass a mapping from two or more centres to their AnnData, such as {"JHU": jhu, "PNNL": pnnl}.'
        raise ValueError(msg)
    check_choice("reference", reference := next(iter(centers)) if reference is None else reference, centers)
    check_count("min_shared", min_shared, 2 if scale else 1)
    tables = {name: _data.modality(centers[name], name) for name in dict.fromkeys([reference, *centers])}
    _check_overlap(tables, min_shared)
    obs, var = (_union([pd.DataFrame(getattr(own.adata, axis)) for own in tables.values()]) for axis in ("obs", "var"))
    workers = count_workers(n_jobs)
    aligned = (
        own.matrix(own.samples, None).padded(own.adata.var_names.get_indexer(var.index)) for own in tables.values()
    )
    copies = [own.transformed(lambda x, _: x, dtype=np.float64, n_jobs=workers, label="Aligning") for own in aligned]
    stacked = Matrix.of(np.concatenate(copies))
    rows = [obs.index.get_indexer(own.samples) for own in tables.values()]
    # For each centre, its rows of the shared samples and the reference's.
    shared = [(np.flatnonzero(own < len(rows[0])), own[own < len(rows[0])]) for own in rows]

    def match(values: Floats, _: slice) -> tuple[list[Floats], int]:
        blocks = np.split(values, np.cumsum([len(own) for own in rows[:-1]]))
        is_seen = np.array([np.isfinite(block).any(axis=0) for block in blocks])
        n_lost = 0
        for place, (own, theirs) in list(enumerate(shared))[1:]:
            matched = _matched(blocks[place], own, blocks[0][theirs], scale=scale, min_shared=min_shared)
            blocks[place] = np.where(is_seen.sum(axis=0) == 1, blocks[place], matched)
            n_lost += (is_seen[place] & np.isnan(blocks[place]).all(axis=0)).sum()
        return blocks, n_lost

    def join(values: Floats, span: slice) -> Floats:
        return group_means(np.concatenate(match(values, span)[0]), np.concatenate(rows))

    means = stacked.transformed(join, n_rows=len(obs), n_jobs=workers, label="Joining centres")
    if n_lost := sum(stacked.map(lambda *block: match(*block)[1], n_jobs=workers, label="Counting gaps")):
        warn(f"{n_lost:,} features have under {min_shared} shared samples, so only {reference!r} keeps its values.")
    obs["center"] = ["+".join(str(name) for name, own in tables.items() if one in own.samples) for one in obs.index]
    joined = AnnData(means, obs=_data.savable_columns(obs), var=_data.storable(var))
    _data.record_step(joined, "remove_center_effect", f"matched {examples(list(tables)[1:])} to {reference!r}")
    return joined


def _check_overlap(tables: Mapping[str, _data.Modality], min_shared: int) -> None:
    reference, first = next(iter(tables.items()))
    for name, own in tables.items():
        if own.adata.var_names.has_duplicates:
            msg = f"Feature names are repeated in {name!r}, so they cannot be matched. Make them unique."
            raise ValueError(msg)
        if not own.adata.var_names.isin(first.adata.var_names).any():
            msg = f"{name!r} ({examples(own.adata.var_names)}) shares no features with {reference!r}."
            raise ValueError(msg)
        if (n_shared := own.samples.isin(first.samples).sum()) < min_shared:
            msg = (
                f"{name!r} ({examples(own.samples)}) shares {n_shared} samples with {reference!r} "
                f"({examples(first.samples)}), and {min_shared} are needed. Without any, use `cisomics.pp.combat`."
            )
            raise ValueError(msg)


def _union(tables: list[pd.DataFrame]) -> pd.DataFrame:
    stacked = pd.concat(tables)
    return stacked[~stacked.index.duplicated()].copy()


def _matched(values: Floats, shared: np.ndarray, reference: Floats, *, scale: bool, min_shared: int) -> Floats:
    is_gap = ~(np.isfinite(values[shared]) & np.isfinite(reference))
    own, theirs = (
        np.ma.masked_array(part, is_gap | ((~is_gap).sum(axis=0) < min_shared)) for part in (values[shared], reference)
    )
    factor = np.ma.filled(theirs.std(axis=0) / own.std(axis=0), 1) if scale else 1
    return (values - np.ma.filled(own.mean(axis=0), np.nan)) * factor + np.ma.filled(theirs.mean(axis=0), np.nan)
