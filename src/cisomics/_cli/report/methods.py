"""The methods, written from the settings that each result has stored."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from mudata import MuData

import cisomics as co
from cisomics import __version__
from cisomics._cli.record import recorded
from cisomics._cli.report.parts import Grid, counted, listed, opening, spoken, verb
from cisomics._cli.report.references import REFERENCES, Reference
from cisomics._cli.results import Result

_STEPS = {
    "remove_center_effect": "joined across centres through their shared samples",
    "to_beta": "converted to beta values",
    "average_replicates": "averaged over replicate probes",
    "filter_probes": "filtered for unreliable probes",
    "filter_missing": "filtered for missing values",
    "impute_knn": f"imputed by nearest neighbours ({REFERENCES['impute_knn'].short})",
    "log_transform": "log2-transformed",
    "combat": f"corrected for batches with ComBat ({REFERENCES['combat'].short})",
    "rank_normalize": "mapped to normal scores by rank",
    "cluster_probes": "averaged over each gene's correlated probes",
}
_METRICS = {"cov": "covariance", "pearson": "Pearson correlation", "spearman": "Spearman correlation"}
_SIGNS = {"negative": "a negative", "positive": "a positive", "both": "an"}
_STATE_TESTS = {"fdr": " and a rank-sum test gave q < 0.05", "pvalue": " and a rank-sum test gave p < 0.01", "none": ""}
# Long lists of names, and what the title of the table says.
_NOT_SETTINGS = ("samples", "reference_samples", "features", "tool", "format")


def paragraph(mdata: MuData, results: list[Result]) -> tuple[str, list[Reference]]:
    """Return the text, and the papers that it cites."""
    versions = listed(sorted({own.params["version"] for own in results})) or __version__
    libraries = ", ".join(f"{name} {version}" for name, version in recorded(mdata, "version"))
    sentences = [f"Data were analysed with cisomics {versions}{f' ({libraries})' * bool(libraries)}."]
    steps = co.get.preprocessing(mdata)
    for name, own in steps[steps["step"].isin(list(_STEPS))].groupby("modality", sort=False):
        subject = "Methylation" if "cluster_probes" in set(own["step"]) else opening(spoken(name))
        sentences.append(f"{subject} values were {listed(_STEPS[step] for step in own['step'].unique())}.")
    sentences += [_SENTENCES[own.tool](own) for own in results if own.tool in _SENTENCES]
    text = " ".join(sentences)
    return text, sorted(own for own in REFERENCES.values() if own.short in text)


def settings(results: list[Result]) -> list[Grid]:
    """List each result's arguments."""
    return [
        Grid(
            f"tl.{own.tool}, under {own.key!r}" + f" of {own.mod}" * (own.mod is not None),
            ["Argument", "Value"],
            [(name, _value(value)) for name, value in sorted(own.params.items()) if name not in _NOT_SETTINGS],
        )
        for own in results
    ]


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {_value(own)}" for name, own in sorted(value.items()))
    return listed(value, 20) or "none" if isinstance(value, np.ndarray) else "none" if value is None else str(value)


def _cited(name: str, params: Mapping[str, Any]) -> str:
    published = "; with the published defaults" * (params.get("flavor") == "published")
    return f"({REFERENCES[name].short}{published})"


def _adjusted(covariates: Any) -> str:
    if not isinstance(covariates, Mapping):
        return f", adjusted for {listed(covariates)}" if len(covariates) else ""
    if len({tuple(own) for own in covariates.values()}) == 1:
        return _adjusted(next(iter(covariates.values())))
    each = (f"{listed(own) or 'nothing'} ({spoken(name)})" for name, own in sorted(covariates.items()))
    return f", adjusted for {'; '.join(each)}"


def _shuffles(params: Mapping[str, Any]) -> str:
    source = "supplied" if params.get("explicit_permutations") else f"seed {params['seed']}"
    return f"{counted(params['n_permutations'], 'permutation')} ({source})"


def _cocoa(result: Result) -> str:
    params = result.params
    targets, has_targets = listed(params["targets"], 12), params.get("loadings") is None
    measure = f"loading on {targets}"
    if has_targets:
        measure = f"{_METRICS[params['metric']]} with {targets} in {counted(len(params['samples']), 'sample')}"
    build = f" ({params['genome']})" if params.get("genome") else ""
    text = (
        f"With COCOA {_cited('cocoa', params)}, {counted(result.get('cocoa')['region_set'].nunique(), 'region set')}"
        f"{build} were scored on {params['n_loci']:,} {spoken(params['mod'])} loci, by the {params['aggregate']} "
        f"{'absolute' if params['absolute'] else 'signed'} {measure}{_adjusted(params.get('covariates', ()))}."
    )
    if not params["n_permutations"]:
        return text
    strata = f" within {params['strata']}" if params.get("strata") else ""
    related = f"for association, by {_shuffles(params)} of the samples{strata}, and " * has_targets
    return (
        f"{text} Sets with at least {params['min_regions']:,} covered regions were tested {related}for specificity, by "
        "rotating the loci along the genome; a set was significant if "
        f"{'both p-values were' if has_targets else 'its p-value was'} under 0.05 after Benjamini-Hochberg adjustment."
    )


