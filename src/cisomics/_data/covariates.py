"""Sample columns as numbers."""

from collections.abc import Iterable, Mapping, Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd

from cisomics._data.modality import Modality
from cisomics._messages import examples, logger


def as_names(names: str | Iterable[str] | None) -> list[str]:
    """Make a list, without repeats, of one name or several."""
    listed = [] if names is None else [names] if isinstance(names, str) else list(names)
    if nested := [name for name in listed if isinstance(name, list | set | np.ndarray | pd.Index | pd.Series)]:
        msg = f"One name is needed here, not a list ({examples(nested[0])}). Call this once for each."
        raise TypeError(msg)
    return list(dict.fromkeys(listed))


def numbers_or_levels(column: pd.Series) -> pd.Series:
    """Return a column as floats, or as a categorical of the levels that occur."""
    if isinstance(column.dtype, pd.CategoricalDtype) and not _mostly_numbers_as_text(column):
        return column.cat.remove_unused_categories()
    column = column.astype(object).infer_objects()
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.infer_dtype(column) in _NUMERIC_KINDS:
        numbers = pd.to_numeric(column).astype(np.float64)
    elif _mostly_numbers_as_text(column):
        numbers = pd.to_numeric(column, errors="coerce").astype(np.float64)
        if len(stray := column[numbers.isna() & column.notna()].unique()):
            msg = f"Column {column.name!r} mixes numbers with text ({examples(stray)}). Make the text missing values."
            raise ValueError(msg)
    else:
        return column.astype("category")
    check_finite(numbers, f"Column {column.name!r}")
    return numbers


def check_finite(values: pd.Series, subject: str) -> None:
    """Refuse infinite values, naming their samples."""
    if (infinite := np.isinf(values)).any():
        msg = f"{subject} is infinite for {examples(values.index[infinite])}. Make these missing."
        raise ValueError(msg)


_NUMERIC_KINDS = ("boolean", "integer", "floating", "mixed-integer-float", "empty")


def _mostly_numbers_as_text(column: pd.Series) -> bool:
    """Recognise a measurement that a stray word has turned into text, which would be coded as many groups."""
    levels = pd.Series(column.dropna().unique(), dtype=object)
    parsed = pd.to_numeric(levels, errors="coerce").notna()
    is_labels = isinstance(column.dtype, pd.CategoricalDtype) and parsed.all()
    return len(levels) > 10 and parsed.mean() > 0.8 and not is_labels


def check_groups(column: pd.Series) -> None:
    """Refuse a categorical that is an identifier rather than a grouping, or that spells one group in two ways."""
    if (n_levels := len(column.cat.categories)) > max(2, 0.8 * column.notna().sum()):
        msg = (
            f"Column {column.name!r} has {n_levels} different labels for {column.notna().sum()} samples "
            f"({examples(column.cat.categories)}), so it cannot group them. Use numbers, or fewer groups."
        )
        raise ValueError(msg)
    check_spelling(column)


def check_spelling(column: pd.Series) -> None:
    """Refuse labels that differ only in letter case, spaces, a last full stop or Unicode form."""
    labels = pd.Series([label for label in column.dropna().unique() if isinstance(label, str)], dtype=object)
    plain = labels.map(lambda label: " ".join(normalize("NFKC", label).casefold().rstrip(". ").split()))
    # Where nothing else tells the labels apart, as for genotypes AA, Aa and aa, the case is meant.
    if (is_repeat := plain.duplicated()).any() and not is_repeat[1:].all():
        msg = (
            f"Column {column.name!r} has the labels {examples(labels[plain == plain[is_repeat].iloc[0]])}, which would "
            "be different groups. Spell them alike or, if they do differ, rename one."
        )
        raise ValueError(msg)


def covariate_columns(mods: Sequence[Modality], names: Sequence[str], samples: pd.Index) -> pd.DataFrame:
    """Take each column from the first modality that can supply it."""
    return pd.DataFrame({name: _first_column(mods, name).reindex(samples) for name in names}, index=samples)


def covariate_matrix(mods: Sequence[Modality], names: Sequence[str], samples: pd.Index) -> pd.DataFrame:
    """Code the covariates as numbers, for those of the samples that have them all."""
    columns = covariate_columns(mods, names, samples)
    complete = columns.dropna()
    if len(complete) < len(samples):
        counts = ", ".join(f"{name!r} in {n}" for name, values in columns.items() if (n := values.isna().sum()))
        if not len(complete):
            msg = f"None of the {len(samples)} samples of {mods[0]} has every covariate. Missing: {counts}."
            raise ValueError(msg)
        logger.info(
            "Leaving out %d samples of %s for missing covariates: %s.", len(samples) - len(complete), mods[0], counts
        )
    return coded_terms({name: numbers_or_groups(complete[name]) for name in names}, complete.index)


def numbers_or_groups(column: pd.Series) -> pd.Series:
    """Return a column as floats, or as a categorical that is no identifier."""
    if isinstance((column := numbers_or_levels(column)).dtype, pd.CategoricalDtype):
        check_groups(column)
    return column


def coded_terms(columns: Mapping[str, pd.Series], samples: pd.Index) -> pd.DataFrame:
    """Code floats and categoricals for a regression, with a term for each level that occurs, against the first.

    A term is named by its column, level and reference. For numbers, the last two are empty.
    """
    terms: dict[tuple[str, str, str], pd.Series] = {}
    for name, whole in columns.items():
        if isinstance((column := whole[samples]).dtype, pd.CategoricalDtype):
            levels = column.cat.remove_unused_categories().cat.categories
            terms |= {(name, str(own), str(levels[0])): (column == own).where(column.notna()) for own in levels[1:]}
        else:
            terms[name, "", ""] = column
    values = np.array(list(terms.values()), np.float64).reshape(len(terms), len(samples)).T
    return pd.DataFrame(values, samples, pd.MultiIndex.from_tuples(terms, names=["variable", "level", "reference"]))


def _first_column(mods: Sequence[Modality], name: str) -> pd.Series:
    return next((mod for mod in mods if mod.find_column(name) is not None), mods[0]).column(name)


def strata_codes(mod: Modality, name: str | None, samples: pd.Index) -> np.ndarray:
    """Give each group of a column a number. Samples without a label form a group of their own."""
    if name is None:
        return np.zeros(len(samples), np.int64)
    return as_groups(mod.column(name)[samples]).cat.codes.to_numpy(np.int64)


def as_groups(column: pd.Series) -> pd.Series:
    """Return any column, numbers included, as a categorical of the groups that occur."""
    check_groups(groups := column.astype("category").cat.remove_unused_categories())
    return groups
