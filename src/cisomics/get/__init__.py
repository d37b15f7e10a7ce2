"""Stored results as plain tables."""

from cisomics.get._association import association
from cisomics.get._cocoa import cocoa, cocoa_null
from cisomics.get._cocoa_follow_ups import cocoa_loci, cocoa_profile, cocoa_regions, cocoa_signal, cocoa_top_regions
from cisomics.get._cohort import preprocessing, sample_matching, sample_overlap, variance_explained
from cisomics.get._consensus import (
    cluster_agreement,
    consensus,
    consensus_cdf,
    consensus_classes,
    consensus_clusters,
    consensus_items,
    consensus_matrix,
)
from cisomics.get._drivers import differential_methylation, methylmix_genes, methylmix_recurrence, methylmix_targets
from cisomics.get._enrichment import enrichment, enrichment_combined
from cisomics.get._evidence import gene_evidence
from cisomics.get._iprofun import (
    iprofun,
    iprofun_cascade,
    iprofun_patterns,
    iprofun_predictors,
    iprofun_separate,
    iprofun_values,
)
from cisomics.get._iprofun_follow_ups import (
    iprofun_arms,
    iprofun_genome,
    iprofun_hotspots,
    iprofun_hubs,
    iprofun_power,
    iprofun_sensitivity,
    iprofun_subtypes,
)
from cisomics.get._methylmix import (
    dm_values,
    methylmix,
    methylmix_model,
    methylmix_posteriors,
    methylmix_probes,
    methylmix_samples,
    methylmix_states,
)
from cisomics.get._subtypes import centroids, centroids_path, centroids_posteriors, signatures
from cisomics.get._survival import survival, survival_curves, survival_groups, survival_terms

__all__ = [
    "association",
    "centroids",
    "centroids_path",
    "centroids_posteriors",
    "cluster_agreement",
    "cocoa",
    "cocoa_loci",
    "cocoa_null",
    "cocoa_profile",
    "cocoa_regions",
    "cocoa_signal",
    "cocoa_top_regions",
    "consensus",
    "consensus_cdf",
    "consensus_classes",
    "consensus_clusters",
    "consensus_items",
    "consensus_matrix",
    "differential_methylation",
    "dm_values",
    "enrichment",
    "enrichment_combined",
    "gene_evidence",
    "iprofun",
    "iprofun_arms",
    "iprofun_cascade",
    "iprofun_genome",
    "iprofun_hotspots",
    "iprofun_hubs",
    "iprofun_patterns",
    "iprofun_power",
    "iprofun_predictors",
    "iprofun_sensitivity",
    "iprofun_separate",
    "iprofun_subtypes",
    "iprofun_values",
    "methylmix",
    "methylmix_genes",
    "methylmix_model",
    "methylmix_posteriors",
    "methylmix_probes",
    "methylmix_recurrence",
    "methylmix_samples",
    "methylmix_states",
    "methylmix_targets",
    "preprocessing",
    "sample_matching",
    "sample_overlap",
    "signatures",
    "survival",
    "survival_curves",
    "survival_groups",
    "survival_terms",
    "variance_explained",
]
