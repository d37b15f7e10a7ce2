"""The three methods, their follow-ups, and the embeddings that COCOA explains. Each writes into the object."""

from cisomics.tl._association import association
from cisomics.tl._centroids import centroids, centroids_predict
from cisomics.tl._cocoa import cocoa
from cisomics.tl._cocoa_profile import cocoa_profile
from cisomics.tl._cocoa_regions import cocoa_regions
from cisomics.tl._cocoa_signal import cocoa_signal
from cisomics.tl._consensus import consensus_cluster
from cisomics.tl._differential import differential_methylation
from cisomics.tl._enrichment import enrichment
from cisomics.tl._iprofun import iprofun
from cisomics.tl._iprofun_checks import iprofun_power, iprofun_sensitivity
from cisomics.tl._iprofun_from_stats import iprofun_from_stats
from cisomics.tl._iprofun_genome import iprofun_arms, iprofun_hotspots
from cisomics.tl._iprofun_hubs import iprofun_hubs
from cisomics.tl._iprofun_subtypes import iprofun_subtypes
from cisomics.tl._methylmix import methylmix
from cisomics.tl._methylmix_predict import methylmix_predict
from cisomics.tl._methylmix_targets import methylmix_targets
from cisomics.tl._mofa import mofa
from cisomics.tl._pca import pca
from cisomics.tl._signatures import signatures
from cisomics.tl._split import split_samples
from cisomics.tl._survival import survival

__all__ = [
    "association",
    "centroids",
    "centroids_predict",
    "cocoa",
    "cocoa_profile",
    "cocoa_regions",
    "cocoa_signal",
    "consensus_cluster",
    "differential_methylation",
    "enrichment",
    "iprofun",
    "iprofun_arms",
    "iprofun_from_stats",
    "iprofun_hotspots",
    "iprofun_hubs",
    "iprofun_power",
    "iprofun_sensitivity",
    "iprofun_subtypes",
    "methylmix",
    "methylmix_predict",
    "methylmix_targets",
    "mofa",
    "pca",
    "signatures",
    "split_samples",
    "survival",
]
