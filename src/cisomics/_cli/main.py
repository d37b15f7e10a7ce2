"""The command's entry point: what it prints, and how it fails."""

import re
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from cisomics._cli.arguments import build_parser

# Messages name Python's arguments; these have an option that does the same.
_ARGUMENT = r'`(?:data.uns\[")?(encoding|sep|decimal|genome|min_regions|n_permutations|n_jobs)(?:(?:=|"] = )"(.*?)")?`'


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    args = build_parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="mudata|anndata")
            warnings.showwarning = lambda message, *_, **__: _complain("warning", message)
            _execute(args)
    except (ValueError, KeyError, OSError) as error:
        _complain("error", error.args[0] if isinstance(error, KeyError) else error)
        return 1
    except KeyboardInterrupt:
        _complain("error", "interrupted.")
        return 130
    return 0


def _execute(args: Namespace) -> None:
    from cisomics._cli import inputs, methods, output

    with output.staging(args.out) as folder:
        mdata, sets = inputs.load(args)
        print(inputs.describe(mdata), flush=True)
        tables: dict[str, Any] = {}
        for summary, own_tables in methods.run_all(mdata, sets, args):
            print(summary, flush=True)
            tables |= own_tables
        if not tables:
            msg = "No method could run on these inputs; the lines above say what each one needs."
            raise ValueError(msg)
        names = output.write(folder, mdata, tables)
    print(f"Wrote {', '.join(names)} to {args.out}")
    if stale := output.from_earlier_runs(args.out, names):
        print(f"Left from an earlier run, and not updated: {', '.join(stale)}")


def _complain(kind: str, message: object) -> None:
    def as_option(found: re.Match[str]) -> str:
        return f"--{found[1].removeprefix('n_').replace('_', '-')} {found[2] or ''}".strip()

    print(f"cisomics: {kind}: {re.sub(_ARGUMENT, as_option, str(message))}", file=sys.stderr)
