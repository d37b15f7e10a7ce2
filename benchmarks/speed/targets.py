"""The figures that the project holds itself to."""

from collections.abc import Iterator, Mapping

from speed.measure import Row

# What is measured, its value, and the limits that it has to lie between.
Target = tuple[str, float, float, float]

_ANY = float("inf")
_RUNS = [
    "tl.cocoa",
    *(f"tl.methylmix, {n:,} tumours" for n in (250, 1000, 4291)),
    "tl.iprofun, ovarian",
    "tl.iprofun, simulated",
]


def of_large(rows: Mapping[str, Row]) -> Iterator[Target]:
    """Yield the targets at the papers' scale, as far as their jobs were run."""
    for name in filter(rows.__contains__, _RUNS):
        if rows[name].peer.startswith("R ") and name != _RUNS[-1]:  # that one's target is a time
            yield f"{name}: times as fast as R", rows[name].ratio, 2000, _ANY
        yield f"{name}: 1% missing, over complete", rows[f"{name}, 1% missing"].seconds / rows[name].seconds, 0, 2
        yield f"{name}: one core, over two", rows[name].seconds / rows[f"{name}, two cores"].seconds, 1.7, _ANY
    if "tl.cocoa" in rows:
        yield "tl.cocoa: over its bare product", 1 / rows["tl.cocoa, against its product"].ratio, 0, 2.5
        yield "tl.cocoa: MB above the inputs", rows["tl.cocoa"].megabytes, 0, 1500
        yield (
            "tl.cocoa: Spearman, over Pearson",
            rows["tl.cocoa, Spearman"].seconds / rows["tl.cocoa, Pearson"].seconds,
            0,
            2,
        )
        gapped, complete = rows["tl.cocoa, Spearman, 1% missing"], rows["tl.cocoa, Spearman"]
        yield "tl.cocoa: Spearman with 1% missing, over complete", gapped.seconds / complete.seconds, 0, 2
    if _RUNS[-1] in rows:
        yield f"{_RUNS[-1]}: seconds", rows[_RUNS[-1]].seconds, 0, 20
    if plots := [row for name, row in rows.items() if name.startswith("pl.")]:
        slowest = max(plots, key=lambda row: row.seconds)
        yield f"The slowest plot, {slowest.name}: seconds", slowest.seconds, 0, 3


def of_small(rows: Mapping[str, Row]) -> Iterator[Target]:
    """Yield the targets for starting up."""
    if "import cisomics" in rows:
        yield "import cisomics: over importing mudata", 1 / rows["import cisomics"].ratio, 0, 1.3
        for name, limit in {"cisomics --help": 0.3, "cisomics demo, first time": 60, "cisomics demo": 15}.items():
            yield f"{name}: seconds", rows[name].seconds, 0, limit
