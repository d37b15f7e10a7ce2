"""One modality of the user's object, read by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from cisomics._blocks import Matrix
from cisomics._genome import Intervals, canonical_build, coordinate_columns, gene_links
from cisomics._messages import examples, suggest
from cisomics._types import Bools

Data: TypeAlias = AnnData | MuData
Mask: TypeAlias = str | Sequence[bool] | Bools | pd.Series | None


@dataclass(frozen=True)
class Modality:
    """An AnnData, with the MuData that holds it, if any."""

    name: str
    adata: AnnData
    parent: MuData | None

    def __str__(self) -> str:
        return "the AnnData" if self.parent is None else f"modality {self.name!r}" if self.name else "the MuData"

    @property
    def samples(self) -> pd.Index:
        """The sample names, in stored order."""
        return self.adata.obs_names

    @property
    def var(self) -> pd.DataFrame:
        """The table of features."""
        return pd.DataFrame(self.adata.var)

    def matrix(self, samples: pd.Index, layer: str | None) -> Matrix:
        """Select the values of these samples, in this order."""
        if layer is not None and layer not in self.adata.layers:
            msg = f"There is no layer {layer!r} in {self}. {suggest(layer, filter(None, self.adata.layers))}"
            raise KeyError(msg)
        values: Any = self.adata.X if layer is None else self.adata.layers[layer]
        if values is None or values.dtype.kind not in "fiub":
            msg = f"The matrix of {self} holds no numbers. Put numeric values in `.X`, or name a `layer`."
            raise ValueError(msg)
        return Matrix.of(values).select(rows=self.samples.get_indexer(samples))

    def find_column(self, name: str) -> pd.Series | None:
        """Look for a sample column in the modality, then in the MuData; align it to the modality's samples."""
        for holder in self.holders():
            if name in holder.obs.columns:
                return holder.obs[name].reindex(self.samples)
        return None

    def column(self, name: str) -> pd.Series:
        """Return a sample column that has to exist."""
        if (found := self.find_column(name)) is None:
            known = [column for holder in self.holders() for column in holder.obs.columns]
            where = "`.obs`" if self.parent is None or not self.name else f"the `.obs` of {self} or of the MuData"
            msg = f"There is no column {name!r} in {where}. {suggest(name, known)}"
            raise KeyError(msg)
        return found

    def sample_table(self) -> pd.DataFrame:
        """Return a copy of the modality's sample columns, with those of the MuData."""
        own = pd.DataFrame(self.adata.obs)
        inherited = self.holders()[-1].obs.drop(columns=own.columns, errors="ignore")
        return pd.concat([own, inherited.reindex(self.samples)], axis=1)

    def sample_mask(self, mask: Mask) -> Bools:
        """Resolve `mask_obs`. A bare array follows the modality's samples, or else the MuData's."""
        if isinstance(mask, str):
            mask = self.column(mask)
        axes = [holder.obs_names for holder in self.holders()]
        if not isinstance(mask, pd.Series) and _same_length_in_another_order(axes):
            msg = (
                f"The samples of {self} are in another order than the MuData's, so a bare `mask_obs` array is "
                "ambiguous. Pass a column name, or a Series indexed by sample."
            )
            raise ValueError(msg)
        return _resolve_mask(mask, "mask_obs", axes)

    def feature_mask(self, mask: Mask) -> Bools:
        """Resolve `mask_var`."""
        if mask is None:
            return np.ones(self.adata.n_vars, bool)
        if isinstance(mask, str):
            if mask not in self.var.columns:
                msg = f"There is no column {mask!r} in the `.var` of {self}. {suggest(mask, self.var.columns)}"
                raise KeyError(msg)
            mask = self.var[mask]
        return _resolve_mask(mask, "mask_var", [self.adata.var_names])

    def genes(self, mask: Mask = None) -> pd.DataFrame:
        """List the (feature, gene) pairs of the features in `mask`."""
        links = gene_links(self.var)
        return links[self.feature_mask(mask)[links["position"].to_numpy()]]

    def loci(self) -> Intervals:
        """Read the features' coordinates."""
        if not coordinate_columns(self.var.columns).keys() & {"start", "end"}:
            msg = f"The `.var` of {self} lacks the coordinate columns. They come from `cisomics.pp.annotate`."
            raise ValueError(msg)
        loci = Intervals.from_table(self.var, source=f"The `.var` of {self}", allow_unplaced=True)
        if (empty := (loci.codes >= 0) & (loci.starts == loci.ends)).any():
            msg = (
                f"Features {examples(self.adata.var_names[empty])} of {self} have `start` equal to `end`. "
                "Coordinates are zero-based and half-open: the base at 1-based position p is start p - 1, end p."
            )
            raise ValueError(msg)
        return loci

    def genome(self) -> str | None:
        """Return the build named by the modality or the MuData."""
        builds = {build for holder in self.holders() if (build := canonical_build(holder.uns.get("genome")))}
        if len(builds) > 1:
            msg = (
                f'`uns["genome"]` of {self} and of the MuData name different genome builds '
                f"({' and '.join(sorted(builds))}). Correct the one that is wrong."
            )
            raise ValueError(msg)
        return builds.pop() if builds else None

    def check_build_of_genes(self, build: str | None, advice: str) -> None:
        """Refuse genes that are not known to be on this modality's build."""
        if build != self.genome():
            msg = (
                f"The genome build of {self} is {self.genome() or 'unknown'}, and that of the genes is "
                f"{build or 'unknown'}. {advice}"
            )
            raise ValueError(msg)

    def holders(self) -> list[Any]:
        """List the objects that are searched for sample annotations, nearest first."""
        return [self.adata] if self.parent is None else [self.adata, self.parent]


