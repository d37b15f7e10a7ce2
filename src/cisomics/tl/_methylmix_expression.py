"""MethylMix's tests of expression: the regression in front of the fit, and the pair test behind it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import BLOCK_CELLS, CACHED_FEATURES, Matrix, single_threaded_blas
from cisomics._genome import canonical_chromosome, coordinate_columns
from cisomics._messages import examples, logger, warn
from cisomics._stats import methylmix as stats
from cisomics._stats.methylmix import pairs as pair_test
from cisomics._stats.regression import without_covariates
from cisomics._types import Floats, Ints

_FEWEST_OTHER_GENES = 40


@dataclass(frozen=True)
class Groups:
    """Cases x features of states, and features x states of the pair test's groups: 1 for the more methylated, or 0.

    After the states come two more: that of a reference sample, whose DM-value is 0, and NaN for a case without one.
    """

    cases: pd.Index
    states: Matrix
    of_state: Floats

    @classmethod
    def of(cls, cases: pd.Index, states: Matrix, mixtures: pd.DataFrame) -> Self:
        """Set the hypermethylated cases against the rest or, if there are none, the rest against the hypomethylated."""
        is_hypo, dm_values = (mixtures["direction"] == "hypo").to_numpy()[:, None], _data.by_state(mixtures, "dm_value")
        is_higher = np.where(is_hypo, dm_values == 0, dm_values > 0)
        return cls(cases, states, np.hstack([is_higher, is_hypo, np.full(is_hypo.shape, np.nan)]))


def _members(states: Floats, of_state: Floats, rows: Ints) -> Floats:
    """Return features x samples of groups, for rows among the cases. Row -1 is a reference sample."""
    places = np.ascontiguousarray(states.astype(np.int8)[rows].T)
    places[:, rows < 0] = -2
    return np.take_along_axis(of_state, places, axis=1)


@dataclass(frozen=True)
class _Genes:
    """The expression that goes with a block of pairs. A gene is sent once, however many features it has."""

    values: Floats
    rows: Ints

    @classmethod
    def of(cls, matrix: Matrix) -> Self:
        _, firsts, rows = np.unique(matrix.columns, return_index=True, return_inverse=True)
        return cls(np.ascontiguousarray(matrix.select(columns=firsts).read().T), rows)

    def by_pair(self) -> Floats:
        return self.values.astype(np.float64, copy=False)[self.rows]


@dataclass(frozen=True)
class Expression:
    """The expression of a modality, a column a gene."""

    signal: _data.Modality
    mod: _data.Modality
    values: Matrix
    samples: pd.Index
    genes: pd.DataFrame
    ambiguous: list[str]
    covariates: list[str]
    n_jobs: int

    @classmethod
    def of(
        cls,
        signal: _data.Modality,
        mod: _data.Modality,
        samples: pd.Index,
        wanted: pd.Series,
        *,
        layer: str | None,
        covariates: list[str],
        n_jobs: int,
    ) -> Self:
        """Use a gene's repeated rows once if they agree. Set the gene aside if they do not."""
        samples, measured = _data.shared_samples(samples, signal, [mod]), mod.genes()
        _data.check_shared_genes(signal, wanted.dropna(), str(mod), measured["gene"])
        values = mod.matrix(samples, layer)
        repeated = measured[measured["gene"].duplicated(keep=False)]
        repeated = repeated[repeated["gene"].astype(object).isin(wanted.astype(object))]
        rows = pd.DataFrame(values.select(columns=repeated["position"].to_numpy()).read_by_feature())
        distinct = rows.assign(gene=repeated["gene"].to_numpy()).drop_duplicates()["gene"]
        ambiguous = list(distinct[distinct.duplicated()].unique())
        if len(repeated):
            warn(
                f"Genes {examples(repeated['gene'].unique(), 10)} have repeated rows in {mod}. Identical rows are "
                f"used once; {len(ambiguous)} genes whose rows differ are skipped until you keep one row for each."
            )
        genes = measured[~measured["gene"].isin(ambiguous)].drop_duplicates("gene").set_index("gene")
        values = values.select(columns=genes["position"].to_numpy()).in_memory()
        return cls(signal, mod, values, samples, genes, ambiguous, covariates, n_jobs)

    def why_unmeasured(self, genes: pd.Series) -> pd.Series:
        """Give the reason why each gene has no expression, or none."""
        reasons = pd.Series(None, genes.index, object).mask(self.columns(genes) < 0, "no expression for the gene")
        reasons = reasons.mask(genes.isin(self.ambiguous), "several different expression rows for the gene")
        return reasons.mask(genes.isna(), "no gene")

    def columns(self, genes: pd.Series) -> Ints:
        """Find genes among the values; -1 for one that is not there."""
        codes, names = pd.factorize(genes)
        return np.append(self.genes.index.get_indexer(pd.Index(names.to_numpy(object))), -1)[codes]

    def can_test(self, samples: pd.Index) -> bool:
        """Say whether any of the samples has expression and every covariate."""
        columns = _data.covariate_columns([self.signal, self.mod], self.covariates, samples.intersection(self.samples))
        return len(columns.dropna()) > 0

    def _design(self, samples: pd.Index) -> tuple[pd.Index, Floats, Matrix]:
        """Keep the samples that have expression and the covariates, and return those."""
        shared = _data.shared_samples(samples, self.signal, [self.mod])
        design = _data.covariate_matrix([self.signal, self.mod], self.covariates, shared)
        return design.index, design.to_numpy().T, self.values.select(rows=self.samples.get_indexer(design.index))

    def regress(
        self, pairs: pd.DataFrame, samples: pd.Index, methylation: Callable[[pd.Index], Matrix], *, cross_validate: bool
    ) -> pd.DataFrame:
        """Regress expression on methylation, for the pairs whose gene is measured."""
        samples, design, outcomes = self._design(samples)
        columns = self.columns(pairs["gene"])
        pairs, outcomes = pairs[columns >= 0], outcomes.select(columns=columns[columns >= 0])
        predictors = methylation(samples).select(columns=pairs["position"].to_numpy())

        def work(block: Floats, own: _Genes) -> dict[str, np.ndarray]:
            inputs = np.ascontiguousarray(block.T, np.float64), own.by_pair(), design
            found = stats.regress_expression(*inputs)
            return found | {"r2_cv": stats.cross_validated_r2(*inputs)} if cross_validate else found

        logger.info("MethylMix: the expression filter uses %d samples.", len(samples))
        blocks = predictors.map(
            work,
            given=lambda span: _Genes.of(outcomes.select(columns=span)),
            n_jobs=self.n_jobs,
            label="MethylMix filter",
            width=CACHED_FEATURES,
        )
        return _stacked(blocks, pairs.index)

    def compare(
        self, pairs: pd.DataFrame, groups: Groups, samples: pd.Index, sign: pair_test.Sign | None
    ) -> pd.DataFrame:
        """Compare each measured `gene` between the groups of the feature at `place`. With a sign, also test it."""
        samples, design, values = self._design(samples)
        values, rows, places = (
            values.select(columns=self.columns(pairs["gene"])),
            groups.cases.get_indexer(samples),
            pairs["place"].to_numpy(),
        )

        def of_block(span: slice) -> tuple[_Genes, Floats]:
            return _Genes.of(values.select(columns=span)), groups.of_state[places[span]]

        def work(states: Floats, own: tuple[_Genes, Floats]) -> dict[str, np.ndarray]:
            expression, members = own[0].by_pair(), _members(states, own[1], rows)
            found = {"difference": pair_test.mean_difference(expression, members)}
            if sign is not None:
                found["pair_pvalue"] = pair_test.pair_pvalues(_adjusted(expression, design), members, sign)
            return found

        blocks = groups.states.select(columns=places).map(
            work, given=of_block, n_jobs=self.n_jobs, label="MethylMix pairs", width=CACHED_FEATURES
        )
        table = _stacked(blocks, pairs.index).reindex(columns=["difference"] + ["pair_pvalue"] * (sign is not None))
        return table.assign(log_fold_change=table.pop("difference") * np.where(pairs["direction"] == "hyper", 1, -1))

    def against_other_genes(
        self, pairs: pd.DataFrame, groups: Groups, samples: pd.Index, sign: pair_test.Sign
    ) -> tuple[Floats, Floats]:
        """Return the pairs' empirical p-values, by feature and pooled. They come in order of `place`."""
        samples, design, values = self._design(samples)
        ranks = pair_test.unit_ranks(_adjusted(values.read_by_feature(), design))
        places, firsts, features = np.unique(pairs["place"], return_index=True, return_inverse=True)
        of_genes = _chromosomes(self.mod, self.genes["position"].to_numpy())
        codes, _ = pd.factorize(np.r_[of_genes, _chromosomes(self.signal, pairs["position"].to_numpy()[firsts])])
        can_serve = ranks.any(axis=1) & (of_genes != "X") & (of_genes != "Y")
        genes, rows, (gene_codes, feature_codes) = (
            self.columns(pairs["gene"]),
            groups.cases.get_indexer(samples),
            np.split(codes, [len(ranks)]),
        )

        place = str(self.mod)

        def of_block(span: slice) -> tuple[tuple[Ints, Ints], Ints, Floats]:
            own = slice(*np.searchsorted(features, [span.start, span.stop]))
            return (features[own] - span.start, genes[own]), feature_codes[span], groups.of_state[places[span]]

        def work(states: Floats, own: tuple[tuple[Ints, Ints], Ints, Floats]) -> pair_test.Contrast:
            linked, chromosomes, of_state = own
            is_other = can_serve & ((gene_codes != chromosomes[:, None]) | (gene_codes < 0))
            is_other[linked] = False
            if (fewest := is_other.sum(axis=1).min()) < _FEWEST_OTHER_GENES:
                msg = (
                    f"A feature has {fewest} genes on other autosomes in {place}, and an empirical p-value needs "
                    f'{_FEWEST_OTHER_GENES}. Give the expression of all genes, or use `expression_test="pairs"`.'
                )
                raise ValueError(msg)
            return pair_test.against_other_genes(_members(states, of_state, rows), ranks, is_other, linked, sign)

        with single_threaded_blas():
            states, width = groups.states.select(columns=places), max(1, BLOCK_CELLS // len(ranks))
            parts = list(
                states.map(work, given=of_block, n_jobs=self.n_jobs, label="MethylMix empirical null", width=width)
            )
        bins, null = np.concatenate([part.bins for part in parts]), np.sum([part.null for part in parts], axis=0)
        return np.concatenate([part.pvalues for part in parts]), pair_test.pooled_pvalues(bins, null)


def _stacked(blocks: Iterator[dict[str, np.ndarray]], index: pd.Index) -> pd.DataFrame:
    parts = list(blocks)
    return pd.DataFrame({name: np.concatenate([own[name] for own in parts]) for name in next(iter(parts), ())}, index)


def _adjusted(expression: Floats, covariates: Floats) -> Floats:
    return without_covariates(expression, covariates) if len(covariates) else expression


def _chromosomes(mod: _data.Modality, positions: Ints) -> np.ndarray:
    column = coordinate_columns(mod.var.columns).get("chromosome")
    names = pd.Series(None, range(len(positions)), object) if column is None else mod.var[column].iloc[positions]
    return names.astype(object).map(canonical_chromosome, na_action="ignore").to_numpy(object)
