"""COCOA: contributions of loci, scores of region sets, their two tests, and the follow-ups."""

from cisomics._stats.cocoa.analysis import SetResults, Settings, analyse
from cisomics._stats.cocoa.association import FURTHER_STAGES, Shuffling, Tail
from cisomics._stats.cocoa.contributions import Contributions, observed_contributions
from cisomics._stats.cocoa.follow_ups import mirrored, profile, quantiles_among, region_means, sample_means
from cisomics._stats.cocoa.scores import Aggregate, Weighting
from cisomics._stats.cocoa.tails import Alternative
from cisomics._stats.cocoa.targets import Metric, Targets

__all__ = [
    "FURTHER_STAGES",
    "Aggregate",
    "Alternative",
    "Contributions",
    "Metric",
    "SetResults",
    "Settings",
    "Shuffling",
    "Tail",
    "Targets",
    "Weighting",
    "analyse",
    "mirrored",
    "observed_contributions",
    "profile",
    "quantiles_among",
    "region_means",
    "sample_means",
]
