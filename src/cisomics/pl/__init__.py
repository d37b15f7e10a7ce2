"""Plots. Each draws what `get` returns, takes `ax` and returns it; none shows or saves."""

from cisomics.pl._association import association
from cisomics.pl._cocoa_regions import cocoa_loci, cocoa_profile, cocoa_regions
from cisomics.pl._cocoa_samples import cocoa_embedding, cocoa_signal
from cisomics.pl._cocoa_sets import cocoa_grid, cocoa_null, cocoa_rank_heatmap, cocoa_ranks
from cisomics.pl._cohort import sample_overlap
from cisomics.pl._enrichment import enrichment
from cisomics.pl._evidence import gene_evidence
from cisomics.pl._iprofun_calls import iprofun_discoveries, iprofun_patterns, iprofun_power, iprofun_upset
from cisomics.pl._iprofun_genes import iprofun_gene, iprofun_hotspot
from cisomics.pl._iprofun_genome import iprofun_arms, iprofun_genome
from cisomics.pl._methylmix_drivers import methylmix_drivers, methylmix_heatmap, methylmix_recurrence
from cisomics.pl._methylmix_features import methylmix_expression, methylmix_gene, methylmix_mixture
from cisomics.pl._subtypes import consensus_area, consensus_cdf, consensus_matrix, subtype_composition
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
    "consensus_area",
    "consensus_cdf",
    "consensus_matrix",
    "enrichment",
    "gene_evidence",
    "iprofun_arms",
    "iprofun_discoveries",
    "iprofun_gene",
    "iprofun_genome",
    "iprofun_hotspot",
    "iprofun_patterns",
    "iprofun_power",
    "iprofun_upset",
    "methylmix_drivers",
    "methylmix_expression",
    "methylmix_gene",
    "methylmix_heatmap",
    "methylmix_mixture",
    "methylmix_recurrence",
    "sample_overlap",
    "subtype_composition",
    "survival_curves",
    "survival_forest",
]
