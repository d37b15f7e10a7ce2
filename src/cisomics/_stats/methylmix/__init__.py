"""MethylMix: the expression filter, beta mixtures, and the states that differ from a reference."""

from cisomics._stats.methylmix.expression import regress_expression
from cisomics._stats.methylmix.fit import MIN_VALUES, Mixtures, Search, fit_block
from cisomics._stats.methylmix.states import States, StateTest, call_states, label_samples

__all__ = [
    "MIN_VALUES",
    "Mixtures",
    "Search",
    "StateTest",
    "States",
    "call_states",
    "fit_block",
    "label_samples",
    "regress_expression",
]
