"""MethylMix: the expression filter, beta mixtures, and the states that differ from a reference."""

from cisomics._stats.methylmix.expression import cross_validated_r2, regress_expression
from cisomics._stats.methylmix.fit import MIN_VALUES, Mixtures, Search, compare_groups, fit_block
from cisomics._stats.methylmix.states import States, StateTest, call_states, differs

__all__ = [
    "MIN_VALUES",
    "Mixtures",
    "Search",
    "StateTest",
    "States",
    "call_states",
    "compare_groups",
    "cross_validated_r2",
    "differs",
    "fit_block",
    "regress_expression",
]
