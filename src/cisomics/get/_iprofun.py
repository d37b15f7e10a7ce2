"""iProFun's results."""

import pandas as pd
from mudata import MuData

from cisomics import _data


def iprofun(mdata: MuData, *, key: str = "iprofun") -> pd.DataFrame:
    """Return iProFun's associations, a row per predictor feature, gene and outcome.

    Parameters
    ----------
    mdata
        An object that :func:`cisomics.tl.iprofun` has run on.
    key
        The tool's `key_added`.

    Returns
    -------
    `gene`, `predictor`, `feature`, `outcome`, `outcome_feature`
        What was tested; `predictor` and `outcome` are modalities, and `outcome_feature` is the site chosen.
    `beta`, `se`
        The change in the outcome for one unit of the predictor, and its standard error.
    `posterior`, `efdr`
        The probability of an effect, and the empirical FDR. Missing for types called by `fwer`.
    `significant`, `cascade`, `direction_ok`
        The call; whether the predictor is called for every outcome; whether it passed the direction filter.
    `pvalue`, `fwer`, `t_moderated`
        The regression's p-value (by default corrected for `n_sites`), its Bonferroni adjustment, and the moderated t.
    `n`, `df`, `residual_variance`, `n_sites`
        Facts of the regression, and how many sites it was chosen from.
    `averaged`
        The features that were averaged into one predictor, joined by `;`. They share their statistics.
    `skipped`
        Why a row has no statistics. Such a row was not tested, which is not the same as no effect.
    """
    return _data.read_table(_data.find_result(mdata, "iprofun", key, None)[1]["associations"])


def iprofun_patterns(mdata: MuData, *, key: str = "iprofun") -> pd.DataFrame:
    """Return the estimated share of predictors with each pattern of effects.

    Parameters
    ----------
    mdata
        An object that :func:`cisomics.tl.iprofun` has run on.
    key
        The tool's `key_added`.

    Returns
    -------
    A row per predictor type and pattern: `predictor`, `pattern` (`p110`, a digit for each outcome), `outcomes`
    (`rna+protein`), `share`, and `n_updates` of EM (5,000 means that it stopped before converging).
    """
    return _data.read_table(_data.find_result(mdata, "iprofun", key, None)[1]["patterns"])
