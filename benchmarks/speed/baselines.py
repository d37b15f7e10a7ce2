"""Plain peers, for what no R package does."""

import copy
import io
from collections.abc import Iterator, Mapping
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import cisomics as co
from speed.measure import Job, Peer, job, plain


def sorting(values: np.ndarray) -> Peer:
    """Stand in where there is no plain way to do a job: about the least that any statistic of each feature costs."""
    return plain("NumPy, sorting each feature", lambda: np.sort(values, axis=0))


def correlations(values: np.ndarray, target: np.ndarray) -> Peer:
    """Give each feature its Spearman correlation, without a p-value."""

    def correlate() -> np.ndarray:
        return stats.zscore(stats.rankdata(target)) @ stats.zscore(stats.rankdata(values, axis=0))

    return plain("SciPy's ranks and a product", correlate)


def _saved(plot: object, *args: object, **options: object) -> None:
    plot(*args, **options)
    plt.gcf().savefig(io.BytesIO(), format="png")
    plt.close("all")


SCATTER = plain(
    "Matplotlib, a scatter of 20,000 points",
    partial(_saved, plt.scatter, *np.random.default_rng(0).random((2, 20_000))),
)


def results(data: object, tables: Mapping[str, dict] | str, plots: Mapping[str, dict] | str = "") -> Iterator[Job]:
    """Time `get` and `pl` functions, given by name or with their arguments. A plot is drawn and saved."""
    holders = (data, *getattr(data, "mod", {}).values())
    copying = plain(
        "a copy of the stored results", lambda: [copy.deepcopy((own.uns, dict(own.varm))) for own in holders]
    )
    tables, plots = ({name: {} for name in own.split()} if isinstance(own, str) else own for own in (tables, plots))
    for name, options in tables.items():
        yield job(f"get.{name}", copying, data, **options)
    for name, options in plots.items():
        yield Job(f"pl.{name}", partial(_saved, getattr(co.pl, name), data, **options), SCATTER)
