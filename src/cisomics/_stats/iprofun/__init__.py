"""iProFun: joint regressions, pattern posteriors, error rates and calls."""

from cisomics._stats.iprofun.analysis import Results, analyse
from cisomics._stats.iprofun.design import Design, Regressions, Trait, regress_trait
from cisomics._stats.iprofun.mixture import Mixture
from cisomics._stats.iprofun.nulls import Null, permuted
from cisomics._stats.iprofun.patterns import pattern_matrix
from cisomics._stats.iprofun.settings import Direction, Kind, Rule, Settings, Shuffle

__all__ = [
    "Design",
    "Direction",
    "Kind",
    "Mixture",
    "Null",
    "Regressions",
    "Results",
    "Rule",
    "Settings",
    "Shuffle",
    "Trait",
    "analyse",
    "pattern_matrix",
    "permuted",
    "regress_trait",
]
