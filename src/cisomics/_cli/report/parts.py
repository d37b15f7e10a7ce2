"""What a section of the report is made of."""

import warnings
from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any, NamedTuple

_DPI, _PIXELS_AN_INCH = 150, 88


class Figure(NamedTuple):
    """A PNG in base 64 with its size on the page; or, without one, why there is none."""

    caption: str
    png: str = ""
    width: int = 0
    height: int = 0


class Grid(NamedTuple):
    """A small table. The columns in `numbers` are set to the right."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numbers: Sequence[int] = ()


@dataclass
class Section:
    """The `headline` is repeated in the summary. The `guide` says how to read the rest."""

    title: str
    question: str
    headline: str
    sentences: list[str] = field(default_factory=list)
    guide: str = ""
    grids: list[Grid] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)


def drawn(caption: str, plot: Callable[..., Any], *args: Any, **options: Any) -> Figure:
    """Draw a plot of `pl`. One that the data do not allow must not cost the user the rest."""
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    # The tables have given every warning that matters. A user's own style might not suit the page.
    with plt.style.context("default"), warnings.catch_warnings(action="ignore"):
        try:
            figure = plot(*args, **options).figure
            figure.savefig(image := BytesIO(), format="png", dpi=_DPI)
        except (ValueError, KeyError) as error:
            return Figure(f"Not drawn: {caption} {error.args[0]}")
        finally:
            plt.close("all")
    width, height = (round(_PIXELS_AN_INCH * inches) for inches in figure.get_size_inches())
    return Figure(caption, b64encode(image.getvalue()).decode(), width, height)


_NAMES = {
    "cna": "copy number",
    "rna": "mRNA",
    "phospho": "phosphoprotein",
    "atac": "accessibility",
    "dm_values": "DM-values",
    "methylation_clusters": "probe clusters",
}


def spoken(modality: object) -> str:
    """Name a modality as a paper would."""
    return _NAMES.get(str(modality), str(modality))


def listed(names: Iterable[object], limit: int = 100) -> str:
    """Join names as a sentence does."""
    texts = list(map(str, names))
    texts = texts if len(texts) <= limit else [*texts[:limit], f"{len(texts) - limit:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def counted(count: Any, noun: str, plural: str = "") -> str:
    """Give a count with its noun."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def verb(count: Any, singular: str, plural: str) -> str:
    """Give the form that agrees with a count. Zero is written "none", which takes the singular."""
    return plural if count > 1 else singular


def opening(text: str) -> str:
    """Start a sentence with these words, which may be `mRNA`."""
    return text if text.startswith("mRNA") else text[:1].upper() + text[1:]


def number(value: float, form: str = ".2g") -> str:
    """Write a number, or nothing for a missing one."""
    return format(value, form) if value == value else ""
