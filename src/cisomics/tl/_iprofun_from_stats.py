"""iProFun on summary statistics."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from cisomics import _data
from cisomics._blocks import count_workers
from cisomics._messages import examples
from cisomics._stats import iprofun as stats
from cisomics._stats.regression import Fits, SiteChoice
from cisomics._types import Flavor, Ints, Seed
from cisomics.tl._flavors import resolve_flavor
from cisomics.tl._iprofun_calling import DEFAULT_PROPORTION, MAX_OUTCOMES, Calling, calling_settings, store

_FIELDS = ("beta", "unscaled_variance", "residual_variance", "df", "n_sites")


def iprofun_from_stats(
    statistics: pd.DataFrame,
    *,
    permuted: pd.DataFrame | None = None,
    outcomes: str | Sequence[str] | None = None,
    direction: stats.Direction | Mapping[str, stats.Direction] | None = None,
    fwer_predictors: str | Sequence[str] = ("mutation",),
    rule: stats.Rule = "package",
    min_posterior: float = 0.75,
    max_efdr: float = 0.1,
    max_fdr: float | None = None,
    max_fwer: float = 0.1,
    alternative_proportion: float | Mapping[str, float] = DEFAULT_PROPORTION,
    tolerance: float = 1e-6,
    max_prior_df: float = math.inf,
    last_update: bool = False,
    flavor: Flavor = "default",
    site_choice: SiteChoice | None = None,
    floor_effect_variance: bool | None = None,
    rng: Seed = 0,
    n_jobs: int | None = None,
    key_added: str = "iprofun",
) -> AnnData:
    """Run iProFun on regressions that were fitted elsewhere (Song et al. 2019).

    Parameters
    ----------
    statistics
        A row for each `gene`, `predictor` (its type, such as `cna`) and `outcome` (or `trait`), with `beta`, `se` and
        the residual `df`. Optional are `feature`, where a gene has several of a type; `outcome_feature` (or `site`),
        with `n_sites` that it was the best of; and `residual_variance` (`sigma2`) or `unscaled_variance` (`v`), the
        factors of se². Without either, the standard errors themselves are moderated.
    permuted
        The same for permuted samples, with a column `permutation`, in which a sample moves alike in all outcomes.
        Without them there is no eFDR, and `fdr` assumes normal noise, whose correlation between outcomes is estimated.
    outcomes
        Which to use, in the order of a pattern's digits. By default all, with `rna`, `protein` and `phospho` first.
    direction, fwer_predictors, rule, min_posterior, max_efdr, max_fdr, max_fwer, alternative_proportion, tolerance
        As for :func:`cisomics.tl.iprofun`.
    max_prior_df
        A limit on the degrees of freedom of the variances' prior. The authors' run of 2019 had 100,000.
    last_update
        Take the posteriors of EM's last update, as the authors did, and not those of its final shares.
    flavor, site_choice, floor_effect_variance, rng, n_jobs, key_added
        As for :func:`cisomics.tl.iprofun`. `site_choice="sidak"` corrects for `n_sites`.

    Returns
    -------
    A new AnnData of the genes, without samples. Its `.uns[key_added]` is like that of :func:`cisomics.tl.iprofun`, and
    serves every `get`, `pl` and follow-up that needs no samples.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, n_permutations=0)
    >>> table = co.get.iprofun(mdata)[["gene", "predictor", "feature", "outcome", "beta", "se", "df", "n_sites"]]
    >>> len(co.get.iprofun_cascade(co.tl.iprofun_from_stats(table))) > 100
    True
    """
    table = _data.statistics_table(statistics, "statistics")
    traits = _ordered(table["outcome"], _data.ABUNDANCES)
    traits = traits if outcomes is None else _data.check_named("outcome", outcomes, traits)
    if not 1 <= len(traits) <= MAX_OUTCOMES:
        msg = f"iProFun takes 1 to {MAX_OUTCOMES} outcomes, not {examples(traits, 8)}. Choose them with `outcomes`."
        raise ValueError(msg)
    if not max_prior_df > 0:
        msg = f"`max_prior_df` must be above 0, not {max_prior_df!r}."
        raise ValueError(msg)
    table = table[table["outcome"].isin(traits)]
    predictors = _ordered(table["predictor"], _data.PREDICTORS)
    result = AnnData(np.empty((0, len(genes := np.unique(table["gene"])))), var=pd.DataFrame(index=genes.astype(str)))
    _data.check_key(result, key_added)
    options = resolve_flavor(
        "iprofun_from_stats", flavor, site_choice=site_choice, floor_effect_variance=floor_effect_variance
    )
    limits = {"tolerance": tolerance, "min_posterior": min_posterior, "max_efdr": max_efdr, "max_fwer": max_fwer}
    settings = calling_settings(
        flavor, rule, max_fdr, rng, limits, **options, max_prior_df=max_prior_df, last_update=last_update
    )
    calling = Calling.of(
        _each(direction, "predictor", predictors),
        _each(alternative_proportion, "outcome", traits),
        fwer_predictors,
        settings,
    )

    links = table[_data.PREDICTOR_KEYS].drop_duplicates().sort_values(_data.PREDICTOR_KEYS, ignore_index=True)
    units = pd.MultiIndex.from_frame(links)
    links = links.assign(kind=pd.Index(predictors).get_indexer(links["predictor"]), unit=np.arange(len(links)))
    fits, sites = _fits(table, traits, units), np.full((len(traits), len(units)), None, object)
    sites[_cells(table, traits, units)] = table["outcome_feature"].where(table["beta"].notna())
    null = None if permuted is None else _null(_data.statistics_table(permuted, "permuted"), traits, units)
    reasons = np.array([None, "no statistics given"], object)[np.isnan(fits.beta).astype(int)]
    tables, params = calling.run(fits, links, null, n_jobs=count_workers(n_jobs), sites=sites, reasons=reasons)
    store(result, key_added, tables, params | {"flavor": flavor, "samples": []})
    return result


def _ordered(names: pd.Series, usual: Sequence[str]) -> list[str]:
    """List the names, the usual ones first."""
    found = sorted(names.unique())
    if slashed := [name for name in found if "/" in name]:
        msg = f"The {names.name} {slashed[0]!r} cannot be saved with a '/' in its name. Rename it."
        raise ValueError(msg)
    return [name for name in usual if name in found] + [name for name in found if name not in usual]


def _each(setting: Any, kind: str, names: list[str]) -> dict[str, Any]:
    if not isinstance(setting, Mapping):
        return dict.fromkeys(names, setting)
    _data.check_named(kind, setting, names)
    return {name: setting.get(name) for name in names}


def _cells(table: pd.DataFrame, traits: list[str], units: pd.MultiIndex) -> tuple[Ints, Ints]:
    return pd.Index(traits).get_indexer(table["outcome"]), units.get_indexer(
        pd.MultiIndex.from_frame(table[_data.PREDICTOR_KEYS])
    )


def _fits(table: pd.DataFrame, traits: list[str], units: pd.MultiIndex) -> Fits:
    rows, columns = _cells(table, traits, units)
    known = (rows >= 0) & (columns >= 0) & table["beta"].notna().to_numpy()
    values = np.full((len(_FIELDS), len(traits), len(units)), np.nan)
    values[:, rows[known], columns[known]] = table.loc[known, list(_FIELDS)].to_numpy(np.float64).T
    return Fits.of(*values)


def _null(table: pd.DataFrame, traits: list[str], units: pd.MultiIndex) -> stats.Null:
    if "permutation" not in table:
        msg = "`permuted` needs a column `permutation` that numbers them."
        raise ValueError(msg)
    table = table[table["outcome"].isin(traits)]
    counts = table.groupby("outcome")["permutation"].nunique().reindex(traits, fill_value=0)
    # What is left out of a permutation would count as never passing in it.
    absent = units[~units.isin(pd.MultiIndex.from_frame(table[_data.PREDICTOR_KEYS]))].get_level_values("feature")
    if lacking := list(counts.index[counts == 0]) or list(absent):
        msg = f"`permuted` has no rows for {examples(lacking)}. It needs the predictors and outcomes of `statistics`."
        raise ValueError(msg)
    return stats.Null((_fits(own, traits, units) for _, own in table.groupby("permutation")), counts.tolist())
