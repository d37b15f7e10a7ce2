"""The command's entry point: what it prints, and how it fails."""

import re
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from cisomics._cli.arguments import options_of, parse
from cisomics._cli.settings import settings_text

# Messages name Python's arguments and functions; most have an option that does the same.
_ARGUMENT = r'`(?:data.uns\[")?(?:n_)?(\w+)(?:(?:=|"] = )"?(.*?)"?)?`'
_FUNCTIONS = {
    r'`cisomics.pp.to_beta\(data, "(\w+)"\)`': r"--methylation-scale \1",
    r"`cisomics.io.convert_matrix`": "`cisomics convert`",
    r"Run `cisomics.pp.annotate` first": "Pass --manifest",
    r"`cisomics.pp.annotate`": "--manifest or --gtf",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    args = parse(argv)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="mudata|anndata")
            warnings.showwarning = lambda message, *_, **__: _complain("warning", message)
            _execute(args)
    except (ValueError, KeyError, OSError, ImportError) as error:
        _complain("error", error.args[0] if isinstance(error, KeyError) else error)
        return 1
    except KeyboardInterrupt:
        _complain("error", "interrupted.")
        return 130
    return 0


def _execute(args: Namespace) -> None:
    from cisomics._cli import cluster, inputs, methods, output, preprocessing

    if args.command == "convert":
        print(inputs.convert(args))
        return
    output.check_inputs_are_safe(args)
    with output.staging(args.out) as folder, cluster.connected(scheduler := getattr(args, "scheduler", None)):
        mdata, sets = inputs.load(args)
        given = inputs.for_follow_ups(mdata, args)
        print(inputs.describe(mdata), flush=True)
        tables: dict[str, Any] = {}
        if args.command != "demo":
            steps = preprocessing.preprocess(mdata, args, given.get("genes"))
            print("Preprocessing:" if steps else "Preprocessing: none", *steps, sep="\n", flush=True)
        if scheduler:
            cluster.hand_over(mdata)
        for summary, own_tables in methods.run_all(mdata, sets, given, args) if args.command != "prepare" else ():
            print(summary, flush=True)
            tables |= own_tables
        if not tables and args.command != "prepare":
            msg = "No method could run on these inputs; the lines above say what each one needs."
            raise ValueError(msg)
        settings = None if args.command == "demo" else settings_text(args, list(options_of(args.command)))
        names = output.write(folder, mdata, tables | ({} if settings is None else inputs.records(mdata)), settings)
    print(f"Wrote {', '.join(names)} to {args.out}")
    if stale := output.from_earlier_runs(args.out, names):
        print(f"Left from an earlier run, and not updated: {', '.join(stale)}")


def _complain(kind: str, message: object) -> None:
    def as_option(found: re.Match[str]) -> str:
        is_option = found[1] in options_of("run") and found[1] != "cohort"
        return f"--{found[1].replace('_', '-')} {found[2] or ''}".strip() if is_option else found[0]

    text = re.sub(_ARGUMENT, as_option, str(message))
    for function, option in _FUNCTIONS.items():
        text = re.sub(function, option, text)
    print(f"cisomics: {kind}: {text}", file=sys.stderr)
