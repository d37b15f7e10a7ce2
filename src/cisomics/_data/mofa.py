"""MOFA's loadings, which muon 0.2 stacks by modality name, whatever the order of the MuData's modalities."""

import numpy as np
from mudata import MuData

from cisomics._data.modality import Modality
from cisomics._messages import logger
from cisomics._types import Floats

_FEATURES_TO_CHECK = 2000


def restack_if_needed(mod: Modality, parent: MuData, key: str) -> Floats:
    """Return the MuData's `varm[key]`, with this modality's rows taken from where muon really put them.

    The object does not say which muon wrote it, so the stacking that agrees with the data and the factors wins.
    """
    stored = parent.varm[key]
    is_from_muon = key == "LFs" and "mofa" in parent.uns and "X_mofa" in parent.obsm
    if not is_from_muon or list(parent.mod) == sorted(parent.mod):
        return stored
    fitted = np.any(stored != 0, axis=1)  # features left out of the fit have zeros
    rows = {name: np.flatnonzero(fitted & np.ravel(parent.varm[name])) for name in parent.mod}
    own, before = rows[mod.name], sum(len(rows[name]) for name in rows if name < mod.name)
    restacked = stored.copy()
    restacked[own] = stored[fitted][before : before + len(own)]

    checked = own[:: max(1, len(own) // _FEATURES_TO_CHECK)]
    columns = np.ravel(parent.varmap[mod.name])[checked].astype(np.int64) - 1
    values = np.ma.masked_invalid(mod.matrix(mod.samples, None).select(columns=columns).read())
    factors = np.nan_to_num(np.asarray(parent.obsm["X_mofa"])[parent.obs_names.get_indexer(mod.samples)])
    expected = np.ma.filled(values - values.mean(axis=0), 0).T @ factors
    as_stored, by_name = (
        np.vdot(expected, w[checked]) / (np.linalg.norm(w[checked]) or 1) for w in (stored, restacked)
    )
    if by_name <= as_stored:
        return stored
    logger.info("varm[%r] is stacked by modality name; taking the rows of %s from there.", key, mod)
    return restacked
