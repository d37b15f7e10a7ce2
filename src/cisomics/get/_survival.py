"""The survival tool's results."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._stats import kaplan_meier

_KEYS = ["place", "cohort"]
_LEADING = ["feature", "level", "reference", "cohort", "hazard_ratio", "lower", "upper", "pvalue", "padj", "ph_pvalue"]


def survival(data: _data.Data, *, mod: str | None = None, key: str = "survival") -> pd.DataFrame:
    """Return each feature's Cox model and log-rank test.

    Parameters
    ----------
    data
        An object that :func:`cisomics.tl.survival` has run on.
    mod
        The modality; needed only if several have a result of their own.
    key
        The tool's `key_added`.

    Returns
    -------
    A row for each feature and cohort; for a categorical feature, one for each `level` but the `reference`.

    `hazard_ratio`, `lower`, `upper`, `coef`, `se`
        For a unit of the feature, or with `.attrs["standardize"]` a standard deviation, with 95% limits; and its
        logarithm, with the standard error.
    `pvalue`, `padj`
        Wald's test, adjusted over all rows.
    `ph_pvalue`, `ph_global_pvalue`
        Are hazards proportional, for the feature and for the whole model? If these are small, the ratio is an average
        over time. `ph_chisq` and `ph_global_chisq` are their statistics.
    `lr_pvalue`
        The likelihood-ratio test of the feature as a whole, against the covariates alone.
    `logrank_pvalue`, `logrank_padj`, `logrank_chisq`, `logrank_df`
        The test of the feature's groups, which takes no covariates.
    `n`, `n_events`
        The patients and events in the model.
    `converged`, `skipped`
        Whether the coefficient is finite, and why there is none.
    `concordance`, `wald`, `score`, `loglik`, `loglik_covariates`, `loglik_null`
        Of the whole model.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.survival(mdata, "subtype", time="time", event="event", covariates="age")
    >>> co.get.survival(mdata).query("hazard_ratio < 1")[["level", "reference"]].to_numpy().tolist()
    [['immune', 'basal'], ['luminal', 'basal']]
    """
    _, result = _data.find_result(data, "survival", key, mod)
    terms = _terms(result)
    models = _data.read_table(result["models"]).drop(columns="feature")
    table = terms[terms["variable"].isna()].merge(models, on=_KEYS, how="left").drop(columns=["variable", "place"])
    table.attrs["standardize"] = result["params"]["standardize"]
    return table[[*_LEADING, *table.columns.drop(_LEADING)]]


def survival_terms(
    data: _data.Data,
    feature: str | None = None,
    *,
    cohort: str | None = None,
    mod: str | None = None,
    key: str = "survival",
) -> pd.DataFrame:
    """Return every term of one Cox model, covariates included.

    Parameters
    ----------
    data, mod, key
        As for :func:`cisomics.get.survival`.
    feature, cohort
        Which model; needed only if there are several.

    Returns
    -------
    A row for each `variable` and `level`, the feature first, with the columns of :func:`cisomics.get.survival`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.survival(mdata, "subtype", time="time", event="event", covariates="age")
    >>> co.get.survival_terms(mdata)["variable"].tolist()
    ['subtype', 'subtype', 'age']
    """
    _, result = _data.find_result(data, "survival", key, mod)
    table = _one_model(_terms(result), feature, cohort).sort_values("variable", key=pd.notna, kind="stable")
    table = table.assign(variable=table["variable"].fillna(table["feature"])).drop(columns=["place", "padj"])
    leading = ["variable", *(name for name in _LEADING if name in table)]
    return table[[*leading, *table.columns.drop(leading)]].reset_index(drop=True)


def survival_groups(
    data: _data.Data,
    feature: str | None = None,
    *,
    cohort: str | None = None,
    mod: str | None = None,
    key: str = "survival",
) -> pd.DataFrame:
    """Return the groups that one log-rank test compared.

    Parameters
    ----------
    data, feature, cohort, mod, key
        As for :func:`cisomics.get.survival_terms`.

    Returns
    -------
    A row for each `group`: `n`, `n_events`, the events `expected` if groups do not differ, and the `median` time with
    its 95% limits `median_lower` and `median_upper`, missing where the curve does not fall to a half.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.survival(mdata, "subtype", time="time", event="event", covariates="age")
    >>> co.get.survival_groups(mdata).nsmallest(1, "median")["group"].item()
    'basal'
    """
    _, result = _data.find_result(data, "survival", key, mod)
    groups = _one_model(_data.read_table(result["groups"]), feature, cohort)
    curves = list(_curves(result, groups))
    medians = {
        name: [kaplan_meier.median(own["time"], own[column]) for own in curves]
        for name, column in (("median", "survival"), ("median_lower", "lower"), ("median_upper", "upper"))
    }
    return groups[["feature", "cohort", "group", "n", "n_events", "expected"]].assign(**medians)


def survival_curves(
    data: _data.Data,
    feature: str | None = None,
    *,
    cohort: str | None = None,
    mod: str | None = None,
    key: str = "survival",
) -> pd.DataFrame:
    """Return the Kaplan-Meier curves of one feature's groups.

    Parameters
    ----------
    data, feature, cohort, mod, key
        As for :func:`cisomics.get.survival_terms`.

    Returns
    -------
    A row for each `group` and `time`: `n_risk`, `n_event`, `n_censor`, `survival`, Greenwood's `se_log_survival`, and
    the 95% limits `lower` and `upper` made from it. `.attrs["time"]` names the column of times.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.survival(mdata, "subtype", time="time", event="event", covariates="age")
    >>> bool(co.get.survival_curves(mdata).query("group == 'basal'")["survival"].is_monotonic_decreasing)
    True
    """
    _, result = _data.find_result(data, "survival", key, mod)
    groups = _one_model(_data.read_table(result["groups"]), feature, cohort)
    curves = zip(groups["group"], _curves(result, groups), strict=True)
    table = pd.concat([pd.DataFrame({"group": name} | own) for name, own in curves], ignore_index=True)
    table.attrs["time"] = result["params"]["time"][0]
    return table


def _terms(result: Mapping[str, Any]) -> pd.DataFrame:
    table = _data.read_table(result["terms"])
    coef, margin = table["coef"], kaplan_meier.Z_95 * table["se"]
    with np.errstate(over="ignore"):
        return table.assign(hazard_ratio=np.exp(coef), lower=np.exp(coef - margin), upper=np.exp(coef + margin))


def _one_model(table: pd.DataFrame, feature: str | None, cohort: str | None) -> pd.DataFrame:
    table = _data.choose(_data.choose(table, "feature", feature), "cohort", cohort)
    return table[table["place"] == table["place"].iloc[0]].reset_index(drop=True)


def _curves(result: Mapping[str, Any], groups: pd.DataFrame) -> Iterator[dict[str, np.ndarray]]:
    patients = _data.read_table(result["patients"])
    is_in_cohort = patients["cohort"].isin(groups["cohort"]).to_numpy()
    for place, code in zip(groups["place"], groups["code"], strict=True):
        own = patients[is_in_cohort & (result["membership"][place] == code)]
        yield kaplan_meier.curve(own["time"].to_numpy(), own["event"].to_numpy())
