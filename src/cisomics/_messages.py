"""The logger, warnings that point at the caller, and checks of arguments."""

import logging
import sys
import warnings
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher, get_close_matches
from importlib.util import find_spec
from numbers import Integral
from types import FrameType

logger = logging.getLogger("cisomics")
_MADE_BY = {"consensus": "consensus_cluster", "X_pca": "pca", "PCs": "pca", "X_mofa": "mofa", "LFs": "mofa"}
_MOST_CANDIDATES = 50
_EXTRAS = {"dask": '"dask[array,distributed]"', "data": "pooch rdata", "mofa": "mofapy2"}


def warn(message: str) -> None:
    """Warn, blaming the first frame outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("cisomics."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def require_extra(extra: str, *modules: str) -> None:
    """Say how to get an optional part, if one of the modules needed from it is missing."""
    if absent := [name for name in modules if find_spec(name) is None]:
        msg = (
            f"This needs {absent[0]}, from the `{extra}` extra. Install it with `pip install {_EXTRAS[extra]}`, "
            f'or with `pip install ".[{extra}]"` in a clone.'
        )
        raise ImportError(msg)


def examples(values: Iterable[object], limit: int = 3) -> str:
    """Quote the first few values."""
    values = list(values)
    shown = ", ".join(repr(str(value)) for value in values[:limit]) or "none"
    return shown + (f" and {len(values) - limit:,} more" if len(values) > limit else "")


def suggest(name: object, known: Iterable[object]) -> str:
    """Offer the nearest known names, or the tool that makes this one, or else list some."""
    by_lower, wanted = {str(value).lower(): str(value) for value in known}, str(name).lower()
    if wanted not in by_lower and str(name) in _MADE_BY:
        return f"Run `cisomics.tl.{_MADE_BY[str(name)]}` first."
    close = get_close_matches(wanted, by_lower, n=_MOST_CANDIDATES)
    if not close:
        return f"Available: {examples(by_lower.values(), 8)}."
    likeness = {own: SequenceMatcher(None, own, wanted).ratio() for own in close}
    best = sorted(by_lower[own] for own in close if likeness[own] == likeness[close[0]])
    return f"Did you mean {' or '.join(map(repr, best[:3]))}?"


def check_choice(argument: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value that is not one of the choices."""
    if value not in (choices := list(choices)):
        msg = f"`{argument}` must be one of {', '.join(map(repr, choices))}, not {value!r}."
        raise ValueError(msg)


def check_column(source: object, name: str, columns: Collection[str]) -> str:
    """Return the name, or refuse one that the table lacks."""
    if name not in columns:
        msg = f"{source} has no column {name!r}. {suggest(name, columns)}"
        raise KeyError(msg)
    return name


def check_count(argument: str, value: object, low: int, high: int = sys.maxsize) -> None:
    """Refuse anything but a whole number in [low, high]."""
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        bounds = f"of at least {low:,}" if high == sys.maxsize else f"from {low:,} to {high:,}"
        msg = f"`{argument}` must be a whole number {bounds}, not {value!r}."
        raise ValueError(msg)


def check_fractions(**values: float) -> None:
    """Refuse a threshold outside [0, 1], such as a percentage."""
    for argument, value in values.items():
        if not 0 <= value <= 1:
            msg = f"`{argument}` must lie between 0 and 1, not {value!r}."
            raise ValueError(msg)
