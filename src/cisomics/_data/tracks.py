"""Anything that describes samples, by the name that a user gives it in a plot."""

import numpy as np
import pandas as pd
from anndata import AnnData

from cisomics._data.covariates import numbers_or_levels
from cisomics._data.drivers import check_dm_values, stands_for_dm_values
from cisomics._data.methylmix import find_fit, modality_or_dm_values, names_dm_values
from cisomics._data.modality import Data, check_data, modality
from cisomics._genome import gene_links
from cisomics._messages import suggest

_MOST_LEVELS = 5


def dm_table(data: Data, key: str, mod: str | None, cohort: str | None) -> AnnData:
    """Return the drivers' DM-values: a result's, or the AnnData itself if it has none."""
    if isinstance(data, AnnData) and cohort is None and stands_for_dm_values(data, key):
        own = modality(data, "")
        check_dm_values(own.matrix(own.samples, None), "An AnnData without a result has to hold DM-values", "methylmix")
        return data
    if not (table := find_fit(data, key, mod, cohort).dm_values()).n_vars * table.n_obs:
        msg = f"There are no DM-values: the result has {table.n_vars} drivers and {table.n_obs} samples."
        raise ValueError(msg)
    return table


def feature_labels(table: AnnData) -> np.ndarray:
    """Name each feature by its first gene too, unless its own name has that."""
    genes = gene_links(pd.DataFrame(table.var)).drop_duplicates("position").set_index("position")["gene"]
    return np.array(
        [
            name if (gene := genes.get(place, "")) in name else f"{gene} {name}"
            for place, name in enumerate(table.var_names)
        ],
        object,
    )


def are_differences(table: AnnData) -> bool:
    """Say whether a table of states has DM-values. Without a reference, it has their means."""
    return "direction" not in table.var or not np.all(table.var["direction"] == "none")


def state_names(dm_values: np.ndarray, *, has_reference: bool) -> list[str]:
    """Describe states by their DM-values, or else their means."""
    if not has_reference:
        return [f"Mean {value:.2f}" for value in dm_values]
    return [f"{'Hyper' if value > 0 else 'Hypo'}, {value:+.2f}" if value else "As reference" for value in dm_values]


def sample_variable(data: Data, name: str, dm: AnnData | None = None) -> pd.Series:
    """Return a sample column, a `modality:feature`, or a driver's states, on the samples of any `dm`."""
    assays = dict(getattr(check_data(data), "mod", {}))
    holder = next((own for own in (dm, data, *assays.values()) if own is not None and name in own.obs), None)
    if holder is not None:
        column = numbers_or_levels(holder.obs[name])
    elif (measured := feature_values(data, name)) is not None:
        column = measured
    else:
        column = _states(data, name, dm)
    if not isinstance(column.dtype, pd.CategoricalDtype) and column.nunique() <= _MOST_LEVELS:
        levels = column.astype("category")
        column = levels.cat.rename_categories([f"{level:.12g}" for level in levels.cat.categories])
    column = column.rename(name) if dm is None else column.reindex(dm.obs_names).rename(name)
    return column.cat.remove_unused_categories() if isinstance(column.dtype, pd.CategoricalDtype) else column


def feature_values(data: Data, name: str) -> pd.Series | None:
    """Return the values of a `modality:feature`, or `None` for a name of another form."""
    prefix, _, feature = name.partition(":")
    is_dm = names_dm_values(data, prefix)
    if not feature or not (is_dm or prefix in getattr(data, "mod", ())):
        return None
    own = modality_or_dm_values(data, prefix)
    if is_dm and (values := driver_values(own.adata, feature)) is not None:
        return values
    if not len(found := np.flatnonzero(own.adata.var_names == feature)[:1]):
        msg = f"There is no feature {feature!r} in {own}. {suggest(feature, own.adata.var_names[:100_000])}"
        raise KeyError(msg)
    return pd.Series(own.matrix(own.samples, None).select(columns=found).read()[:, 0], own.samples, np.float64)


def driver_values(dm: AnnData, name: str) -> pd.Series | None:
    """Return a driver's DM-values, if there is one of this name or gene."""
    links = gene_links(pd.DataFrame(dm.var))
    found = np.r_[np.flatnonzero(dm.var_names == name)[:1], links.loc[links["gene"] == name, "position"]]
    if not len(found):
        return None
    own = modality(dm, "")
    values = own.matrix(own.samples, None).select(columns=found).read()
    # Of a gene's drivers, the one that tells samples apart the most.
    best = 0 if name in dm.var_names else int(pd.DataFrame(values).var().fillna(0).argmax())
    return pd.Series(values[:, best], own.samples)


def named_driver(data: Data, name: str, dm: AnnData | None, known: list[str]) -> tuple[pd.Series, AnnData]:
    """Return a driver's DM-values and their table, for a name that is none of the `known` sample columns."""
    try:
        dm = dm_table(data, "methylmix", None, None) if dm is None else dm
    except (KeyError, ValueError):
        msg = f"There is no column {name!r} in `.obs`, and there are no DM-values. {suggest(name, known)}"
        raise KeyError(msg) from None
    if (values := driver_values(dm, name)) is None:
        drivers = [*gene_links(pd.DataFrame(dm.var))["gene"], *dm.var_names]
        msg = f"{name!r} is neither a column of `.obs` nor a driver. {suggest(name, [*known, *drivers])}"
        raise KeyError(msg)
    return values, dm


def _states(data: Data, name: str, dm: AnnData | None) -> pd.Series:
    values, dm = named_driver(data, name, dm, list(data.obs.columns))
    levels = np.unique(values.dropna())
    names = pd.Series(state_names(levels, has_reference=are_differences(dm)), levels)
    return values.map(names).astype(pd.CategoricalDtype(names.unique().tolist(), ordered=True))
