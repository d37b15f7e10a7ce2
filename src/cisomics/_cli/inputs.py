"""From the command's options to a cohort and its region sets."""

from argparse import Namespace

import pandas as pd
from mudata import MuData, read_h5mu

import cisomics as co
from cisomics._cli.arguments import MODALITIES
from cisomics._cli.output import COHORT_FILE
from cisomics._messages import examples, suggest


def load(args: Namespace) -> tuple[MuData, "co.RegionSets | None"]:
    """Read or simulate the inputs."""
    if args.command == "demo":
        return co.datasets.simulate()
    mdata = _read_cohort(args)
    if args.keep:
        mdata = _keep(mdata, args.keep)
    if args.region_sets is None:
        return mdata, None
    return mdata, co.io.read_region_sets(args.region_sets, genome=args.genome, encoding=args.encoding)


def describe(mdata: MuData) -> str:
    """Say what the cohort holds."""
    kinds = "no sample types given, so all count as tumours"
    if "sample_type" in mdata.obs:
        counts = mdata.obs["sample_type"].astype(object).fillna("of unknown type").value_counts()
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
    lines = [f"  {name}: {assay.n_obs:,} samples x {assay.n_vars:,} features" for name, assay in mdata.mod.items()]
    return "\n".join([f"Cohort: {mdata.n_obs:,} samples ({kinds})", *lines])


def _read_cohort(args: Namespace) -> MuData:
    tables = {name: path for name in MODALITIES if (path := getattr(args, name))}
    if bool(tables) == bool(args.cohort) or (args.cohort and (args.samples or args.sample_type)):
        msg = "Give either an .h5mu file, or tables such as --methylation, --rna and --samples."
        raise ValueError(msg)
    if tables:
        reading = {name: getattr(args, name) for name in ("sample_type", "genome", "encoding", "sep", "decimal")}
        return co.io.cohort(tables, samples=args.samples, **reading)
    if not args.cohort.is_file() or args.cohort.suffix != ".h5mu":
        msg = f"{args.cohort} is not an .h5mu file. Pass a table with its option, as in --rna FILE."
        raise ValueError(msg)
    if args.keep and args.cohort.resolve() == (args.out / COHORT_FILE).resolve():
        msg = f"With --keep, the output would replace {args.cohort} by a subset of its samples. Choose another --out."
        raise ValueError(msg)
    try:
        mdata = read_h5mu(args.cohort)
    except (OSError, KeyError, ValueError) as error:
        msg = f"{args.cohort} cannot be read as MuData; it may be damaged or cut off ({error})."
        raise ValueError(msg) from None
    if args.genome:
        mdata.uns.setdefault("genome", args.genome)
    return mdata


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
