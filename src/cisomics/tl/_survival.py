"""The survival tool."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import get_args

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import CACHED_FEATURES, count_workers, single_threaded_blas
from cisomics._messages import check_choice, check_count, examples, logger, warn
from cisomics._stats import cox
from cisomics._stats.multiple_testing import CORRECTIONS, Correction
from cisomics._types import Floats, Ints
from cisomics.tl._survival_tables import MOST_GROUPS, Cohort, Settings, Tables


def survival(
    data: _data.Data,
    features: str | Sequence[str] | None = None,
    *,
    time: str | Sequence[str],
    event: str,
    covariates: str | Sequence[str] | None = None,
    strata: str | None = None,
    cohort: str | None = None,
    standardize: bool = False,
    quantiles: int | None = None,
    extremes: bool = False,
    correction: Correction = "bh",
    ties: cox.Ties = "efron",
    ph_transform: cox.Transform = "km",
    n_components: int = 10,
    mod: str | None = None,
    layer: str | None = None,
    mask_obs: _data.Mask = None,
    n_jobs: int | None = None,
    key_added: str = "survival",
    copy: bool = False,
) -> _data.Data | None:
    """Relate each feature to survival, by a Cox model and by the log-rank test of groups made from it.

    A patient counts once, with the primary tumour or else the first sample by name. Each fit uses the patients who
    have the time, the status, the covariates and the feature.

    Parameters
    ----------
    data
        A MuData or an AnnData, such as that of :func:`cisomics.get.cocoa_signal` or :func:`cisomics.get.dm_values`.
    features
        Names of features, columns of `.obs`, or keys of `.obsm` such as `"X_pca"`; by default all features. Each
        label of a categorical column is compared with its first.
    time
        The column of time to the event or to the last follow-up, in any unit. Or two columns, one for each.
    event
        The column of status: 1 or 0, `Dead` or `Alive`, `1:DECEASED` or `0:LIVING`, and the like. Unknown is missing.
    covariates
        Columns of `.obs` to adjust for. A cohort does without one that is constant or wholly missing in it.
    strata
        A column of `.obs` whose groups each have their own baseline hazard, in both tests.
    cohort
        A column of `.obs`, such as the cancer type: fit each of its groups apart.
    standardize
        Give the hazard ratios of numbers for a standard deviation within the cohort, not for a unit.
    quantiles
        Into how many groups of equal size a numeric feature is cut. By default two, but up to five distinct values
        are each a group. Equal values stay together.
    extremes
        Compare only the lowest and the highest of those groups.
    correction
        `"bh"` or `"holm"`, over all features and cohorts.
    ties
        Efron's or Breslow's likelihood for tied times.
    ph_transform
        The scale of time in the test of proportional hazards, as in R's `cox.zph`.
    n_components
        How many columns of an embedding to use.
    mod
        The modality, or `"dm_values"`; by default methylation, or else the one that has the features.
    layer
        A layer to use in place of `.X`.
    mask_obs
        The samples to use, in place of the tumours.
    n_jobs
        Threads; by default all cores.
    key_added
        Where results are stored.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    `None`, or the copy. Writes `models`, `terms`, `groups`, `patients` and `membership` to `data.uns[key_added]`. Read
    them with :func:`cisomics.get.survival`, `survival_terms`, `survival_groups` and `survival_curves`.

    Notes
    -----
    Where a coefficient has no bound, as when a group has no event, R gives a Wald p-value near 1 however strong the
    effect. Here `converged` is false, and the p-value is that of the likelihood ratio.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.survival(mdata, ["age", "sex"], time="time", event="event", covariates="subtype")
    >>> co.get.survival(mdata).query("padj < 0.05")["feature"].tolist()
    ['age']
    """
    data = _data.editable(data, copy=copy)
    _data.check_key_is_free(data, key_added, "survival")
    check_choice("correction", correction, CORRECTIONS)
    check_choice("ties", ties, get_args(cox.Ties))
    check_choice("ph_transform", ph_transform, get_args(cox.Transform))
    check_count("quantiles", 2 if quantiles is None else quantiles, 2, MOST_GROUPS)
    check_count("n_components", n_components, 1)
    settings, workers = Settings(standardize, quantiles, extremes, ties, ph_transform), count_workers(n_jobs)
    times, adjusting = _data.as_names(time), _data.as_names(covariates)
    beside = [*times, event, *adjusting, *_data.as_names(strata), *_data.as_names(cohort)]
    variables = _data.find_variables(data, features, mod, beside, n_components=n_components)
    signal = variables.mod
    outcomes = _data.outcomes(signal, times, event, variables.measured(_data.default_samples(signal, mask_obs)))
    if ph_transform == "log" and (outcomes["event"] & (outcomes["time"] == 0)).any():
        msg = 'Some events are at time 0, which has no logarithm. Use another `ph_transform` than "log".'
        raise ValueError(msg)

    cohorts = _cohorts(signal, outcomes, adjusting, strata, cohort)
    typed = {name: _data.numbers_or_groups(own[outcomes.index]) for name, own in variables.columns.items()}
    variables = replace(variables, columns=typed)
    with single_threaded_blas():
        fitted = [Tables.join(list(_fit(variables, own, settings, layer, workers))) for own in cohorts]
    models, terms, groups = (
        _named([getattr(own, name) for own in fitted], variables.names, [own.label for own in cohorts])
        for name in ("models", "terms", "groups")
    )
    adjust, is_feature = CORRECTIONS[correction], terms["variable"].isna()
    terms.loc[is_feature, "padj"] = adjust(terms.loc[is_feature, "pvalue"].to_numpy())
    models["logrank_padj"] = adjust(models["logrank_pvalue"].to_numpy())
    if not terms["padj"].notna().any():
        warn(f"No feature could be fitted: {examples(terms.loc[is_feature, 'skipped'].unique())}.")

    patients = pd.concat([own.outcomes.assign(cohort=own.label) for own in cohorts]).rename_axis("sample").reset_index()
    params = asdict(settings) | {"time": times, "event": event, "covariates": adjusting, "strata": strata}
    params |= {"cohort": cohort, "correction": correction, "mod": signal.name, "layer": layer}
    tables = {"models": models, "terms": terms, "groups": groups, "patients": patients}
    membership = np.hstack([own.membership for own in fitted])
    params["samples"] = pd.Index(patients["sample"])
    _data.store_result(data, key_added, tool="survival", params=params, membership=membership, **tables)
    logger.info(
        "Survival: %d features, %d patients, %d events. See uns[%r].",
        *(len(variables.names), len(patients), patients["event"].sum(), key_added),
    )
    return data if copy else None


def _cohorts(
    signal: _data.Modality, outcomes: pd.DataFrame, covariates: list[str], strata: str | None, column: str | None
) -> list[Cohort]:
    codes = pd.Series(0, outcomes.index) if strata is None else _data.labelled(signal, strata, outcomes.index).cat.codes
    cohorts, samples = [], codes.index
    columns = {name: _data.numbers_or_groups(signal.column(name)[samples]) for name in covariates}
    for label, members in _data.cohorts(signal, column, samples).items():
        available = {name: own for name, own in columns.items() if own[members].notna().any() or own.isna().all()}
        if len(available) < len(columns):
            warn(f"Cohort {label!r} has no values of {examples(sorted(columns.keys() - available))}, and does without.")
        complete = pd.DataFrame(available, members).dropna().index
        if len(complete) < len(members):
            logger.info(
                "Leaving out %d of %d samples for missing covariates.", len(members) - len(complete), len(members)
            )
        if len(patients := _data.one_sample_a_patient(signal, complete)):
            design = _data.coded_terms(available, patients)
            cohorts.append(Cohort(label, outcomes.loc[patients], design, codes[patients].to_numpy()))
        elif column is not None:
            warn(f"Cohort {label!r} is left out: none of its patients has every covariate.")
    if not cohorts:
        msg = f"None of the {len(samples)} samples with survival data has every covariate ({examples(covariates, 8)})."
        raise ValueError(msg)
    return cohorts


def _fit(
    variables: _data.Variables, cohort: Cohort, settings: Settings, layer: str | None, n_jobs: int
) -> Iterator[Tables]:
    patients = cohort.outcomes.index
    for name, column in variables.columns.items():
        place, values = variables.names.get_indexer(pd.Index([name])), _data.numbers_or_levels(column[patients])
        if isinstance(values.dtype, pd.CategoricalDtype):
            yield Tables.of_labels(place, values, cohort, settings)
        else:
            yield Tables.of_numbers(place, values.to_numpy()[None], cohort, settings)

    def work(values: Floats, own: Ints) -> Tables:
        return Tables.of_numbers(own, np.ascontiguousarray(values.T, np.float64), cohort, settings)

    if len(places := variables.feature_places):
        matrix = variables.mod.matrix(patients, layer).select(columns=variables.positions)
        yield from matrix.map(work, given=places.__getitem__, n_jobs=n_jobs, label="Survival", width=CACHED_FEATURES)


def _named(tables: list[pd.DataFrame], features: pd.Index, cohorts: list[str | None]) -> pd.DataFrame:
    """Stack the cohorts' tables, by feature and then cohort."""
    table = pd.concat([own.assign(cohort=label) for own, label in zip(tables, cohorts, strict=True)])
    table = table.sort_values("place", kind="stable", ignore_index=True)
    return table.assign(feature=features[table["place"]])
