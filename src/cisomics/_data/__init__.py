"""The one place that reads an AnnData or MuData, and that knows where results are kept."""

from cisomics._data.covariates import as_names, covariate_matrix, strata_codes
from cisomics._data.modality import (
    Data,
    Mask,
    Modality,
    check_unique_samples,
    editable,
    for_modality,
    mask_by_name,
    modality,
)
from cisomics._data.orders import Orders, explicit_orders
from cisomics._data.results import check_key, find_result, is_result, read_table, storable, store_result
from cisomics._data.samples import (
    SAMPLE_TYPE,
    case_and_reference_samples,
    default_samples,
    normalise_sample_types,
    shared_samples,
)
from cisomics._data.targets import loading_table, target_table
from cisomics._data.values import check_beta_values, check_shared_genes

__all__ = [
    "SAMPLE_TYPE",
    "Data",
    "Mask",
    "Modality",
    "Orders",
    "as_names",
    "case_and_reference_samples",
    "check_beta_values",
    "check_key",
    "check_shared_genes",
    "check_unique_samples",
    "covariate_matrix",
    "default_samples",
    "editable",
    "explicit_orders",
    "find_result",
    "for_modality",
    "is_result",
    "loading_table",
    "mask_by_name",
    "modality",
    "normalise_sample_types",
    "read_table",
    "shared_samples",
    "storable",
    "store_result",
    "strata_codes",
    "target_table",
]
