"""Readers, and the assembly of a cohort."""

from cisomics.io._cohort import cohort
from cisomics.io._matrix import read_matrix
from cisomics.io._regions import read_region_sets
from cisomics.io._samples import read_samples

__all__ = ["cohort", "read_matrix", "read_region_sets", "read_samples"]
