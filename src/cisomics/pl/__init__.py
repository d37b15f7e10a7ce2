"""Plots. Each draws what `get` returns, takes `ax` and returns it; none shows or saves."""

from cisomics.pl._association import association
from cisomics.pl._cocoa_regions import cocoa_loci, cocoa_profile, cocoa_regions
from cisomics.pl._cocoa_samples import cocoa_embedding, cocoa_signal
from cisomics.pl._cocoa_sets import cocoa_grid, cocoa_null, cocoa_rank_heatmap, cocoa_ranks
from cisomics.pl._cohort import sample_overlap
from cisomics.pl._survival import survival_curves, survival_forest

__all__ = [
    "association",
    "cocoa_embedding",
    "cocoa_grid",
    "cocoa_loci",
    "cocoa_null",
    "cocoa_profile",
    "cocoa_rank_heatmap",
    "cocoa_ranks",
    "cocoa_regions",
    "cocoa_signal",
    "sample_overlap",
    "survival_curves",
    "survival_forest",
]
