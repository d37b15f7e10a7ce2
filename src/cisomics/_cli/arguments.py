"""The command line's options."""

import argparse
from pathlib import Path

from cisomics import __version__

MODALITIES = {
    "methylation": "beta values",
    "cna": "copy-number log ratios",
    "mutation": "mutations, as 0 and 1",
    "atac": "accessibility of peaks",
    "rna": "log mRNA",
    "protein": "log protein",
    "phospho": "log phosphosites",
}


def build_parser() -> argparse.ArgumentParser:
    """Describe `cisomics run` and `cisomics demo`."""
    parser = argparse.ArgumentParser(
        prog="cisomics", description="Find which of a cohort's methylation and copy-number differences do something."
    )
    parser.add_argument("--version", action="version", version=f"cisomics {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    summary = "run every method that the inputs allow"
    run = commands.add_parser("run", help=summary, description=f"{summary.capitalize()}.")
    summary = "run all three methods on a simulated cohort, offline"
    demo = commands.add_parser("demo", help=summary, description=f"{summary.capitalize()}.")
    run.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for cohort.h5mu and the tables")
    demo.add_argument("--out", type=Path, default=Path("cisomics-demo"), metavar="DIR", help="default: %(default)s")

    run.add_argument("cohort", nargs="?", type=Path, help="an .h5mu file, in place of tables")
    tables = run.add_argument_group("tables, with a row a feature and a column a sample")
    for name, content in MODALITIES.items():
        tables.add_argument(f"--{name}", type=Path, metavar="FILE", help=content)
    tables.add_argument("--genome", metavar="BUILD", help="build of the coordinates and region sets, such as hg38")
    tables.add_argument("--encoding", default="utf-8", help="of every text file (default: %(default)s)")
    tables.add_argument("--sep", help="separator, if not a tab, comma, semicolon or space")
    tables.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="decimal mark, if not a point")

    samples = run.add_argument_group("samples")
    samples.add_argument("--samples", type=Path, metavar="FILE", help="clinical table, with a row a sample")
    samples.add_argument("--sample-type", metavar="COLUMN", help="its column that tells tumours from normals")
    samples.add_argument(
        "--keep",
        action="extend",
        nargs="+",
        default=[],
        type=_condition,
        metavar="COLUMN=VALUE",
        help="keep only such samples; name a column again to allow another value",
    )

    methods = run.add_argument_group("methods")
    methods.add_argument("--covariates", nargs="+", default=[], metavar="COLUMN", help="for MethylMix and iProFun")
    methods.add_argument("--region-sets", nargs="+", type=Path, metavar="PATH", help="BED files or folders, for COCOA")
    methods.add_argument("--targets", nargs="+", metavar="NAME", help="COCOA's sample columns or embeddings")
    methods.add_argument("--min-regions", type=int, default=100, metavar="N", help="to test a set (default: 100)")
    methods.add_argument("--no-normals", action="store_true", help="run MethylMix without a reference")
    for command in (run, demo):
        options = methods if command is run else demo.add_argument_group("methods")
        options.add_argument("--permutations", type=int, metavar="N", help="default: 1000 (COCOA), 100 (iProFun)")
        options.add_argument("--flavor", choices=["default", "published"], default="default")
        options.add_argument("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
        options.add_argument("--jobs", type=int, metavar="N", help="threads (default: all cores)")
    demo.set_defaults(covariates=["age", "purity"], targets=["subtype", "age"], min_regions=100, no_normals=False)
    return parser


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not (column and equals):
        msg = f"{text!r} is not of the form COLUMN=VALUE"
        raise argparse.ArgumentTypeError(msg)
    return column.strip(), value.strip()
