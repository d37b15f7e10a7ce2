"""Preprocessing. Only these functions change `.X` or the axes; `get.preprocessing` lists what they did."""

from cisomics.pp._annotate import annotate
from cisomics.pp._batches import batch_check, combat
from cisomics.pp._centers import remove_center_effect
from cisomics.pp._filter import filter_missing, filter_probes
from cisomics.pp._impute import impute_knn
from cisomics.pp._links import link_enhancers, link_promoters
from cisomics.pp._probes import average_replicates, cluster_probes
from cisomics.pp._scales import log_transform, rank_normalize, to_beta

__all__ = [
    "annotate",
    "average_replicates",
    "batch_check",
    "cluster_probes",
    "combat",
    "filter_missing",
    "filter_probes",
    "impute_knn",
    "link_enhancers",
    "link_promoters",
    "log_transform",
    "rank_normalize",
    "remove_center_effect",
    "to_beta",
]
