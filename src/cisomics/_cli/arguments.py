"""The command line's options."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cisomics import __version__
from cisomics._cli.settings import read_settings

MODALITIES = {
    "methylation": "beta values: tables, a GDC download, or bisulfite calls",
    "cna": "copy-number log ratios",
    "mutation": "mutations, as 0 and 1",
    "atac": "accessibility of peaks",
    "rna": "mRNA: tables, or a GDC download",
    "protein": "protein; tables that share samples count as centres",
    "phospho": "phosphosites; likewise",
}
STEPS = (
    "average_replicates",
    "filter_probes",
    "filter_missing",
    "impute_knn",
    "cluster_probes",
    "log_transform",
    "rank_normalize",
)
_COMMANDS = {
    "run": "preprocess a cohort, and run every method that it allows",
    "report": "write the report and the workbook for a stored cohort's results",
    "prepare": "only read and preprocess a cohort",
    "convert": "turn a large table into Zarr, which the other commands read from disk",
    "demo": "run all three methods on a simulated cohort, offline",
}
_ON_A_COHORT = ("run", "prepare")
STORED = (".h5mu", ".zarr")

Options = dict[str, dict[str, Any]]


def _pair(text: str) -> str:
    name, equals, _ = text.partition("=")
    if not (name.strip() and equals):
        msg = f"{text!r} is not of the form NAME=VALUE"
        raise argparse.ArgumentTypeError(msg)
    return text


def _file(text: str, nargs: str | None = None) -> dict[str, Any]:
    return {"type": Path, "nargs": nargs, "metavar": "FILE", "help": text}


def _words(metavar: str, text: str, **more: Any) -> dict[str, Any]:
    return {"nargs": "+", "default": [], "metavar": metavar, "help": text} | more


def _count(text: str, default: int | None = None) -> dict[str, Any]:
    return {"type": int, "default": default, "metavar": "N", "help": text}


def _flag(text: str) -> dict[str, Any]:
    return {"action": "store_true", "help": text}


_COHORT: dict[str, Options] = {
    "options": {
        "cohort": _file("an .h5mu file, a .zarr folder or a cBioPortal study's folder, in place of tables", "?"),
        "out": {"type": Path, "metavar": "DIR", "help": "folder for the report, the cohort and the tables (required)"},
        "jobs": _count("threads (default: all cores)"),
        "scheduler": {
            "metavar": "ADDRESS",
            "help": "of a Dask cluster to work on, or 'threads'; a stored cohort's matrices then stay on disk",
        },
    },
    "tables, with a row a feature and a column a sample": {
        **{name: _file(content, "+") for name, content in MODALITIES.items()},
        "profiles": _words("MODALITY=ID", "the profiles to take from a cBioPortal study", type=_pair),
    },
    "how files are written": {
        "encoding": {"default": "utf-8", "help": "of every text file (default: %(default)s)"},
        "sep": {"help": "separator, if not a tab, comma, semicolon or space"},
        "decimal": {"choices": [".", ","], "metavar": "MARK", "help": "decimal mark, if not a point"},
        "sheet": {"metavar": "NAME", "help": "of workbooks that have several tables"},
        "base": {"type": int, "choices": [0, 1], "help": "what positions count from, where the layout does not say"},
        "methylation_scale": {"choices": ["beta", "m", "percent", "centered"], "help": "default: beta"},
        "dtype": {"choices": ["float64", "float32"], "default": "float64", "help": "float32 halves the memory"},
    },
    "features": {
        "manifest": _file("probe annotation: Illumina's, the Zhou lab's or Xena's", "+"),
        "gtf": _file("genes, for Ensembl IDs and for CpGs that have none"),
        "genome": {"metavar": "BUILD", "help": "build of the coordinates and region sets, such as hg38"},
        "min_depth": _count("reads that a bisulfite call needs"),
        "merge_strands": _flag("add the reads of a CpG's two cytosines"),
    },
    "samples": {
        "samples": _file("clinical tables, with a row a sample or patient", "+"),
        "index_column": {"metavar": "COLUMN", "help": "their column that names the samples"},
        "sample_type": {"metavar": "COLUMN", "help": "their column that tells tumours from normals"},
        "aliases": _file("table of old and new sample names"),
        "replicates": {"choices": ["firehose", "mean", "keep"], "default": "firehose", "help": "default: %(default)s"},
        "keep": _words(
            "COLUMN=VALUE",
            "keep only such samples; name a column again to allow another value",
            type=_pair,
            action="extend",
        ),
    },
    "preprocessing": {
        "preprocess": {"action": argparse.BooleanOptionalAction, "help": "default: on, but off for a stored cohort"},
        "skip": _words("STEP", f"leave out some of {', '.join(STEPS)}", choices=STEPS),
        "max_missing": {
            "type": float,
            "metavar": "SHARE",
            "help": "of the tumours that a probe may lack (default: 0.1)",
        },
        "keep_sex_chromosomes": _flag("keep the probes on X and Y"),
        "batch": _words("[MODALITY=]COLUMN", "batches for ComBat to remove; by default from methylation"),
        "non_parametric": _flag("use ComBat's non-parametric prior"),
    },
}
_METHOD_INPUTS: Options = {
    "covariates": _words("COLUMN", "for MethylMix and iProFun"),
    "region_sets": {
        "nargs": "+",
        "type": Path,
        "metavar": "PATH",
        "help": "BED files, folders or a saved database, for COCOA",
    },
    "targets": {"nargs": "+", "metavar": "NAME", "help": "COCOA's sample columns or embeddings (default: PC1 to PC4)"},
    "cocoa_covariates": _words("COLUMN", "for COCOA"),
    "strata": {"metavar": "COLUMN", "help": "groups within which COCOA shuffles the samples"},
    "min_regions": _count("to test a set (default: %(default)s)", 100),
    "no_normals": _flag("run MethylMix without a reference"),
    "subtypes": _flag("find subtypes, by consensus clustering of MethylMix's DM-values"),
    "cytobands": _file("UCSC's cytoBand.txt, for iProFun's hotspots and arms; genes are placed by --gtf"),
    "network": _file("edges between genes, for the hubs among iProFun's cascade genes"),
}
_METHOD_SETTINGS: Options = {
    "permutations": _count("default: 1000 (COCOA), 100 (iProFun)"),
    "flavor": {"choices": ["default", "published"], "default": "default"},
    "seed": _count("default: %(default)s", 0),
}
_DEMO: Options = {
    "out": {"type": Path, "default": Path("cisomics-demo"), "metavar": "DIR", "help": "default: %(default)s"},
    "jobs": _COHORT["options"]["jobs"],
}
_CONVERT: Options = {
    "tables": _file("with a row a feature and a column a sample", "+"),
    "out": {"type": Path, "metavar": "DIR", "help": "the new .zarr folder (required)"},
} | {name: option for name, option in _COHORT["how files are written"].items() if name != "methylation_scale"}
_REPORT: Options = {
    "cohort": _file("an .h5mu file or a .zarr folder, from `cisomics run` or from Python"),
    "out": {
        "type": Path,
        "metavar": "DIR",
        "help": "a folder, or a name that ends in .html (default: the cohort's folder)",
    },
}
_GROUPS = {
    "run": _COHORT | {"methods": _METHOD_INPUTS | _METHOD_SETTINGS},
    "report": {"options": _REPORT},
    "prepare": _COHORT,
    "convert": {"options": _CONVERT},
    "demo": {"options": _DEMO, "methods": _METHOD_SETTINGS},
}


def options_of(command: str) -> Options:
    """Return a command's options by the name that they have in a settings file."""
    return {name: option for group in _GROUPS[command].values() for name, option in group.items()}


