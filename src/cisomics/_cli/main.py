"""The command's entry point: what it prints, and how it fails."""

import re
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence

from cisomics._cli.arguments import options_of, parse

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
            _execute(args)
    except (ValueError, KeyError, OSError, ImportError) as error:
        print(
            f"cisomics: error: {_in_options(error.args[0] if isinstance(error, KeyError) else error)}", file=sys.stderr
        )
        return 1
    except KeyboardInterrupt:
        print("cisomics: error: interrupted.", file=sys.stderr)
        return 130
    return 0


def _execute(args: Namespace) -> None:
    from cisomics._cli.commands import execute
    from cisomics._cli.record import Record

    record, said = Record(args), set()

    def show(message: object, *_: object, **__: object) -> None:
        if (text := _in_options(message)) not in said:
            said.add(text)
            record.add_warning(text)
            print(f"cisomics: warning: {text}", file=sys.stderr)

    warnings.showwarning = show
    execute(args, record)


def _in_options(message: object) -> str:
    def as_option(found: re.Match[str]) -> str:
        is_option = found[1] in options_of("run") and found[1] != "cohort"
        return f"--{found[1].replace('_', '-')} {found[2] or ''}".strip() if is_option else found[0]

    text = re.sub(_ARGUMENT, as_option, str(message))
    for function, option in _FUNCTIONS.items():
        text = re.sub(function, option, text)
    return text
