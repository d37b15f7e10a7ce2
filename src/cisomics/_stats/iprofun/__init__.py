"""iProFun: joint regressions, pattern posteriors, error rates and calls."""

from cisomics._stats.iprofun.analysis import Results, Settings, Shuffle, analyse
from cisomics._stats.iprofun.calls import Direction
from cisomics._stats.iprofun.design import Design, Trait
from cisomics._stats.iprofun.patterns import pattern_matrix

__all__ = [
    "Design",
    "Direction",
    "Results",
    "Settings",
    "Shuffle",
    "Trait",
    "analyse",
    "pattern_matrix",
]
