"""Meta-region profiles of COCOA's sets."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import count_workers, run
from cisomics._genome import Intervals, RegionSets
from cisomics._messages import check_count
from cisomics._stats import cocoa as stats
from cisomics._types import Flavor, Floats, Ints
from cisomics.tl._cocoa_source import Part, Source
from cisomics.tl._flavors import resolve_flavor

_MOST_BINS, _WIDEST_WINDOW = 1000, 100_000_000


def cocoa_profile(
    data: _data.Data,
    region_sets: RegionSets | Mapping[str, Any],
    names: str | Sequence[str] | None = None,
    *,
    width: int = 14_000,
    n_bins: int = 21,
    mirror: bool = True,
    flavor: Flavor | None = None,
    shared_edges: bool | None = None,
    mod: str | None = None,
    key: str = "cocoa",
    n_jobs: int | None = None,
    key_added: str = "cocoa_profile",
    copy: bool = False,
) -> _data.Data | None:
    """Score the genome around a set's regions, bin by bin. A peak in the middle shows that the signal is their own.

    Each region gives way to a window about its centre. The k-th bins of all windows are scored as one set, with the
    contributions and the settings of :func:`cocoa`.

    Parameters
    ----------
    data
        An object that :func:`cocoa` has run on.
    region_sets
        Those that it was given, or any others.
    names
        The sets to use. By default all of up to 20, and otherwise the 20 that rank best, without near-duplicates.
    width
        Of the window, in bases.
    n_bins
        How many bins it has.
    mirror
        Whether to average each bin with its opposite, since regions have no direction.
    flavor
        Presets `shared_edges`; by default that of the result.
    shared_edges
        Whether neighbouring bins share a base (published), so that a locus on it counts twice.
    mod, key
        Where the result of :func:`cocoa` is.
    n_jobs
        Threads; by default all cores.
    key_added
        Where the profiles are stored. Running :func:`cocoa` again removes them.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    `None`, or the copy. Writes `profiles` to the modality's `.uns[key_added]`, for :func:`cisomics.get.cocoa_profile`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa(mdata, sets, "age", n_permutations=0)
    >>> co.tl.cocoa_profile(mdata, sets, "polycomb_targets")
    >>> profile = co.get.cocoa_profile(mdata)
    >>> float(profile.loc[profile["score"].idxmax(), "position"])
    0.0
    """
    data = _data.editable(data, copy=copy)
    source, workers = Source.find(data, region_sets, names, mod, key), count_workers(n_jobs)
    _data.check_key_is_free(source.signal, key_added, "cocoa_profile")
    check_count("n_bins", n_bins, 1, _MOST_BINS)
    check_count("width", width, n_bins, _WIDEST_WINDOW)
    bins = {"width": width, "n_bins": n_bins}
    bins |= resolve_flavor("cocoa_profile", flavor or source.params["flavor"], shared_edges=shared_edges)
    scoring: dict[str, Any] = {name: source.params[name] for name in ("aggregate", "weighting")} | bins
    positions = (np.arange(n_bins) - (n_bins - 1) / 2) * width / n_bins

    def table(part: Part) -> pd.DataFrame:
        values = np.abs(part.fcs) if source.params["absolute"] else part.fcs

        def work(regions: Intervals) -> tuple[Floats, Ints]:
            scores, counts = stats.profile(values, part.index, regions, **scoring)
            return stats.mirrored(scores) if mirror else scores, counts

        scores, counts = map(np.array, zip(*run(work, source.regions, n_jobs=workers, label="Profiles"), strict=True))
        of_set, of_target, of_bin = np.indices((len(scores), len(part.targets), n_bins)).reshape(3, -1)
        baseline = (np.mean if scoring["aggregate"] == "mean" else np.median)(values.astype(np.float64), axis=0)
        covered = np.array([len(part.index.overlap(regions).regions) for regions in source.regions])
        return pd.DataFrame(
            {
                "region_set": of_set,
                "target": part.targets[of_target],
                "bin": of_bin,
                "position": positions[of_bin],
                "score": scores[of_set, of_bin, of_target],
                "baseline": baseline[of_target],
                "n_regions_in_bin": counts[of_set, of_bin],
                "n_regions": covered[of_set],
            }
        )

    profiles = source.named(pd.concat(map(table, source.parts())))
    source.store(key_added, "cocoa_profile", bins | {"mirror": mirror}, profiles=profiles)
    return data if copy else None
