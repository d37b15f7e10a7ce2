"""The targets of miRNAs that methylation silences."""

import re

import pandas as pd

from cisomics import _data
from cisomics._blocks import count_workers
from cisomics._messages import check_fractions, examples, logger
from cisomics._stats.multiple_testing import benjamini_hochberg
from cisomics.tl._methylmix_expression import Expression, Groups

_MAX_TARGET_PVALUE = 0.05


def methylmix_targets(
    data: _data.Data,
    targets: _data.GeneSets,
    *,
    expression_mod: str = "rna",
    layer: str | None = None,
    max_fdr: float = 0.2,
    source: str = "methylmix",
    mod: str | None = None,
    n_jobs: int | None = None,
    key_added: str = "methylmix_targets",
    copy: bool = False,
) -> _data.Data | None:
    """Test whether the targets of a miRNA rise when methylation silences it (Zheng et al. 2023).

    Each driver's known targets get the pair test, with a positive sign and the fit's samples and covariates.

    Parameters
    ----------
    data
        A MuData that :func:`cisomics.tl.methylmix` has run on, with miRNAs as its genes.
    targets
        Each miRNA's genes, as a mapping or as a table of `mirna` and `target`. Names match in any letter case, and a
        precursor such as `hsa-mir-9-3` takes the targets of `hsa-miR-9-5p` and `hsa-miR-9-3p`.
    expression_mod
        The modality of the targets' expression.
    layer
        A layer of it.
    max_fdr
        The limit on Benjamini-Hochberg's q among the targets of one feature and miRNA. A call also needs p < 0.05.
    source, mod
        The key and the modality of the fit.
    n_jobs
        Threads; by default all cores.
    key_added
        Where results are stored.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    `None`, or the copy. Writes `tests` to the modality's `.uns[key_added]`, for :func:`cisomics.get.methylmix_targets`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.tl.methylmix_targets(mdata, {"GENE0021": ["GENE0001", "GENE0002"]})  # a driver stands in for a miRNA
    >>> co.get.methylmix_targets(mdata)["gene"].tolist()
    ['GENE0001', 'GENE0002']
    """
    data = _data.editable(data, copy=copy)
    check_fractions(max_fdr=max_fdr)
    fit, known = _data.find_fit(data, source, mod), _data.gene_set_table(targets, "targets")
    _data.check_key_is_free(fit.mod, key_added, "methylmix_targets")
    if fit.mod.parent is None or not fit.has_reference:
        msg = "Targets need a MuData with their expression, and a fit with a reference."
        raise ValueError(msg)
    drivers = fit.drivers[fit.drivers["feature"].isin(fit.driver_features)].dropna(subset="gene")
    pairs = _with_targets(drivers[["feature", "gene", "direction"]].rename(columns={"gene": "mirna"}), known)
    samples = fit.cases if fit.params.get("pool_reference") is False else fit.cases.append(fit.normals)
    assay, covariates = _data.modality(data, expression_mod), list(fit.params["covariates"])
    expression = Expression.of(
        fit.mod, assay, samples, pairs["gene"], layer=layer, covariates=covariates, n_jobs=count_workers(n_jobs)
    )

    features = pd.Index(pairs["feature"].unique())
    groups = Groups.of(fit.cases, fit.state_matrix(features), fit.mixtures.loc[features])
    measured = pairs.assign(place=features.get_indexer(pd.Index(pairs["feature"])))[
        expression.columns(pairs["gene"]) >= 0
    ]
    tests = pairs.join(
        expression.compare(measured, groups, samples, "positive").rename(columns={"pair_pvalue": "pvalue"})
    )
    tests["padj"] = tests.groupby(["feature", "mirna"])["pvalue"].transform(
        lambda own: benjamini_hochberg(own.to_numpy())
    )
    tests["significant"] = (tests["pvalue"] < _MAX_TARGET_PVALUE) & (tests["padj"] < max_fdr)
    params = {"source": fit.key, "expression_mod": expression_mod, "layer": layer, "max_fdr": max_fdr}
    _data.store_result(
        fit.mod.adata, key_added, tool="methylmix_targets", params=params | {"samples": samples}, tests=tests
    )
    logger.info(
        "Targets: %d of %d follow their miRNA's methylation. See uns[%r] of %s.",
        *(tests["significant"].sum(), tests["pvalue"].count(), key_added, fit.mod),
    )
    return data if copy else None


def _with_targets(drivers: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    def spellings(mirna: str) -> list[str]:
        stems = {(name := mirna.lower()), re.sub(r"(?<=\d)([a-z]?)-\d$", r"\1", name)}
        return sorted(stem + arm for stem in stems for arm in ("", "-3p", "-5p"))

    spelled = drivers.assign(name=drivers["mirna"].map(spellings)).explode("name").astype({"name": object})
    listed = pd.DataFrame({"name": known["gene_set"].str.lower().astype(object), "gene": known["gene"]})
    pairs = spelled.merge(listed).drop(columns="name").drop_duplicates(ignore_index=True)
    if not len(pairs):
        msg = (
            f"None of the drivers ({examples(drivers['mirna'].unique())}) is in `targets` "
            f"({examples(known['gene_set'].unique())})."
        )
        raise ValueError(msg)
    return pairs
