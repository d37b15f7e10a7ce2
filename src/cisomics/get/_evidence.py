"""The three methods' answers, a row a gene."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._genome import gene_links
from cisomics._messages import check_choice, warn

NOT_TESTED, NO_EFFECT = "not tested", "no effect"
_TOOLS = ("methylmix", "iprofun", "cocoa", "survival")
_ALPHA = 0.05


def gene_evidence(mdata: _data.Data, *, keys: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Put the results of MethylMix, iProFun, COCOA and the survival tool side by side, whichever there are.

    Genes are in falling order of: how many of MethylMix and iProFun find that their methylation has an effect; the
    number of outcomes that it affects; the number that their copy number affects, then any other predictor; and
    prevalence. Ties go to the gene whose weakest call has the smaller p-value, then by name. No p-values are combined.

    Parameters
    ----------
    mdata
        An object that at least one of those tools has run on.
    keys
        The tools' `key_added` where it is not the default, as in `{"iprofun": "adjusted"}`.

    Returns
    -------
    A row for each gene that any of them saw. `"not tested"`, or a missing number, is not the same as no effect.

    `methylation_state`, `prevalence`, `driver`, `methylmix_feature`
        `"hyper"`, `"hypo"`, `"dual"` or `"none"`, and the share of cases in that state, for the gene's most prevalent
        driver or else fitted feature. A gene that fails MethylMix's test of expression is no `driver`, and has no
        fitted state.
    `methylation_rna`, `cna_protein`, ...
        For each of iProFun's predictors and outcomes: `"positive"` or `"negative"` if any of the gene's features is
        called, by the one with the smallest p-value, and otherwise `"no effect"`. That means that none was shown.
        `"wrong direction"` is an effect that only the direction filter kept from being called.
    `methylation_reach`, `cna_reach`, ...
        The number of outcomes that are called.
    `n_region_sets`, `region_sets`
        COCOA's significant sets, for any target, that cover one of the gene's loci; joined by `;`.
    `survival`, `hazard_ratio`, `survival_padj`, `survival_feature`
        `"worse"` or `"better"` with higher values if q < 0.05, for the gene's feature with the smallest p-value.
    `methylation_rna_beta`, ...
        The effects of those features.

    `.attrs` has the `tools` whose results were used, and iProFun's `predictors` and `outcomes`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata, covariates="purity")
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.get.gene_evidence(mdata).iloc[0][["driver", "methylation_phospho", "survival"]].tolist()
    [np.True_, 'negative', 'not tested']
    """
    for tool in keys or {}:
        check_choice("keys", tool, _TOOLS)
    names = {tool: tool for tool in _TOOLS} | dict(keys or {})
    tools = [tool for tool in _TOOLS if tool in (keys or {}) or _data.has_result(mdata, tool, names[tool])]
    if not tools:
        msg = (
            "There are no results to put together. Run `cisomics.tl.methylmix`, `iprofun`, `cocoa` or `survival` first."
        )
        raise KeyError(msg)
    readers = {"methylmix": _states, "iprofun": _effects, "cocoa": _region_sets, "survival": _survival}
    parts = [readers[tool](mdata, names[tool]) for tool in tools]
    result = _data.find_iprofun(mdata, names["iprofun"]) if "iprofun" in tools else None
    predictors = list(dict.fromkeys(["methylation", "cna", *(result.predictors if result else ())]))
    outcomes = list(dict.fromkeys([*(result.outcomes if result else ()), *_data.ABUNDANCES]))
    kinds: dict[str, Any] = {
        "methylation_state": str,
        "prevalence": float,
        "driver": "boolean",
        "methylmix_feature": object,
    }
    for name in predictors:
        kinds |= {f"{name}_{outcome}": str for outcome in outcomes} | {f"{name}_reach": float}
    kinds |= {"n_region_sets": float, "region_sets": object, "survival": str, "hazard_ratio": float}
    kinds |= {"survival_padj": float, "survival_feature": object, "weakest": float}
    kinds |= {f"{name}_{outcome}_beta": float for name in predictors for outcome in outcomes}
    table = pd.concat(parts, axis=1).reindex(columns=list(kinds)).sort_index()
    table = table.astype({name: object if kind is str else kind for name, kind in kinds.items()})
    table = table.assign(
        **{name: table[name].where(table[name].notna(), NOT_TESTED) for name, kind in kinds.items() if kind is str}
    )

    methylation = [name for name in predictors if "methyl" in name or _data.names_dm_values(mdata, name)]
    reach = table[[f"{name}_reach" for name in methylation]].max(axis=1)
    falling = [table["driver"].astype(float).fillna(0) + (reach > 0), reach]
    falling += [*(table[f"{name}_reach"] for name in predictors if name not in methylation), table["prevalence"]]
    order = np.lexsort([table.pop("weakest").fillna(1), *(-own.astype(float).fillna(0) for own in reversed(falling))])
    table = table.iloc[order].set_axis(table.index[order].astype(str).rename("gene"))
    table.attrs = {"tools": tools, "predictors": predictors, "outcomes": outcomes}
    return table


