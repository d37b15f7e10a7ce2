"""Survival fits of some features in one cohort, as the tables that are stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from cisomics import _data
from cisomics._stats import cox
from cisomics._stats.kaplan_meier import log_rank
from cisomics._types import Floats, Ints

MOST_GROUPS = 100
_FEW_VALUES = 5


@dataclass(frozen=True)
class Settings:
    """The choices that `tl.survival` documents."""

    standardize: bool
    quantiles: int | None
    extremes: bool
    ties: cox.Ties
    ph_transform: cox.Transform


@dataclass(frozen=True)
class Cohort:
    """Patients' `time` and `event`, their coded covariates, and their strata."""

    label: str | None
    outcomes: pd.DataFrame
    covariates: pd.DataFrame
    strata: Ints

    @property
    def arrays(self) -> tuple[Floats, np.ndarray, Ints]:
        """Time, event and stratum."""
        return self.outcomes["time"].to_numpy(), self.outcomes["event"].to_numpy(), self.strata


@dataclass(frozen=True)
class Tables:
    """A row for each feature's model, term and group, by the feature's `place`; and features x patients of groups."""

    models: pd.DataFrame
    terms: pd.DataFrame
    groups: pd.DataFrame
    membership: Ints

    @classmethod
    def of_numbers(cls, places: Ints, values: Floats, cohort: Cohort, settings: Settings) -> Self:
        """Fit features x patients."""
        values = np.where(np.isfinite(values), values, np.nan)
        membership, labels = _groups(values, settings)
        values = _standardised(values) if settings.standardize else values
        return cls._fitted(places, values[:, None], [("", "")], membership, labels, cohort, settings)

    @classmethod
    def of_labels(cls, places: Ints, column: pd.Series, cohort: Cohort, settings: Settings) -> Self:
        """Fit one categorical column."""
        levels = list(map(str, column.cat.categories))
        # With one label there is nothing to compare, which a constant says.
        fitted = column if len(levels) > 1 else 1.0 * column.cat.codes.where(column.notna())
        terms = _data.coded_terms({"": fitted}, column.index)
        if len(levels) > MOST_GROUPS:
            msg = f"Column {column.name!r} has {len(levels):,} labels, and the limit is {MOST_GROUPS}. Join some."
            raise ValueError(msg)
        membership, labels = column.cat.codes.to_numpy(np.int8)[None], np.array([levels or [""]], dtype=object)
        values = terms.to_numpy(np.float64).T[None]
        return cls._fitted(places, values, list(terms.columns.droplevel(0)), membership, labels, cohort, settings)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Put several features' tables together, with the rows of `membership` in order of place."""
        models, terms, groups = (
            pd.concat(getattr(own, name) for own in parts) for name in ("models", "terms", "groups")
        )
        return cls(
            models, terms, groups, np.vstack([own.membership for own in parts])[np.argsort(models["place"].to_numpy())]
        )

    @classmethod
    def _fitted(
        cls,
        places: Ints,
        values: Floats,
        levels: list[Any],
        membership: Ints,
        labels: np.ndarray,
        cohort: Cohort,
        settings: Settings,
    ) -> Self:
        terms = np.array([*cohort.covariates.columns, *((None, *pair) for pair in levels)], dtype=object)
        variable_of = pd.factorize(terms[:, 0], use_na_sentinel=False)[0]
        options = {"ties": settings.ties, "transform": settings.ph_transform}
        covariates = cohort.covariates.to_numpy(copy=True)
        if settings.standardize:
            is_number = terms[: covariates.shape[1], 1] == ""
            covariates[:, is_number] = _standardised(covariates[:, is_number].T).T
        fits = cox.fit(values, covariates, variable_of, *cohort.arrays, **options)  # type: ignore[arg-type]
        summaries = dict(zip(cox.SUMMARIES, fits.summaries.T, strict=True))
        is_own = variable_of == variable_of[-1]
        gain = 2 * (summaries["loglik"] - summaries["loglik_covariates"])
        by_ratio = _chisq_pvalue(gain, np.isfinite(fits.coef[:, is_own]).sum(axis=1))
        expected, logrank_chisq, logrank_df = log_rank(membership, *cohort.arrays)
        ph_pvalue = _chisq_pvalue(fits.ph_chisq, fits.ph_df)
        models = pd.DataFrame(
            {"place": places, **summaries, "lr_pvalue": by_ratio}
            | {"ph_global_chisq": fits.ph_chisq[:, -1], "ph_global_pvalue": ph_pvalue[:, -1]}
            | {"logrank_chisq": logrank_chisq, "logrank_df": logrank_df}
            | {"logrank_pvalue": _chisq_pvalue(logrank_chisq, logrank_df)}
        ).astype({"n": np.int64, "n_events": np.int64})

        # If the first level is the one without a bound, all the others move together and no Wald test holds.
        se = np.where(fits.unbounded, np.inf, fits.se)
        pvalue = np.where(fits.unbounded, np.nan, 2 * special.ndtr(-np.abs(fits.coef / se)))
        pvalue = np.where(fits.unbounded & is_own & (is_own.sum() == 1), by_ratio[:, None], pvalue)
        reasons = np.array([None, "constant, or explained by the covariates", "no events", "no values"], dtype=object)
        by_term = {
            "place": places[:, None],
            "variable": terms[:, 0],
            "level": np.where(terms[:, 1] == "", np.nan, terms[:, 1]),
            "reference": np.where(terms[:, 2] == "", np.nan, terms[:, 2]),
            "coef": fits.coef,
            "se": se,
            "pvalue": pvalue,
            "ph_chisq": fits.ph_chisq[:, variable_of],
            "ph_pvalue": np.where(fits.unbounded, np.nan, ph_pvalue[:, variable_of]),
            "converged": np.isfinite(fits.coef) & ~fits.unbounded,
            "skipped": reasons[
                np.isnan(fits.coef) * (1 + (summaries["n_events"] == 0) + (summaries["n"] == 0))[:, None]
            ],
        }
        is_member = membership[:, None] == np.arange(expected.shape[1])[:, None]
        by_group = {
            "place": places[:, None],
            "code": np.arange(expected.shape[1]),
            "group": labels[:, : expected.shape[1]],
            "n": is_member.sum(axis=2),
            "n_events": (is_member & cohort.arrays[1]).sum(axis=2),
            "expected": expected,
        }
        groups = _long(by_group)
        return cls(models, _long(by_term), groups[groups["n"] > 0], membership)


