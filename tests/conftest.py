import gzip

import numpy as np
import pytest
from helpers import evidence_path, run_all

import cisomics as co


@pytest.fixture(scope="session")
def _small():
    mdata, sets = co.datasets.simulate(n_samples=70, n_genes=120, n_normals=10, rng=3)
    for modality in mdata.mod.values():
        modality.X = modality.X.astype(np.float64)
    beta = mdata["methylation"].X
    beta[np.random.default_rng(0).random(beta.shape) < 0.002] = np.nan
    return mdata, sets


@pytest.fixture
def mdata(_small):
    return _small[0].copy()


@pytest.fixture(scope="session")
def sets(_small):
    return _small[1]


@pytest.fixture(scope="session")
def fitted(_small):
    """The small cohort with all three results. Read it, or copy it."""
    return run_all(_small[0].copy(), _small[1])


@pytest.fixture(scope="session")
def followed(_small):
    """The small cohort with iProFun's follow-ups and all that the table of evidence takes. Read it, or copy it."""
    return evidence_path(_small[0].copy(), _small[1], n_jobs=1)


@pytest.fixture
def save(tmp_path):
    def write(text, name="table.txt", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode(encoding)) if name.endswith(".gz") else text.encode(encoding))
        return path

    return write
