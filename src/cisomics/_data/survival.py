"""Survival as clinical tables spell it, a patient at a time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cisomics._data.covariates import check_finite
from cisomics._data.modality import Modality
from cisomics._messages import examples, logger

PATIENT = "patient"
_EVENTS = {
    **dict.fromkeys(("1", "dead", "deceased", "died", "death", "event", "true", "yes", "y"), 1.0),
    **dict.fromkeys(("0", "alive", "living", "censored", "false", "no", "n"), 0.0),
}
_UNKNOWN = (
    *("", "na", "n/a", "nan", "none", "null", ".", "-", "--", "'--", "?", "unknown", "missing", "pending"),
    *("not reported", "not available", "not applicable", "not evaluated", "discrepancy", "lost to follow-up"),
)


def survival_events(status: pd.Series) -> pd.Series:
    """Code an event as 1 and its absence as 0. An unknown status is missing, and any other code is refused."""
    # cBioPortal puts the code before its meaning, as in "1:Recurred/Progressed".
    words = _known_words(status).str.replace(r"^(\d+)(\.0+|\s*:.*)$", r"\1", regex=True)
    if len(unknown := words[~words.isin(_EVENTS)].unique()):
        msg = f"Column {status.name!r} has the codes {examples(unknown)}. Code death as 1 or 'Dead', else 0 or 'Alive'."
        raise ValueError(msg)
    return words.map(_EVENTS).astype(np.float64).reindex(status.index)


def outcomes(mod: Modality, time: Sequence[str], event: str, samples: pd.Index) -> pd.DataFrame:
    """Return `time` and `event` for those of the samples that have both.

    Of two `time` columns, the first is for those with the event and the second for the others.
    """
    if not 1 <= len(time) <= 2:
        msg = "`time` names one column, or two: the time of the event, and that of the last follow-up."
        raise ValueError(msg)
    events = survival_events(mod.column(event)[samples])
    given = [_times(mod.column(name)[samples]) for name in time]
    times = given[0].where(events == 1, given[-1])
    censored = times[events == 0]
    if len(censored) >= 3 and censored.isna().all() and times.notna().any():
        msg = (
            f"None of the {len(censored)} patients without an event has a time in {time[-1]!r}, so only deaths would "
            f"count. Name the column of follow-up too: `time=[{time[0]!r}, ...]`."
        )
        raise ValueError(msg)
    table = pd.DataFrame({"time": times, "event": events}).dropna()
    if not table["event"].any():
        msg = (
            f"Of the {len(samples)} samples of {mod}, {len(table)} have both {examples(time)} and {event!r}, and none "
            "of those has an event. Check that the clinical table's sample names match."
        )
        raise ValueError(msg)
    if len(table) < len(samples):
        logger.info(
            "Leaving out %d of %d samples for an unknown time or status.", len(samples) - len(table), len(samples)
        )
    return table.astype({"event": bool})


def patients_of(mod: Modality, samples: pd.Index) -> pd.Series:
    """Name each sample's patient. A sample of an unknown one stands for its own."""
    own = pd.Series(samples.to_numpy(object), samples)
    known = mod.find_column(PATIENT)
    return own if known is None else known[samples].astype(object).map(str, na_action="ignore").fillna(own)


def one_sample_a_patient(mod: Modality, samples: pd.Index) -> pd.Index:
    """Keep each patient's first sample by TCGA's code, which is the primary tumour, and then by name."""
    codes, ordered = mod.find_column("sample_code"), samples.sort_values()
    if codes is not None:
        ordered = codes[ordered].astype(object).map(str).sort_values(kind="stable").index
    is_repeat = patients_of(mod, ordered).duplicated().to_numpy()
    if is_repeat.any():
        logger.info("Counting each patient once: leaving out %s.", examples(ordered[is_repeat]))
    return ordered[~is_repeat].sort_values()


def _known_words(column: pd.Series) -> pd.Series:
    words = column.dropna().astype(object).map(lambda value: str(value).strip(" \t[]").lower()).astype(object)
    return words[~words.isin(_UNKNOWN)]


def _times(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    words = _known_words(column)
    times = pd.to_numeric(words, errors="coerce").astype(np.float64)
    if len(stray := words[times.isna()].unique()):
        msg = f"Column {column.name!r} has {examples(stray)}, but a time has to be a number, counted from diagnosis."
        raise ValueError(msg)
    check_finite(times, f"Column {column.name!r}")
    if (times < 0).any():
        msg = f"Column {column.name!r} is negative for {examples(times.index[times < 0])}. Make these missing."
        raise ValueError(msg)
    return times.reindex(column.index)
