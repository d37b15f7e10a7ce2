"""The genes that mark each subtype."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import CACHED_FEATURES, Matrix, count_workers, run, single_threaded_blas, spans
from cisomics._genome import feature_table
from cisomics._messages import check_count, check_fractions, logger, warn
from cisomics._stats import sam
from cisomics._stats.permutations import draw_permutations, resolve_seed
from cisomics._stats.ranks import centred_ranks
from cisomics._types import Flavor, Floats, Ints, Seed
from cisomics.tl._flavors import resolve_flavor

_PERMUTATIONS = 20, 10_000
_STATISTICS_A_PASS = 1 << 25


def signatures(
    data: _data.Data,
    groupby: str = "consensus",
    *,
    max_fdr: float = 0.05,
    n_permutations: int = 100,
    flavor: Flavor = "default",
    false_calls: sam.FalseCalls | None = None,
    mod: str = "rna",
    layer: str | None = None,
    mask_obs: _data.Mask = None,
    mask_var: _data.Mask = None,
    rng: Seed = 0,
    n_jobs: int | None = None,
    key_added: str = "signatures",
    copy: bool = False,
) -> _data.Data | None:
    """Find the genes that are up or down in each group against the rest, by SAM on rank sums (Tusher et al. 2001).

    Parameters
    ----------
    data
        Expression on a log2 scale. Each feature uses the samples that have it.
    groupby
        The column of `.obs` with the groups. One of a single sample is left out.
    max_fdr
        The q-value under which a gene is `significant`.
    n_permutations
        Shuffles of the groups, from 20 to 10,000.
    flavor
        Presets `false_calls`.
    false_calls
        The permutations' `"mean"` number of calls (default) or their `"median"` (published). The median is 0 for the
        best genes about half of the time, which gives them q = 0 where nothing differs.
    mod
        The modality of a MuData.
    layer, mask_obs, mask_var, rng, n_jobs, key_added, copy
        As for :func:`cisomics.tl.consensus_cluster`.

    Returns
    -------
    `None`, or the copy. Writes `tests` to `data.uns[key_added]`, for :func:`cisomics.get.signatures`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.signatures(mdata, "subtype")
    >>> sorted(set(co.get.signatures(mdata).query("significant")["group"]))
    ['basal', 'immune', 'luminal']
    """
    data = _data.editable(data, copy=copy)
    _data.check_key_is_free(data, key_added, "signatures")
    options = resolve_flavor("signatures", flavor, false_calls=false_calls)
    check_count("n_permutations", n_permutations, *_PERMUTATIONS)
    check_fractions(max_fdr=max_fdr)
    found = _data.profiles(data, mod=mod, source=None, layer=layer, mask_obs=mask_obs, mask_var=mask_var)
    groups = _data.groups_to_compare(found.mod, groupby, found.samples)
    matrix, seed, workers = (
        found.matrix.select(rows=found.samples.get_indexer(groups.index)),
        resolve_seed(rng),
        count_workers(n_jobs),
    )
    if (extremes := _data.Range.of(matrix, n_jobs=workers)).is_unlogged:
        warn(f"The values {extremes}, but fold changes need a log2 scale. Use `cisomics.pp.log_transform`.")
    codes, names = groups.cat.codes.to_numpy(), groups.cat.categories
    shuffled = np.vstack([codes, codes[draw_permutations(groups.index.to_numpy(), n_permutations, [seed])]])
    described = feature_table(found.mod.var[found.mod.feature_mask(mask_var)])

    def test(group: tuple[int, Floats, Floats]) -> pd.DataFrame:
        code, statistics, differences = group
        is_tested = np.isfinite(statistics[0] + differences)
        observed, permuted = statistics[0, is_tested], statistics[1:, is_tested]
        qvalues = sam.qvalues(observed, permuted, options["false_calls"]) if is_tested.any() else observed
        table = pd.DataFrame({"statistic": observed, "qvalue": qvalues}, np.flatnonzero(is_tested))
        return described.join(table).assign(group=str(names[code]), log_fold_change=differences)

    with single_threaded_blas():
        found_by_group = _statistics(matrix, shuffled, len(names), workers)
        tests = pd.concat(run(test, found_by_group, n_jobs=workers, label="Signatures"), ignore_index=True)
    tests = tests[["group", "feature", "gene", "statistic", "log_fold_change", "qvalue"]].assign(
        significant=tests["qvalue"] < max_fdr
    )
    params = options | {"groupby": groupby, "max_fdr": max_fdr, "n_permutations": n_permutations, "flavor": flavor}
    params |= {"mod": mod, "layer": layer, "seed": seed, "samples": groups.index}
    _data.store_result(data, key_added, tool="signatures", params=params, tests=tests)
    logger.info("Signatures: %d calls in %d groups. See uns[%r].", tests["significant"].sum(), len(names), key_added)
    return data if copy else None


def _statistics(matrix: Matrix, shuffled: Ints, n_groups: int, n_jobs: int) -> Iterator[tuple[int, Floats, Floats]]:
    """Yield each group, its groupings x features of statistics (NaN for a constant), and its differences."""
    for span in spans(n_groups, max(1, _STATISTICS_A_PASS // (len(shuffled) * matrix.shape[1]))):
        codes = range(n_groups)[span]
        work = partial(_of_block, shuffled, n_groups, codes)
        blocks = list(matrix.map(work, n_jobs=n_jobs, label="Ranking", width=CACHED_FEATURES))
        for place, code in enumerate(codes):
            yield code, np.hstack([own[place] for own, _ in blocks]), np.hstack([own[place] for _, own in blocks])


def _of_block(shuffled: Ints, n_groups: int, codes: range, block: Floats, _: slice) -> tuple[list[Floats], Floats]:
    values = np.ascontiguousarray(block.T, np.float64)
    ranks, is_known = centred_ranks(values).astype(np.float32), np.isfinite(values)
    statistics = [sam.statistics(ranks, is_known, (shuffled == code).astype(np.float32)) for code in codes]
    differences = sam.differences_from_rest(values, np.eye(n_groups)[shuffled[0]]).T[codes]
    return [np.where(ranks.any(axis=1), own, np.nan) for own in statistics], differences
