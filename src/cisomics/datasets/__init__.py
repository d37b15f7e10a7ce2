"""A simulated cohort, and the real data of the three papers."""

from cisomics.datasets._annotation import cytobands, genes
from cisomics.datasets._cohorts import brca_chr1, gbm, lscc, ovarian, tcga_dm_values
from cisomics.datasets._simulate import simulate

__all__ = ["brca_chr1", "cytobands", "gbm", "genes", "lscc", "ovarian", "simulate", "tcga_dm_values"]
