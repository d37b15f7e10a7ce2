"""COCOA: contributions of loci, scores of region sets, and their two tests."""

from cisomics._stats.cocoa.analysis import SetResults, Settings, Shuffling, analyse
from cisomics._stats.cocoa.contributions import Metric, observed_contributions
from cisomics._stats.cocoa.inference import Tail
from cisomics._stats.cocoa.scores import Aggregate, Weighting

__all__ = [
    "Aggregate",
    "Metric",
    "SetResults",
    "Settings",
    "Shuffling",
    "Tail",
    "Weighting",
    "analyse",
    "observed_contributions",
]
