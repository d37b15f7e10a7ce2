"""One file's matrix, and the joining of several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from cisomics._blocks import is_lazy
from cisomics._genome import one_build
from cisomics._limits import check_size
from cisomics._messages import examples, warn


@dataclass(frozen=True)
class Assay:
    """Samples x features, and the file that they came from."""

    path: Path
    matrix: np.ndarray
    layers: dict[str, np.ndarray]
    obs: pd.DataFrame
    var: pd.DataFrame
    genome: str | None


def join_samples(assays: Sequence[Assay]) -> Assay:
    """Put the samples of several files together, on the features that all have."""
    if len(assays) == 1:
        return assays[0]
    first, features = assays[0], assays[0].var.index
    obs = pd.concat([assay.obs.assign(file=assay.path.name) for assay in assays])
    if obs.index.has_duplicates:
        sample = obs.index[obs.index.duplicated()][0]
        msg = (
            f"Sample {sample!r} is in several files ({examples(obs.loc[sample, 'file'])}). Keep it in one. "
            "If centres measured it twice on purpose, join their tables with `cisomics.pp.remove_center_effect`."
        )
        raise ValueError(msg)
    for assay in assays:
        if not assay.var.index.equals(features) and not len(features := features[features.isin(assay.var.index)]):
            msg = (
                f"{assay.path} ({examples(assay.var.index)}) shares no features with the files before it "
                f"({examples(first.var.index)})."
            )
            raise ValueError(msg)
    if len(features) < (most := max(len(assay.var) for assay in assays)):
        warn(f"The files differ in their features. Keeping the {len(features):,} that all have, of up to {most:,}.")
    check_size(first.path, len(obs), len(features), 0 if is_lazy(first.matrix) else first.matrix.itemsize)
    columns = [slice(None) if one.var.index.equals(features) else one.var.index.get_indexer(features) for one in assays]

    def stacked(matrices: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([matrix[:, own] for matrix, own in zip(matrices, columns, strict=True)])

    shared_layers = [name for name in first.layers if all(name in assay.layers for assay in assays)]
    one_build({str(assay.path): assay.genome for assay in assays})
    return replace(
        first,
        matrix=stacked([assay.matrix for assay in assays]),
        layers={name: stacked([assay.layers[name] for assay in assays]) for name in shared_layers},
        obs=obs,
        var=first.var.iloc[columns[0]],
    )
