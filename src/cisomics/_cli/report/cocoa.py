"""COCOA's findings."""

import pandas as pd
from mudata import MuData

import cisomics as co
from cisomics._cli.counts import leading_sets
from cisomics._cli.report.parts import Grid, Section, counted, drawn, listed, number, spoken, verb
from cisomics._cli.results import Result

_SETS_A_TARGET, _MOST_TARGETS = 5, 12
_SMALLEST_TO_QUOTE = 1e-4  # smaller ones are extrapolated
_GUIDE = (
    "A set is significant if it passes two tests at q < 0.05. The first asks whether its signal follows the target at "
    "all, which nearly every set does when a change is genome-wide. The second asks whether it does so more than the "
    "rest of the genome. Of sets that cover much the same loci, only the best is named."
)


def section(_: MuData, result: Result) -> Section:
    """Say which sets are significant for each target."""
    table, params, key = result.get("cocoa"), result.params, result.key
    n_sets, tested = table["region_set"].nunique(), table.dropna(subset="pvalue_specific")
    found = Section("COCOA", "Which regulatory programs does the variation between samples fall in?", "", guide=_GUIDE)
    if not len(tested):
        cause = f"none has {params['min_regions']:,} regions with a locus"
        cause = cause if params["n_permutations"] else "there were no permutations"
        found.headline, found.guide = f"{counted(n_sets, 'region set')} got a score but no test: {cause}.", ""
    else:
        hits = leading_sets(table)
        targets = list(table["target"].unique())
        found.headline = (
            f"Of {counted(tested['region_set'].nunique(), 'region set')} tested on {spoken(params['mod'])}, "
            + _share(table[table["significant"]])
        )
        if n_untested := n_sets - tested["region_set"].nunique():
            found.sentences.append(f"Another {n_untested:,} had under {params['min_regions']:,} regions with a locus.")
        for target, own in list(hits.groupby("target", sort=False))[:_MOST_TARGETS]:
            n_significant = table.loc[table["target"] == target, "significant"].sum()
            names = f"{verb(n_significant, 'is', 'are')} significant: {listed(own['region_set'], 3)}"
            found.sentences.append(f"For {target}, {counted(n_significant, 'set')} {names}.")
        if len(hits) and (without := [name for name in targets if name not in set(hits["target"])]):
            found.sentences.append(f"No set is significant for {listed(without, 10)}.")
        found.grids += [_best(hits)] * bool(len(hits))
    if table["score"].notna().any():
        target = table.dropna(subset="score").groupby("target", sort=False)["significant"].sum().idxmax()
        caption = f"The region sets in order of their score for {target}."
        found.figures.append(drawn(caption, co.pl.cocoa_ranks, result.holder, target, key=key))
        if len(params["targets"]) > 1:
            caption = f"How the best sets for {target} rank for each target."
            found.figures.append(drawn(caption, co.pl.cocoa_rank_heatmap, result.holder, target, n_sets=12, key=key))
    return found


def _share(significant: pd.DataFrame) -> str:
    if not (count := significant["region_set"].nunique()):
        return "none is significant."
    return f"{count:,} {verb(count, 'is', 'are')} significant, for {listed(significant['target'].unique(), 6)}."


def _qvalue(value: float) -> str:
    return f"< {_SMALLEST_TO_QUOTE:.4f}" if value < _SMALLEST_TO_QUOTE else number(value)


def _best(hits: pd.DataFrame) -> Grid:
    rows = [
        (
            *(own["target"], own["region_set"], number(own["score"], ".3g"), f"{own['n_regions']:,}"),
            *(_qvalue(own["padj"]), _qvalue(own["padj_specific"])),
        )
        for own in hits.groupby("target").head(_SETS_A_TARGET).head(_SETS_A_TARGET * _MOST_TARGETS).to_dict("records")
    ]
    header = ["Target", "Region set", "Score", "Regions covered", "q, related", "q, specific"]
    return Grid(f"Significant sets, up to {_SETS_A_TARGET} a target", header, rows, range(2, 6))
