"""The predictors of one type: their statistics, what a null gives in their place, and their calls."""

from collections.abc import Sequence

import numpy as np

from cisomics._stats.iprofun import calls
from cisomics._stats.iprofun.calls import Cutoffs
from cisomics._stats.iprofun.mixture import Mixture
from cisomics._stats.iprofun.moderation import moderate
from cisomics._stats.iprofun.settings import Kind, Settings
from cisomics._stats.multiple_testing import benjamini_hochberg, sidak
from cisomics._stats.regression import Fits
from cisomics._types import Bools, Floats

# Counts by what they are for, and by trait.
Counts = dict[tuple[str, int], Floats]

_MIDDLE = 0.5  # p-values above this are taken to be of predictors without an effect


def _pvalues(fits: Fits, settings: Settings) -> Floats:
    """Return the regressions' p-values, allowing for the choice of a site unless that is as published."""
    return sidak(fits.pvalue, fits.n_sites) if settings.site_choice == "sidak" else fits.pvalue


def _evidence(pvalues: Floats) -> Floats:
    return -np.log(pvalues.clip(np.finfo(float).tiny))


def _cutoffs(scores: dict[str, Floats], admitted: Bools) -> dict[str, list[Cutoffs]]:
    return {name: list(map(Cutoffs, np.where(admitted, own, np.nan))) for name, own in scores.items()}