def _standardised(rows: Floats) -> Floats:
    """Divide each row that varies by its standard deviation."""
    spread = np.ma.masked_invalid(rows).std(axis=1, ddof=1).filled(0)
    return rows / np.where(spread > 0, spread, 1)[:, None]


def _long(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    return pd.DataFrame(dict(zip(columns, map(np.ravel, np.broadcast_arrays(*columns.values())), strict=True)))


def _chisq_pvalue(statistic: Floats, df: np.ndarray) -> Floats:
    return np.where(df > 0, special.chdtrc(np.maximum(df, 1), np.maximum(statistic, 0)), np.nan)


def _groups(values: Floats, settings: Settings) -> tuple[Ints, np.ndarray]:
    """Return features x patients of groups, from 0 and -1 for none, and features x groups of their labels."""
    count, ordered, is_known = settings.quantiles or 2, np.sort(values, axis=1), ~np.isnan(values)
    last = np.maximum(is_known.sum(axis=1, keepdims=True) - 1, 0)
    cuts = np.take_along_axis(ordered, last * np.arange(1, count + 1) // count, axis=1)
    # As in `pandas.qcut`, a value on a cut belongs to the lower group, unless that would leave the highest empty.
    membership = (values[:, None] > cuts[:, :-1, None]).sum(axis=1, dtype=np.int8)
    membership[values == cuts[:, -1:]], membership[~is_known] = count - 1, -1
    names = (
        ["low", "high"] if count == 2 else ["Q1 (low)", *(f"Q{group}" for group in range(2, count)), f"Q{count} (high)"]
    )
    labels = np.full((len(values), max(count, _FEW_VALUES)), None, dtype=object)
    labels[:, :count] = names
    if settings.quantiles is None:
        n_distinct = (np.diff(ordered, axis=1) > 0).sum(axis=1) + 1
        for row in np.flatnonzero(n_distinct <= _FEW_VALUES):
            distinct, membership[row, is_known[row]] = np.unique(values[row, is_known[row]], return_inverse=True)
            spellings = ([f"{value:.{digits}g}" for value in distinct] for digits in (3, 6, 17))
            labels[row, : len(distinct)] = next(texts for texts in spellings if len(set(texts)) == len(texts))
    if settings.extremes:
        lowest = np.where(is_known, membership, MOST_GROUPS).min(axis=1, keepdims=True)
        membership[(membership != lowest) & (membership != membership.max(axis=1, keepdims=True))] = -1
    return membership, labels
