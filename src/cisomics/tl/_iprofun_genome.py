"""Where iProFun's cascade genes gather: on which arms, and in which hotspots."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import count_workers
from cisomics._messages import check_count, logger
from cisomics._stats import neighbourhoods
from cisomics._stats.multiple_testing import benjamini_hochberg
from cisomics._stats.permutations import MAX_PERMUTATIONS, resolve_seed
from cisomics._types import Seed

_LONGEST_WINDOW = 10**10


def iprofun_hotspots(
    mdata: _data.Data,
    cytobands: pd.DataFrame | None = None,
    *,
    genes: pd.DataFrame | None = None,
    predictor: str | None = None,
    min_genes: int = 5,
    window: int = 10_000_000,
    n_permutations: int = 2000,
    source: str = "iprofun",
    rng: Seed = 0,
    n_jobs: int | None = None,
    key_added: str = "iprofun_hotspots",
    copy: bool = False,
) -> _data.Data | None:
    """Find the stretches of an arm that hold several cascade genes, and test whether they hold more than chance would.

    A hotspot is made of the overlapping runs of `min_genes` cascade genes that start within `window` (Song et al.
    2019). Its p-value is the chance of so strong an excess anywhere in a genome whose neighbouring genes are as alike.

    Parameters
    ----------
    mdata
        An object that :func:`cisomics.tl.iprofun` has run on, or the result of :func:`cisomics.tl.iprofun_from_stats`.
    cytobands
        From :func:`cisomics.datasets.cytobands` or :func:`cisomics.io.read_cytobands`; by default `.uns["cytobands"]`.
    genes
        Positions, as from :func:`cisomics.datasets.genes`; by default those in the modalities' `.var`.
    predictor
        The type of predictor; by default `cna`, or else the first.
    min_genes, window
        How many cascade genes, within how many bases.
    n_permutations
        Genomes drawn for the null, up to 100,000.
    source
        The key of iProFun's result.
    rng, n_jobs, key_added, copy
        As for :func:`cisomics.tl.iprofun`.

    Returns
    -------
    `None`, or the copy. Writes `hotspots`, the `genes`' positions and the `arms` to `.uns[key_added]`, for
    :func:`cisomics.get.iprofun_hotspots`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.tl.iprofun_hotspots(mdata)
    >>> bool(co.get.iprofun_hotspots(mdata)["pvalue"].min() > 0.05)  # the simulation scatters its genes
    True
    """
    mdata = _data.editable(mdata, copy=copy)
    _data.check_key_is_free(mdata, key_added, "iprofun_hotspots")
    check_count("min_genes", min_genes, 2)
    check_count("window", window, 1, _LONGEST_WINDOW)
    genome = _Genome(mdata, source, predictor, cytobands, genes, n_permutations, rng, "cascade")
    placed, is_called = genome.placed, genome.placed["cascade"].to_numpy()
    windows = neighbourhoods.Windows.of(genome.null.arms, genome.null.starts, window, min_genes)
    found = windows.hotspots(is_called)
    rows = [
        (
            *own.iloc[0][["arm", "chromosome", "start"]],
            own["end"].max(),
            len(own),
            ";".join(own["gene"]),
            np.ptp(own.index) + 1,
        )
        for own in (placed.iloc[members] for members, _ in found)
    ]
    kinds = {
        "arm": object,
        "chromosome": object,
        "start": int,
        "end": int,
        "n_genes": int,
        "genes": object,
        "n_tested": int,
    }
    table = pd.DataFrame(rows, columns=list(kinds)).astype(kinds)
    table["expected"], table["pvalue"] = table["n_tested"] * is_called.mean(), np.nan
    if found:
        best = partial(windows.best_of_null, n_calls=int(is_called.sum()))
        table["pvalue"] = genome.pvalues(np.array([evidence for _, evidence in found]), best, n_jobs)
    genome.store(key_added, "iprofun_hotspots", {"min_genes": min_genes, "window": window}, hotspots=table)
    logger.info(
        "Hotspots: %d, of which %d have p < 0.05. See uns[%r].", len(table), (table["pvalue"] < 0.05).sum(), key_added
    )
    return mdata if copy else None


def iprofun_arms(
    mdata: _data.Data,
    cytobands: pd.DataFrame | None = None,
    *,
    genes: pd.DataFrame | None = None,
    predictor: str | None = None,
    min_genes: int = 5,
    n_permutations: int = 2000,
    source: str = "iprofun",
    rng: Seed = 0,
    n_jobs: int | None = None,
    key_added: str = "iprofun_arms",
    copy: bool = False,
) -> _data.Data | None:
    """Test whether the genes of each chromosome arm are likelier than the others to affect every outcome.

    Genes are ranked by their posterior of that pattern or, without a mixture, by their largest p-value. The plain
    rank-sum test takes them as independent. `pvalue` comes from genomes whose neighbouring genes are as alike as these.

    Parameters
    ----------
    mdata, cytobands, genes, predictor
        As for :func:`cisomics.tl.iprofun_hotspots`.
    min_genes
        An arm with fewer genes is not tested.
    n_permutations, source, rng, n_jobs, key_added, copy
        As for :func:`cisomics.tl.iprofun_hotspots`.

    Returns
    -------
    `None`, or the copy. Writes `tests`, the `genes`' positions and the `arms` to `.uns[key_added]`, for
    :func:`cisomics.get.iprofun_arms`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.tl.iprofun_arms(mdata)
    >>> len(co.get.iprofun_arms(mdata))
    20
    """
    mdata = _data.editable(mdata, copy=copy)
    _data.check_key_is_free(mdata, key_added, "iprofun_arms")
    check_count("min_genes", min_genes, 1)
    genome = _Genome(mdata, source, predictor, cytobands, genes, n_permutations, rng, "score")
    arms, scores = genome.null.arms, genome.placed["score"].to_numpy()
    counts = genome.placed.groupby("arm", sort=False)["cascade"].agg(n_genes="size", n_cascade="sum")
    table = genome.arms.merge(counts.reset_index(), on="arm")
    is_tested = (table["n_genes"] >= min_genes) & (len(table) > 1)
    table["effect"] = neighbourhoods.arm_effects(arms, scores[None])[0]
    tests = {
        "": genome.pvalues(table["effect"].to_numpy(), partial(neighbourhoods.arm_effects, arms), n_jobs),
        "_plain": neighbourhoods.plain_arm_pvalues(arms, scores),
    }
    for suffix, pvalues in tests.items():
        table[f"pvalue{suffix}"] = np.where(is_tested, pvalues, np.nan)
        table[f"padj{suffix}"] = benjamini_hochberg(table[f"pvalue{suffix}"].to_numpy())
    genome.store(key_added, "iprofun_arms", {"min_genes": min_genes}, tests=table)
    logger.info("Arms: %d of %d have q < 0.05. See uns[%r].", (table["padj"] < 0.05).sum(), is_tested.sum(), key_added)
    return mdata if copy else None


class _Genome:
    """A result's genes along the genome. `placed` has those that could be cascade genes.

    The null is fitted to the column that is `tested`: calls cluster more than the scores as a whole do.
    """

    def __init__(
        self,
        data: _data.Data,
        source: str,
        predictor: str | None,
        cytobands: pd.DataFrame | None,
        genes: pd.DataFrame | None,
        count: int,
        rng: Seed,
        tested: str,
    ) -> None:
        check_count("n_permutations", count, 1, MAX_PERMUTATIONS)
        self._result, self._count, self._seed = _data.find_iprofun(data, source), count, resolve_seed(rng)
        self._predictor = self._result.predictor(predictor)
        scored = self._result.cascade_genes(self._predictor)[["cascade", "score"]]
        self._genes, self.arms = _data.genes_on_arms(
            data, pd.Index(self._result.features["gene"].unique()), self._predictor, cytobands, genes
        )
        self.placed = self._genes.join(scored, on="gene", how="inner").reset_index(drop=True)
        if not len(self.placed):
            msg = f"None of the {len(scored):,} genes that were tested on all outcomes has a position. Pass `genes`."
            raise ValueError(msg)
        self.null = neighbourhoods.Neighbours.fit(
            pd.factorize(self.placed["arm"])[0],
            self.placed["start"].to_numpy(),
            self.placed[tested].to_numpy(np.float64),
        )

    def pvalues(self, observed: np.ndarray, statistic: Any, n_jobs: int | None) -> np.ndarray:
        return self.null.pvalues(observed, statistic, self._count, self._seed, count_workers(n_jobs))

    def store(self, key: str, tool: str, params: dict[str, Any], **tables: pd.DataFrame) -> None:
        params |= {"predictor": self._predictor, "n_permutations": self._count, "seed": self._seed}
        params["shared_variance"] = self.null.shares.sum()
        self._result.store_follow_up(key, tool, params, **tables, genes=self._genes, arms=self.arms)