def _states(data: _data.Data, key: str) -> pd.DataFrame:
    fit = _data.find_fit(data, key, None)
    pairs = fit.pairs.dropna(subset="gene")
    is_fitted = (pairs["n_states"] > 0) & fit.has_reference
    is_tested = (pairs["n_states"] > 0) | pairs["pvalue"].notna()
    # A driver's state comes before that of a feature which does nothing.
    fitted = pairs[is_fitted & (pairs["driver"] | ~pairs.groupby("gene")["driver"].transform("any"))]
    fitted = fitted[(fitted["direction"] != "none") | (fitted.groupby("gene")["prevalence"].transform("max") == 0)]
    best = _data.by_gene(fitted).set_index("gene")
    table = best.rename(columns={"direction": "methylation_state", "feature": "methylmix_feature"})
    return table.reindex(pairs["gene"].unique()).assign(driver=pairs[is_tested].groupby("gene")["driver"].any())


def _effects(data: _data.Data, key: str) -> pd.DataFrame:
    result = _data.find_iprofun(data, key)
    rows = result.associations
    is_clear = (rows["pvalue"] < _ALPHA) & ~(rows["posterior"] <= result.params["min_posterior"])
    kinds = [rows["significant"] & (rows["beta"] > 0), rows["significant"], is_clear & ~rows["direction_ok"]]
    best = rows.assign(call=np.select(kinds, ["positive", "negative", "wrong direction"], NO_EFFECT)).dropna(
        subset="beta"
    )
    best = best.sort_values(["significant", "pvalue"], ascending=[False, True])
    best = best.drop_duplicates(["gene", "predictor", "outcome"]).set_index("gene")
    columns = {
        f"{predictor}_{outcome}{suffix}": own[name]
        for (predictor, outcome), own in best.groupby(["predictor", "outcome"])
        for suffix, name in (("", "call"), ("_beta", "beta"))
    }
    columns |= {f"{name}_reach": own.groupby("gene")["significant"].sum() for name, own in best.groupby("predictor")}
    columns["weakest"] = best[best["significant"]].groupby("gene")["pvalue"].max()
    return pd.DataFrame(columns).reindex(rows["gene"].unique())


def _region_sets(data: _data.Data, key: str) -> pd.DataFrame:
    """Take the loci of every modality that has a result."""
    mods = [name for name, own in getattr(data, "mod", {}).items() if _data.is_result(own.uns.get(key), "cocoa")]
    genes, pairs = [], [pd.DataFrame({"gene": [], "region_set": []}, dtype=object)]
    for mod in mods or [None]:
        holder: Any
        holder, result = _data.find_result(data, "cocoa", key, mod)
        if (covered := _data.significant_loci(holder, key)) is None:
            warn("A COCOA result of cisomics 0.4 or before does not say which loci its sets cover. Run it again.")
        # Without a column of genes, loci would be taken for genes by their names.
        elif "gene" in holder.var and result["scores"]["pvalue_specific"].notna().any():
            links = gene_links(holder.var)
            links = links[np.isfinite(holder.varm[key]).any(axis=1)[links["position"]]]
            genes += links["gene"].tolist()
            pairs.append(links.merge(covered, on="position")[["gene", "region_set"]])
    sets = pd.concat(pairs).drop_duplicates().sort_values("region_set").groupby("gene")["region_set"]
    names = pd.Index(genes, dtype=object).unique()
    return pd.DataFrame({"n_region_sets": sets.size().reindex(names, fill_value=0), "region_sets": sets.agg(";".join)})


def _survival(data: _data.Data, key: str) -> pd.DataFrame:
    holder, result = _data.find_result(data, "survival", key, None)
    terms, mod = _data.read_table(result["terms"]), result["params"]["mod"]
    terms = terms[terms["variable"].isna() & terms["padj"].notna()]
    has_features = mod in getattr(holder, "mod", [mod]) or _data.names_dm_values(holder, mod)
    links = (
        _data.modality_or_dm_values(holder, mod).genes() if has_features else pd.DataFrame(columns=["feature", "gene"])
    )
    best = terms.merge(links, on="feature").sort_values(["pvalue", "feature"]).drop_duplicates("gene").set_index("gene")
    call = np.where(best["padj"] < _ALPHA, np.where(best["coef"] > 0, "worse", "better"), NO_EFFECT)
    columns = {"hazard_ratio": np.exp(best["coef"]), "survival_padj": best["padj"], "survival_feature": best["feature"]}
    return pd.DataFrame(columns).assign(survival=call)
