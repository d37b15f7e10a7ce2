"""A MethylMix fit, written to its modality."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._stats.beta_states import label_samples
from cisomics._types import Floats, Ints
from cisomics.tl._methylmix_fit import Result, with_blanks


def store(
    signal: _data.Modality,
    key: str,
    params: Mapping[str, object],
    result: Result,
    by_cohort: Mapping[str, Result],
    *,
    layer: str | None,
    n_jobs: int,
) -> None:
    """Write the fit, and each cohort's own. The states are those of the values in `layer`."""
    adata, tables = signal.adata, {"pairs": result.pairs}
    layers = {key: _state_layer(signal, layer, n_jobs, [result])}
    if by_cohort:
        layers[_data.cohort_layer(key)] = _state_layer(signal, layer, n_jobs, list(by_cohort.values()))
        for name, parts in {
            "cohort_pairs": [own.pairs for own in by_cohort.values()],
            "cohort_mixtures": [own.mixtures.rename_axis("feature").reset_index() for own in by_cohort.values()],
            "cohort_samples": [_sample_table(own) for own in by_cohort.values()],
        }.items():
            labelled = [part.assign(cohort=cohort) for cohort, part in zip(by_cohort, parts, strict=True)]
            tables[name] = pd.concat(labelled, ignore_index=True)
    elif _data.is_result(adata.uns.get(key), "methylmix") and "cohort_pairs" in adata.uns[key]:
        adata.layers.pop(_data.cohort_layer(key), None)
    rows = pd.Index(result.positions).get_indexer(pd.RangeIndex(adata.n_vars))
    mixtures = with_blanks(result.mixtures, rows)
    mixtures.index, mixtures["direction"] = adata.var_names, mixtures["direction"].array.remove_unused_categories()
    adata.varm[key] = mixtures
    adata.layers.update(layers)
    samples = {"samples": result.cases, "reference_samples": result.normals}
    _data.store_result(adata, key, tool="methylmix", params={**params, **samples}, **tables)


def _state_layer(signal: _data.Modality, layer: str | None, n_jobs: int, results: Sequence[Result]) -> Any:
    """Return each sample's state in the fit that it is a case of. It is a Dask array if the values are."""
    fits = [
        (signal.samples.get_indexer(own.cases), own.positions, _data.by_state(own.mixtures, "cut")) for own in results
    ]
    columns = np.full(signal.adata.n_vars, -1)
    for own in results:
        columns[own.positions] = own.positions

    def of_block(span: slice) -> list[tuple[Ints, Ints, Floats]]:
        kept = [slice(*np.searchsorted(positions, [span.start, span.stop])) for _, positions, _ in fits]
        return [
            (rows, positions[own] - span.start, cuts[own])
            for (rows, positions, cuts), own in zip(fits, kept, strict=True)
        ]

    matrix = signal.matrix(signal.samples, layer).padded(columns)
    return matrix.transformed(_label, given=of_block, dtype=np.int8, n_jobs=n_jobs, label="MethylMix states")


def _label(values: Floats, fits: list[tuple[Ints, Ints, Floats]]) -> Ints:
    labels = np.full(values.shape, -1, np.int8)
    for rows, columns, cuts in fits:
        own = np.full((len(rows), values.shape[1]), -1, np.int8)
        own[:, columns] = label_samples(values.take(columns, axis=1)[rows], cuts)
        labels[rows] = own
    return labels


def _sample_table(result: Result) -> pd.DataFrame:
    samples = result.cases.append(result.normals)
    return pd.DataFrame({"sample": samples.to_numpy(object), "is_reference": samples.isin(result.normals)})
