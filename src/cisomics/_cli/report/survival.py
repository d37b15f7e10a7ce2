"""What goes with survival."""

from mudata import MuData

import cisomics as co
from cisomics._cli.report.parts import Section, counted, drawn, listed, verb
from cisomics._cli.results import Result

_ALPHA, _MOST_ROWS, _NAMED = 0.05, 15, 3


def section(mdata: MuData, result: Result) -> Section:
    """Name the features with the clearest hazard ratios."""
    tested = result.get("survival").dropna(subset="padj").sort_values("pvalue")
    clear = tested.loc[tested["padj"] < _ALPHA, "feature"].unique()
    headline = (
        f"Of {counted(tested['feature'].nunique(), 'feature')} tested in "
        f"{counted(len(result.params['samples']), 'patient')}, {len(clear) or 'none'} "
        f"{verb(len(clear), 'is', 'are')} related to survival at an adjusted p under 0.05"
    )
    names = listed([*(_with_gene(mdata, feature) for feature in clear[:_NAMED]), *clear[_NAMED:]], _NAMED)
    found = Section("Survival", "What goes with survival?", f"{headline}: {names}." if names else f"{headline}.")
    if len(tested):
        caption = "Hazard ratios, with 95% limits. Above 1, higher values go with shorter survival."
        found.figures.append(drawn(caption, co.pl.survival_forest, result.holder, n_rows=_MOST_ROWS, key=result.key))
    return found


def _with_gene(mdata: MuData, feature: str) -> str:
    """Add a probe's gene, by which readers know it."""
    for own in mdata.mod.values():
        for gene in own.var.loc[own.var_names == feature].get("gene", ()):
            if isinstance(gene, str) and gene not in feature:
                return f"{feature} ({gene})"
    return feature
