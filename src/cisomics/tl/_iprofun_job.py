"""One iProFun run on a cohort, described so that it can be repeated with a change."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import Matrix
from cisomics._stats import iprofun as stats
from cisomics._stats.regression import Fits
from cisomics._types import Ints
from cisomics.tl import _iprofun_inputs as inputs
from cisomics.tl._iprofun_calling import Calling, Tables
from cisomics.tl._iprofun_tables import skip_reasons


@dataclass(frozen=True)
class Job:
    """The arguments of `tl.iprofun`, each resolved for its modalities."""

    predictors: list[_data.Modality]
    outcomes: list[_data.Modality]
    covariates: dict[str, list[str]]
    layers: dict[str, str | None]
    sample_masks: dict[str, _data.Mask]
    feature_masks: dict[str, _data.Mask]
    shuffle: stats.Shuffle
    drop_cna_placeholders: bool
    n_permutations: int
    permutations: Mapping[str, _data.Orders] | None
    calling: Calling

    @classmethod
    def stored(cls, result: _data.Effects) -> Self:
        """Describe an earlier run again. Explicit permutations give way to as many drawn ones."""
        params = result.params
        if "features" not in params:
            msg = (
                "This result cannot be repeated: it is from summary statistics, or from cisomics 0.4 or before. "
                "Run `cisomics.tl.iprofun` on the cohort first."
            )
            raise ValueError(msg)
        mods = {name: result.modality(name) for name in (*result.predictors, *result.outcomes)}
        return cls(
            predictors=[mods[name] for name in result.predictors],
            outcomes=[mods[name] for name in result.outcomes],
            covariates={name: list(own) for name, own in params["covariates"].items()},
            layers={name: result.layer(name) for name in mods},
            sample_masks={name: pd.Series(data=True, index=own) for name, own in params["samples"].items()},
            feature_masks={name: mods[name].adata.var_names.isin(own) for name, own in params["features"].items()},
            shuffle=params["shuffle"],
            drop_cna_placeholders=params["drop_cna_placeholders"],
            n_permutations=params["n_permutations"],
            permutations=None,
            calling=Calling.stored(params),
        )

    def run(self, n_jobs: int) -> tuple[Tables, dict[str, Any]]:
        """Return the tables and parameters to store."""
        pairs = [inputs.features_by_gene(mod, self.feature_masks.get(mod.name)) for mod in self.predictors]
        genes = pd.concat([own["gene"] for own in pairs])
        measured = [
            inputs.read_outcome(
                mod,
                self.predictors,
                genes,
                self.covariates[mod.name],
                self.sample_masks[mod.name],
                self.feature_masks.get(mod.name),
            )
            for mod in self.outcomes
        ]
        links, design, traits = self._regressions(inputs.link_predictors(self.predictors, pairs, measured), measured)
        settings = self.calling.settings
        fitted = [
            stats.regress_trait(design, own, None, settings.site_choice, self.shuffle, n_jobs=n_jobs) for own in traits
        ]
        fits = Fits.stacked(own.fits.row(0) for own in fitted)
        chosen = np.where(np.isnan(fits.beta), -1, fits.site).astype(np.int64)
        tables, params = self.calling.run(
            fits,
            links,
            stats.permuted(design, traits, settings, self.shuffle, n_jobs=n_jobs) if len(traits[0].orders) else None,
            n_jobs=n_jobs,
            sites=np.array(
                [
                    np.array([*own.sites["feature"], None], object)[rows]
                    for own, rows in zip(measured, chosen, strict=True)
                ]
            ),
            reasons=np.array([skip_reasons(design, *own) for own in zip(traits, fitted, strict=True)]),
        )
        masked = [mod for mod in (*self.predictors, *self.outcomes) if mod.name in self.feature_masks]
        return tables, params | {
            "covariates": self.covariates,
            "shuffle": self.shuffle,
            "drop_cna_placeholders": self.drop_cna_placeholders,
            "explicit_permutations": self.permutations is not None,
            "samples": {outcome.mod.name: outcome.samples for outcome in measured},
            "features": {
                mod.name: mod.adata.var_names[mod.feature_mask(self.feature_masks[mod.name])] for mod in masked
            },
        }

    def _regressions(
        self, links: pd.DataFrame, measured: list[inputs.Outcome]
    ) -> tuple[pd.DataFrame, stats.Design, list[stats.Trait]]:
        used = pd.Index(sorted({sample for outcome in measured for sample in outcome.samples}))
        linked = [links.loc[links["kind"] == kind, "position"].to_numpy() for kind in range(len(self.predictors))]
        matrices = {mod.name: self._values(mod, used, own) for mod, own in zip(self.predictors, linked, strict=True)}
        averageable = [None if name in self.calling.by_fwer else matrix for name, matrix in matrices.items()]
        links = inputs.group_crowded_genes(links, averageable, measured)
        genes, settings = pd.Index(links["gene"].unique()), self.calling.settings
        orders = inputs.sample_orders(
            measured, self.permutations, self.n_permutations, settings.seed, together=settings.max_fdr < 1
        )
        traits = [
            stats.Trait(
                name=outcome.mod.name,
                outcomes=outcome.matrix(self.layers[outcome.mod.name]),
                site_bounds=inputs.site_bounds(outcome, genes),
                predictors=[matrix.select(rows=used.get_indexer(outcome.samples)) for matrix in matrices.values()],
                covariates=outcome.covariates.to_numpy().T,
                orders=own,
            )
            for outcome, own in zip(measured, orders, strict=True)
        ]
        return links, inputs.make_design(links, genes), traits

    def _values(self, mod: _data.Modality, samples: pd.Index, linked: Ints) -> Matrix:
        matrix = mod.matrix(samples, self.layers.get(mod.name))
        if self.drop_cna_placeholders and mod.name == "cna":
            return inputs.without_placeholders(matrix, samples)
        return matrix.in_memory(linked)
