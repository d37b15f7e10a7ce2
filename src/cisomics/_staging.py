"""A place to write, from which finished files move to theirs in one step."""

from pathlib import Path
from tempfile import TemporaryDirectory


def scratch_beside(target: Path) -> TemporaryDirectory[str]:
    """Make a temporary folder on the disk of a folder that need not exist yet."""
    nearest = next(path for path in (target.absolute(), *target.absolute().parents) if path.exists())
    if not nearest.is_dir():
        msg = f"Writing to {target} needs a folder, but {nearest} is a file."
        raise NotADirectoryError(msg)
    return TemporaryDirectory(prefix=".cisomics-", dir=nearest)
