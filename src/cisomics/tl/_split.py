"""A split into samples to choose on and samples to validate on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._messages import check_fractions, logger
from cisomics._stats.permutations import resolve_seed
from cisomics._types import Seed


def split_samples(
    data: _data.Data,
    strata: str | Sequence[str] | None = None,
    *,
    fraction: float = 2 / 3,
    mod: str = "methylation",
    mask_obs: _data.Mask = None,
    rng: Seed = 0,
    key_added: str = "split",
    copy: bool = False,
) -> _data.Data | None:
    """Split the patients at random into a training and a validation part that are alike in some columns.

    A patient's samples stay together. Each stratum gives its share to within one patient.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    strata
        Columns of `.obs`, such as the stage. Missing is a stratum too, and numbers are balanced over their range.
    fraction
        The share of patients for training.
    mod
        The modality whose samples are split.
    mask_obs
        The samples to split, in place of the tumours.
    rng
        A seed or generator.
    key_added
        The new column.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    `None`, or the copy. Writes `data.obs[key_added]`: `"training"`, `"validation"`, or missing for other samples.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.split_samples(mdata, "subtype", fraction=0.75)
    >>> mdata.obs["split"].value_counts().to_dict()
    {'training': 150, 'validation': 50}
    >>> co.tl.cocoa(mdata, sets, "age", mask_obs=mdata.obs["split"] == "training")
    """
    data = _data.editable(data, copy=copy)
    _data.check_key(data, key_added)
    check_fractions(fraction=fraction)
    signal, names, generator = (
        _data.modality(data, mod),
        _data.as_names(strata),
        np.random.default_rng(resolve_seed(rng)),
    )
    parts = ["training", "validation"]
    is_split = key_added in data.obs and pd.DataFrame(data.obs)[key_added].dropna().isin(parts).all()
    _data.check_column_is_free(data, key_added, is_own=bool(is_split))
    samples = _data.default_samples(signal, mask_obs)
    patients, leading = _data.patients_of(signal, samples), _data.one_sample_a_patient(signal, samples)

    # Sorted by stratum, and at random within it, the patients are dealt out at even steps.
    columns = [_data.numbers_or_levels(signal.column(name)[leading]) for name in names]
    for column in columns:
        _data.check_spelling(column)
    keys = [pd.factorize(column, sort=True)[0] for column in columns]
    order = np.lexsort([generator.random(len(leading)), *reversed(keys)])
    n_training = round(fraction * len(order))
    if not 0 < n_training < len(order):
        msg = f"A `fraction` of {fraction:.3g} of {len(order)} patients leaves one part empty."
        raise ValueError(msg)
    steps = (np.arange(len(order) + 1) * n_training + generator.integers(len(order))) // len(order)
    is_training = patients.isin(patients[leading[order[np.diff(steps) > 0]]])
    labels = pd.Series(pd.Categorical.from_codes((~is_training).astype(int), pd.Index(parts, str)), samples)
    data.obs[key_added] = labels.reindex(data.obs_names)
    logger.info("Split %d patients: %d for training. See obs[%r].", len(order), n_training, key_added)
    return data if copy else None
