"""The results of the tools that build on iProFun's."""

import pandas as pd

from cisomics import _data


def _table(data: _data.Data, tool: str, key: str, name: str) -> pd.DataFrame:
    result = _data.find_result(data, tool, key, None)[1]
    table = _data.read_table(result[name])
    table.attrs = {name: result["params"][name] for name in ("predictor", "source") if name in result["params"]}
    return table


def iprofun_hotspots(mdata: _data.Data, *, key: str = "iprofun_hotspots") -> pd.DataFrame:
    """Return the hotspots of cascade genes, in genome order.

    Parameters
    ----------
    mdata
        An object that :func:`cisomics.tl.iprofun_hotspots` has run on.
    key
        The tool's `key_added`.

    Returns
    -------
    `arm`, `chromosome`, `start`, `end`
        From the first cascade gene to the last.
    `n_genes`, `genes`
        The cascade genes, joined by `;`.
    `n_tested`, `expected`
        The genes there that were tested on all outcomes, and how many of those the genome's rate would make cascade.
    `pvalue`
        The chance of a window with this much of an excess anywhere in the genome. It needs no further adjustment.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.tl.iprofun_hotspots(mdata)
    >>> bool(co.get.iprofun_hotspots(mdata)["n_genes"].min() >= 5)
    True
    """
    return _table(mdata, "iprofun_hotspots", key, "hotspots")


def iprofun_arms(mdata: _data.Data, *, key: str = "iprofun_arms") -> pd.DataFrame:
    """Return the tests of the chromosome arms, in genome order.

    Parameters
    ----------
    mdata
        An object that :func:`cisomics.tl.iprofun_arms` has run on.
    key
        The tool's `key_added`.

    Returns
    -------
    `arm`, `chromosome`, `start`, `end`, `n_genes`, `n_cascade`
        The arm, its genes that were tested on all outcomes, and its cascade genes.
    `effect`
        From -1 to 1: the chance that one of its genes outranks one elsewhere, less the chance of the reverse.
    `pvalue`, `padj`
        One-sided, allowing for the likeness of neighbouring genes; adjusted by Benjamini-Hochberg.
    `pvalue_plain`, `padj_plain`
        The rank-sum test, which does not allow for it and so is too small.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.tl.iprofun_arms(mdata)
    >>> co.get.iprofun_arms(mdata)["arm"].tolist()[:4]
    ['1p', '1q', '2p', '2q']
    """
    return _table(mdata, "iprofun_arms", key, "tests")


def iprofun_genome(mdata: _data.Data, *, key: str = "iprofun_hotspots") -> pd.DataFrame:
    """Return each predictor's calls with its gene's place, in genome order.

    Parameters
    ----------
    mdata
        An object that :func:`cisomics.tl.iprofun_hotspots` has run on.
    key
        That tool's `key_added`.

    Returns
    -------
    `gene`, `arm`, `chromosome`, `start` and `end`, then the columns of :func:`cisomics.get.iprofun_predictors` that
    describe the calls.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.tl.iprofun_hotspots(mdata)
    >>> co.get.iprofun_genome(mdata).query("gene == 'GENE0021' and cascade")[["arm", "predictor"]].to_numpy().tolist()
    [['1p', 'cna'], ['1p', 'methylation']]
    """
    genes = _table(mdata, "iprofun_hotspots", key, "genes")
    return genes.merge(_data.find_iprofun(mdata, genes.attrs["source"]).calls(), on="gene")


def iprofun_power(mdata: _data.Data, *, key: str = "iprofun_power") -> pd.DataFrame:
    """Return the number of genes found with all the samples, and with fewer.

    Parameters
    ----------
    mdata
        An object that :func:`cisomics.tl.iprofun_power` has run on.
    key
        The tool's `key_added`.

    Returns
    -------
    `samples`, `repeat`, `predictor`, `outcome`, `n_samples`
        The subset, of which the first is `all`, and how many samples this outcome had in it.
    `n_tested`, `n_significant`, `n_cascade`
        Genes that were tested, called for this outcome, and called for all.
    `n_efdr`
        Genes that pass the eFDR and the direction filter, whatever their posterior. Many of them may be false.
    `n_shared`, `correlation`
        Genes with a call that all the samples give too, and the correlation of the two runs' t-statistics.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.tl.iprofun_power(mdata, 0.25, n_repeats=1)
    >>> co.get.iprofun_power(mdata)["samples"].unique().tolist()
    ['all', '25%']
    """
    return _table(mdata, "iprofun_power", key, "runs")


def iprofun_sensitivity(mdata: _data.Data, *, changes: bool = False, key: str = "iprofun_sensitivity") -> pd.DataFrame:
    """Return the number of genes found with each set of covariates, or the calls that change.

    Parameters
    ----------
    mdata
        An object that :func:`cisomics.tl.iprofun_sensitivity` has run on.
    changes
        List the calls that differ from those of the run itself.
    key
        The tool's `key_added`.

    Returns
    -------
    `covariates`, of which the first is `as run`, and the counts of :func:`cisomics.get.iprofun_power`. With `changes`:
    the association, its `beta` and `pvalue`, the `change` (`gained` or `lost`), `beta_as_run` and `pvalue_as_run`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.tl.iprofun_sensitivity(mdata)
    >>> co.get.iprofun_sensitivity(mdata, changes=True)["covariates"].unique().tolist()
    ['without purity']
    """
    return _table(mdata, "iprofun_sensitivity", key, "changes" if changes else "runs")


def iprofun_subtypes(mdata: _data.Data, *, key: str = "iprofun_subtypes") -> pd.DataFrame:
    """Return the tests of the cascade genes against subtypes, a row for each gene and modality.

    Parameters
    ----------
    mdata
        An object that :func:`cisomics.tl.iprofun_subtypes` has run on.
    key
        The tool's `key_added`.

    Returns
    -------
    `gene`, `modality`, `feature`, `n`
        The gene's strongest predictor, and the outcome features chosen for it.
    `effect`, `pvalue`, `padj`
        The root of the share of the ranks' variance between subtypes, and the test, adjusted within the modality.
    `highest`, `lowest`
        The subtypes with the highest and the lowest mean rank.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.tl.iprofun_subtypes(mdata, "subtype")
    >>> co.get.iprofun_subtypes(mdata)["modality"].unique().tolist()
    ['cna', 'rna', 'protein', 'phospho']
    """
    return _table(mdata, "iprofun_subtypes", key, "tests")


def iprofun_hubs(mdata: _data.Data, *, key: str = "iprofun_hubs") -> pd.DataFrame:
    """Return the cascade genes, those with the most links to the others first.

    Parameters
    ----------
    mdata
        An object that :func:`cisomics.tl.iprofun_hubs` has run on.
    key
        The tool's `key_added`.

    Returns
    -------
    `gene`, `degree`, `partners`
        The cascade genes that it is linked to, joined by `;`.
    `n_partners`, `expected`
        Its links to all the tested genes, and the degree that chance would give it.
    `pvalue`, `padj`
        Whether the degree exceeds that. Missing for a gene without links.

    Examples
    --------
    >>> import pandas as pd
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> hub, *others = co.get.iprofun_cascade(mdata, predictor="cna")["gene"]
    >>> co.tl.iprofun_hubs(mdata, pd.DataFrame({"gene1": hub, "gene2": others[:5]}))
    >>> co.get.iprofun_hubs(mdata)["gene"][0] == hub
    True
    """
    return _table(mdata, "iprofun_hubs", key, "hubs")
