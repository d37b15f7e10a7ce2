"""MethylMix's drivers by gene and across cohorts, and what they are compared with."""

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._messages import check_count


def methylmix_genes(data: _data.Cohorts, *, mod: str | None = None, key: str = "methylmix") -> pd.DataFrame:
    """Return the driver genes of each cohort.

    Parameters
    ----------
    data
        A fitted object, with or without `cohort`; or a mapping from cohorts' names to fitted objects, or to AnnDatas of
        DM-values.
    mod, key
        As for :func:`cisomics.get.methylmix`.

    Returns
    -------
    A row for each `cohort` and `gene`. Its `direction` is `"dual"` if its features disagree. `feature` is the most
    prevalent of them, and `prevalence` and `log_fold_change` are that one's.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> mdata.obs["cancer"] = ["A", "B"] * 110
    >>> co.tl.methylmix(mdata, cohort="cancer")
    >>> co.get.methylmix_genes(mdata).query("gene == 'GENE0021'")["cohort"].tolist()
    ['A', 'B']
    """
    return _data.driver_genes(data, key, mod)


def methylmix_recurrence(
    data: _data.Cohorts, *, min_cohorts: int = 5, mod: str | None = None, key: str = "methylmix"
) -> pd.DataFrame:
    """Count the cohorts in which each gene is a driver.

    Parameters
    ----------
    data, mod, key
        As for :func:`cisomics.get.methylmix_genes`.
    min_cohorts
        How many make a pan-cancer gene.

    Returns
    -------
    A row for each `gene` and `direction`, `"hyper"` or `"hypo"`, the most recurrent first: `n_cohorts`, which leaves
    out dual calls; `pancancer`; the mean `prevalence` and `log_fold_change` over those cohorts; and the `cohorts`,
    joined by `;`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> mdata.obs["cancer"] = ["A", "B"] * 110
    >>> co.tl.methylmix(mdata, cohort="cancer")
    >>> co.get.methylmix_recurrence(mdata, min_cohorts=2).query("pancancer")["cohorts"].unique().tolist()
    ['A;B']
    """
    check_count("min_cohorts", min_cohorts, 1)
    genes = methylmix_genes(data, mod=mod, key=key)
    if genes.attrs["cohorts"] == [None]:
        msg = "Recurrence needs cohorts. Run `cisomics.tl.methylmix` with `cohort`, or pass a mapping of several."
        raise ValueError(msg)
    genes = genes[genes["direction"] != "dual"].assign(cohort=lambda own: own["cohort"].astype(object) + ";")
    means = {name: (name, "mean") for name in ("prevalence", "log_fold_change")}
    table = genes.groupby(["gene", "direction"]).agg(n_cohorts=("cohort", "size"), **means, cohorts=("cohort", "sum"))
    table.insert(1, "pancancer", table["n_cohorts"] >= min_cohorts)
    table["cohorts"] = table["cohorts"].str.removesuffix(";")
    return table.iloc[np.lexsort((-table["prevalence"], -table["n_cohorts"]))].reset_index()


def methylmix_targets(data: _data.Data, *, mod: str | None = None, key: str = "methylmix_targets") -> pd.DataFrame:
    """Return the tests of :func:`cisomics.tl.methylmix_targets`.

    Parameters
    ----------
    data, mod, key
        As for :func:`cisomics.get.methylmix`.

    Returns
    -------
    A row for each `feature`, `mirna` and target `gene`: the feature's `direction`, the `log_fold_change` as in
    :func:`cisomics.get.methylmix`, `pvalue`, `padj` and `significant`. They are missing for a gene without expression.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.methylmix_targets(mdata, {"GENE0021": ["GENE0001", "GENE0002"]})  # a driver stands in for a miRNA
    >>> co.get.methylmix_targets(mdata)["significant"].tolist()
    [False, False]
    """
    return _data.read_table(_data.find_result(data, "methylmix_targets", key, mod)[1]["tests"])


def differential_methylation(
    data: _data.Data, *, mod: str | None = None, key: str = "differential_methylation"
) -> pd.DataFrame:
    """Return the tests of :func:`cisomics.tl.differential_methylation`.

    Parameters
    ----------
    data, mod, key
        As for :func:`cisomics.get.methylmix`.

    Returns
    -------
    A row for each `feature`, with its `gene`: the cases' `mean`, the `reference_mean`, their `difference`, `pvalue`,
    `padj`, and the `direction`: `"hyper"`, `"hypo"` or `"none"`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.differential_methylation(mdata)
    >>> changed = co.get.differential_methylation(mdata).query("direction != 'none'")
    >>> bool(changed["difference"].abs().min() > 0.1)
    True
    """
    return _data.read_table(_data.find_result(data, "differential_methylation", key, mod)[1]["tests"])
