"""Names of genome builds."""

import re

_ALIASES = {"grch38": "hg38", "grch37": "hg19", "b37": "hg19", "ncbi36": "hg18", "grcm38": "mm10", "grcm39": "mm39"}


def canonical_build(name: object) -> str | None:
    """Spell a build as UCSC does: `GRCh38.p14` is `hg38`."""
    if name is None:
        return None
    text = str(name).strip().lower().split(".p")[0]
    return _ALIASES.get(text, text)


def build_named_in(text: str) -> str | None:
    """Return the last build that a file's name or header mentions: a lifted file names its target last."""
    found = re.findall(r"(?<![a-z])(hg1[89]|hg38|grc[hm]3[789]|mm10|mm39|mm9)(?!\d)", text.lower())
    return canonical_build(found[-1]) if found else None


def one_build(stated: dict[str, object]) -> str | None:
    """Return the build that these places name, and refuse two."""
    builds = {place: canonical_build(build) for place, build in stated.items() if build is not None}
    if len(set(builds.values())) > 1:
        listed = ", ".join(f"{place} is {build}" for place, build in builds.items())
        msg = f"The genome builds differ: {listed}. Use coordinates of one build, or correct the label that is wrong."
        raise ValueError(msg)
    return next(iter(builds.values()), None)


def check_same_build(loci: str | None, regions: str | None) -> None:
    """Refuse two different builds, or one known beside one unknown."""
    if loci == regions:
        return
    if loci is None:
        msg = (
            f"The region sets are on genome build {regions}, but the build of the data is unknown. "
            f'If it is the same, set `data.uns["genome"] = "{regions}"`.'
        )
    elif regions is None:
        msg = (
            f"The data are on genome build {loci}, but the build of the region sets is unknown. "
            f'If it is the same, pass `genome="{loci}"` when reading or making them.'
        )
    else:
        msg = (
            f"The data are on genome build {loci} and the region sets on {regions}. "
            "Overlaps across builds are chance: use sets on the data's build, or lift one side over."
        )
    raise ValueError(msg)
