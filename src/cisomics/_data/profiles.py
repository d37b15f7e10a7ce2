"""What samples are clustered or classified on: DM-values, or any matrix."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from mudata import MuData

from cisomics._blocks import Matrix
from cisomics._data.methylmix import find_fit
from cisomics._data.modality import Data, Mask, Modality, modality
from cisomics._data.samples import default_samples


@dataclass(frozen=True)
class Profiles:
    """A matrix, and its samples in order of name, so that seeded results do not depend on how they are stored."""

    mod: Modality
    samples: pd.Index
    features: pd.Index
    matrix: Matrix
    source: str | None  # the key of the MethylMix result, if these are DM-values


def profiles(
    data: Data, *, mod: str | None, source: str | None, layer: str | None, mask_obs: Mask, mask_var: Mask
) -> Profiles:
    """Take the DM-values of `source`, which a MuData without `mod` has by default, or else the matrix."""
    if source is None and (mod is not None or not isinstance(data, MuData)):
        own = modality(data, mod or "")
        samples = default_samples(own, mask_obs)
    else:
        fit = find_fit(data, source or "methylmix", mod)
        own, source = Modality(fit.mod.name, fit.dm_values(), None), fit.key
        samples = fit.cases if mask_obs is None else fit.cases.intersection(default_samples(fit.mod, mask_obs))
    samples, columns = samples.sort_values(), np.flatnonzero(own.feature_mask(mask_var))
    if not len(columns):
        msg = "MethylMix found no driver, so there are no DM-values." if source else f"There are no features in {own}."
        raise ValueError(msg)
    matrix = own.matrix(samples, layer).select(columns=columns)
    return Profiles(own, samples, own.adata.var_names[columns], matrix, source)


def numbered_classes(codes: np.ndarray, samples: pd.Index) -> pd.Series:
    """Name classes 0, 1, ... as the categories `"1"`, `"2"`, ..."""
    names = pd.Index([str(code + 1) for code in range(int(codes.max()) + 1)], dtype=str)
    return pd.Series(pd.Categorical.from_codes(codes, names), samples)
