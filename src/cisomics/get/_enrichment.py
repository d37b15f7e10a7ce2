"""Enriched gene sets, by cohort and combined."""

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._stats.multiple_testing import benjamini_hochberg, combine


def enrichment(data: _data.Cohorts, *, key: str = "enrichment") -> pd.DataFrame:
    """Return the tests of :func:`cisomics.tl.enrichment`.

    Parameters
    ----------
    data
        An object that the tool has run on, or a mapping from cohorts' names to such objects.
    key
        The tool's `key_added`.

    Returns
    -------
    `cohort`, `group`, `gene_set`, `description`
        The group is `"hyper"`, `"hypo"` or a subtype.
    `n_set`, `n_genes`, `n_overlap`, `n_background`, `genes`
        How many genes of the background are in the set, in the group and in both; and those in both, joined by `;`.
    `fold_enrichment`, `pvalue`, `padj`
        Benjamini-Hochberg's adjustment is over the sets, within a cohort and group.
    `exclusive`
        p < 0.0001 and q < 0.05 in this group and in no other of its cohort, as the paper describes subtypes.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> silenced = mdata.uns["truth"]["methylmix"].query("driver and direction == 'hyper'")["gene"]
    >>> co.tl.enrichment(mdata, {"planted": silenced[:20], "other": mdata["rna"].var_names[:20]})
    >>> co.get.enrichment(mdata).query("padj < 0.05")["gene_set"].tolist()
    ['planted']
    """
    return _stacked(data, key, "tests")


def _stacked(data: _data.Cohorts, key: str, part: str) -> pd.DataFrame:
    tables = []
    for name, own in _data.named_cohorts(data).items():
        table = _data.read_table(_data.find_result(own, "enrichment", key, None)[1][part])
        tables.append(table if name is None else table.assign(cohort=(f"{name}: " + table["cohort"]).fillna(name)))
    return pd.concat(tables, ignore_index=True)


def enrichment_combined(data: _data.Cohorts, *, key: str = "enrichment") -> pd.DataFrame:
    """Combine each gene set's p-values over cohorts, by Fisher's method. The cohorts must not share patients.

    Parameters
    ----------
    data, key
        As for :func:`cisomics.get.enrichment`.

    Returns
    -------
    A row for each `group` and `gene_set`, with its `description`: in how many cohorts it was tested (`n_cohorts`) and
    had q < 0.05 (`n_significant`); their summed `n_overlap` and its `fold_enrichment`; `fisher_pvalue`, as in the
    paper; and `pvalue`, with its `padj` within the group. That one allows for genes that recur across the cohorts,
    which Fisher's method counts as fresh evidence each time. Where no more recur than by chance, the two agree.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> mdata.obs["cancer"] = ["A", "B"] * 110
    >>> co.tl.methylmix(mdata, cohort="cancer")
    >>> silenced = mdata.uns["truth"]["methylmix"].query("driver and direction == 'hyper'")["gene"]
    >>> co.tl.enrichment(mdata, {"planted": silenced[:20], "other": mdata["rna"].var_names[:20]})
    >>> co.get.enrichment_combined(mdata).query("padj < 0.05")[["gene_set", "n_cohorts"]].to_numpy().tolist()
    [['planted', 2]]
    """
    tests, lists = (_stacked(data, key, part).fillna({"cohort": ""}) for part in ("tests", "lists"))
    tables = [_combined(own, lists[lists["group"] == group]) for group, own in tests.groupby("group", sort=False)]
    return pd.concat(tables, ignore_index=True)


def _combined(tests: pd.DataFrame, lists: pd.DataFrame) -> pd.DataFrame:
    is_tested = tests["pvalue"].notna()
    counts = tests.assign(
        n_cohorts=is_tested,
        n_significant=tests["padj"] < 0.05,
        n_overlap=tests["n_overlap"] * is_tested,
        expected=tests["n_set"] * tests["n_genes"] / tests["n_background"] * is_tested,
    )
    sums = dict.fromkeys(("n_cohorts", "n_significant", "n_overlap", "expected"), "sum")
    table = counts.groupby(["group", "gene_set"], sort=False).agg({"description": "first"} | sums).reset_index()
    table["fold_enrichment"] = table["n_overlap"] / table.pop("expected")

    pvalues = tests.set_index(["gene_set", "cohort"])["pvalue"].unstack().loc[table["gene_set"]]  # noqa: PD010
    members = np.zeros((max(tests["n_background"].max(), lists["gene"].nunique()), pvalues.shape[1]))
    members[pd.factorize(lists["gene"])[0], pvalues.columns.get_indexer(pd.Index(lists["cohort"]))] = 1
    independent = np.eye(pvalues.shape[1])
    correlations = np.fmax(pd.DataFrame(members).corr().to_numpy(), independent)
    fisher, allowing = (combine(pvalues.to_numpy(), own) for own in (independent, correlations))
    return table.assign(fisher_pvalue=fisher, pvalue=allowing, padj=benjamini_hochberg(allowing))
