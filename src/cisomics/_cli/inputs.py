"""From the command's options to a cohort and its region sets."""

import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from anndata import AnnData
from mudata import MuData, read_h5mu

import cisomics as co
from cisomics._cli.arguments import MODALITIES, STORED
from cisomics._cli.keeping import keep_samples
from cisomics._cli.output import COHORT_FILE
from cisomics._cli.record import Record

_READING = "encoding sep decimal sheet base dtype"
_CHANGING = "keep preprocess methylation_scale batch manifest gtf"
_OTHER_FILES = {
    "samples": "the clinical data",
    "aliases": "other sample names",
    "manifest": "the probes' annotation",
    "gtf": "genes",
    "region_sets": "region sets",
    "cytobands": "chromosome bands",
    "network": "the network",
}


def load(args: Namespace, record: Record) -> tuple[MuData, "co.RegionSets | None"]:
    """Read or simulate the inputs."""
    if args.command == "demo":
        return co.datasets.simulate()
    mdata = _read_cohort(args)
    _record_files(mdata, args, record)
    if args.keep:
        n_read, mdata = mdata.n_obs, keep_samples(mdata, _pairs(args.keep))
        record.add("dropped", "", f"Of {n_read:,} samples, {mdata.n_obs:,} were kept, by {', '.join(args.keep)}.")
    if args.command == "prepare" or args.region_sets is None:
        return mdata, None
    return mdata, co.io.read_region_sets(args.region_sets, genome=args.genome, encoding=args.encoding)


@contextmanager
def opened(path: Path) -> Iterator[MuData]:
    """Open a stored cohort to read its results, leaving its values on disk."""
    if not path.exists():
        msg = f"There is no file {path}."
        raise FileNotFoundError(msg)
    if path.suffix not in STORED:
        advice = f"Try {path / COHORT_FILE}." if (path / COHORT_FILE).is_file() else "`cisomics run` makes one."
        msg = f"{path} is not an .h5mu file or a .zarr folder. {advice}"
        raise ValueError(msg)
    if not isinstance(mdata := co.io.read_lazy(path) if path.is_dir() else _read_h5mu(path, backed="r"), MuData):
        msg = f"{path} holds one modality, and a report needs a cohort. `cisomics.io.cohort` makes one."
        raise ValueError(msg)
    try:
        yield mdata
    finally:
        mdata.file.close()


def convert(args: Namespace) -> str:
    """Convert the tables, and say what they held."""
    assay = co.io.convert_matrix(args.tables, args.out, **_options(args, _READING))
    return f"Wrote {assay.n_obs:,} samples x {assay.n_vars:,} features to {args.out}"


def for_follow_ups(mdata: MuData, args: Namespace) -> dict[str, pd.DataFrame]:
    """Read the files that iProFun's follow-ups take, so that a fault in one shows before the analysis."""
    given = {}
    if getattr(args, "network", None):
        given["network"] = co.io.read_network(args.network, encoding=args.encoding)
    if getattr(args, "cytobands", None):
        given["cytobands"] = co.io.read_cytobands(args.cytobands, genome=args.genome, encoding=args.encoding)
        if args.gtf:
            given["genes"] = co.io.read_gtf(args.gtf, genome=args.genome, encoding=args.encoding)
        elif not args.manifest and not any("start" in own.var for own in mdata.mod.values()):
            msg = "--cytobands needs the genes' positions. Pass --gtf."
            raise ValueError(msg)
        build = given["genes"].attrs["genome"] if args.gtf else mdata.uns.get("genome")
        if build and not given["cytobands"].attrs["genome"]:
            msg = f"The genome build of {args.cytobands} is unknown. If it is that of the genes, pass --genome {build}."
            raise ValueError(msg)
    return given


