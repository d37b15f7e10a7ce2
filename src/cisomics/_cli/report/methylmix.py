"""MethylMix's findings, and the subtypes."""

from typing import Any

import pandas as pd
from mudata import MuData

import cisomics as co
from cisomics._cli.report.parts import Section, counted, drawn, listed
from cisomics._cli.results import Result

_DIRECTIONS = {"hyper": "hypermethylated", "hypo": "hypomethylated", "dual": "changed in both directions"}
_SIGNS = {"negative": "falls as methylation rises", "positive": "rises with methylation", "both": "follows methylation"}


def section(mdata: MuData, result: Result) -> Section:
    """Count the drivers, and show the clearest."""
    table, params = result.get("methylmix"), result.params
    drivers = table[table["driver"]].sort_values(["r2", "prevalence"], ascending=False)
    features, n_features = drivers.drop_duplicates("feature"), table.loc[table["skipped"].isna(), "feature"].nunique()
    found = Section("MethylMix", "Which genes are hyper- or hypomethylated, in whom, and does expression follow?", "")
    has_expression = params.get("expression_mod") is not None
    if params.get("reference") is None:
        found.headline = (
            f"Of {counted(n_features, 'feature')} tested, {len(features):,} were fitted, and "
            f"{(features['n_states'] > 1).sum():,} of those have several methylation states."
        )
        found.guide = "There was no reference group, so no state is called hyper- or hypomethylated."
    else:
        found.headline = f"None of {counted(n_features, 'feature')} tested is a driver."
        found.guide = (
            "A driver has a methylation state, in some of the cases, that differs from the reference samples. "
            "Its prevalence is the share of cases in that state, and its DM-value the difference in beta value. "
        ) + (
            f"Its gene's expression also {_SIGNS[params.get('sign', 'negative')]}, which does not prove a cause."
            if has_expression
            else "Expression was not tested, so these changes may do nothing."
        )
        if len(features):
            _describe_drivers(found, drivers, n_features, has_expression=has_expression)
            caption = "How common each driver's state is, and how far it lies from the reference."
            found.figures.append(drawn(caption, co.pl.methylmix_drivers, result.holder, key=result.key))
    n_cases, n_normals = len(params["samples"]), len(params["reference_samples"])
    against = f", against {counted(n_normals, 'reference sample')}" * bool(n_normals)
    found.sentences.append(f"States were fitted in {counted(n_cases, 'case')}{against}.")
    if len(skipped := table["skipped"].value_counts()):
        reasons = "; ".join(f"{reason} ({count:,})" for reason, count in skipped.items())
        found.sentences.append(f"Not tested: {reasons}.")
    for best in drivers[drivers["n_states"] > (params.get("reference") is None)][:1].to_dict("records"):
        where: dict[str, Any] = {"mod": result.mod, "key": result.key}
        name = best["feature"] if pd.isna(best["gene"]) else best["gene"]
        found.figures.append(drawn(f"The states of {name}.", co.pl.methylmix_mixture, mdata, best["feature"], **where))
        if has_expression:
            caption = f"Expression of {name} against its methylation."
            found.figures.append(drawn(caption, co.pl.methylmix_expression, mdata, best["feature"], gene=name, **where))
    return found


def _describe_drivers(found: Section, drivers: pd.DataFrame, n_features: int, *, has_expression: bool) -> None:
    features = drivers.drop_duplicates("feature")
    counts = features["direction"].value_counts()
    kinds = listed(f"{counts[name]:,} {text}" for name, text in _DIRECTIONS.items() if name in counts)
    genes = f", in {counted(n_genes, 'gene')}" if (n_genes := drivers["gene"].nunique()) else ""
    found.headline = (
        f"Among {counted(n_features, 'feature')} tested, it finds {counted(len(features), 'driver')}{genes}: {kinds}."
    )
    names = drivers["gene"].where(drivers["gene"].notna(), drivers["feature"])
    best = [
        f"{name} ({_DIRECTIONS[own['direction']]} in {own['prevalence']:.0%})"
        for name, own in drivers.set_index(names)[~names.duplicated().to_numpy()][:3].iterrows()
    ]
    lead = "Expression follows methylation most closely for" if drivers["r2"].notna().any() else "The commonest are"
    found.sentences.append(f"{lead} {listed(best)}.")
    found.headline += " No effect on expression was required." * (not has_expression)


def subtypes(mdata: MuData, result: Result) -> Section:
    """Give the classes' sizes, and how clear they are."""
    found = Section("Subtypes", "Do the samples fall into groups?", "No number of classes is stable beyond chance.")
    if not len(chosen := result.get("consensus").query("chosen")):
        return found
    sizes, evidence = result.get("consensus_classes").value_counts().tolist(), chosen.iloc[0]
    found.headline = f"The samples are divided into {len(sizes)} classes, of {listed(sizes)}."
    found.sentences.append(
        f"Their separation is {evidence['separation']:.2f}, and the closest two are {evidence['distance']:.1f} "
        f"standard deviations apart. Against data without clusters, p = {evidence['pvalue']:.2g}."
    )
    found.guide = (
        "From a separation of 0.8, classes are stable. Under 4 standard deviations, they shade into each other."
    )
    caption = "How often each two samples were clustered together."
    found.figures.append(drawn(caption, co.pl.consensus_matrix, result.holder, key=result.key))
    if (source := result.params.get("source")) is not None:
        where = {"mod": result.params["mod"] if result.mod is None else result.mod, "key": source}
        found.figures.append(
            drawn("The drivers' DM-values, by class.", co.pl.methylmix_heatmap, mdata, result.key, **where)
        )
    return found
