"""Region sets, coordinates, genome builds and the links from features to genes."""

from cisomics._genome.builds import canonical_build, check_same_build
from cisomics._genome.genes import gene_links, genes_from_ids
from cisomics._genome.intervals import Intervals, coordinate_columns
from cisomics._genome.region_sets import RegionSets

__all__ = [
    "Intervals",
    "RegionSets",
    "canonical_build",
    "check_same_build",
    "coordinate_columns",
    "gene_links",
    "genes_from_ids",
]
