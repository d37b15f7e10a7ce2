"""Which samples a tool uses."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cisomics._data.modality import Mask, Modality
from cisomics._messages import examples, logger, suggest

SAMPLE_TYPE = "sample_type"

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


def case_and_reference_samples(mod: Modality, groupby: str, reference: object, mask: Mask) -> tuple[pd.Index, pd.Index]:
    """Split the samples into cases and the reference group, which is empty when `reference` is `None`."""
    if reference is None:
        return default_samples(mod, mask), mod.samples[:0]
    given = mod.column(groupby)
    labels = given.astype(object)
    if groupby == SAMPLE_TYPE and reference in _TYPE_PATTERNS:
        labels = normalise_sample_types(labels)
    is_reference = (labels == reference).to_numpy()
    if not is_reference.any():
        msg = (
            f"No sample of {mod} has {groupby} = {reference!r}. {suggest(reference, given.dropna().unique())} "
            "To fit without a reference group, pass `reference=None`."
        )
        raise ValueError(msg)
    allowed = np.ones(len(labels), bool) if mask is None else mod.sample_mask(mask)
    is_case = labels.notna().to_numpy() & ~is_reference & allowed
    is_default = mod.samples.isin(default_samples(mod, None))
    if (is_case & is_default).any():
        is_case &= is_default
    if not is_case.any() or not (is_reference & allowed).any():
        msg = (
            f"{groupby!r} leaves {is_case.sum()} cases and {(is_reference & allowed).sum()} {reference!r} samples "
            f"in {mod}, and both groups are needed. A `mask_obs` has to keep some of each."
        )
        raise ValueError(msg)
    return mod.samples[is_case], mod.samples[is_reference & allowed]


def shared_samples(samples: pd.Index, mod: Modality, others: Sequence[Modality]) -> pd.Index:
    """Keep those of the samples of `mod` that all the other modalities have."""
    for other in others:
        shared = samples[samples.isin(other.samples)]
        if not len(shared):
            msg = (
                f"There are no shared samples between {mod} ({examples(samples)}) and {other} "
                f"({examples(other.samples)}). Samples are matched by name: spell them the same way in both."
            )
            raise ValueError(msg)
        samples = shared
    return samples
