"""Stored results as plain tables."""

from cisomics.get._association import association
from cisomics.get._cocoa import cocoa, cocoa_null
from cisomics.get._cocoa_follow_ups import cocoa_loci, cocoa_profile, cocoa_regions, cocoa_signal, cocoa_top_regions
from cisomics.get._cohort import preprocessing, sample_matching, sample_overlap, variance_explained
from cisomics.get._iprofun import iprofun, iprofun_patterns
from cisomics.get._methylmix import dm_values, methylmix, methylmix_states
from cisomics.get._survival import survival, survival_curves, survival_groups, survival_terms

__all__ = [
    "association",
    "cocoa",
    "cocoa_loci",
    "cocoa_null",
    "cocoa_profile",
    "cocoa_regions",
    "cocoa_signal",
    "cocoa_top_regions",
    "dm_values",
    "iprofun",
    "iprofun_patterns",
    "methylmix",
    "methylmix_states",
    "preprocessing",
    "sample_matching",
    "sample_overlap",
    "survival",
    "survival_curves",
    "survival_groups",
    "survival_terms",
    "variance_explained",
]
