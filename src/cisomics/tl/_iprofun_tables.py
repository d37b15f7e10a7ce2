"""iProFun's results as the tables that are stored."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cisomics._stats import iprofun as stats
from cisomics._stats.skipping import first_reason
from cisomics._types import Ints


def association_table(
    results: stats.Results,
    links: pd.DataFrame,
    design: stats.Design,
    traits: Sequence[stats.Trait],
    predictors: Sequence[str],
    site_names: Sequence[np.ndarray],
) -> pd.DataFrame:
    """Return a row per predictor feature, gene and outcome."""
    columns = dict(results.columns)
    chosen = np.nan_to_num(columns.pop("site"), nan=-1).astype(np.int64)
    sites = np.array(
        [np.array([*names, None], dtype=object)[rows] for names, rows in zip(site_names, chosen, strict=True)]
    )
    reasons = np.array([_reasons(design, trait, results, index) for index, trait in enumerate(traits)])

    merged = links[links["unit"].duplicated(keep=False)]
    links = links.assign(averaged=links["unit"].map(merged.groupby("unit")["feature"].agg(";".join)).astype(object))
    links = links.sort_values(["kind", "gene", "feature"], kind="stable")
    rows, outcomes = np.divmod(np.arange(len(links) * len(traits)), len(traits))
    units = links["unit"].to_numpy()[rows]
    return pd.DataFrame(
        {
            "gene": pd.Categorical(links["gene"])[rows],
            "predictor": pd.Categorical.from_codes(links["kind"].to_numpy()[rows], pd.Index(predictors)),
            "feature": pd.Categorical(links["feature"])[rows],
            "outcome": pd.Categorical.from_codes(outcomes, pd.Index([trait.name for trait in traits])),
            "outcome_feature": sites[outcomes, units],
            **{name: values[outcomes, units] for name, values in columns.items()},
            "averaged": links["averaged"].to_numpy(dtype=object)[rows],
            "skipped": reasons[outcomes, units],
        }
    )


def _reasons(design: stats.Design, trait: stats.Trait, results: stats.Results, index: int) -> np.ndarray:
    regression, has_fit = results.regressions[index], ~np.isnan(results.columns["beta"][index])
    gene_of = np.repeat(np.arange(len(design.gene_bounds) - 1), np.diff(design.gene_bounds))
    problems = {
        "gene not measured in the outcome": np.diff(trait.site_bounds)[gene_of] == 0,
        "predictor infinite or mostly missing": regression.unusable,
        "constant predictor": regression.constant,
        "predictor collinear with the gene's others or the covariates": np.bincount(gene_of, has_fit)[gene_of] > 0,
        "too few usable values, or no variation among them": ~has_fit,
    }
    return first_reason({reason: applies & ~has_fit for reason, applies in problems.items()})


def pattern_names(n_traits: int) -> list[str]:
    """Name the patterns `p000`, `p100`, ..., a digit for each outcome."""
    return ["p" + "".join(map(str, pattern.astype(int))) for pattern in stats.pattern_matrix(n_traits)]


def pattern_table(results: stats.Results, predictors: Sequence[str], outcomes: Sequence[str]) -> pd.DataFrame:
    """Return the share of each pattern for each predictor type that has a mixture."""
    effects = ["+".join(np.array(outcomes)[pattern]) or "none" for pattern in stats.pattern_matrix(len(outcomes))]
    rows = [
        (predictors[kind], name, effect, share, mixture.patterns.n_updates)
        for kind, mixture in results.mixtures.items()
        for name, effect, share in zip(pattern_names(len(outcomes)), effects, mixture.patterns.shares, strict=True)
    ]
    return pd.DataFrame(rows, columns=["predictor", "pattern", "outcomes", "share", "n_updates"])


def model_table(results: stats.Results, predictors: Sequence[str], outcomes: Sequence[str]) -> pd.DataFrame:
    """Return, for each mixture and outcome, the hyperparameters and the share of calls expected to be false."""
    rows = []
    for kind, mixture in results.mixtures.items():
        for index, prior in enumerate(mixture.traits):
            called = mixture.marginals[index, results.columns["significant"][index, mixture.members]]
            hyperparameters = (prior.prior_df, prior.prior_variance, prior.effect_variance)
            posterior_fdr = 1 - called.mean() if len(called) else np.nan
            rows.append((predictors[kind], outcomes[index], *hyperparameters, len(called), posterior_fdr))
    names = ["predictor", "outcome", "prior_df", "prior_variance", "effect_variance", "n_significant", "posterior_fdr"]
    return pd.DataFrame(rows, columns=names)


def feature_posteriors(results: stats.Results, links: pd.DataFrame, kind: int, features: pd.Index) -> pd.DataFrame:
    """Return features x patterns. A feature of several genes gets the one least likely to have no effect."""
    names = pattern_names(len(results.regressions))
    values = np.full((len(features), len(names)), np.nan)
    if (mixture := results.mixtures.get(kind)) is not None:
        own = links[links["kind"] == kind]
        posteriors = mixture.patterns.posterior.T[np.searchsorted(mixture.members, own["unit"].to_numpy())]
        strongest_first: Ints = np.argsort(posteriors[:, 0], kind="stable")
        positions, first = np.unique(own["position"].to_numpy()[strongest_first], return_index=True)
        values[positions] = posteriors[strongest_first[first]]
    return pd.DataFrame(values, index=features, columns=names)
