"""A cBioPortal study folder, read by its `meta_` files."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from anndata import AnnData
from mudata import MuData
from numpy.typing import DTypeLike

from cisomics._genome import PROBE_ID
from cisomics._messages import logger, suggest, warn
from cisomics.io._cohort import cohort
from cisomics.io._matrix import read_matrix
from cisomics.io._paths import FilePath, data_file
from cisomics.io._replicates import Replicates
from cisomics.io._samples import read_samples
from cisomics.io._source import Dialect, Source

Meta = dict[str, str]

# Patterns of `genetic_alteration_type/generic_assay_type/datatype`, best first. None takes z-scores.
_PROFILES = {
    "methylation": ("GENERIC_ASSAY/METHYLATION/.*", "METHYLATION//CONTINUOUS"),
    "cna": ("COPY_NUMBER_ALTERATION//(LOG2-VALUE|CONTINUOUS)", "COPY_NUMBER_ALTERATION//DISCRETE"),
    "rna": ("MRNA_EXPRESSION//CONTINUOUS",),
    "protein": ("PROTEIN_LEVEL//(LOG2-VALUE|CONTINUOUS)",),
    "phospho": ("GENERIC_ASSAY/PHOSPHO.*",),
}
_NEVER_BY_DEFAULT = r"z.?scores?|mirna|normal_samples?$|_normals?$"
_SECOND_CHOICE = r"rppa|hm27(?!_hm450)|microarray|agilent|u133"
_CHOSEN_BY_EXPRESSION = r"(anti|negative).{0,3}correlat|(most|least|best) correlated|correlat\w+ with (mrna|expr)"


def read_cbioportal(
    folder: FilePath,
    *,
    profiles: Mapping[str, str | None] | None = None,
    replicates: Replicates = "firehose",
    genome: str | None = None,
    encoding: str = "utf-8",
    dtype: DTypeLike = np.float64,
) -> MuData:
    r"""Read a cBioPortal study as a cohort.

    Each modality takes the best profile that the study has: probes before genes for methylation, log ratios before
    thresholded copy number, mass spectrometry before antibody arrays, then the largest file. Z-scores are never taken
    by default, and mutations are not read.

    Parameters
    ----------
    folder
        The unpacked study.
    profiles
        For a modality, the `stable_id` or data file of the profile to read instead; `None` leaves the modality out.
    replicates, genome, encoding, dtype
        As for :func:`cohort`.

    Returns
    -------
    As from :func:`cohort`, with the sample and patient tables in `.obs`. Each modality has its `uns["profile"]`.

    Examples
    --------
    >>> from pathlib import Path
    >>> import cisomics as co
    >>> Path("study").mkdir()
    >>> meta = "genetic_alteration_type: PROTEIN_LEVEL\ndatatype: LOG2-VALUE\nstable_id: protein\n"
    >>> _ = Path("study/meta_protein.txt").write_text(meta + "data_filename: data_protein.txt\n")
    >>> _ = Path("study/data_protein.txt").write_text("Hugo_Symbol,S1,S2\nAKT1,-1.2,0.8\n")
    >>> co.io.read_cbioportal("study")["protein"].shape
    (2, 1)
    """
    folder = Path(folder).expanduser()
    metas = [_read_meta(path, encoding) for path in sorted(folder.glob("*meta_*.txt")) if path.name[0] != "."]
    metas = [meta for meta in metas if "data_filename" in meta]
    chosen = {name: _best(folder, metas, patterns) for name, patterns in _PROFILES.items()}
    chosen |= {name: None if wanted is None else _named(metas, wanted) for name, wanted in (profiles or {}).items()}
    assays = {name: _read_profile(folder, meta, encoding, dtype) for name, meta in chosen.items() if meta}
    if not assays:
        msg = f"{folder} is not an unpacked cBioPortal study: no `meta_*.txt` there describes a molecular profile."
        raise FileNotFoundError(msg)
    if meta := chosen["methylation"]:
        _warn_if_circular(meta, assays["methylation"])
    clinical = [
        meta for kind in ("SAMPLE", "PATIENT") for meta in metas if meta.get("datatype") == f"{kind}_ATTRIBUTES"
    ]
    tables = [read_samples(_file(folder, meta), encoding=encoding) for meta in clinical]
    return cohort(assays, samples=tables, replicates=replicates, genome=genome)


def _read_meta(path: Path, encoding: str) -> Meta:
    with Source.open(data_file(path), Dialect(encoding)).text() as text:
        return {key.strip("\ufeff ").lower(): value.strip() for line in text for key, _, value in [line.partition(":")]}


def _file(folder: Path, meta: Meta) -> Path:
    name = Path(meta["data_filename"]).name
    return next((path for path in (folder / name, folder / f"{name}.gz") if path.exists()), folder / name)


def _best(folder: Path, metas: list[Meta], patterns: tuple[str, ...]) -> Meta | None:
    ranked = []
    for meta in metas:
        kind = "/".join(meta.get(key, "") for key in ("genetic_alteration_type", "generic_assay_type", "datatype"))
        place = next((i for i, pattern in enumerate(patterns) if re.fullmatch(pattern, kind, re.IGNORECASE)), None)
        path = _file(folder, meta)
        names = [name.lower() for name in (meta.get("stable_id", ""), path.stem, meta.get("datatype", ""))]
        if place is not None and not any(re.search(_NEVER_BY_DEFAULT, name) for name in names):
            size = path.stat().st_size if path.exists() else -1
            ranked.append(((size < 0, place, any(re.search(_SECOND_CHOICE, name) for name in names), -size), meta))
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _named(metas: list[Meta], wanted: str) -> Meta:
    by_name = {meta[key]: meta for meta in metas for key in ("stable_id", "data_filename") if key in meta}
    if wanted not in by_name:
        msg = f"The study has no profile {wanted!r}. {suggest(wanted, by_name)}"
        raise KeyError(msg)
    return by_name[wanted]


def _read_profile(folder: Path, meta: Meta, encoding: str, dtype: DTypeLike) -> AnnData:
    described = [name.strip() for name in meta.get("generic_entity_meta_properties", "").split(",") if name.strip()]
    assay = read_matrix(_file(folder, meta), encoding=encoding, annotations=described, dtype=dtype)
    assay.uns["profile"] = meta.get("stable_id", meta["data_filename"])
    logger.info("Read the profile %r from %s.", assay.uns["profile"], meta["data_filename"])
    return assay


def _warn_if_circular(meta: Meta, assay: AnnData) -> None:
    is_by_gene = not assay.var_names.str.fullmatch(PROBE_ID).any()
    if is_by_gene and re.search(_CHOSEN_BY_EXPRESSION, meta.get("profile_description", ""), re.IGNORECASE):
        warn(
            f"In {meta['data_filename']}, each gene's probe was chosen for its correlation with expression. Testing "
            "for that correlation, as MethylMix and iProFun do, is circular: use probe-level values."
        )
