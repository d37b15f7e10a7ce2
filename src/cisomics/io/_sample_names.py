"""What a sample's name says: which sample it is however it is spelled, whose it is, and of what type."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_BARCODE = re.compile(
    r"(TCGA)[-._]([A-Z\d]{2})[-._]([A-Z\d]{4})(?:[-._](\d\d)(?!\d)[A-Z]?(?:[-._]\d\d([A-Z])?)?(?:[-._]\w{4})?(?:[-._]\d+)?(.*))?",
    re.IGNORECASE,
)
_BARCODE_TYPES = {"0": "tumor", "1": "normal", "2": "control"}
_LETTER_SUFFIX = re.compile(r"(.+?)(?:[._-]|(?<=\d))([A-Z])", re.IGNORECASE)
_SUFFIX_TYPES = {"T": "tumor", "N": "normal"}
# Firehose prefers these analytes to the others (amplified DNA, total RNA), in rising order.
_ANALYTES = "DRH"


class Identity(NamedTuple):
    """Names of one sample share a `key`. A name without a sample's code is its own `patient_key`."""

    key: str
    patient_key: str
    patient: str | None = None
    kind: str | None = None
    is_barcode: bool = False
    code: str | None = None


def r_spelling(name: str) -> str:
    """Spell a name as R's `make.names` would, in lower case."""
    return re.sub(r"[^\w.]", ".", f"x{name}" if name[:1].isdigit() else name).casefold()


def identify(name: str, *, has_suffixes: bool) -> Identity:
    """Read a TCGA barcode or, where the cohort `has_suffixes`, a patient's name with `N` or `T` after it."""
    if barcode := _BARCODE.fullmatch(name):
        patient = "-".join(barcode.group(1, 2, 3)).upper()
        if barcode[4] is None:
            return Identity(patient, patient, patient, is_barcode=True)
        key = f"{patient}-{barcode[4]}{barcode[6]}"
        return Identity(key, patient, patient, _BARCODE_TYPES.get(barcode[4][0]), is_barcode=True, code=barcode[4])
    suffixed = _LETTER_SUFFIX.fullmatch(name) if has_suffixes else None
    if suffixed and (kind := _SUFFIX_TYPES.get(suffixed[2].upper())):
        return Identity(f"{r_spelling(suffixed[1])} {kind}", r_spelling(suffixed[1]), suffixed[1], kind)
    # Beside suffixed names, a bare one is the patient's; one with another letter, such as P1-A, is unknown.
    is_patient = has_suffixes and not re.search(r"[._-][A-Za-z]$", name)
    return Identity(r_spelling(name), r_spelling(name), name if is_patient else None)


def uses_suffixes(names: Iterable[str]) -> bool:
    """Say whether a last `N` or `T` marks normals and tumours here, and is not just one letter of a series."""
    own = {name for name in names if not _BARCODE.fullmatch(name)}
    suffixed = {(r_spelling(found[1]), found[2].upper()) for name in own if (found := _LETTER_SUFFIX.fullmatch(name))}
    marked = [(stem, letter) for stem, letter in suffixed if letter in _SUFFIX_TYPES]
    if len(marked) <= len(suffixed) / 2:
        return False
    spelled = set(map(r_spelling, own))
    is_paired = any(stem in spelled or (letter == "N" and (stem, "T") in suffixed) for stem, letter in marked)
    return is_paired or any(name.upper().endswith(".N") for name in own)


def literal_spelling(name: str, identity: Identity) -> str | None:
    """Return a name's own spelling, or `None` if R may have changed it. Two of these are two samples."""
    stem = (identity.patient or name).casefold()
    return None if identity.is_barcode or stem == r_spelling(stem) else stem


def replicate_rank(name: str) -> tuple[int, str]:
    """Order the aliquots of one sample so that Firehose's choice is last."""
    barcode = _BARCODE.fullmatch(name)
    analyte = barcode[5].upper() if barcode and barcode[5] else "?"
    return _ANALYTES.find(analyte), r_spelling(name)
