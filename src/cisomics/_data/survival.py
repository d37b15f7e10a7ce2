"""Survival status as clinical tables spell it."""

import numpy as np
import pandas as pd

from cisomics._messages import examples

_EVENTS = {
    **dict.fromkeys(("1", "dead", "deceased", "died", "1:deceased", "true", "yes"), 1.0),
    **dict.fromkeys(("0", "alive", "living", "censored", "0:living", "false", "no"), 0.0),
    **dict.fromkeys(("unknown", "not reported", "lost to follow-up"), np.nan),
}


def survival_events(status: pd.Series) -> pd.Series:
    """Code death as 1 and survival as 0. An unknown status is missing, and any other code is refused."""
    words = status.dropna().astype(object).map(lambda value: str(value).strip().lower().removesuffix(".0"))
    if len(unknown := words[~words.isin(_EVENTS)].unique()):
        msg = f"Column {status.name!r} has the codes {examples(unknown)}. Code death as 1 or 'Dead', else 0 or 'Alive'."
        raise ValueError(msg)
    return words.map(_EVENTS).astype(np.float64).reindex(status.index)
