"""Simulated methylation at the real positions of the 450K array, and the ENCODE sets. It needs `CISOMICS_DATA`."""

import numpy as np
import pandas as pd
from anndata import AnnData
from numba import njit
from scipy.special import expit

import cisomics as co
from cisomics.datasets._download import fetch, read_r_object

N_FACTORS = 10


class Array:
    """The probes in genome order, with two measures of CpG density: neighbouring probes, and annotated islands."""

    def __init__(self) -> None:
        probes, islands = (read_r_object(f"annotation/hm450_hg19/{name}.rda") for name in ("Locations", "Islands.UCSC"))
        ends, relation = np.asarray(probes.listData["pos"], np.int64), pd.Series(islands.listData["Relation_to_Island"])
        var = pd.DataFrame({"chromosome": pd.Categorical(probes.listData["chr"]), "start": ends - 1, "end": ends})
        var["island"] = (relation == "Island") + 0.5 * relation.str.contains("Shore").astype(float)
        self.var = var.sort_values(["chromosome", "start"], ignore_index=True).rename(index="cg{}".format)
        self.positions = self.var["chromosome"].cat.codes.to_numpy(np.int64) * 10**9 + self.var["start"].to_numpy()
        # The test itself counts neighbours at other distances than this.
        near = np.searchsorted(self.positions, self.positions + 800) - np.searchsorted(
            self.positions, self.positions - 800
        )
        self._density = (np.log(near) / np.log(near.max())).astype(np.float32)[:, None]
        self.sets = co.io.read_region_sets(fetch("encode_tf_hg19/regions/ESR1.T-47D.bed").parent, genome="hg19")

    def simulate(self, n_samples: int, rng: np.random.Generator) -> AnnData:
        """Draw beta values, with the shared factors in `.obsm["factors"]`.

        Neighbours share noise and loadings over about 1 kb, and weakly over 100 kb. Islands are unmethylated and vary
        less. Among dense probes the factors matter less and the noise more. No set is special, beyond its positions.
        """
        factors = rng.standard_normal((n_samples, N_FACTORS), np.float32)
        loadings = self._field(N_FACTORS, rng) ** 3 * (0.15 - 0.1 * self._density)
        variation = loadings @ factors.T + self._field(n_samples, rng) * (0.6 + self._density)
        island = self.var[["island"]].to_numpy(np.float32)
        logits = 1.2 - 3.2 * island + self._field(1, rng) + variation * (0.7 - 0.3 * island)
        obs = pd.DataFrame(index=[f"S{i}" for i in range(n_samples)])
        values = np.ascontiguousarray(expit(logits).T, np.float32)
        return AnnData(values, obs=obs, var=self.var, obsm={"factors": factors}, uns={"genome": "hg19"})

    def _field(self, count: int, rng: np.random.Generator) -> np.ndarray:
        gaps = np.diff(self.positions, prepend=-(10**9))
        own, near, far = rng.standard_normal((3, len(gaps), count), np.float32)
        return 0.5 * own + 0.8 * _carry(near, np.exp(-gaps / 1000)) + 0.3 * _carry(far, np.exp(-gaps / 100_000))


@njit
def _carry(noise: np.ndarray, correlations: np.ndarray) -> np.ndarray:
    for row in range(1, len(noise)):
        kept, fresh = correlations[row], np.sqrt(1 - correlations[row] ** 2)
        for column in range(noise.shape[1]):
            noise[row, column] = kept * noise[row - 1, column] + fresh * noise[row, column]
    return noise
