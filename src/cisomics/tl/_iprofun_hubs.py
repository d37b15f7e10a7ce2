"""iProFun's cascade genes in a network."""

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._messages import logger
from cisomics._stats.multiple_testing import benjamini_hochberg


def iprofun_hubs(
    mdata: _data.Data,
    edges: pd.DataFrame,
    *,
    min_score: float | None = None,
    predictor: str | None = None,
    source: str = "iprofun",
    key_added: str = "iprofun_hubs",
    copy: bool = False,
) -> _data.Data | None:
    """Rank the cascade genes by how many of the others they are linked to in a network.

    A well-studied gene has many links to any list, so each also gets a hypergeometric test of whether its partners
    are cascade genes more often than the tested genes of the network are.

    Parameters
    ----------
    mdata
        An object that :func:`cisomics.tl.iprofun` has run on, or the result of :func:`cisomics.tl.iprofun_from_stats`.
    edges
        From :func:`cisomics.io.read_network`, or any table with two columns of genes. Direction, repeats and loops
        are ignored.
    min_score
        Use only the edges whose `score` is at least this.
    predictor
        The type of predictor; by default `cna`, or else the first.
    source
        The key of iProFun's result.
    key_added, copy
        As for :func:`cisomics.tl.iprofun`.

    Returns
    -------
    `None`, or the copy. Writes `hubs` to `.uns[key_added]`, for :func:`cisomics.get.iprofun_hubs`.

    Examples
    --------
    >>> import pandas as pd, cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> hub, *others = co.get.iprofun_cascade(mdata, predictor="cna")["gene"]
    >>> co.tl.iprofun_hubs(mdata, pd.DataFrame({"gene1": hub, "gene2": others[:5]}))
    >>> co.get.iprofun_hubs(mdata)["degree"].tolist()[:2]
    [5, 1]
    """
    from scipy.stats import hypergeom

    mdata = _data.editable(mdata, copy=copy)
    _data.check_key_is_free(mdata, key_added, "iprofun_hubs")
    result, pairs = _data.find_iprofun(mdata, source), _data.edge_table(edges, min_score)
    chosen = result.predictor(predictor)
    is_cascade = result.cascade_genes(chosen)["cascade"]
    _data.check_shared_genes("the network", pairs["gene"], "the genes that were tested", is_cascade.index.to_series())
    tested = pairs[pairs["gene"].isin(is_cascade.index) & pairs["partner"].isin(is_cascade.index)]
    linked, cascade = is_cascade[tested["gene"].unique()], is_cascade.index[is_cascade]
    among = tested[tested["partner"].isin(cascade)].sort_values("partner").groupby("gene")["partner"]
    counts = {"degree": among.size(), "n_partners": tested["gene"].value_counts()}
    hubs = pd.DataFrame({name: own.reindex(cascade, fill_value=0).astype(np.int64) for name, own in counts.items()})
    others, cascade_others = max(1, len(linked) - 1), max(0, linked.sum() - 1)
    hubs["expected"] = hubs["n_partners"] * cascade_others / others
    hubs["pvalue"] = hypergeom.sf(hubs["degree"] - 1, others, cascade_others, hubs["n_partners"])
    hubs["pvalue"] = hubs["pvalue"].where(hubs["n_partners"] > 0)
    hubs["padj"] = benjamini_hochberg(hubs["pvalue"].to_numpy())
    hubs["partners"] = among.agg(";".join).astype(object)
    hubs = (
        hubs.rename_axis("gene")
        .reset_index()
        .sort_values(["degree", "pvalue", "gene"], ascending=[False, True, True], ignore_index=True)
    )
    result.store_follow_up(key_added, "iprofun_hubs", {"predictor": chosen, "min_score": min_score}, hubs=hubs)
    logger.info(
        "Hubs: %d of %d cascade genes are linked to another. See uns[%r].",
        (hubs["degree"] > 0).sum(),
        len(hubs),
        key_added,
    )
    return mdata if copy else None
