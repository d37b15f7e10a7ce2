"""Find which of a cohort's methylation and copy-number differences do something."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cisomics._version import __version__

if TYPE_CHECKING:
    from cisomics import datasets, get, io, pl, pp, tl
    from cisomics._genome import RegionSets

__all__ = ["RegionSets", "__version__", "datasets", "get", "io", "pl", "pp", "tl"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `cisomics --help` does not wait for pandas and numba.
    if name == "RegionSets":
        return import_module("cisomics._genome").RegionSets
    if name in __all__:
        return import_module(f"cisomics.{name}")
    msg = f"module 'cisomics' has no attribute {name!r}"
    raise AttributeError(msg)


def __dir__() -> list[str]:
    return __all__
