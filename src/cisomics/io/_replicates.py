"""Renaming an assay's samples, with one left of each set of replicates."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from cisomics._blocks import Matrix, count_workers
from cisomics._messages import examples, warn
from cisomics._stats.groups import group_means
from cisomics.io._sample_names import replicate_rank

Replicates = Literal["firehose", "mean", "keep"]


def renamed(modality: str, assay: AnnData, names: pd.DataFrame, rule: Replicates) -> tuple[AnnData, pd.DataFrame]:
    """Return the assay under the cohort's names, and its rows of the report."""
    names = names.reset_index(drop=True)
    by_rank = names.iloc[sorted(range(len(names)), key=lambda row: replicate_rank(names["given"][row]))]
    is_spare = by_rank["sample"].duplicated(keep="last").sort_index()
    has_replicates = names["sample"].duplicated(keep=False)
    fate = pd.Series("kept", names.index).mask(
        *((has_replicates, "averaged") if rule == "mean" else (is_spare, "dropped"))
    )
    if is_spare.any():
        whole, assay = assay, assay[~is_spare.to_numpy()].copy()
        action = f"Keeping one of each by Firehose's rule, and leaving out {examples(names['given'][is_spare], 10)}"
        if rule == "mean":
            groups = pd.Index(names["sample"][~is_spare]).get_indexer(names["sample"])
            assay.X = _averaged(whole.X, groups)
            for layer in filter(None, whole.layers):
                assay.layers[layer] = _averaged(whole.layers[layer], groups)
            action = "Their values are averaged"
        warn(f"Modality {modality!r} has replicates of {examples(names['sample'][is_spare].unique())}. {action}.")
    assay.obs_names = pd.Index(names["sample"][~is_spare].to_numpy(), dtype=str)
    return assay, names[["given", "sample", "how"]].assign(modality=modality, fate=fate)


def _averaged(values: object, groups: np.ndarray) -> Any:
    return Matrix.of(values).transformed(
        lambda block, _: group_means(block, groups),
        n_rows=groups.max() + 1,
        n_jobs=count_workers(None),
        label="Averaging",
    )
