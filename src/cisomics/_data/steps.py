"""The record of what preprocessing did to a modality."""

import pandas as pd
from anndata import AnnData

from cisomics._data.tables import read_table, storable
from cisomics._messages import logger

_STEPS = "cisomics_steps"


def recorded_steps(adata: AnnData) -> pd.DataFrame:
    """List what was done to a modality."""
    return read_table(adata.uns[_STEPS]) if _STEPS in adata.uns else pd.DataFrame(columns=["step", "summary"])


def record_step(adata: AnnData, step: str, summary: str) -> None:
    """Add to the list of what was done to a modality."""
    steps = [*recorded_steps(adata).itertuples(index=False), (step, summary)]
    adata.uns[_STEPS] = storable(pd.DataFrame(steps, columns=["step", "summary"]))
    logger.info("%s: %s.", step, summary)
