"""How the names of columns are compared."""

import re


def squashed(label: str) -> str:
    """Spell a column's name with only its letters and digits, so that `Vital Status` is `vital_status`."""
    return re.sub(r"[\W_]", "", label).lower()