def _read_cohort(args: Namespace) -> MuData:
    tables = {name: paths for name in MODALITIES if (paths := getattr(args, name))}
    if bool(tables) == bool(args.cohort) or (args.cohort and (args.samples or args.sample_type or args.aliases)):
        msg = "Give either an .h5mu file or a cBioPortal study, or tables such as --methylation, --rna and --samples."
        raise ValueError(msg)
    with warnings.catch_warnings():
        # What is about to be converted, or refused, needs no warning.
        if args.preprocess or args.methylation_scale:
            warnings.filterwarnings("ignore", ".* but beta values in ")
        if args.preprocess and "log_transform" not in args.skip:
            warnings.filterwarnings("ignore", ".* not on a log scale")
        if tables:
            assays = {name: _assay(name, paths, args) for name, paths in tables.items()}
            matching = _options(args, "samples sample_type index_column aliases replicates genome")
            return co.io.cohort(assays, **matching, **_options(args, _READING))
        if args.cohort.is_dir() and args.cohort.suffix != ".zarr":
            profiles = {name: wanted or None for name, wanted in _pairs(args.profiles)}
            return co.io.read_cbioportal(
                args.cohort, profiles=profiles, **_options(args, "replicates genome encoding dtype")
            )
    return _read_stored(args)


def _record_files(mdata: MuData, args: Namespace, record: Record) -> None:
    is_study = args.cohort is not None and args.cohort.suffix not in STORED
    for name in mdata.mod:
        if paths := [args.cohort] if is_study else getattr(args, name) if name in MODALITIES else None:
            record.add_files(name, paths)
    for option, subject in _OTHER_FILES.items():
        if given := getattr(args, option, None):
            record.add_files(subject, given if isinstance(given, list) else [given])


def _options(args: Namespace, names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names.split()}


def _pairs(texts: list[str]) -> list[tuple[str, str]]:
    return [(name.strip(), value.strip()) for name, _, value in (text.partition("=") for text in texts)]


def _assay(name: str, paths: list[Path], args: Namespace) -> AnnData | list[Path]:
    """Read here what needs more than `cohort` does with a list of paths."""
    if name == "methylation" and (args.min_depth is not None or args.merge_strands):
        options = _options(args, "merge_strands base encoding sep decimal dtype")
        return co.io.read_bisulfite(paths, min_depth=1 if args.min_depth is None else args.min_depth, **options)
    if name in ("protein", "phospho") and len(paths) > 1:
        labels = paths if len({path.name for path in paths}) < len(paths) else [path.name for path in paths]
        centers = {
            str(label): co.io.read_matrix(path, **_options(args, _READING))
            for label, path in zip(labels, paths, strict=True)
        }
        if pd.Index([sample for own in centers.values() for sample in own.obs_names]).has_duplicates:
            return co.pp.remove_center_effect(centers, n_jobs=args.jobs)
    return paths


def _read_stored(args: Namespace) -> MuData:
    if not args.cohort.exists() or args.cohort.suffix not in STORED:
        msg = (
            f"{args.cohort} is not an .h5mu file, a .zarr folder or an unpacked cBioPortal study. "
            "Pass a table with its option, as in --rna FILE, and settings with --config."
        )
        raise ValueError(msg)
    changing = [name for name, value in _options(args, _CHANGING).items() if value]
    if changing and args.cohort.resolve() == (args.out / COHORT_FILE).resolve():
        option = f"--{changing[0].replace('_', '-')}"
        msg = f"With {option}, the output would replace {args.cohort} by a changed cohort. Choose another --out."
        raise ValueError(msg)
    mdata = co.io.read_lazy(args.cohort) if args.scheduler or args.cohort.is_dir() else _read_h5mu(args.cohort)
    if not isinstance(mdata, MuData):
        msg = f"{args.cohort} holds one modality. Pass it with its option, as in --methylation {args.cohort}."
        raise ValueError(msg)
    if args.genome:
        mdata.uns.setdefault("genome", args.genome)
    return mdata


def _read_h5mu(path: Path, backed: str | None = None) -> MuData:
    try:
        return read_h5mu(path, backed=backed)
    except (OSError, KeyError, ValueError) as error:
        msg = f"{path} cannot be read as MuData; it may be damaged or cut off ({error})."
        raise ValueError(msg) from None
