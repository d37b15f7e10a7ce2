"""Names of genome builds."""

_ALIASES = {"grch38": "hg38", "grch37": "hg19", "b37": "hg19", "ncbi36": "hg18", "grcm38": "mm10", "grcm39": "mm39"}


def canonical_build(name: object) -> str | None:
    """Spell a build as UCSC does: `GRCh38.p14` is `hg38`."""
    if name is None:
        return None
    text = str(name).strip().lower().split(".p")[0]
    return _ALIASES.get(text, text)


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