def input_paths(args: argparse.Namespace) -> list[Path]:
    """List the files and folders that the options name, other than the output."""
    options = (value if isinstance(value, list) else [value] for name, value in vars(args).items() if name != "out")
    return [path for values in options for path in values if isinstance(path, Path)]


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """Read the command line, with any settings file as its defaults."""
    parser = argparse.ArgumentParser(
        prog="cisomics", description="Find which of a cohort's methylation and copy-number differences do something."
    )
    parser.add_argument("--version", action="version", version=f"cisomics {__version__}")
    choices = parser.add_subparsers(dest="command", required=True)
    commands = {name: _add_command(choices, name) for name in _COMMANDS}
    commands["demo"].set_defaults(
        covariates=["age", "purity"],
        targets=["subtype", "age"],
        min_regions=100,
        no_normals=False,
        subtypes=False,
        cocoa_covariates=[],
        strata=None,
    )
    args = parser.parse_args(argv)
    command = commands[args.command]
    if getattr(args, "config", None):
        try:
            command.set_defaults(**read_settings(args.config, options_of("run")))
        except (OSError, ValueError, argparse.ArgumentTypeError) as error:
            command.error(f"{args.config}: {error}")
        args = parser.parse_args(argv)
    if args.out is None and args.command != "report":
        command.error("the following arguments are required: --out")
    if args.command in _ON_A_COHORT and args.preprocess is None:
        args.preprocess = not (args.cohort and args.cohort.suffix in STORED)
    return args


def _add_command(choices: Any, name: str) -> argparse.ArgumentParser:
    summary = _COMMANDS[name]
    usage = "%(prog)s [FILE] [options] --out DIR" if name in _ON_A_COHORT else None
    command = choices.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", usage=usage)
    if name in _ON_A_COHORT:
        command.add_argument("--config", **_file("TOML file of these options, such as the repeat.toml of a run"))
    for title, options in _GROUPS[name].items():
        group = command if title == "options" else command.add_argument_group(title)
        for key, option in options.items():
            given = {setting: value for setting, value in option.items() if value is not None}
            group.add_argument(key if key in ("cohort", "tables") else f"--{key.replace('_', '-')}", **given)
    return command
