"""How the names of columns are compared."""

import re
from collections.abc import Iterable


def squashed(label: str) -> str:
    """Spell a column's name with only its letters and digits, so that `Vital Status` is `vital_status`."""
    return re.sub(r"[\W_]", "", label).lower()


def named_like(names: Iterable[object], pattern: str) -> list[int]:
    """Return the places of the names that match, whatever their case and punctuation."""
    return [place for place, name in enumerate(names) if re.fullmatch(pattern, squashed(str(name)))]
