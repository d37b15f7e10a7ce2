"""The largest input that is taken."""

import psutil

MAX_FEATURES = 100_000_000  # both strands of a human genome's CpGs are 56 million
MAX_SAMPLES = 100_000
MAX_CLINICAL_CELLS = 50_000_000
_GB = 1e9


def check_size(subject: object, n_samples: int, n_features: int, bytes_per_value: int) -> None:
    """Refuse a matrix past the limits, or one that this machine's memory cannot hold."""
    needed, memory = n_samples * n_features * bytes_per_value, psutil.virtual_memory().total
    if n_samples > MAX_SAMPLES:
        problem = f"{n_samples:,} samples, and the limit is {MAX_SAMPLES:,}. If its columns are features, transpose it"
    elif n_features > MAX_FEATURES:
        problem = f"about {n_features:,} rows, and the limit is {MAX_FEATURES:,}. Keep only those that you need"
    elif needed > memory:
        problem = (
            f"about {n_features:,} features x {n_samples:,} samples, which need {needed / _GB:,.0f} GB, past the limit "
            f'of this machine\'s {memory / _GB:,.0f} GB. Halve it with `dtype="float32"`, or turn a table into '
            "Zarr with `cisomics.io.convert_matrix`"
        )
    else:
        return
    msg = f"{subject} has {problem}."
    raise ValueError(msg)
