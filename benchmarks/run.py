"""Time every public function and the command beside its peer, and print Markdown tables, worst first.

Functions run warm, on one core unless the row says otherwise. The peers are the R packages where they are installed,
and otherwise plain Python. All of it takes about half an hour, on Linux, with the `test` extra.
"""

import argparse
import sys
import warnings
from dataclasses import astuple
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib
from speed import cocoa, files, iprofun, methylmix, preprocessing, targets
from speed.measure import Row, measure

SUITES = {
    "cocoa": cocoa.jobs,
    "methylmix": methylmix.jobs,
    "subtypes": methylmix.subtype_jobs,
    "iprofun": iprofun.jobs,
    "pp": preprocessing.jobs,
    "io": files.jobs,
    "command": files.command_jobs,
}
_NO_WAIT = 0.5  # seconds; a row under this is not among the worst, whatever its ratio


def number(value: float) -> str:
    """Round to two digits."""
    return f"{float(f'{value:.2g}'):,.0f}" if value >= 10 else f"{value:.2g}" if value >= 0.001 else f"{value:.4f}"


def figures(row: Row | None) -> list[str]:
    """Give a row's seconds, MB and ratio."""
    return [number(row.seconds), f"{max(row.megabytes, 0):,.0f}", number(row.ratio)] if row else [""] * 3


def print_table(header: list[str], lines: list[list[str]]) -> None:
    """Print a Markdown table."""
    print(*(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *lines)), "", sep="\n")


def print_targets(large: dict[str, Row], small: dict[str, Row]) -> None:
    """Print each target, and whether it is met."""
    lines = []
    for name, value, low, high in (*targets.of_large(large), *targets.of_small(small)):
        limit, verdict = (
            f"at least {low:,}" if low else f"at most {high:,}",
            "yes" if low <= value <= high else "**no**",
        )
        lines.append([name, f"{value:,.{0 if value > 100 else 2}f}", limit, verdict])
    print_table(["Target", "Measured", "Limit", "Met"], lines)


def print_jobs(large: dict[str, Row], small: dict[str, Row]) -> None:
    """Print a line for each job, with its small size beside its large one."""
    lines = []
    for row in sorted((small | large).values(), key=lambda row: (row.seconds < _NO_WAIT, row.ratio)):
        other = small.get(row.name, row).peer
        peer = row.peer if other.split(",")[0] == row.peer.split(",")[0] else f"{row.peer}; small: {other}"
        lines.append(
            [row.name, *figures(large.get(row.name)), "; ".join(filter(None, figures(small.get(row.name)))), peer]
        )
    print_table(["Job", "Seconds", "MB", "Ratio", "Small: seconds; MB; ratio", "Peer"], lines)


def main() -> None:
    """Run the suites, and print the tables."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"some of {', '.join(SUITES)} (default: all)")
    parser.add_argument("--small", action="store_true", help="leave out the large inputs")
    parser.add_argument("--no-r", action="store_true", help="leave out the R peers")
    args = parser.parse_args()
    matplotlib.use("agg")
    warnings.simplefilter("ignore")
    rows: dict[bool, dict[str, Row]] = {False: {}, True: {}}
    for suite in args.suites or SUITES:
        for large in (False,) if args.small else (False, True):
            with TemporaryDirectory() as folder:
                for row in map(measure, SUITES[suite](Path(folder), large=large)):
                    rows[large][row.name] = row
                    print("large" if large else "small", *astuple(row), sep="\t", file=sys.stderr)
    print_targets(rows[True], rows[False])
    print_jobs(rows[True], rows[False])


if __name__ == "__main__":
    main()
