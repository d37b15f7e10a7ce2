"""iProFun's cascade genes against subtypes."""

import numpy as np
from mudata import MuData

from cisomics import _data
from cisomics._messages import logger
from cisomics._stats.association import associate
from cisomics._stats.multiple_testing import benjamini_hochberg


def iprofun_subtypes(
    mdata: MuData,
    groupby: str = "consensus",
    *,
    predictor: str | None = None,
    source: str = "iprofun",
    key_added: str = "iprofun_subtypes",
    copy: bool = False,
) -> MuData | None:
    """Test whether each cascade gene's predictor and outcomes differ between subtypes, by Kruskal and Wallis's test.

    Parameters
    ----------
    mdata
        An object that :func:`cisomics.tl.iprofun` has run on.
    groupby
        The column of `.obs` that has the subtypes; by default those of :func:`cisomics.tl.consensus_cluster`.
    predictor
        The type of predictor; by default `cna`, or else the first.
    source
        The key of iProFun's result.
    key_added, copy
        As for :func:`cisomics.tl.iprofun`.

    Returns
    -------
    `None`, or the copy. Writes `tests` to `.uns[key_added]`, for :func:`cisomics.get.iprofun_subtypes`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.tl.iprofun_subtypes(mdata, "subtype", predictor="methylation")
    >>> bool((co.get.iprofun_subtypes(mdata).query("modality == 'methylation'")["padj"] < 0.05).mean() > 0.5)
    True
    """
    mdata = _data.editable(mdata, copy=copy)
    _data.check_key_is_free(mdata, key_added, "iprofun_subtypes")
    result = _data.find_iprofun(mdata, source)
    chosen = result.predictor(predictor)
    mods = [result.modality(name) for name in (chosen, *result.outcomes)]
    leads = result.cascade_genes(chosen).query("cascade").reset_index()[_data.PREDICTOR_KEYS]
    tests = result.measurements(leads.merge(result.associations)).drop(columns="role")
    values = result.values(tests)
    holder = next((mod for mod in mods if mod.find_column(groupby) is not None), mods[0])
    groups = _data.groups_to_compare(holder, groupby, values.index[values.index.isin(holder.samples)])
    values = values.loc[groups.index]
    tests["n"], tests["effect"], tests["pvalue"] = associate(
        np.array(values.T, order="C"), groups.cat.codes.to_numpy(np.float64), "kruskal"
    )
    tests["padj"] = tests.groupby("modality")["pvalue"].transform(lambda own: benjamini_hochberg(own.to_numpy()))
    ranks = values.rank().groupby(groups, observed=True).mean()
    for name, extreme in (("highest", ranks.fillna(-np.inf).idxmax()), ("lowest", ranks.fillna(np.inf).idxmin())):
        tests[name] = extreme.astype(object).map(str).where(tests["pvalue"].notna()).astype(object)
    result.store_follow_up(key_added, "iprofun_subtypes", {"groupby": groupby, "predictor": chosen}, tests=tests)
    logger.info(
        "Subtypes: %d of %d tests of cascade genes have q < 0.05. See uns[%r].",
        (tests["padj"] < 0.05).sum(),
        len(tests),
        key_added,
    )
    return mdata if copy else None
