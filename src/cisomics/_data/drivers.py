"""Driver genes, cohort by cohort, from fits or from tables of DM-values."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from anndata import AnnData

from cisomics._blocks import CACHED_FEATURES, Matrix, count_workers
from cisomics._data.methylmix import Fit, find_fit, holds_fit
from cisomics._data.modality import Data, Modality, check_data, modality
from cisomics._types import Floats

Cohorts: TypeAlias = Data | Mapping[str, Data]

_MOST_STATES = 8
_COLUMNS = ["gene", "direction", "feature", "prevalence", "log_fold_change"]


def named_cohorts(data: Cohorts) -> dict[str | None, Data]:
    """Return the objects of a mapping by their names, or one object as the cohort `None`."""
    if not isinstance(data, Mapping) or not data:
        return {None: check_data(data)}
    return {str(name): check_data(own) for name, own in data.items()}


def stands_for_dm_values(data: Data, key: str) -> bool:
    """Say whether the object is an AnnData without a result, whose matrix is then taken for DM-values."""
    return isinstance(data, AnnData) and key == "methylmix" and not holds_fit(data)


def fits_by_cohort(data: Data, key: str, mod: str | None) -> dict[str | None, Fit]:
    """Return each cohort's fit, or the one fit as the cohort `None`. An AnnData without a result gives none."""
    if stands_for_dm_values(data, key):
        return {}
    fit = find_fit(data, key, mod)
    return {name: Fit(fit.mod, fit.key, name) for name in fit.cohorts} or {None: fit}


def driver_genes(data: Cohorts, key: str, mod: str | None) -> pd.DataFrame:
    """List each cohort's driver genes, each with its most prevalent feature. `attrs` names all the cohorts."""
    tables = {}
    for name, own in named_cohorts(data).items():
        fits = fits_by_cohort(own, key, mod)
        if not all(fit.has_reference for fit in fits.values()):
            msg = "Without a reference, no state is hyper- or hypomethylated. Run `cisomics.tl.methylmix` with one."
            raise ValueError(msg)
        found = {part: fit.drivers for part, fit in fits.items()} or {None: _from_dm_values(modality(own, ""))}
        for part, drivers in found.items():
            tables[name if part is None else part if name is None else f"{name}: {part}"] = by_gene(drivers)
    table = pd.concat([own.assign(cohort=name) for name, own in tables.items()], ignore_index=True)
    table = table[["cohort", *_COLUMNS]]
    table.attrs["cohorts"] = list(tables)
    return table


def by_gene(drivers: pd.DataFrame) -> pd.DataFrame:
    """Keep each gene's most prevalent feature. A gene whose features differ in direction is dual."""
    drivers = drivers.reindex(columns=_COLUMNS).dropna(subset="gene")
    drivers = drivers.sort_values(["gene", "prevalence", "feature"], ascending=[True, False, True])
    is_mixed = drivers.groupby("gene")["direction"].transform("nunique") > 1
    return drivers.assign(direction=drivers["direction"].mask(is_mixed, "dual")).drop_duplicates("gene")


def are_dm_values(matrix: Matrix) -> bool:
    """Say whether samples x features look like DM-values: within [-1, 1], with few levels, not all positive."""

    def count(values: Floats, _: slice) -> list[int]:
        n_steps = np.count_nonzero(np.diff(np.sort(values.T, axis=1), axis=1) > 0, axis=1)
        return list(
            map(np.count_nonzero, (n_steps >= _MOST_STATES, np.abs(values) > 1, values <= 0, np.isfinite(values)))
        )

    counts = matrix.map(count, n_jobs=count_workers(None), label="Checking values", width=CACHED_FEATURES)
    n_graded, n_outside, n_low, n_known = np.sum([[0] * 4, *counts], axis=0)
    # Beta values have hardly a zero, but DM-values are zero for many samples, or else negative for some features.
    return bool(n_graded <= matrix.shape[1] / 2 and not n_outside and n_low >= 0.05 * n_known)


def check_dm_values(matrix: Matrix, need: str, tool: str) -> None:
    """Refuse other values."""
    if not are_dm_values(matrix):
        msg = (
            f"{need}, and these are not: a few differences from the normals for each feature. "
            f"Run `cisomics.tl.{tool}` first."
        )
        raise ValueError(msg)


def _from_dm_values(table: Modality) -> pd.DataFrame:
    matrix = table.matrix(table.samples, None).in_memory()
    check_dm_values(matrix, "An AnnData without a MethylMix result has to hold DM-values", "methylmix")
    values = matrix.read()
    hyper, hypo = (values > 0).sum(axis=0), (values < 0).sum(axis=0)
    direction = np.array(["none", "hyper", "hypo", "dual"], dtype=object)[(hyper > 0) + 2 * (hypo > 0)]
    prevalence = (hyper + hypo) / np.isfinite(values).sum(axis=0).clip(1)
    links = table.genes()
    links = links.assign(direction=direction[links["position"]], prevalence=prevalence[links["position"]])
    return links[links["direction"] != "none"]
