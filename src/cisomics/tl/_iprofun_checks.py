"""How iProFun's calls change with fewer samples, and with other covariates."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData

from cisomics import _data
from cisomics._blocks import count_workers
from cisomics._messages import check_count, logger
from cisomics._stats.permutations import resolve_seed
from cisomics._types import Seed
from cisomics.tl._iprofun_job import Job

_KEYS = ["gene", "predictor", "feature", "outcome"]
_MOST_REPEATS = 1000


def iprofun_power(
    mdata: MuData,
    sizes: float | str | Sequence[float | str] = (0.75, 0.5, 0.25),
    *,
    outcomes: str | Sequence[str] | None = None,
    n_repeats: int = 3,
    source: str = "iprofun",
    rng: Seed = 0,
    n_jobs: int | None = None,
    key_added: str = "iprofun_power",
    copy: bool = False,
) -> MuData | None:
    """Repeat an iProFun run on fewer samples, to see what its calls owe to the cohort's size.

    Parameters
    ----------
    mdata
        An object that :func:`cisomics.tl.iprofun` has run on.
    sizes
        Each is a share of the samples, a number of them, or the name of a modality whose samples are kept. The paper's
        check is `sizes="phospho", outcomes="protein"`.
    outcomes
        Those to reduce; by default all, which then keep the same samples as far as they can.
    n_repeats
        Random draws of each share or number.
    source
        The key of iProFun's result, whose settings are used.
    rng, n_jobs, key_added, copy
        As for :func:`cisomics.tl.iprofun`.

    Returns
    -------
    `None`, or the copy. Writes `runs` to `.uns[key_added]`, for :func:`cisomics.get.iprofun_power`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate(n_samples=100)
    >>> co.tl.iprofun(mdata, covariates="purity", n_permutations=10)
    >>> co.tl.iprofun_power(mdata, 0.5, n_repeats=1)
    >>> co.get.iprofun_power(mdata).query("predictor == 'cna' and outcome == 'rna'")["n_samples"].tolist()
    [100, 50]
    """
    mdata = _data.editable(mdata, copy=copy)
    _data.check_key_is_free(mdata, key_added, "iprofun_power")
    check_count("n_repeats", n_repeats, 1, _MOST_REPEATS)
    result, seed = _data.find_iprofun(mdata, source), resolve_seed(rng)
    job = Job.stored(result)
    reduced = _data.check_named("outcome", result.outcomes if outcomes is None else outcomes, result.outcomes)
    used = {name: pd.Index(result.params["samples"][name]) for name in reduced}
    jobs = {
        (label, repeat): replace(
            job, sample_masks=job.sample_masks | {name: pd.Series(data=True, index=own) for name, own in kept.items()}
        )
        for size in (sizes if isinstance(sizes, Iterable) and not isinstance(sizes, str) else [sizes])
        for label, repeat, kept in _subsets(mdata, used, size, n_repeats, seed)
    }
    parts = _compared({("all", 0): job} | jobs, count_workers(n_jobs))
    runs = pd.concat([own.assign(samples=label, repeat=repeat) for (label, repeat), own, _ in parts], ignore_index=True)
    params = {"outcomes": reduced, "n_repeats": n_repeats, "seed": seed}
    result.store_follow_up(key_added, "iprofun_power", params, runs=runs[["samples", "repeat", *runs.columns[:-2]]])
    logger.info("iProFun was repeated on %d subsets. See uns[%r].", len(jobs), key_added)
    return mdata if copy else None


def iprofun_sensitivity(
    mdata: MuData,
    covariates: Sequence[str | Sequence[str]] | None = None,
    *,
    source: str = "iprofun",
    n_jobs: int | None = None,
    key_added: str = "iprofun_sensitivity",
    copy: bool = False,
) -> MuData | None:
    """Repeat an iProFun run with other covariates, to see which calls depend on them.

    Parameters
    ----------
    mdata
        An object that :func:`cisomics.tl.iprofun` has run on.
    covariates
        The alternatives to the run's own, each a list of columns, such as `[[], ["age"], ["age", "purity"]]`. By
        default, the run's without each one in turn, and none. Samples that the run left out stay out.
    source
        The key of iProFun's result, whose other settings are used.
    n_jobs, key_added, copy
        As for :func:`cisomics.tl.iprofun`.

    Returns
    -------
    `None`, or the copy. Writes `runs` and `changes` to `.uns[key_added]`, for :func:`cisomics.get.iprofun_sensitivity`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.iprofun(mdata, covariates=["age", "purity"], n_permutations=10)
    >>> co.tl.iprofun_sensitivity(mdata)
    >>> co.get.iprofun_sensitivity(mdata)["covariates"].unique().tolist()
    ['as run', 'without age', 'without purity', 'none']
    """
    mdata = _data.editable(mdata, copy=copy)
    _data.check_key_is_free(mdata, key_added, "iprofun_sensitivity")
    result = _data.find_iprofun(mdata, source)
    job = Job.stored(result)
    jobs = {label: replace(job, covariates=own) for label, own in _alternatives(job.covariates, covariates).items()}
    parts = _compared({"as run": job} | jobs, count_workers(n_jobs))
    tables = {
        name: pd.concat([part[place].assign(covariates=part[0]) for part in parts], ignore_index=True)
        for place, name in enumerate(("runs", "changes"), 1)
    }
    tables = {name: own[["covariates", *own.columns[:-1]]] for name, own in tables.items()}
    result.store_follow_up(key_added, "iprofun_sensitivity", {}, **tables)
    logger.info("iProFun was repeated with %d other sets of covariates. See uns[%r].", len(jobs), key_added)
    return mdata if copy else None


def _subsets(
    mdata: MuData, used: Mapping[str, pd.Index], size: Any, n_repeats: int, seed: int
) -> Iterator[tuple[str, int, dict[str, pd.Index]]]:
    """Yield a label, the repeat, and each outcome's samples. Within a repeat, the subsets are nested."""
    if isinstance(size, str):
        within = _data.modality(mdata, size)
        yield (
            f"with {size}",
            0,
            {name: _data.shared_samples(own, _data.modality(mdata, name), [within]) for name, own in used.items()},
        )
        return
    everyone = pd.Index(sorted(set().union(*used.values())))
    is_count, most = isinstance(size, Integral), max(map(len, used.values()))
    if not (1 < size < most if is_count else np.isreal(size) and size is not None and 0 < size < 1):
        msg = f"Each of `sizes` must be a share under 1, a number under {most} or a modality, not {size!r}."
        raise ValueError(msg)
    for repeat in range(n_repeats):
        order = everyone[np.random.default_rng([seed, repeat]).permutation(len(everyone))]
        kept = {
            name: order[order.isin(own)][: int(size) if is_count else max(1, round(size * len(own)))]
            for name, own in used.items()
        }
        yield f"{size}" if is_count else f"{100 * size:.3g}%", repeat, kept


