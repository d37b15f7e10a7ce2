"""From the command's options to a cohort and its region sets."""

import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd
from anndata import AnnData
from mudata import MuData, read_h5mu

import cisomics as co
from cisomics._cli.arguments import MODALITIES, STORED
from cisomics._cli.output import COHORT_FILE
from cisomics._messages import examples, suggest

_READING = "encoding sep decimal sheet base dtype"
_CHANGING = "keep preprocess methylation_scale batch manifest gtf"


def load(args: Namespace) -> tuple[MuData, "co.RegionSets | None"]:
    """Read or simulate the inputs."""
    if args.command == "demo":
        return co.datasets.simulate()
    mdata = _read_cohort(args)
    if args.keep:
        mdata = _keep(mdata, _pairs(args.keep))
    if args.command == "prepare" or args.region_sets is None:
        return mdata, None
    return mdata, co.io.read_region_sets(args.region_sets, genome=args.genome, encoding=args.encoding)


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


def describe(mdata: MuData) -> str:
    """Say what the cohort holds."""
    kinds = "no sample types given, so all count as tumours"
    if "sample_type" in mdata.obs:
        counts = mdata.obs["sample_type"].astype(object).fillna("of unknown type").value_counts()
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
    matching = co.get.sample_matching(mdata) if "sample_matching" in mdata.uns else None
    overlap, lines = co.get.sample_overlap(mdata)[list(mdata.mod)], []
    for name, assay in mdata.mod.items():
        notes = {"in no other modality": (overlap[name] & (overlap.sum(axis=1) == 1)).sum() * (len(mdata.mod) > 1)}
        if matching is not None:
            own = matching[(matching["modality"] == name) & matching["sample"].isin(assay.obs_names)]
            notes |= {f"matched by {how}": n for how, n in own["how"].value_counts().items() if how != "same name"}
            notes |= {f"replicates {fate}": n for fate, n in own["fate"].value_counts().items() if fate != "kept"}
        listed = "".join(f"; {count:,} {note}" for note, count in notes.items() if count)
        profile = f" ({assay.uns['profile']})" if "profile" in assay.uns else ""
        lines.append(f"  {name}{profile}: {assay.n_obs:,} samples x {assay.n_vars:,} features{listed}")
    return "\n".join([f"Cohort: {mdata.n_obs:,} samples ({kinds})", *lines])


def records(mdata: MuData) -> dict[str, pd.DataFrame]:
    """Return the tables of how the cohort was made."""
    tables = {"sample_matching": co.get.sample_matching(mdata)} if "sample_matching" in mdata.uns else {}
    return tables | ({"preprocessing": steps} if len(steps := co.get.preprocessing(mdata)) else {})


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
    mdata = co.io.read_lazy(args.cohort) if args.scheduler or args.cohort.is_dir() else _read_whole(args.cohort)
    if not isinstance(mdata, MuData):
        msg = f"{args.cohort} holds one modality. Pass it with its option, as in --methylation {args.cohort}."
        raise ValueError(msg)
    if args.genome:
        mdata.uns.setdefault("genome", args.genome)
    return mdata


def _read_whole(path: Path) -> MuData:
    try:
        return read_h5mu(path)
    except (OSError, KeyError, ValueError) as error:
        msg = f"{path} cannot be read as MuData; it may be damaged or cut off ({error})."
        raise ValueError(msg) from None


def _keep(mdata: MuData, conditions: list[tuple[str, str]]) -> MuData:
    kept = pd.Series(data=True, index=mdata.obs_names)
    for name in dict.fromkeys(name for name, _ in conditions):
        if name not in mdata.obs:
            msg = f"--keep: the samples have no column {name!r}. {suggest(name, mdata.obs.columns)}"
            raise KeyError(msg)
        labels = _comparable(mdata.obs[name])
        wanted = pd.Series([value for column, value in conditions if column == name])
        if len(absent := wanted[~_comparable(wanted).isin(labels)]):
            msg = f"--keep: no sample has {name} = {examples(absent)}. {suggest(absent.iloc[0], labels.unique())}"
            raise ValueError(msg)
        kept &= labels.isin(_comparable(wanted))
    if not kept.any():
        msg = "--keep: no sample meets all the conditions."
        raise ValueError(msg)
    return mdata[kept.to_numpy()].copy()


def _comparable(values: pd.Series) -> pd.Series:
    """Spell values as a user may type them: in any case, and 1 for 1.0."""
    return values.astype(object).map(str).str.lower().str.removesuffix(".0")