def _methylmix(result: Result) -> str:
    params, test = result.params, result.params.get("expression_test", "regression")
    text = (
        f"With MethylMix {_cited('methylmix', params)}, beta mixtures of up to {params['max_states']} components were "
        f"fitted to {counted(len(params['samples']), 'case')} and chosen by BIC"
        + (f", in each {params['cohort']} and jointly." if params.get("cohort") else ".")
    )
    if params.get("reference") is not None:
        text += (
            f" A state was differential if its mean differed from that of "
            f"{counted(len(params['reference_samples']), 'reference sample')} by more than {params['min_difference']:g}"
            f"{_STATE_TESTS[params['state_test']]}."
        )
    if params.get("expression_mod") is None:
        return f"{text} Expression was not tested."
    r2 = f"{'cross-validated ' * bool(params.get('cross_validate'))}R² > {params['min_r2']:g}"
    tests = [f"linear regression (p < {params['max_pvalue']:g}, {r2})"] * (test in ("regression", "both"))
    against = " against genes on other chromosomes" * (test == "empirical")
    tests += [f"a rank-sum test between states{against} ({REFERENCES['epimix'].short})"] * (test != "regression")
    return (
        f"{text} Drivers also needed {_SIGNS[params.get('sign', 'negative')]} association with their gene's "
        f"{spoken(params['expression_mod'])}, by {listed(tests)}{_adjusted(params['covariates'])}."
    )


def _consensus(result: Result) -> str:
    params, ks = result.params, result.get("consensus")["k"]
    values = "DM-values" if params.get("source") else f"{spoken(params['mod'])} values".strip()
    return (
        f"Subtypes were sought by consensus k-means clustering {_cited('consensus_cluster', params)} of the {values}, "
        f"for k = {ks.min()}{f' to {ks.max()}' * (len(ks) > 1)}, on {params['n_repetitions']:,} draws of "
        f"{params['fraction']:.0%} of the samples (seed {params['seed']})."
    )


def _iprofun(result: Result) -> str:
    params, bases = result.params, result.get("iprofun").groupby("predictor", sort=False)["method"].first()
    outcomes = listed(f"{spoken(name)} (n = {len(params['samples'][name]):,})" for name in params["outcomes"])
    errors = [f"an empirical FDR under {params['max_efdr']:g}"] * bool(params["n_permutations"])
    limit = [f"an estimated FDR of at most {params.get('max_fdr', 1):g}"] * (params.get("max_fdr", 1) < 1)
    rules = {
        "joint": [f"a posterior probability over {params['min_posterior']:g}", *errors],
        "separate": [f"{own} for that outcome alone" for own in errors or [f"q < {params['max_efdr']:g}"]],
        "fwer": [f"a family-wise error under {params['max_fwer']:g}"],
    }
    calls = [
        f"Effects of {listed(map(spoken, own.index))} were called at {listed(rules[str(method)] + limit)}."
        for method, own in bases.groupby(bases, sort=False)
    ]
    signs = [
        f"{sign} for {spoken(name)}".replace("consistent", "of one sign")
        for name, sign in zip(params["predictors"], params["directions"], strict=True)
        if sign != "none"
    ]
    return " ".join(
        [
            f"With iProFun {_cited('iprofun', params)}, each gene's {outcomes} "
            f"{verb(len(params['outcomes']), 'was', 'were')} regressed on its "
            f"{listed(map(spoken, params['predictors']))}{_adjusted(params['covariates'])}.",
            *calls,
            *[f"Error rates came from {_shuffles(params)}."] * bool(params["n_permutations"]),
            *[f"A predictor's effects had to be {listed(signs)}."] * bool(signs),
        ]
    )


def _hotspots(result: Result) -> str:
    params = result.params
    return (
        f"Hotspots were runs of {params['min_genes']} cascade genes within {params['window'] / 1e6:g} Mb, tested "
        f"against {params['n_permutations']:,} simulated genomes whose neighbouring genes were as correlated."
    )


def _arms(result: Result) -> str:
    return (
        "Chromosome arms were tested for their genes' mean rank of evidence for a cascade, against "
        f"{result.params['n_permutations']:,} simulated genomes, with Benjamini-Hochberg adjustment."
    )


def _survival(result: Result) -> str:
    params = result.params
    strata = f", stratified by {params['strata']}" if params.get("strata") else ""
    return (
        f"Survival of {counted(len(params['samples']), 'patient')} was modelled by Cox regression with "
        f"{params['ties'].title()}'s ties{_adjusted(params['covariates'])}{strata}; p-values were adjusted by "
        f"{'Holm' if params['correction'] == 'holm' else 'Benjamini and Hochberg'}'s method."
    )


_SENTENCES: dict[str, Callable[[Result], str]] = {
    "cocoa": _cocoa,
    "methylmix": _methylmix,
    "consensus_cluster": _consensus,
    "iprofun": _iprofun,
    "iprofun_hotspots": _hotspots,
    "iprofun_arms": _arms,
    "survival": _survival,
}
