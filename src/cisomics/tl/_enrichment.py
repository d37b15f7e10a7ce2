"""Over-representation of gene sets among drivers or signatures."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._genome import gene_links, join_genes
from cisomics._messages import check_count, examples, logger
from cisomics._stats.contingency import overlap_pvalues
from cisomics._stats.multiple_testing import benjamini_hochberg

_EXCLUSIVE_PVALUE, _MAX_FDR = 1e-4, 0.05


class _Query(NamedTuple):
    cohort: str | None
    group: str
    genes: pd.Series
    tested: pd.Series | None


def enrichment(
    data: _data.Data,
    gene_sets: _data.GeneSets,
    *,
    source: str = "methylmix",
    background: Iterable[str] | None = None,
    min_size: int = 5,
    mod: str | None = None,
    key_added: str = "enrichment",
    copy: bool = False,
) -> _data.Data | None:
    """Test gene sets for more of the drivers, or of a subtype's genes, than chance gives, by the hypergeometric test.

    Parameters
    ----------
    data
        An object with a result, or an AnnData of DM-values.
    gene_sets
        From :func:`cisomics.io.read_gmt`, or a mapping from names to genes.
    source
        The key of the result. Of MethylMix, each cohort's hyper- and hypomethylated genes are tested, without the dual
        ones. Of :func:`cisomics.tl.signatures`, each group's significant genes that are up.
    background
        The genes that could have been found. By default those that were tested, which DM-values alone do not tell.
    min_size
        A set with fewer genes in the background keeps its row, with missing p-values.
    mod
        The modality; needed only if several have a result.
    key_added
        Where results are stored.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    `None`, or the copy. Writes `tests` and the `lists` of genes to `data.uns[key_added]`, for
    :func:`cisomics.get.enrichment` and :func:`cisomics.get.enrichment_combined`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> silenced = mdata.uns["truth"]["methylmix"].query("driver and direction == 'hyper'")["gene"]
    >>> co.tl.enrichment(mdata, {"planted": silenced[:20], "other": mdata["rna"].var_names[:20]})
    >>> co.get.enrichment(mdata).query("padj < 0.05")[["group", "gene_set"]].to_numpy().tolist()
    [['hyper', 'planted']]
    """
    data = _data.editable(data, copy=copy)
    _data.check_key_is_free(data, key_added, "enrichment")
    check_count("min_size", min_size, 1)
    sets = _data.gene_set_table(gene_sets, "gene_sets")
    given = None if background is None else pd.Series(_data.as_names(background), dtype=object)
    is_signature = source == "signatures" or _data.is_result(data.uns.get(source), "signatures")
    tables, lists = [], []
    for query in (_signatures if is_signature else _drivers)(data, source, mod):
        if (universe := query.tested if given is None else given) is None:
            msg = "DM-values do not tell which genes were tested. Give those as `background`."
            raise ValueError(msg)
        if not sets["gene"].isin(universe).any() or (len(query.genes) and not query.genes.isin(universe).any()):
            msg = (
                f"The background ({examples(universe)}) has to share genes with the sets ({examples(sets['gene'])}) "
                f"and with those found ({examples(query.genes)}). Use one kind of identifier, in the same letter case."
            )
            raise ValueError(msg)
        tables.append(_test(sets, query, pd.Index(universe.unique()), min_size))
        genes = query.genes[query.genes.isin(universe)].drop_duplicates().to_numpy(object)
        lists.append(pd.DataFrame({"cohort": query.cohort, "group": query.group, "gene": genes}))
    tests = pd.concat(tables, ignore_index=True)
    passes = (tests["pvalue"] < _EXCLUSIVE_PVALUE) & (tests["padj"] < _MAX_FDR)
    tests["exclusive"] = passes & (
        passes.groupby([tests["cohort"].fillna(""), tests["gene_set"]]).transform("sum") == 1
    )
    params = {"source": source, "min_size": min_size, "mod": mod, "has_own_background": given is not None}
    _data.store_result(
        data,
        key_added,
        tool="enrichment",
        params=params | {"samples": []},
        tests=tests,
        lists=pd.concat(lists, ignore_index=True),
    )
    logger.info(
        "Enrichment: %d of %d tests pass. See uns[%r].",
        (tests["padj"] < _MAX_FDR).sum(),
        tests["padj"].count(),
        key_added,
    )
    return data if copy else None


def _drivers(data: _data.Data, key: str, mod: str | None) -> Iterator[_Query]:
    genes, fits = _data.driver_genes(data, key, mod), _data.fits_by_cohort(data, key, mod)
    for cohort in genes.attrs["cohorts"]:
        own, tested = genes if cohort is None else genes[genes["cohort"] == cohort], None
        # A prediction, like a table of DM-values, has only the drivers.
        if cohort in fits and not (fit := fits[cohort]).is_prediction and len(fit.params["samples"]):
            tested = fit.pairs.loc[fit.pairs["skipped"].isna(), "gene"].dropna()
        for direction in ("hyper", "hypo"):
            yield _Query(cohort, direction, own.loc[own["direction"] == direction, "gene"], tested)


def _signatures(data: _data.Data, key: str, mod: str | None) -> Iterator[_Query]:
    tests = _data.read_table(_data.find_result(data, "signatures", key, mod)[1]["tests"])
    for group, own in tests.groupby("group", sort=False):
        is_up = own["significant"] & (own["statistic"] > 0) & (own["log_fold_change"] > 0)
        yield _Query(None, str(group), gene_links(own[is_up])["gene"], gene_links(own[own["qvalue"].notna()])["gene"])


def _test(sets: pd.DataFrame, query: _Query, universe: pd.Index, min_size: int) -> pd.DataFrame:
    found = universe[universe.isin(query.genes)]
    members = sets.assign(n_set=sets["gene"].isin(universe), n_overlap=sets["gene"].isin(found))
    table = members.groupby("gene_set", sort=False).agg({"description": "first", "n_set": "sum", "n_overlap": "sum"})
    sizes, overlaps, hits = table["n_set"].to_numpy(), table["n_overlap"].to_numpy(), members[members["n_overlap"]]
    expected = sizes * len(found) / len(universe)
    is_tested = (sizes >= min_size) & (len(found) > 0)
    pvalues = np.where(
        is_tested, overlap_pvalues(overlaps, np.array([len(universe)]), sizes, np.array([len(found)])), np.nan
    )
    table = table.assign(n_genes=len(found), n_background=len(universe))
    table = table.assign(fold_enrichment=overlaps / np.where(expected > 0, expected, np.nan), pvalue=pvalues)
    table = table.assign(
        padj=benjamini_hochberg(pvalues), genes=join_genes(hits["gene_set"], hits["gene"]).astype(object)
    )
    return pd.DataFrame({"cohort": query.cohort, "group": query.group, "gene_set": table.index}).join(
        table, on="gene_set"
    )
