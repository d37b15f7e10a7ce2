"""Readers, and the assembly of a cohort."""

from cisomics.io._bed import read_bed
from cisomics.io._bisulfite import read_bisulfite
from cisomics.io._cbioportal import read_cbioportal
from cisomics.io._chromatin import read_chromatin_states
from cisomics.io._cohort import cohort
from cisomics.io._convert import convert_matrix
from cisomics.io._cytobands import read_cytobands
from cisomics.io._gmt import read_gmt
from cisomics.io._gtf import read_gtf
from cisomics.io._lazy import read_lazy
from cisomics.io._manifest import read_manifest
from cisomics.io._matrix import read_matrix
from cisomics.io._network import read_network
from cisomics.io._regions import read_region_sets
from cisomics.io._samples import read_samples
from cisomics.io._statistics import read_statistics

__all__ = [
    "cohort",
    "convert_matrix",
    "read_bed",
    "read_bisulfite",
    "read_cbioportal",
    "read_chromatin_states",
    "read_cytobands",
    "read_gmt",
    "read_gtf",
    "read_lazy",
    "read_manifest",
    "read_matrix",
    "read_network",
    "read_region_sets",
    "read_samples",
    "read_statistics",
]
