"""iProFun's findings, and those of its follow-ups."""

from mudata import MuData

import cisomics as co
from cisomics._cli.counts import gene_counts
from cisomics._cli.report.parts import Grid, Section, counted, drawn, listed, number, opening, spoken, verb
from cisomics._cli.results import Result

_ALPHA, _MOST_ROWS = 0.05, 10
_BASES = {"joint": "All outcomes together", "separate": "One outcome at a time", "fwer": "Family-wise error"}


def section(mdata: MuData, result: Result) -> Section:
    """Count the genes with an effect on each outcome, and show the clearest cascade."""
    table, params, key = result.get("iprofun"), result.params, result.key
    counts, cascade, outcomes = gene_counts(table), result.get("iprofun_cascade"), list(params["outcomes"])
    bases = table.groupby("predictor")["method"].first()
    found = Section("iProFun", "Which DNA changes carry through to mRNA, protein and phosphoprotein?", "")
    found.guide = (
        f"Calls are held to a false discovery rate of {params['max_fdr']:g}. "
        if params.get("max_fdr", 1) < 1
        else "Calls are by the published limits, which do not control the share of false ones. "
    ) + "A gene without a call may still have an effect that this cohort is too small to show."
    headlines = []
    for predictor, own in counts.groupby("predictor", sort=False):
        effects = [
            f"{spoken(outcome)} in {row['called']:,} of {row['tested']:,}"
            for outcome, row in own.droplevel("predictor").iterrows()
        ]
        sentence = f"{opening(spoken(predictor))} has an effect on {listed(effects)} genes tested."
        if len(outcomes) == 1:
            headlines.append(sentence)
            continue
        genes = cascade.loc[cascade["predictor"] == predictor, "gene"]
        headlines.append(
            f"{opening(spoken(predictor))} carries through to {listed(map(spoken, outcomes))} in "
            f"{counted(len(genes), 'gene')}" + f", led by {listed(genes[:3])}" * (len(genes) > 3) + "."
        )
        found.sentences.append(sentence)
    if len(cascade) and len(outcomes) > 1:
        found.sentences.append("A gene with an effect on every outcome is called a cascade gene.")
    found.headline = " ".join(headlines) or "No gene could be tested."
    rows = [
        (
            *(opening(spoken(predictor)), opening(spoken(outcome)), f"{len(params['samples'][outcome]):,}"),
            *(f"{tested:,}", f"{called:,}", f"{called / tested:.0%}", _BASES[bases[predictor]]),
        )
        for (predictor, outcome), tested, called in zip(counts.index, counts["tested"], counts["called"], strict=True)
    ]
    header = ["Predictor", "Outcome", "Samples", "Genes tested", "With an effect", "Share", "Called by"]
    found.grids += [Grid("Genes with an effect", header, rows, range(2, 6))] * bool(rows)
    if len(result.get("iprofun_patterns")):
        caption = "The estimated share of predictors that affects each combination of outcomes."
        found.figures.append(drawn(caption, co.pl.iprofun_patterns, mdata, key=key))
    for predictor in table.loc[table["significant"], "predictor"].unique()[: 2 * (len(outcomes) > 1)]:
        caption = f"Genes by the outcomes that their {spoken(predictor)} is called for."
        found.figures.append(drawn(caption, co.pl.iprofun_upset, mdata, predictor, key=key))
    for gene, predictor in cascade.drop_duplicates("predictor")[["gene", "predictor"]].to_numpy()[:2]:
        caption = f"{gene}, with the samples in order of its {spoken(predictor)}."
        found.figures.append(drawn(caption, co.pl.iprofun_gene, mdata, gene, predictor=predictor, key=key))
    return found


def hotspots(mdata: MuData, result: Result) -> Section:
    """Say which stretches hold more cascade genes than chance would."""
    table = result.get("iprofun_hotspots").sort_values(["pvalue", "n_genes"], ascending=[True, False])
    clear = table.loc[table["pvalue"] < _ALPHA, "arm"]
    verdict = f"{len(clear) or 'none'} {verb(len(clear), 'holds', 'hold')} more than chance would"
    places = f", on {listed(clear.unique(), 8)}" * bool(len(clear))
    headline = f"Of {counted(len(table), 'stretch', 'stretches')} with several cascade genes, {verdict}{places}."
    found = Section(
        "Hotspots", "Where do the cascade genes gather?", headline if len(table) else "No hotspot was found."
    )
    found.guide = "The p-value allows for the search of the whole genome, and for the likeness of neighbouring genes."
    rows = [
        (
            *(own["arm"], f"{own['start'] / 1e6:.1f} to {own['end'] / 1e6:.1f}"),
            *(f"{own['n_genes']:,} of {own['n_tested']:,}", number(own["pvalue"]), listed(own["genes"].split(";"), 5)),
        )
        for own in table[:_MOST_ROWS].to_dict("records")
    ]
    found.grids += [Grid("The strongest", ["Arm", "Mb", "Cascade genes", "p", "Genes"], rows, range(1, 4))] * bool(rows)
    found.figures.append(drawn("The called genes along the genome.", co.pl.iprofun_genome, mdata, key=result.key))
    return found


def arms(mdata: MuData, result: Result) -> Section:
    """Say which arms are enriched."""
    tested = result.get("iprofun_arms").dropna(subset="pvalue")
    clear = tested.loc[tested["padj"] < _ALPHA, "arm"]
    verdict = f"{listed(clear, 10) or 'none'} {verb(len(clear), 'is', 'are')}"
    headline = f"Of {counted(len(tested), 'arm')} tested, {verdict} enriched in cascade genes at q < 0.05."
    figures = [drawn("The test of each arm.", co.pl.iprofun_arms, mdata, key=result.key)] if len(tested) else []
    return Section("Arms", "Which chromosome arms have the most cascade genes?", headline, figures=figures)


def hubs(_: MuData, result: Result) -> Section:
    """Name the cascade genes with the most links to the others."""
    linked = result.get("iprofun_hubs").query("degree > 0")
    rows = [
        (own["gene"], f"{own['degree']:,}", number(own["expected"], ".1f"), number(own["padj"]))
        for own in linked[:_MOST_ROWS].to_dict("records")
    ]
    found = Section("Hubs", "Which cascade genes are linked to the others?", "No two cascade genes are linked.")
    if rows:
        clear = linked.loc[linked["padj"] < _ALPHA, "gene"]
        found.headline = (
            f"The cascade genes with the most links to others are {listed(linked['gene'][:3])}. "
            f"{listed(clear, 5) or 'None'} {verb(len(clear), 'has', 'have')} more than chance would give."
        )
        found.guide = "A well-studied gene has many links to any list, so q compares them with what chance would give."
        found.grids.append(Grid("The most linked", ["Gene", "Links", "By chance", "q"], rows, range(1, 4)))
    return found
