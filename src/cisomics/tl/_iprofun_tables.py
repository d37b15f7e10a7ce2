"""iProFun's results as the tables that are stored."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._stats import iprofun as stats
from cisomics._stats.skipping import first_reason


def result_tables(
    results: stats.Results,
    links: pd.DataFrame,
    predictors: Sequence[str],
    outcomes: Sequence[str],
    sites: np.ndarray,
    reasons: np.ndarray,
) -> dict[str, pd.DataFrame]:
    """Make what is stored. The `sites` chosen and the `reasons` for skipping are outcomes x predictors."""
    links = links.sort_values(["kind", "gene", "feature"], kind="stable", ignore_index=True)
    return {
        "associations": _association_table(results, links, predictors, outcomes, sites, reasons),
        "posteriors": _posterior_table(results, links, predictors, len(outcomes)),
        "patterns": _pattern_table(results, predictors, outcomes),
        "models": _model_table(results, predictors, outcomes),
    }


def _association_table(
    results: stats.Results,
    links: pd.DataFrame,
    predictors: Sequence[str],
    names: Sequence[str],
    sites: np.ndarray,
    reasons: np.ndarray,
) -> pd.DataFrame:
    """Return a row per predictor feature, gene and outcome."""
    merged = links[links["unit"].duplicated(keep=False)]
    links = links.assign(averaged=links["unit"].map(merged.groupby("unit")["feature"].agg(";".join)).astype(object))
    rows, outcomes = np.divmod(np.arange(len(links) * len(names)), len(names))
    units = links["unit"].to_numpy()[rows]
    return pd.DataFrame(
        {
            "gene": pd.Categorical(links["gene"])[rows],
            "predictor": pd.Categorical.from_codes(links["kind"].to_numpy()[rows], pd.Index(predictors)),
            "feature": pd.Categorical(links["feature"])[rows],
            "outcome": pd.Categorical.from_codes(outcomes, pd.Index(names)),
            "outcome_feature": sites[outcomes, units],
            **{name: values[outcomes, units] for name, values in results.columns.items()},
            "averaged": links["averaged"].to_numpy(dtype=object)[rows],
            "skipped": reasons[outcomes, units],
            "method": pd.Categorical([own.kind.method for own in results.families])[links["kind"].to_numpy()[rows]],
        }
    )


def skip_reasons(design: stats.Design, trait: stats.Trait, regression: stats.Regressions) -> np.ndarray:
    """Say why each predictor has no fit for this trait."""
    has_fit = ~np.isnan(regression.fits.beta[0])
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


def _mixtures(results: stats.Results) -> dict[int, stats.Mixture]:
    return {kind: family.mixture for kind, family in enumerate(results.families) if family.mixture}


def _pattern_table(results: stats.Results, predictors: Sequence[str], outcomes: Sequence[str]) -> pd.DataFrame:
    """Return the share of each pattern for each predictor type that has a mixture."""
    effects = ["+".join(np.array(outcomes)[pattern]) or "none" for pattern in stats.pattern_matrix(len(outcomes))]
    rows = [
        (predictors[kind], name, effect, share, mixture.patterns.n_updates)
        for kind, mixture in _mixtures(results).items()
        for name, effect, share in zip(pattern_names(len(outcomes)), effects, mixture.patterns.shares, strict=True)
    ]
    return pd.DataFrame(rows, columns=["predictor", "pattern", "outcomes", "share", "n_updates"])


def _model_table(results: stats.Results, predictors: Sequence[str], outcomes: Sequence[str]) -> pd.DataFrame:
    """Return, for each mixture and outcome, the hyperparameters and the share of calls expected to be false."""
    rows = []
    for kind, mixture in _mixtures(results).items():
        for index, prior in enumerate(mixture.traits):
            called = mixture.marginals[index, results.columns["significant"][index, results.members[kind]]]
            hyperparameters = (prior.prior_df, prior.prior_variance, prior.effect_variance)
            posterior_fdr = 1 - called.mean() if len(called) else np.nan
            cutoff = results.posterior_cutoffs[kind][index]
            rows.append((predictors[kind], outcomes[index], *hyperparameters, len(called), posterior_fdr, cutoff))
    names = ["predictor", "outcome", "prior_df", "prior_variance", "effect_variance", "n_significant", "posterior_fdr"]
    return pd.DataFrame(rows, columns=[*names, "cutoff"])


def _posterior_table(
    results: stats.Results, links: pd.DataFrame, predictors: Sequence[str], n_traits: int
) -> pd.DataFrame:
    """Return the posterior of each pattern, a row per predictor feature and gene, with any `position`."""
    names = pattern_names(n_traits)
    values = np.full((results.columns["beta"].shape[1], len(names)), np.nan)
    for kind, mixture in _mixtures(results).items():
        values[results.members[kind]] = mixture.patterns.posterior.T
    table = links.assign(predictor=pd.Categorical.from_codes(links["kind"], pd.Index(predictors)))
    return table.filter([*_data.PREDICTOR_KEYS, "position"]).join(pd.DataFrame(values[links["unit"]], columns=names))


def feature_posteriors(posteriors: pd.DataFrame, mod: _data.Modality) -> pd.DataFrame:
    """Return features x patterns. A feature of several genes gets the one least likely to have no effect."""
    own = posteriors[posteriors["predictor"] == mod.name].set_index("position").drop(columns=_data.PREDICTOR_KEYS)
    own = own.sort_values(own.columns[0], kind="stable")
    return own[~own.index.duplicated()].reindex(range(mod.adata.n_vars)).set_axis(mod.adata.var_names)