class Family:
    """Traits x predictors of one type. The joint analysis scores them by posterior, and the separate one by p-value."""

    def __init__(self, fits: Fits, kind: Kind, proportions: Sequence[float], settings: Settings) -> None:
        self.fits, self.kind, self._proportions, self._settings = fits, kind, proportions, settings
        self.pvalues, self._is_tested = _pvalues(fits, settings), ~np.isnan(fits.beta)
        self.mixture = Mixture.fit(fits, proportions, settings) if kind.has_mixture else None
        self._joint = self.mixture if kind.method == "joint" else None  # any other mixture only gives posteriors
        self._scores = {"separate": _evidence(self.pvalues)}
        if self._joint:
            self._scores["joint"] = self._joint.marginals
        self._is_kept = calls.keeps_direction(fits.beta, self._is_tested & (settings.rule == "paper"), kind.direction)
        self._grid = Cutoffs(calls.paper_grid(settings.min_posterior))
        self._kept = _cutoffs(self._scores, self._is_kept)
        held_out = self._scores | ({"joint": self._joint.held_out_log_odds()} if self._joint else {})
        self._signed = _cutoffs(held_out, self._is_kept & calls.has_sign(fits.beta, kind.direction))

    def count(self, null: Fits, number: int, *, is_permutation: bool) -> Counts:
        """Count how many of one null set's scores reach each observed one."""
        counts, settings, indices = {}, self._settings, range(len(self._proportions))
        scores = {"separate": _evidence(_pvalues(null, settings))}
        if self._joint:
            moderated = [moderate(null.row(index), self._proportions[index], settings) for index in indices]
        for index in indices if is_permutation else ():
            counts["separate efdr", index] = self._kept["separate"][index].count(
                scores["separate"][index, self._is_kept]
            )
            if self._joint:
                refitted = self._joint.refitted(index, moderated[index], settings)[self._is_kept]
                counts["joint efdr", index] = self._kept["joint"][index].count(refitted)
                if settings.rule == "paper":
                    counts["grid", index] = self._grid.count(refitted)
        if settings.max_fdr < 1:
            priors = {"separate": 1.0 * ~np.isnan(null.beta)}
            if self._joint:
                draws = np.random.default_rng([settings.seed, number]).random(len(self._is_kept))
                scores["joint"], priors["joint"] = self._joint.without_effect(moderated, draws)
            has_sign = calls.has_sign(null.beta, self.kind.direction)
            for name, own in scores.items():
                weights = self._null_weights(priors[name]) * has_sign
                for index in indices:
                    counts[f"{name} fdr", index] = self._signed[name][index].count(own[index], weights[index])
        return counts

    def _null_weights(self, prior_odds: Floats) -> Floats:
        """Weigh predictors so that, in sum, they stand for those without an effect (Storey et al. 2004).

        Half of those have p > 0.5. One more is added where it would do most harm, since among the few predictors that
        other traits favour, none may have by chance.
        """
        extra = prior_odds / prior_odds.sum(axis=1, keepdims=True).clip(np.finfo(float).tiny)
        return ((self.pvalues > _MIDDLE) + extra) / (1 - _MIDDLE)

    def columns(self, counts: Counts, n_sets: dict[str, list[int]]) -> dict[str, np.ndarray]:
        """Turn the counts, summed over the null sets, into traits x predictors of error rates and calls."""
        settings, missing = self._settings, np.full(self.pvalues.shape, np.nan)
        efdr, fdr = {}, {}
        for name in ("joint", "separate"):
            efdr[name] = self._rates(self._kept, name, "efdr", counts, n_sets["efdr"], 0)
            # The observed data count as one more set, or a few sets would let the best score pass by luck.
            fdr[name] = self._rates(self._signed, name, "fdr", counts, n_sets["fdr"], 1)
        padj = np.array([benjamini_hochberg(own) for own in self.pvalues])
        fwer = calls.family_wise_error(self.pvalues) if self.kind.method != "joint" else missing
        passes = {
            "separate": (efdr["separate"] if ("separate efdr", 0) in counts else padj) < settings.max_efdr,
            "fwer": fwer < settings.max_fwer,
        }
        if self._joint:
            passes["joint"] = self._joint.marginals > self.posterior_cutoffs(counts, n_sets["efdr"])[:, None]
            if settings.rule == "package" and ("joint efdr", 0) in counts:
                passes["joint"] &= efdr["joint"] < settings.max_efdr
        ranking = "joint" if self._joint else "separate"
        significant, direction_ok = self._called(passes[self.kind.method], fdr[ranking])
        return {
            "posterior": self.mixture.marginals if self.mixture else missing,
            "efdr": missing if self.kind.method == "fwer" else efdr[ranking],
            "significant": significant,
            "cascade": np.broadcast_to(significant.all(axis=0) & (len(significant) > 1), significant.shape),
            "direction_ok": np.broadcast_to(direction_ok, significant.shape),
            "pvalue": self.pvalues,
            "fwer": fwer,
            "t_moderated": np.array([own.t for own in self.mixture.traits]) if self.mixture else missing,
            "fdr": fdr[ranking],
            "separate_efdr": efdr["separate"],
            "separate_fdr": fdr["separate"],
            "separate_significant": self._called(passes["separate"], fdr["separate"])[0],
        }

    def _rates(
        self, cutoffs: dict[str, list[Cutoffs]], name: str, rate: str, counts: Counts, n_sets: Sequence[int], extra: int
    ) -> Floats:
        if (f"{name} {rate}", 0) not in counts:
            return np.full(self.pvalues.shape, np.nan)
        rates = np.array(
            [
                own.rates((counts[f"{name} {rate}", index] + extra) / (n_sets[index] + extra))
                for index, own in enumerate(cutoffs[name])
            ]
        )
        return np.where(self._is_tested & np.isnan(rates), 1, rates)  # its direction rules it out

    def posterior_cutoffs(self, counts: Counts, n_sets: Sequence[int]) -> Floats:
        """Return the posterior that each trait's calls must exceed. It is NaN where no posterior would do."""
        settings = self._settings
        cutoffs = np.full(len(self._proportions), settings.min_posterior if self._joint else np.nan, np.float64)
        if ("grid", 0) in counts:
            grid = calls.paper_grid(settings.min_posterior).round(6)
            for index, marginals in enumerate(self._scores["joint"]):
                n_above = self._grid.count(marginals[self._is_kept])
                is_low = counts["grid", index] / n_sets[index] < settings.max_efdr * n_above
                cutoffs[index] = next(iter(grid[is_low]), np.nan)
        return cutoffs

    def _called(self, passes: Bools, fdr: Floats) -> tuple[Bools, Bools]:
        direction_ok = self._is_kept & calls.keeps_direction(self.fits.beta, passes, self.kind.direction)
        return passes & direction_ok & ~(fdr > self._settings.max_fdr), direction_ok
