"""Stored results as plain tables."""

from cisomics.get._cocoa import cocoa, cocoa_null
from cisomics.get._cohort import preprocessing, sample_matching, sample_overlap
from cisomics.get._iprofun import iprofun, iprofun_patterns
from cisomics.get._methylmix import dm_values, methylmix, methylmix_states

__all__ = [
    "cocoa",
    "cocoa_null",
    "dm_values",
    "iprofun",
    "iprofun_patterns",
    "methylmix",
    "methylmix_states",
    "preprocessing",
    "sample_matching",
    "sample_overlap",
]
