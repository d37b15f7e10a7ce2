"""Which samples a tool uses."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from cisomics._data.covariates import check_spelling
from cisomics._data.modality import Mask, Modality
from cisomics._messages import examples, logger, suggest
from cisomics._types import Bools

SAMPLE_TYPE = "sample_type"
Labels: TypeAlias = str | int | bool | Sequence[str | int]

# Tried in order, so that "non-tumor" and "tumor-adjacent normal" are normals.
_TYPE_PATTERNS = {
    "normal": r"(?<!ab)normal|non.?(tumou?r|cancer|malignant)|adjacent|healthy|^nat$|^n$",
    "control": r"control",
    "tumor": r"tumou?r|cancer|carcinoma|primary|metasta|recurren|malignant|^t$",
}
SAMPLE_TYPES = frozenset(_TYPE_PATTERNS)


def normalise_sample_types(labels: pd.Series) -> pd.Series:
    """Respell labels such as `Solid Tissue Normal` as `tumor`, `normal` or `control`; others stay."""
    spelled = {label: _sample_type(label) for label in labels.dropna().unique()}
    return labels.astype(object).map(spelled).astype(object)


def _sample_type(label: object) -> object:
    text = str(label).strip().lower()
    return next((kind for kind, pattern in _TYPE_PATTERNS.items() if re.search(pattern, text)), label)


def sample_types(mod: Modality) -> pd.Series:
    """Return each sample's type, missing where unknown."""
    if (column := mod.find_column(SAMPLE_TYPE)) is not None:
        return normalise_sample_types(column)
    # What another modality knows to be a normal is one here too.
    types = pd.Series(np.nan, index=mod.samples, dtype=object)
    for other in () if mod.parent is None else mod.parent.mod.values():
        if SAMPLE_TYPE in other.obs:
            known = normalise_sample_types(other.obs[SAMPLE_TYPE])
            for kind in ("normal", "control"):
                types[types.index.isin(known.index[known == kind])] = kind
    return types


def default_samples(mod: Modality, mask: Mask) -> pd.Index:
    """Return the samples of `mask`, or else the tumours."""
    if mask is not None:
        return mod.samples[mod.sample_mask(mask)]
    types = sample_types(mod)
    # Without any label that means tumour, take the first kind there is, so that kinds are never pooled.
    kinds = (types == "tumor", ~types.isin(["normal", "control"]), types == "normal", types == "control")
    chosen = next((kind for kind in kinds if kind.any()), kinds[0]).to_numpy()
    if not chosen.all():
        logger.info("By `sample_type`, using %d of the %d samples of %s.", chosen.sum(), len(chosen), mod)
    return mod.samples[chosen]


def samples_by_type(mod: Modality) -> dict[str, pd.Index]:
    """Split the samples, sorted by name, by their type. Those that the tools use by default come first."""
    types = sample_types(mod).sort_index()
    types = types.where(types.notna(), "unlabelled").map(str)
    is_default = types.index.isin(default_samples(mod, None))
    groups = {str(kind): own.index for kind, own in types[~is_default].groupby(types[~is_default])}
    kinds = types[is_default].unique()
    return {kinds[0] if len(kinds) == 1 else "unlabelled": types.index[is_default]} | groups


def case_and_reference_samples(
    mod: Modality, groupby: str, case: Labels | None, reference: Labels | None, mask: Mask
) -> tuple[pd.Index, pd.Index]:
    """Split the samples into cases and the reference group, which is empty when `reference` is `None`."""
    if case is None and reference is None:
        return default_samples(mod, mask), mod.samples[:0]
    given = mod.column(groupby)
    check_spelling(normalise_sample_types(given).rename(groupby) if groupby == SAMPLE_TYPE else given)
    advice = " To fit without a reference group, pass `reference=None`."
    is_reference = np.zeros(len(given), bool) if reference is None else _has_label(mod, given, reference, advice)
    is_case = given.notna().to_numpy() & ~is_reference if case is None else _has_label(mod, given, case, "")
    if (is_case & is_reference).any():
        msg = (
            f"`case` and `reference` both take the samples with {groupby} = "
            f"{examples(given[is_case & is_reference], 1)}."
        )
        raise ValueError(msg)
    allowed = np.ones(len(given), bool) if mask is None else mod.sample_mask(mask)
    is_default = mod.samples.isin(default_samples(mod, None))
    # A label of the patient's, such as the stage, is on their normal sample too.
    cases, normals = (
        mod.samples[own & is_default if (own & is_default).any() else own]
        for own in (is_case & allowed, is_reference & allowed)
    )
    if not len(cases) or (reference is not None and not len(normals)):
        msg = (
            f"{groupby!r} leaves {len(cases)} cases and {len(normals)} {reference!r} samples "
            f"in {mod}, and both groups are needed. A `mask_obs` has to keep some of each."
        )
        raise ValueError(msg)
    return cases, normals


def _has_label(mod: Modality, column: pd.Series, labels: Labels, advice: str) -> Bools:
    found = np.zeros(len(column), bool)
    for label in labels if isinstance(labels, Iterable) and not isinstance(labels, str) else [labels]:
        is_type = column.name == SAMPLE_TYPE and label in _TYPE_PATTERNS
        matches = ((normalise_sample_types(column) if is_type else column.astype(object)) == label).to_numpy()
        if not matches.any():
            msg = (
                f"No sample of {mod} has {column.name} = {label!r}. {suggest(label, column.dropna().unique())}{advice}"
            )
            raise ValueError(msg)
        found |= matches
    return found


def shared_samples(samples: pd.Index, mod: Modality, others: Sequence[Modality]) -> pd.Index:
    """Keep those of the samples of `mod` that all the other modalities have."""
    for other in others:
        shared = samples[other.samples.get_indexer(samples) >= 0]
        if not len(shared):
            msg = (
                f"There are no shared samples between {mod} ({examples(samples)}) and {other} "
                f"({examples(other.samples)}). Samples are matched by name: spell them the same way in both."
            )
            raise ValueError(msg)
        samples = shared
    return samples
