"""Region sets, coordinates, genome builds and the links from features to genes."""

from cisomics._genome.builds import build_named_in, canonical_build, check_same_build, one_build
from cisomics._genome.coordinates import COORDINATES, band_table, loci_from_names, locus_names, zero_based
from cisomics._genome.database import is_database
from cisomics._genome.genes import (
    distinct_genes,
    feature_table,
    gene_links,
    index_by_symbol,
    join_genes,
    nearest_genes,
    start_sites,
)
from cisomics._genome.identifiers import (
    ENSEMBL_GENE,
    PROBE_ID,
    accessions,
    genes_from_ids,
    plain_names,
    probe_names,
    sites_from_ids,
)
from cisomics._genome.intervals import Intervals, canonical_chromosome, coordinate_columns, has_coordinates
from cisomics._genome.lengths import check_positions_fit
from cisomics._genome.region_sets import RegionSets, matches

__all__ = [
    "COORDINATES",
    "ENSEMBL_GENE",
    "PROBE_ID",
    "Intervals",
    "RegionSets",
    "accessions",
    "band_table",
    "build_named_in",
    "canonical_build",
    "canonical_chromosome",
    "check_positions_fit",
    "check_same_build",
    "coordinate_columns",
    "distinct_genes",
    "feature_table",
    "gene_links",
    "genes_from_ids",
    "has_coordinates",
    "index_by_symbol",
    "is_database",
    "join_genes",
    "loci_from_names",
    "locus_names",
    "matches",
    "nearest_genes",
    "one_build",
    "plain_names",
    "probe_names",
    "sites_from_ids",
    "start_sites",
    "zero_based",
]
