"""iProFun's results."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from scipy import special

from cisomics import _data
from cisomics._messages import check_count
from cisomics._stats.multiple_testing import benjamini_hochberg


def iprofun(mdata: _data.Data, *, key: str = "iprofun") -> pd.DataFrame:
    """Return iProFun's associations, a row per predictor feature, gene and outcome.

    Parameters
    ----------
    mdata
        An object that :func:`cisomics.tl.iprofun` has run on, or the result of :func:`cisomics.tl.iprofun_from_stats`.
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
    `fdr`
        The estimated share of false calls among the predictors that rank as high. It is 1 for the wrong direction.
    `method`
        What the call rests on: `"joint"` (the posterior), `"separate"` (the p-value alone) or `"fwer"`.
    `significant`, `cascade`, `direction_ok`
        The call; whether the predictor is called for every outcome; whether it passed the direction filter.
    `pvalue`, `fwer`, `t_moderated`
        The regression's p-value (by default corrected for `n_sites`), its Bonferroni adjustment, and the moderated t.
    `n`, `df`, `residual_variance`, `n_sites`
        Facts of the regression, and how many sites it was chosen from.
    `separate_efdr`, `separate_fdr`, `separate_significant`
        See :func:`cisomics.get.iprofun_separate`.
    `averaged`
        The features that were averaged into one predictor, joined by `;`. They share their statistics.
    `skipped`
        Why a row has no statistics. Such a row was not tested, which is not the same as no effect.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> calls = co.get.iprofun(mdata).query("significant and gene == 'GENE0021' and predictor == 'cna'")
    >>> calls["outcome"].tolist()
    ['rna', 'protein', 'phospho']
    """
    return _data.find_iprofun(mdata, key).associations


def iprofun_patterns(mdata: _data.Data, *, key: str = "iprofun") -> pd.DataFrame:
    """Return the estimated share of predictors with each pattern of effects.

    Parameters
    ----------
    mdata
        An object that :func:`cisomics.tl.iprofun` has run on, or the result of :func:`cisomics.tl.iprofun_from_stats`.
    key
        The tool's `key_added`.

    Returns
    -------
    A row per predictor type and pattern: `predictor`, `pattern` (`p110`, a digit for each outcome), `outcomes`
    (`rna+protein`), `share`, and `n_updates` of EM (5,000 means that it stopped before converging).

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> shares = co.get.iprofun_patterns(mdata).set_index("outcomes").groupby("predictor")["share"]
    >>> shares.idxmax().to_dict()
    {'cna': 'rna+protein+phospho', 'methylation': 'none'}
    """
    return _data.read_table(_data.find_iprofun(mdata, key).stored["patterns"])


def iprofun_predictors(mdata: _data.Data, *, key: str = "iprofun") -> pd.DataFrame:
    """Return each predictor's pattern of effects, a row per predictor feature and gene.

    Parameters
    ----------
    mdata, key
        As for :func:`cisomics.get.iprofun`.

    Returns
    -------
    `gene`, `predictor`, `feature`
        What was tested.
    `calls`, `n_calls`, `cascade`
        The outcomes that it is called for, as in `rna+protein`, `none` or `not tested`; their number; and whether
        that is all.
    `untested`
        The outcomes without a statistic, for which the patterns only repeat what is usual among the other predictors.
    `pattern`, `pattern_posterior`
        The likeliest pattern, whatever the calls are, and its posterior.
    `p000`, `p100`, ...
        The posterior of each pattern, with a digit for each outcome. Missing for a type without a mixture.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.get.iprofun_predictors(mdata).query("feature == 'GENE0021'")["calls"].item()
    'rna+protein+phospho'
    """
    result = _data.find_iprofun(mdata, key)
    posteriors = result.posteriors
    best = posteriors.max(axis=1)
    names = result.joined(np.array([[digit == "1" for digit in name[1:]] for name in posteriors]), "none")
    pattern = pd.Series(names[posteriors.fillna(0).to_numpy().argmax(axis=1)], dtype=object).where(best.notna())
    return pd.concat([result.calls().assign(pattern=pattern, pattern_posterior=best), posteriors], axis=1)


def iprofun_cascade(mdata: _data.Data, *, predictor: str | None = None, key: str = "iprofun") -> pd.DataFrame:
    """Return the cascade genes: those with a predictor that is called for every outcome.

    Parameters
    ----------
    mdata, key
        As for :func:`cisomics.get.iprofun`.
    predictor
        One type of predictor, in place of all.

    Returns
    -------
    A row for each type of predictor and gene, in rising order of `max_pvalue`.

    `gene`, `predictor`, `feature`
        Of a gene's several such features, the first in that order.
    `posterior`, `max_pvalue`
        The posterior that it affects every outcome, and the p-value of its weakest effect.
    `beta_rna`, `feature_rna`, ...
        For each outcome, the effect and the site.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> "GENE0021" in set(co.get.iprofun_cascade(mdata, predictor="methylation")["gene"])
    True
    """
    result = _data.find_iprofun(mdata, key)
    table = result.features.assign(
        posterior=result.posteriors.iloc[:, -1], max_pvalue=result.wide("pvalue").max(axis=1)
    )
    for prefix, column in (("beta", "beta"), ("feature", "outcome_feature")):
        table[[f"{prefix}_{name}" for name in result.outcomes]] = result.wide(column)
    table = _data.keep(table, "predictor", predictor)
    table = table[result.wide("cascade")[table.index, 0]].sort_values("max_pvalue", kind="stable")
    order = pd.Index(result.predictors).get_indexer(table["predictor"])
    return table.iloc[np.argsort(order, kind="stable")].drop_duplicates(["predictor", "gene"], ignore_index=True)


def iprofun_separate(mdata: _data.Data, *, key: str = "iprofun") -> pd.DataFrame:
    """Return the separate analysis: the same regressions and permutations, one outcome at a time, ranked by p-value.

    Parameters
    ----------
    mdata, key
        As for :func:`cisomics.get.iprofun`.

    Returns
    -------
    The rows of :func:`cisomics.get.iprofun`, with the columns that name them, `beta`, `se` and `pvalue`, and:

    `efdr`, `fdr`, `significant`
        The two error rates and the call, by the run's limits and direction filter. Without permutations, `padj` takes
        the eFDR's place.
    `padj`, `padj_by`
        Adjusted within the type of predictor and the outcome, by Benjamini-Hochberg and by Benjamini-Yekutieli.
    `significant_joint`
        The run's own call.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> calls = co.get.iprofun_separate(mdata).query("significant and feature == 'GENE0021'")
    >>> calls["outcome"].tolist()
    ['rna', 'protein', 'phospho']
    """
    table = _data.find_iprofun(mdata, key).associations
    if "separate_significant" not in table:
        msg = "A result of cisomics 0.4 or before has no separate analysis. Run `cisomics.tl.iprofun` again."
        raise ValueError(msg)
    # Features that were averaged are one test.
    tests = table.assign(feature=table["averaged"].where(table["averaged"].notna(), table.index.astype(str)))
    test_of = tests.groupby([*_data.PREDICTOR_KEYS, "outcome"], sort=False).ngroup()
    families = table[~test_of.duplicated()].groupby(["predictor", "outcome"])["pvalue"]
    padj = families.transform(lambda own: benjamini_hochberg(own.to_numpy())).to_numpy()[test_of]
    harmonic = special.digamma(families.transform("count").to_numpy()[test_of] + 1) + np.euler_gamma
    return table.loc[:, "gene":"se"].assign(
        pvalue=table["pvalue"],
        **{name: table[f"separate_{name}"] for name in ("efdr", "fdr", "significant")},
        padj=padj,
        padj_by=np.minimum(1, padj * harmonic),
        significant_joint=table["significant"],
    )


def iprofun_values(
    mdata: MuData,
    genes: str | Sequence[str],
    *,
    predictor: str | None = None,
    n_features: int = 3,
    key: str = "iprofun",
) -> AnnData:
    """Return the values behind some genes' results: their predictors, and the outcome features chosen for them.

    Parameters
    ----------
    mdata, key
        As for :func:`cisomics.get.iprofun`.
    genes
        Genes of the result.
    predictor
        One type of predictor, in place of all.
    n_features
        How many of a gene's predictors of one type: those with the most calls, then the smallest p-value.

    Returns
    -------
    The samples that were fitted x features, by gene. `.var` has `gene`, `modality`, `feature` and `role`; `calls` for
    a predictor; and `lead`, which marks the gene's strongest predictor and the outcome features chosen for that one.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.get.iprofun_values(mdata, "GENE0021", predictor="cna").var["modality"].tolist()
    ['cna', 'rna', 'protein', 'phospho']
    """
    check_count("n_features", n_features, 1)
    result = _data.find_iprofun(mdata, key)
    calls = _data.keep(
        result.calls().assign(best=np.fmin.reduce(result.wide("pvalue"), axis=1)), "predictor", predictor
    )
    names = pd.Index(_data.check_named("gene", genes, calls["gene"].unique()))
    calls = calls[calls["gene"].isin(names)].assign(place=lambda own: names.get_indexer(own["gene"]))
    calls = calls.sort_values(["place", "n_calls", "best"], ascending=[True, False, True])
    calls = calls.groupby(["gene", "predictor"]).head(n_features)
    width = len(result.outcomes)
    rows = _data.read_table(
        result.stored["associations"].iloc[(calls.index.to_numpy()[:, None] * width + np.arange(width)).ravel()]
    )
    is_lead = np.repeat(~calls["gene"].duplicated().to_numpy(), width)
    # Another predictor's site is worth a row only if it was called.
    rows["outcome_feature"] = rows["outcome_feature"].where(is_lead | rows["significant"])
    var = result.measurements(rows).merge(result.measurements(rows[is_lead]).assign(lead=True), how="left")
    var = var.merge(calls[[*_data.PREDICTOR_KEYS, "calls"]].rename(columns={"predictor": "modality"}), how="left")
    values = result.values(var)
    var = var.assign(lead=var["lead"].notna()).set_axis(
        pd.Index(var["gene"] + ":" + var["modality"] + ":" + var["feature"], dtype=str)
    )
    return AnnData(values.to_numpy(), obs=_data.storable(mdata.obs.loc[values.index]), var=_data.storable(var))
