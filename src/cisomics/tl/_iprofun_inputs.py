"""From a MuData to iProFun's regressions: each trait's samples and sites, and each gene's predictors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import Matrix
from cisomics._messages import examples, logger, warn
from cisomics._stats import iprofun as stats
from cisomics._stats.clustering import correlated_groups
from cisomics._stats.permutations import draw_permutations, draw_together
from cisomics._types import Ints

_SAMPLES_PER_PREDICTOR = 5


@dataclass(frozen=True)
class Outcome:
    """An outcome modality, the samples it is fitted on (by name) with their covariates, and its sites."""

    mod: _data.Modality
    covariates: pd.DataFrame
    sites: pd.DataFrame

    @property
    def samples(self) -> pd.Index:
        """The samples used."""
        return self.covariates.index

    def matrix(self, layer: str | None) -> Matrix:
        """Select the samples x sites."""
        return self.mod.matrix(self.samples, layer).select(columns=self.sites["position"].to_numpy()).in_memory()


def features_by_gene(mod: _data.Modality, mask: _data.Mask) -> pd.DataFrame:
    """List the (feature, gene) pairs. Genes are Python objects, as `isin` is slow for many of Arrow's strings."""
    return mod.genes(mask).astype({"gene": object})


def read_outcome(
    mod: _data.Modality,
    predictors: Sequence[_data.Modality],
    genes: pd.Series,
    covariates: list[str],
    mask_obs: _data.Mask,
    mask_var: _data.Mask,
) -> Outcome:
    """Keep the samples that have every predictor table and covariate, and the sites of the predictors' `genes`."""
    samples = _data.shared_samples(_data.default_samples(mod, mask_obs), mod, predictors)
    design = _data.covariate_matrix([mod], covariates, samples.sort_values())
    if len(design) < design.shape[1] + 3:
        msg = (
            f"{str(mod).capitalize()} shares {len(design)} usable samples with the predictors, too few for a "
            f"regression with {design.shape[1]} covariate terms."
        )
        raise ValueError(msg)
    sites = features_by_gene(mod, mask_var)
    _data.check_shared_genes(mod, sites["gene"], "the predictors", genes)
    sites = sites[sites["gene"].isin(genes)].sort_values(["gene", "feature"], kind="stable", ignore_index=True)
    logger.info("iProFun: %s has %d samples and %d features.", mod, len(design), len(sites))
    return Outcome(mod, design, sites)


def link_predictors(
    predictors: Sequence[_data.Modality], pairs: Sequence[pd.DataFrame], outcomes: Sequence[Outcome]
) -> pd.DataFrame:
    """List the predictor features of the genes that have an outcome, by gene, type and name."""
    measured = pd.concat([outcome.sites["gene"] for outcome in outcomes])
    for mod, own in zip(predictors, pairs, strict=True):
        every_gene = measured if own["gene"].isin(measured).any() else outcomes[0].mod.genes()["gene"]
        _data.check_shared_genes(mod, own["gene"], "the outcomes", every_gene)
    links = pd.concat([own.assign(kind=kind) for kind, own in enumerate(pairs)])
    links = links[links["gene"].isin(measured)]
    return links.sort_values(["gene", "kind", "feature"], kind="stable", ignore_index=True)


def without_placeholders(matrix: Matrix, samples: pd.Index) -> Matrix:
    """Make impossibly low log ratios missing. One has so much leverage that it flattens a gene's slope."""
    values = matrix.read()
    if (impossible := _data.cna_placeholders(values)).any():
        warn(
            f"{impossible.sum():,} copy-number log ratios in samples {examples(samples[impossible.any(axis=1)])} are "
            f"impossibly low (down to {values[impossible].min():.4g}), and are treated as missing."
        )
        values[impossible] = np.nan
    return Matrix.of(values)


def group_crowded_genes(
    links: pd.DataFrame, matrices: Sequence[Matrix | None], outcomes: Sequence[Outcome]
) -> pd.DataFrame:
    """Give each predictor a `unit` number. Features share one where a gene has more than a fifth of the samples.

    A type whose matrix is `None` is never averaged.
    """
    bounds = _bounds(links["gene"], pd.Index(links["gene"].unique()))
    genes = links["gene"].iloc[bounds[:-1]]
    n_samples = [np.where(genes.isin(outcome.sites["gene"]), len(outcome.samples), np.inf) for outcome in outcomes]
    excesses = np.diff(bounds) - (np.min(n_samples, axis=0) // _SAMPLES_PER_PREDICTOR).astype(np.int64)
    leaders, kinds, positions = np.arange(len(links)), links["kind"].to_numpy(), links["position"].to_numpy()
    for gene in np.flatnonzero(excesses > 0):
        rows, excess = np.arange(bounds[gene], bounds[gene + 1]), excesses[gene]
        for kind in np.argsort(-np.bincount(kinds[rows]), kind="stable").tolist():
            own, matrix = rows[kinds[rows] == kind], matrices[kind]
            if matrix is not None and excess > 0 and len(own) > 1:
                n_groups = max(1, len(own) - excess)
                values = matrix.select(columns=positions[own]).read_by_feature()
                leaders[own] = own[correlated_groups(values, n_groups)]
                excess -= len(own) - n_groups
    grouped = links.assign(unit=np.unique(leaders, return_inverse=True)[1])
    return grouped.sort_values("unit", kind="stable", ignore_index=True)


def make_design(links: pd.DataFrame, genes: pd.Index) -> stats.Design:
    """Describe the numbered predictors as arrays."""
    member_bounds = np.r_[0, np.cumsum(np.bincount(links["unit"]))]
    gene_bounds = _bounds(links["gene"].iloc[member_bounds[:-1]], genes)
    return stats.Design(gene_bounds, member_bounds, links["kind"].to_numpy(), links["position"].to_numpy())


def site_bounds(outcome: Outcome, genes: pd.Index) -> Ints:
    """Say where each gene's sites begin."""
    return _bounds(outcome.sites["gene"], genes)


def sample_orders(
    outcomes: Sequence[Outcome], given: Mapping[str, _data.Orders] | None, count: int, seed: int, *, together: bool
) -> list[Ints]:
    """Draw each outcome's permutations, or carry the user's over from stored order to the order by name."""
    if given is not None:
        return [_by_name(outcome, given[outcome.mod.name]) for outcome in outcomes]
    names = [outcome.samples.to_numpy(dtype=object) for outcome in outcomes]
    if together:
        return draw_together(names, count, [seed])
    streams = [[seed, *outcome.mod.name.encode()] for outcome in outcomes]
    return [draw_permutations(own, count, stream) for own, stream in zip(names, streams, strict=True)]


def _by_name(outcome: Outcome, given: _data.Orders) -> Ints:
    stored = outcome.mod.samples[outcome.mod.samples.isin(outcome.samples)]
    orders = _data.explicit_orders(given, stored)
    return outcome.samples.get_indexer(stored)[orders[:, stored.get_indexer(outcome.samples)]]


def _bounds(sorted_genes: pd.Series, genes: pd.Index) -> Ints:
    return np.r_[0, np.cumsum(np.bincount(genes.get_indexer(sorted_genes), minlength=len(genes)))]
