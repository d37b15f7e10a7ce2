"""Real data files: from a local folder, the cache, or their makers."""

import os
import warnings
from pathlib import Path
from typing import Any

from cisomics._messages import require_extra
from cisomics.datasets._sources import SOURCES

HOST = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 60


def fetch(name: str) -> Path:
    """Return the path of `folder/file`, downloading and verifying it unless `CISOMICS_DATA` holds it."""
    if local := os.environ.get("CISOMICS_DATA"):
        if not (path := Path(local).expanduser() / name).is_file():
            msg = f"CISOMICS_DATA is set, but there is no {path}. Add the file, or unset the variable to download it."
            raise FileNotFoundError(msg)
        return path
    folder, file = name.rsplit("/", 1)
    source = next(source for source in SOURCES if source.folder == folder and file in source.checksums)
    require_extra("data", "pooch", "rdata")
    import pooch

    url = f"{HOST}/{source.upstream}/{file}"
    cache = Path(os.environ.get("CISOMICS_CACHE") or pooch.os_cache("cisomics")).expanduser()
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
    try:
        return Path(pooch.retrieve(url, source.checksums[file], file, cache / folder, downloader=downloader))
    except OSError as error:
        msg = (
            f"Could not download {url} to {cache}: {error}. To work offline, set CISOMICS_DATA to a folder with {name}."
        )
        raise OSError(msg) from None


def read_r_file(path: Path) -> dict[str, Any]:
    """Read the objects of an R data file."""
    require_extra("data", "rdata")
    import rdata

    with warnings.catch_warnings():
        # It warns of each R class that it returns as plain data, and of text without a declared encoding.
        warnings.filterwarnings("ignore", module="rdata")
        warnings.filterwarnings("ignore", "Missing constructor|Unknown encoding")
        return rdata.read_rda(path)


def read_r_object(name: str) -> Any:
    """Fetch and read an R data file that holds one object."""
    (only,) = read_r_file(fetch(name)).values()
    return only
