"""Names and numbers as labels that fit."""

from collections.abc import Iterable, Sequence
from textwrap import wrap
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    pass

LONGEST_NAME = 42
CHARACTER = 0.075  # inches, of a tick label


def short(names: Iterable[object], limit: int = LONGEST_NAME) -> list[str]:
    """Fit names to a length: drop the start and end that all the long ones share, then cut in the middle.

    Different names that would look alike are numbered.
    """
    texts = [" ".join(str(name).split()) for name in names]
    long = [text for text in dict.fromkeys(texts) if len(text) > limit]
    front, back = _shared_start(long), _shared_start([text[::-1] for text in long])
    labels: dict[str, str] = {}
    for text in long:
        start = max(0, min(front, len(text) - limit + 1))
        stop = min(len(text), max(len(text) - back, start + limit - 2))
        cut = "…" * (start > 0) + text[start:stop] + "…" * (stop < len(text))
        labels[text] = cut if len(cut) <= limit else f"{cut[: limit * 2 // 3]}…{cut[limit * 2 // 3 + 1 - limit :]}"
    cuts = pd.Series(labels, dtype=object)
    numbers = (cuts.groupby(cuts).cumcount() + 1)[cuts.duplicated(keep=False)]
    labels |= {str(text): f"{labels[str(text)]} #{number}" for text, number in numbers.items()}
    return [labels.get(text, text) for text in texts]


def _shared_start(texts: list[str]) -> int:
    return next((at for at, letters in enumerate(zip(*texts, strict=False)) if len(set(letters)) > 1), 0)


def name(text: object, limit: int = LONGEST_NAME) -> str:
    """Shorten one name."""
    return short([text], limit)[0]


def outcome_list(joined: object) -> str:
    """Spell iProFun's `rna+protein` for a reader."""
    return ", ".join(short(str(joined).split("+"), 14))


def heading(text: object, width: int = LONGEST_NAME) -> str:
    """Spread a long name over two lines."""
    return "\n".join(wrap(name(text, 2 * width), width))


def room_for(labels: Iterable[str]) -> float:
    """Return the inches that the longest label needs."""
    return CHARACTER * max(map(len, labels), default=0)


def room_for_slant(labels: Sequence[str], inches_each: float) -> float:
    """Return the added height that columns' labels need, which is none if they fit upright."""
    return 0.7 * room_for(labels) * (room_for(labels) > inches_each)


def pvalue_text(pvalue: float, symbol: str = "p") -> str:
    """Give a p-value to two figures."""
    if np.isnan(pvalue):
        return f"no {symbol}"
    return f"{symbol} < 1e-300" if pvalue < 1e-300 else f"{symbol} = {pvalue:{'.1e' if pvalue < 1e-3 else '#.2g'}}"
