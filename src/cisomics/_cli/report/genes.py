"""The evidence by gene, as the columns that the page's script sorts and searches."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from mudata import MuData

import cisomics as co
from cisomics._cli.report.parts import Section, counted, drawn, listed, opening, spoken, verb

_NOT_TESTED, _TOP_GENES, _SETS_NAMED = "not tested", 20, 2
_GUIDE = (
    "Genes are ranked by how many methods find that their methylation has an effect, then by how many outcomes it "
    "reaches, then likewise for copy number. An effect is the change in the outcome for one unit of the predictor. "
    "A dash means that none was shown; an empty cell, that the gene was not tested."
)


def section(mdata: MuData, evidence: pd.DataFrame, keys: Mapping[str, str]) -> Section:
    """Name the leading genes."""
    reach = evidence.filter(regex="_reach$").max(axis=1)
    with_effect = evidence.loc[(reach > 0) | evidence["driver"].fillna(value=False), "gene"]
    headline = f"No method finds an effect for any of {counted(len(evidence), 'gene')}."
    found = Section("Genes", "What do the methods say of each gene?", headline, guide=_GUIDE)
    if not {"methylmix", "iprofun"} & set(keys):
        found.headline = f"Without MethylMix or iProFun, the {counted(len(evidence), 'gene')} here are not ranked."
    elif len(with_effect):
        found.headline = (
            f"Of {counted(len(evidence), 'gene')}, {len(with_effect):,} {verb(len(with_effect), 'has', 'have')} "
            f"a finding. The evidence is strongest for {listed(with_effect[:5])}."
        )
        shown = with_effect[:_TOP_GENES]
        found.figures.append(drawn("The leading genes.", co.pl.gene_evidence, mdata, shown, keys=keys))
    return found


def columns(evidence: pd.DataFrame) -> list[dict[str, Any]]:
    """Describe each column in which a gene was tested. A cell has a number to sort by, a label, or both."""
    driver = evidence["driver"].astype(object).map({True: "yes", False: "no"})
    found = [
        _column("", "Rank", "count", values=pd.Series(range(1, len(evidence) + 1))),
        _column("", "Gene", "gene", evidence["gene"]),
        _column("MethylMix", "State", "label", evidence["methylation_state"]),
        _column("MethylMix", "Prevalence", "share", values=evidence["prevalence"]),
        _column("MethylMix", "Driver", "label", driver, evidence["driver"].astype(float)),
    ]
    for predictor in evidence.attrs["predictors"]:
        for outcome in evidence.attrs["outcomes"]:
            calls, betas = evidence[f"{predictor}_{outcome}"], evidence[f"{predictor}_{outcome}_beta"]
            group, sizes = f"Effect of {spoken(predictor)} on", betas.mask(calls == "no effect", 0)
            found.append(_column(group, opening(spoken(outcome)), "effect", calls, sizes))
    sets = evidence["region_sets"].map(lambda names: listed(names.split(";"), _SETS_NAMED), na_action="ignore")
    found.append(_column("COCOA", "Region sets", "sets", sets, evidence["n_region_sets"]))
    found.append(_column("Survival", "Hazard ratio", "ratio", evidence["survival"], evidence["hazard_ratio"]))
    return [own for own in found if any(cell is not None for cell in own["values"] or own["labels"])]


def _column(
    group: str, title: str, form: str, labels: pd.Series | None = None, values: pd.Series | None = None
) -> dict[str, Any]:
    texts = numbers = None
    if labels is not None:
        texts = [text if isinstance(text, str) and (text != _NOT_TESTED or form == "gene") else None for text in labels]
    if values is not None:
        # Four digits are more than the page shows, and JSON has no infinity.
        numbers = [
            None if own != own else own if form == "count" else float(f"{own:.4g}")
            for own in values.clip(-1e300, 1e300).tolist()
        ]
    return {"group": group, "title": title, "form": form, "labels": texts, "values": numbers}
