"""Dropping features and samples."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._blocks import Matrix, count_workers
from cisomics._genome import canonical_chromosome, plain_names, probe_names
from cisomics._messages import check_fractions, examples, warn
from cisomics._types import Bools, Floats

_PAPER_LIMIT = 0.1
_HALF = 0.5


def filter_missing(
    data: _data.Data,
    *,
    mod: str = "methylation",
    max_missing: float | None = None,
    max_missing_per_sample: float = 0.5,
    layer: str | None = None,
    mask_obs: _data.Mask = None,
    n_jobs: int | None = None,
    copy: bool = False,
) -> _data.Data | None:
    """Drop failed samples, and then the features that are too often missing.

    Parameters
    ----------
    data, mod, n_jobs, copy
        As for :func:`to_beta`.
    max_missing
        The largest share of the tumours that a feature may lack. By default the papers' rules: 0.1 for methylation,
        and less than half for other modalities. Methylation also has to be there in half of the normals.
    max_missing_per_sample
        The largest share that a sample may lack, of the features that most samples have.
    layer
        The layer to judge by, in place of `.X`.
    mask_obs
        The samples to judge features by, in place of the tumours.

    Returns
    -------
    `None`, or the copy. A dropped sample stays in the other modalities.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.pp.filter_missing(mdata, mod="phospho", max_missing=0.2)
    >>> co.get.preprocessing(mdata)["summary"].item()
    'dropped 553 of 2,000 features, missing in over 20% of the samples'
    """
    check_fractions(max_missing=max_missing or 0, max_missing_per_sample=max_missing_per_sample)
    data, signal = _data.changeable(data, mod, copy=copy)
    matrix, workers = signal.matrix(signal.samples, layer), count_workers(n_jobs)
    samples = _missing_of_usual_features(matrix, workers) <= max_missing_per_sample

    def missing_in(names: pd.Index) -> Floats:
        rows = matrix.select(rows=signal.samples.isin(names) & samples)
        shares = rows.map(lambda x, _: np.isnan(x).sum(axis=0) / max(1, len(x)), n_jobs=workers, label="Counting gaps")
        return np.concatenate([np.zeros(0), *shares])

    missing = missing_in(_data.default_samples(signal, mask_obs))
    limit = _PAPER_LIMIT if max_missing is None and mod == "methylation" else max_missing
    features = missing < _HALF if limit is None else missing <= limit
    rule = "half or more" if limit is None else f"over {limit:.0%}"
    if mod == "methylation" and mask_obs is None and "normal" in (groups := _data.samples_by_type(signal)):
        features &= missing_in(groups["normal"]) <= max(_HALF, limit or 0)
    if not features.any() or not samples.any():
        msg = (
            f"Nothing of {signal} would be left: every feature is missing in {rule} of the samples, or in most of the "
            "normals. Raise `max_missing`, or check that the samples were measured on one platform."
        )
        raise ValueError(msg)

    summary = f"dropped {(~features).sum():,} of {len(features):,} features, missing in {rule} of the samples"
    if len(failed := signal.samples[~samples]):
        warn(f"Dropping {examples(failed, 10)} from {signal}: over {max_missing_per_sample:.0%} of values are missing.")
        summary += f"; dropped {len(failed)} samples ({examples(failed, 10)})"
    _data.subset(signal, samples=samples, features=features)
    _data.record_step(signal.adata, "filter_missing", summary)
    return data if copy else None


def _missing_of_usual_features(matrix: Matrix, n_jobs: int) -> Floats:
    """Probes that are masked everywhere, and sites that are rarely seen, are not held against a sample."""

    def count(values: Floats, _: slice) -> tuple[np.ndarray, int]:
        is_gap = np.isnan(values)
        is_usual = is_gap.mean(axis=0) < _HALF
        return (is_gap & is_usual).sum(axis=1), int(is_usual.sum())

    gaps, n_usual = np.zeros(matrix.shape[0]), 0
    for own_gaps, own_usual in matrix.map(count, n_jobs=n_jobs, label="Counting gaps"):
        gaps, n_usual = gaps + own_gaps, n_usual + own_usual
    return gaps / max(1, n_usual)


def filter_probes(
    data: _data.Data,
    *,
    mod: str = "methylation",
    drop_masked: bool = True,
    drop_snps: bool = True,
    drop_non_cpg: bool = True,
    drop_sex_chromosomes: bool = True,
    exclude: Iterable[str] = (),
    copy: bool = False,
) -> _data.Data | None:
    """Drop probes that measure something other than a tumour's methylation. Run :func:`annotate` first.

    Parameters
    ----------
    data, mod, copy
        As for :func:`to_beta`.
    drop_masked
        Those with `.var["masked"]`, which the manifest's makers advise against.
    drop_snps
        Genotyping probes (`rs`), and those with `.var["snp"]`.
    drop_non_cpg
        `ch`, `nv` and control probes.
    drop_sex_chromosomes
        Those on X and Y, where sex alone makes two states.
    exclude
        Further probes, such as a list of cross-reactive ones; with or without EPICv2's suffix.

    Returns
    -------
    `None`, or the copy. :func:`cisomics.get.preprocessing` names each rule that `.var` had no column for.

    Examples
    --------
    >>> import cisomics as co, numpy as np, pandas as pd
    >>> from anndata import AnnData
    >>> var = pd.DataFrame({"chromosome": ["chr1", "chrX", "chr2"]}, ["cg01", "cg02", "rs03"])
    >>> beta = AnnData(np.full((1, 3), 0.5), var=var)
    >>> co.pp.filter_probes(beta)
    >>> beta.var_names.tolist()
    ['cg01']
    """
    data, signal = _data.changeable(data, mod, copy=copy)
    var, names = signal.var, plain_names(signal.adata.var_names)
    excluded = _data.as_names(exclude)

    def flagged(column: str) -> Bools:
        return (
            var[column].astype("boolean").to_numpy(bool, na_value=False) if column in var else np.zeros(len(var), bool)
        )

    sex = [name for name in var.get("chromosome", pd.Series()).unique() if canonical_chromosome(name) in ("X", "Y")]
    rules = {
        "masked": (drop_masked, "masked", flagged("masked")),
        "at SNPs": (drop_snps, "snp", flagged("snp") | names.str.match(r"rs\d")),
        "not CpGs": (drop_non_cpg, None, names.str.match(r"ch\.|nv-|ctl_")),
        "on X or Y": (drop_sex_chromosomes, "chromosome", var.get("chromosome", names).isin(sex)),
        "excluded": (bool(excluded), None, names.isin(excluded) | probe_names(names).isin(excluded)),
    }
    found = {reason: np.asarray(probes, bool) for reason, (is_wanted, _, probes) in rules.items() if is_wanted}
    dropped = np.any([np.zeros(len(var), bool), *found.values()], axis=0)
    if dropped.all():
        msg = f"No probe of {signal} would be left: all are {' or '.join(r for r in found if found[r].any())}."
        raise ValueError(msg)
    counts = ", ".join(f"{probes.sum():,} {reason}" for reason, probes in found.items() if probes.any())
    summary = f"dropped {dropped.sum():,} of {len(var):,} probes" + (f" ({counts})" if counts else "")
    if absent := [column for is_wanted, column, _ in rules.values() if is_wanted and column and column not in var]:
        summary += f"; no annotation gave {examples(absent)}"
    if "chromosome" in absent:
        warn(f"The probes of {signal} have no chromosomes, so those on X and Y stay. Run `cisomics.pp.annotate` first.")
    _data.subset(signal, features=~dropped)
    _data.record_step(signal.adata, "filter_probes", summary)
    return data if copy else None
