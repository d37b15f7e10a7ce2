"""COCOA's results."""

import pandas as pd

from cisomics import _data


def cocoa(
    data: _data.Data, *, target: str | None = None, metadata: bool = False, mod: str | None = None, key: str = "cocoa"
) -> pd.DataFrame:
    """Return COCOA's scores and tests, a row per region set and target.

    Parameters
    ----------
    data
        An object that :func:`cisomics.tl.cocoa` has run on.
    target
        One target, in place of all.
    metadata
        Whether to add the columns of the region sets' metadata. One named like a column below gets the prefix `set_`.
    mod
        The modality; needed only if several have a result and methylation is not the one meant.
    key
        The tool's `key_added`.

    Returns
    -------
    By target, with sets in the order given:

    `region_set`, `target`, `score`
        The score is missing for a set that covers no locus.
    `n_regions`, `n_loci`
        Regions that hold a locus, and distinct loci in them.
    `pvalue`, `padj`
        Is the set related to the target at all? Adjusted by Benjamini-Hochberg within the target.
    `pvalue_specific`, `padj_specific`
        Is it more related than the rest of the genome?
    `significant`
        Both adjusted p-values are under 0.05 (for loadings, the specific one).
    `fwer`, `fwer_specific`
        The two tests adjusted for the family-wise error within the target, by the maximum statistic.
    `rank`, `enough_regions`
        The place by falling score within the target, and whether the set has `min_regions`.
    `group`, `representative`
        The best of the set's near-duplicates for this target, and whether that is the set itself.
    `z`, `z_specific`, `pvalue_empirical`
        Distances from the two nulls, and (b + 1) / (B + 1) over the B stored permutations.
    `n_regions_total`, `mean_region_size`, `sum_overlap`
        The set's size, and the sum of its weights when weighting by overlap.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa(mdata, sets, ["age", "subtype"], n_permutations=200)
    >>> co.get.cocoa(mdata, target="age").query("significant")["region_set"].tolist()
    ['polycomb_targets']
    """
    _, result = _data.find_result(data, "cocoa", key, mod)
    table = _data.keep(_data.ranked_scores(result["scores"], result["params"]["min_regions"]), "target", target)
    table = table.reset_index(drop=True)
    if not metadata:
        return table
    described = _data.wide_metadata(result.get("metadata"), pd.Index(table["region_set"].unique()))
    return table.join(described.rename(columns=lambda name: f"set_{name}" if name in table else name), "region_set")


def cocoa_null(data: _data.Data, target: str, *, mod: str | None = None, key: str = "cocoa") -> pd.DataFrame:
    """Return one target's scores under permutation.

    Parameters
    ----------
    data
        An object that :func:`cisomics.tl.cocoa` has run on.
    target
        The target's name.
    mod, key
        As for :func:`cisomics.get.cocoa`.

    Returns
    -------
    Region sets x permutations; missing for sets that were not tested.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa(mdata, sets, ["age", "subtype"], n_permutations=200)
    >>> co.get.cocoa_null(mdata, "age").shape
    (40, 200)
    """
    _, result = _data.find_result(data, "cocoa", key, mod)
    null = result["null_scores"][:, _data.position("target", str(target), result["params"]["targets"])]
    names = _data.read_table(result["scores"].iloc[: len(null)])["region_set"]
    return pd.DataFrame(null, index=pd.Index(names), copy=True)