def _alternatives(
    own: Mapping[str, list[str]], given: Sequence[str | Sequence[str]] | None
) -> dict[str, dict[str, list[str]]]:
    if given is not None:
        lists = [_data.as_names(names) for names in ([given] if isinstance(given, str) else given)]
        found = {", ".join(names) or "none": dict.fromkeys(own, names) for names in lists}
    else:
        names = list(dict.fromkeys(name for theirs in own.values() for name in theirs))
        found = {
            f"without {name}": {outcome: [one for one in theirs if one != name] for outcome, theirs in own.items()}
            for name in names
        }
        found |= {"none": {outcome: [] for outcome in own}} if len(names) > 1 else {}
    if not found:
        msg = (
            'The run has no covariates to leave out. Give `covariates` to try, such as `[["age"], ["age", "purity"]]`.'
        )
        raise ValueError(msg)
    return found


def _compared(jobs: Mapping[Any, Job], n_jobs: int) -> list[tuple[Any, pd.DataFrame, pd.DataFrame]]:
    """Run each job. Return its label, its counts, and the calls in which it differs from the first."""
    parts, first = [], None
    for label, job in jobs.items():
        tables, params = job.run(n_jobs)
        table = tables["associations"].astype(dict.fromkeys(_KEYS, object))
        first = table if first is None else first
        both = table.merge(first[[*_KEYS, "beta", "se", "pvalue", "significant"]], on=_KEYS, suffixes=("", "_first"))
        rows = []
        for (predictor, outcome), own in both.groupby(["predictor", "outcome"], sort=False):
            passing = {
                "n_tested": own["beta"].notna(),
                "n_efdr": own["significant"] | (own["direction_ok"] & (own["efdr"] < params["max_efdr"])),
                "n_significant": own["significant"],
                "n_shared": own["significant"] & own["significant_first"],
                "n_cascade": own["cascade"],
            }
            t = pd.DataFrame({suffix: own[f"beta{suffix}"] / own[f"se{suffix}"] for suffix in ("", "_first")})
            rows.append(
                {"predictor": predictor, "outcome": outcome, "n_samples": len(params["samples"][outcome])}
                | {name: own.loc[chosen, "gene"].nunique() for name, chosen in passing.items()}
                | {"correlation": t.corr().iloc[0, 1]}
            )
        changed = both[both["significant"] != both["significant_first"]]
        changes = changed[[*_KEYS, "beta", "pvalue"]].assign(
            change=np.where(changed["significant"], "gained", "lost").astype(object),
            beta_as_run=changed["beta_first"],
            pvalue_as_run=changed["pvalue_first"],
        )
        parts.append((label, pd.DataFrame(rows), changes))
    return parts
