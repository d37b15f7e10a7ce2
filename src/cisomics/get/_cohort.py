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

    Examples
    --------
    >>> import cisomics as co, pandas as pd
    >>> from anndata import AnnData
    >>> rna = AnnData(pd.DataFrame({"AKT1": [8.0, 9.0]}, ["C3L-01", "C3L-02"]))
    >>> protein = AnnData(pd.DataFrame({"AKT1": [0.5]}, ["C3L.01"]))
    >>> matching = co.get.sample_matching(co.io.cohort({"rna": rna, "protein": protein}))
    >>> matching[["given", "sample", "how"]].iloc[-1].tolist()
    ['C3L.01', 'C3L-01', 'spelling']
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

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.get.sample_overlap(mdata)[["rna", "protein"]].sum().to_dict()
    {'rna': 220, 'protein': 190}
    """
    _data.check_cohort(mdata, "`sample_overlap`")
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

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.pp.filter_missing(mdata, mod="protein")
    >>> co.pp.rank_normalize(mdata, mod="protein")
    >>> co.get.preprocessing(mdata)["step"].tolist()
    ['filter_missing', 'rank_normalize']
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

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate(n_samples=60, n_genes=100)
    >>> co.tl.mofa(mdata, 2, mods=["cna", "rna"])
    >>> variance = co.get.variance_explained(mdata)
    >>> variance.index.tolist(), variance.columns.tolist()
    (['Factor1', 'Factor2'], ['cna', 'rna'])
    """
    if "mofa" not in _data.check_data(mdata).uns:
        msg = "There is no MOFA result. Run `cisomics.tl.mofa` first."
        raise KeyError(msg)
    variance = mdata.uns["mofa"].get("variance", {})
    shares = {
        name: np.mean(list(own.values()), axis=0) if isinstance(own, Mapping) else own for name, own in variance.items()
    }
    return pd.DataFrame(shares).rename(index=lambda place: f"Factor{place + 1}")
