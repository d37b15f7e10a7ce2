"""One iProFun analysis, from the regressions' statistics to the calls."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cisomics._blocks import run
from cisomics._stats.iprofun import nulls
from cisomics._stats.iprofun.family import Counts, Family
from cisomics._stats.iprofun.settings import Kind, Settings
from cisomics._stats.regression import Fits
from cisomics._types import Floats, Ints

# With fewer, not even the clearest effect could have an FDR of 0.05, so sets are also drawn from theory.
_FEWEST_PERMUTATIONS = 20


@dataclass(frozen=True)
class Results:
    """Traits x predictors of each statistic; and for each type, its family, its predictors and its cutoffs."""

    columns: dict[str, np.ndarray]
    families: list[Family]
    members: list[Ints]
    posterior_cutoffs: list[Floats]


def analyse(
    fits: Fits,
    types: Ints,
    kinds: Sequence[Kind],
    proportions: Sequence[float],
    permuted: nulls.Null | None,
    settings: Settings,
    *,
    n_jobs: int,
) -> Results:
    """Analyse traits x predictors of fits. `types` says which of the `kinds` each predictor is."""
    members: list[Ints] = [np.flatnonzero(types == kind) for kind in range(len(kinds))]
    families = [Family(fits.take(own), kind, proportions, settings) for own, kind in zip(members, kinds, strict=True)]
    places = np.argsort(np.concatenate(members))
    sources = [permuted] if permuted else []
    if settings.max_fdr < 1 and not (permuted and min(permuted.counts) >= _FEWEST_PERMUTATIONS):
        pvalues = np.hstack([family.pvalues for family in families])[:, places]
        sources.append(nulls.drawn(fits, pvalues, settings.seed))

    def count(numbered: tuple[int, tuple[Fits, bool]]) -> list[Counts]:
        number, (null, is_permutation) = numbered
        return [
            family.count(null.take(own), number, is_permutation=is_permutation)
            for family, own in zip(families, members, strict=True)
        ]

    totals: list[Counts] = [{} for _ in families]
    sets = enumerate((null, source is permuted) for source in sources for null in source.sets)
    n_all = sum(max(source.counts) for source in sources)
    for found in run(count, sets, n_jobs=n_jobs, label="iProFun", total=n_all, unit="permutation"):
        for total, counts in zip(totals, found, strict=True):
            total |= {name: total.get(name, 0) + own for name, own in counts.items()}
    n_sets = {
        "efdr": permuted.counts if permuted else [],
        "fdr": list(map(sum, zip(*(own.counts for own in sources), strict=True))),
    }
    parts = [family.columns(total, n_sets) for family, total in zip(families, totals, strict=True)]
    columns = {"beta": fits.beta, "se": fits.se}
    columns |= {name: np.hstack([part[name] for part in parts])[:, places] for name in parts[0]}
    for name in ("n", "df", "residual_variance", "n_sites"):
        columns[name] = np.where(np.isnan(fits.beta), np.nan, getattr(fits, name))
    cutoffs = [family.posterior_cutoffs(total, n_sets["efdr"]) for family, total in zip(families, totals, strict=True)]
    return Results(columns, families, members, cutoffs)