def check_data(data: Any) -> Data:
    """Return an AnnData or a MuData, and refuse anything else."""
    if isinstance(data, AnnData | MuData):
        return data
    if data is None:
        advice = "Functions of `pp` and `tl` work in place and return None, so do not assign their result."
    elif isinstance(data, tuple):
        advice = "A loader that also gives region sets is called as `mdata, sets = ...`."
    else:
        advice = "`cisomics.io.cohort` makes one from files, and `mudata.read_h5mu` opens a saved one."
    msg = f"Expected an AnnData or MuData, not {type(data).__name__}. {advice}"
    raise TypeError(msg)


def check_cohort(data: Any, subject: str) -> MuData:
    """Return a MuData, for a `subject` that compares modalities."""
    if not isinstance(check_data(data), MuData):
        msg = f"{subject} compares modalities, so it needs a MuData, not an AnnData. Pass the whole cohort."
        raise TypeError(msg)
    return data


def modality(data: Data, mod: str) -> Modality:
    """Pick a modality of a MuData; an AnnData is its own."""
    if isinstance(data, MuData):
        if mod not in data.mod:
            msg = f"There is no modality {mod!r}. {suggest(mod, data.mod)}"
            raise KeyError(msg)
        found = Modality(mod, data.mod[mod], data)
    else:
        found = Modality(mod, check_data(data), None)
    check_unique_samples(found.samples, str(found))
    return found


def holding_modality(data: Data, holder: Data) -> Modality:
    """Return the modality that is this AnnData, which is `data` or a part of it."""
    return modality(data, next((name for name, own in getattr(data, "mod", {}).items() if own is holder), ""))


def check_unique_samples(samples: pd.Index, place: str) -> None:
    """Refuse repeated sample names, which cannot be matched."""
    if samples.has_duplicates:
        repeated = samples[samples.duplicated()].unique()
        msg = f"Sample names are repeated in {place}: {examples(repeated)}. Keep one of each, or rename them."
        raise ValueError(msg)


def check_unique_features(names: pd.Index, mod: Modality) -> None:
    """Refuse repeated feature names, which a result could not tell apart."""
    if names.has_duplicates:
        msg = (
            f"Feature names are repeated in {mod}: {examples(names[names.duplicated()].unique())}. "
            "Give each its own name, and put the gene in `.var['gene']`."
        )
        raise ValueError(msg)


def editable(data: Data, *, copy: bool) -> Data:
    """Return the object that a tool may write to."""
    check_data(data)
    if copy and data.isbacked:
        msg = "A backed object cannot be copied. Leave out `copy=True`: results go to memory and the file is unchanged."
        raise ValueError(msg)
    if not copy and data.is_view:
        msg = "This object is a view (a slice of another), so results would be lost. Call `.copy()` on it first."
        raise ValueError(msg)
    return data.copy() if copy else data


def for_modality(setting: Any, mod: Modality, others: Sequence[str] = ()) -> Any:
    """Resolve an argument that is one value, or a mapping from modalities, or the `others`, to values."""
    if not isinstance(setting, Mapping):
        return setting
    known = [mod.name] if mod.parent is None else [*mod.parent.mod, *others]
    if unknown := [name for name in setting if name not in known]:
        msg = f"A setting is given for {unknown[0]!r}, which is not a modality. {suggest(unknown[0], known)}"
        raise KeyError(msg)
    return setting.get(mod.name)


def mask_by_name(mdata: MuData, mask: Mask) -> Mask:
    """Tie a bare `mask_obs` array to the MuData's samples, for a tool of several modalities."""
    if mask is None or isinstance(mask, str | pd.Series):
        return mask
    return pd.Series(_resolve_mask(mask, "mask_obs", [mdata.obs_names]), index=mdata.obs_names)


def _same_length_in_another_order(axes: list[pd.Index]) -> bool:
    return len(axes[0]) == len(axes[-1]) and not axes[0].equals(axes[-1])


def _resolve_mask(mask: Any, argument: str, axes: list[pd.Index]) -> Bools:
    if not isinstance(mask, pd.Series):
        fitting = [axis for axis in axes if len(axis) == len(mask)]
        if not fitting:
            msg = f"`{argument}` has {len(mask):,} entries, but {len(axes[0]):,} are needed."
            raise ValueError(msg)
        mask = pd.Series(np.asarray(mask), index=fitting[0])
    if pd.api.types.infer_dtype(mask.dropna().astype(object)) != "boolean":
        msg = f"`{argument}` must hold True and False, not {examples(mask.dropna().unique())}."
        raise ValueError(msg)
    aligned = mask.astype("boolean") if mask.index.equals(axes[0]) else mask.astype("boolean").reindex(axes[0])
    chosen = aligned.to_numpy(dtype=bool, na_value=False)
    if not chosen.any():
        msg = f"`{argument}` selects nothing. A Series must be indexed by name."
        raise ValueError(msg)
    return chosen
