"""Chromosome lengths, which give away positions that are labelled with the wrong build."""

from collections.abc import Iterable

import numpy as np

from cisomics._genome.intervals import Intervals, canonical_chromosome
from cisomics._messages import examples, warn

_CHROMOSOMES = [*map(str, range(1, 23)), "X", "Y"]
_LENGTHS = {
    "hg19": (
        *(249_250_621, 243_199_373, 198_022_430, 191_154_276, 180_915_260, 171_115_067, 159_138_663, 146_364_022),
        *(141_213_431, 135_534_747, 135_006_516, 133_851_895, 115_169_878, 107_349_540, 102_531_392, 90_354_753),
        *(81_195_210, 78_077_248, 59_128_983, 63_025_520, 48_129_895, 51_304_566, 155_270_560, 59_373_566),
    ),
    "hg38": (
        *(248_956_422, 242_193_529, 198_295_559, 190_214_555, 181_538_259, 170_805_979, 159_345_973, 145_138_636),
        *(138_394_717, 133_797_422, 135_086_622, 133_275_309, 114_364_328, 107_043_718, 101_991_189, 90_338_345),
        *(83_257_441, 80_373_285, 58_617_616, 64_444_167, 46_709_983, 50_818_468, 156_040_895, 57_227_415),
    ),
}


def check_positions_fit(tables: Iterable[Intervals], build: str | None, subject: str, *, refuse: bool = False) -> None:
    """Warn of intervals that start past a chromosome's end. With `refuse`, stop where another build clearly fits."""
    if build not in _LENGTHS:
        return
    last = _last_starts(tables)
    passed = {
        name: [own for own, length in zip(_CHROMOSOMES, lengths, strict=True) if last.get(own, 0) >= length]
        for name, lengths in _LENGTHS.items()
    }
    if not passed[build]:
        return
    fitting = [name for name, chromosomes in passed.items() if not chromosomes]
    msg = f"{subject} is labelled {build}, but passes the end of its chromosomes {examples(passed[build])}. "
    msg += f"All positions fit {fitting[0]}: correct the genome build." if fitting else "Check the genome build."
    if refuse and fitting and len(passed[build]) > 1:
        raise ValueError(msg)
    warn(msg)


def _last_starts(tables: Iterable[Intervals]) -> dict[str, int]:
    by_spelling: dict[str, int] = {}
    for table in tables:
        last = np.zeros(len(table.chromosomes) + 1, np.int64)  # the spare place takes the code of unplaced rows
        np.maximum.at(last, table.codes, table.starts)
        for name, start in zip(table.chromosomes, last.tolist(), strict=False):
            by_spelling[name] = max(start, by_spelling.get(name, 0))
    return {canonical_chromosome(name): start for name, start in sorted(by_spelling.items(), key=lambda pair: pair[1])}
