"""The regressions of an iProFun run: which predictors each gene has, and how a trait is fitted to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cisomics._blocks import Matrix, run
from cisomics._stats.iprofun.settings import Shuffle
from cisomics._stats.regression import Fits, SiteChoice, is_constant, regress
from cisomics._types import Bools, Floats, Ints

_FEATURES_PER_BLOCK = 512


@dataclass(frozen=True)
class Design:
    """Predictors in gene order. A predictor is one feature, or the average of several of one type."""

    gene_bounds: Ints  # genes -> predictors
    member_bounds: Ints  # predictors -> features
    feature_types: Ints
    feature_columns: Ints

    @property
    def types(self) -> Ints:
        """Each predictor's type."""
        return self.feature_types[self.member_bounds[:-1]]

    def read(self, matrices: Sequence[Matrix], genes: slice) -> tuple[Floats, Bools]:
        """Return these genes' predictors x samples, and which are too incomplete to use and so made constant."""
        bounds = self.member_bounds[self.gene_bounds[genes.start] : self.gene_bounds[genes.stop] + 1]
        types, columns = (array[bounds[0] : bounds[-1]] for array in (self.feature_types, self.feature_columns))
        values: Floats = np.empty((len(types), matrices[0].shape[0]))
        for kind, matrix in enumerate(matrices):
            values[types == kind] = matrix.select(columns=columns[types == kind]).read().T
        # One mostly missing CpG would otherwise take its samples from every fit of the gene.
        values[np.isinf(values).any(axis=1) | (np.isnan(values).mean(axis=1) > 0.5)] = np.nan
        if len(values) >= len(bounds):
            values = _average(values, bounds - bounds[0])
        unusable = np.isnan(values).all(axis=1)
        values[unusable] = 0
        return values, unusable


@dataclass(frozen=True)
class Trait:
    """One outcome on its own samples. `outcomes` has its sites in gene order; `predictors` has a matrix a type."""

    name: str
    outcomes: Matrix
    site_bounds: Ints
    predictors: Sequence[Matrix]
    covariates: Floats
    orders: Ints


@dataclass(frozen=True)
class Regressions:
    """Permutations x predictors of fits, and which predictors were unusable or constant."""

    fits: Fits
    unusable: Bools
    constant: Bools


def regress_trait(
    design: Design, trait: Trait, orders: Ints | None, site_choice: SiteChoice, shuffle: Shuffle, *, n_jobs: int
) -> Regressions:
    """Fit every gene, as observed or under each of `orders`."""

    def work(genes: slice) -> tuple[Floats, Bools, Bools]:
        edges = slice(genes.start, genes.stop + 1)
        sites, members = trait.site_bounds[edges], design.gene_bounds[edges]
        predictors, unusable = design.read(trait.predictors, genes)
        fits = regress(
            trait.outcomes.select(columns=slice(sites[0], sites[-1])).read_by_feature(),
            sites - sites[0],
            predictors,
            members - members[0],
            trait.covariates,
            orders,
            site_choice=site_choice,
            shuffle_residuals=shuffle == "residuals",
        )
        fits.site[:] += sites[0]
        return np.ascontiguousarray(fits.table.transpose(0, 2, 1)), unusable, is_constant(predictors)

    load = (trait.site_bounds + design.member_bounds[design.gene_bounds]) // _FEATURES_PER_BLOCK
    edges = np.unique(np.r_[0, np.flatnonzero(np.diff(load)) + 1, len(load) - 1])
    blocks = [slice(start, stop) for start, stop in pairwise(edges)]
    parts = zip(*run(work, blocks, n_jobs=n_jobs, label=f"iProFun regressions: {trait.name}"), strict=True)
    table, unusable, constant = (np.concatenate(part, axis=-1) for part in parts)
    return Regressions(Fits(table), unusable, constant)


def _average(values: Floats, bounds: Ints) -> Floats:
    """Average rows between bounds. Centring first keeps a member's gap from shifting the average."""
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        centres = np.nansum(values, axis=1, keepdims=True) / present.sum(axis=1, keepdims=True)
        totals = np.add.reduceat(np.where(present, values - centres, 0), bounds[:-1])
        return totals / np.add.reduceat(present.astype(np.int64), bounds[:-1])
