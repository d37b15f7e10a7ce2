"""How a cohort was put together."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from mudata import MuData

from cisomics import _data


def sample_matching(mdata: MuData) -> pd.DataFrame:
    """Return what :func:`cisomics.io.cohort` did with each assay's sample names.

    Parameters
    ----------
    mdata
        A cohort from :func:`cisomics.io.cohort`.

    Returns
    -------
    A row for each `modality` and name as `given`: the cohort's `sample`; `how` the two were matched (`same name`,
    `spelling`, `barcode`, `patient` or `alias`); and its `fate` (`kept` or, for replicates, `dropped` or `averaged`).
    """
    if _data.MATCHING not in _data.check_data(mdata).uns:
        msg = "This object has no record of how its samples were matched. `cisomics.io.cohort` makes one."
        raise KeyError(msg)
    return _data.read_table(mdata.uns[_data.MATCHING])


def sample_overlap(mdata: MuData) -> pd.DataFrame:
    """Say which modalities hold each sample.

    Parameters
    ----------
    mdata
        The cohort.

    Returns
    -------
    A row a sample: True or False for each modality, and its `sample_type`, missing where unknown.
    """
    _data.check_cohort(mdata, "The overlap of samples")
    types = pd.concat([_data.sample_types(_data.modality(mdata, name)) for name in mdata.mod])
    samples = types.index.unique()
    table = pd.DataFrame({name: samples.isin(own.obs_names) for name, own in mdata.mod.items()}, index=samples)
    return table.assign(**{_data.SAMPLE_TYPE: types.groupby(level=0).first()})


def preprocessing(data: _data.Data) -> pd.DataFrame:
    """List what the functions of `pp` did.

    Parameters
    ----------
    data
        A MuData or an AnnData.

    Returns
    -------
    A row a call, in order within each `modality`: the `step`, and a `summary` with its counts.
    """
    assays = data.mod if isinstance(data, MuData) else {"": _data.check_data(data)}
    steps = [_data.recorded_steps(own).assign(modality=name) for name, own in assays.items()]
    return pd.concat(steps, ignore_index=True)[["modality", "step", "summary"]]


def variance_explained(mdata: MuData) -> pd.DataFrame:
    """Return the percentage of each modality's variance that each of MOFA's factors explains.

    Parameters
    ----------
    mdata
        A cohort that :func:`cisomics.tl.mofa` or `muon.tl.mofa` has run on.

    Returns
    -------
    Factors x modalities. Where muon fitted several groups of samples, their mean.
    """
    if "mofa" not in _data.check_data(mdata).uns:
        msg = "There is no MOFA result. Run `cisomics.tl.mofa` first."
        raise KeyError(msg)
    variance = mdata.uns["mofa"].get("variance", {})
    shares = {
        name: np.mean(list(own.values()), axis=0) if isinstance(own, Mapping) else own for name, own in variance.items()
    }
    return pd.DataFrame(shares).rename(index=lambda place: f"Factor{place + 1}")
