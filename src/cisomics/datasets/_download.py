"""Real data files: from a local folder, the cache, or their makers."""

import os
import warnings
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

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
    pooch, url = _extra("pooch"), f"{HOST}/{source.upstream}/{file}"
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
    rdata = _extra("rdata")
    with warnings.catch_warnings():
        # It warns of each R class that it returns as plain data, and of text without a declared encoding.
        warnings.filterwarnings("ignore", module="rdata")
        warnings.filterwarnings("ignore", "Missing constructor|Unknown encoding")
        return rdata.read_rda(path)


def read_r_object(name: str) -> Any:
    """Fetch and read an R data file that holds one object."""
    (only,) = read_r_file(fetch(name)).values()
    return only


def _extra(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        msg = f"Loading real data needs {module}. Install the `data` extra, or run: pip install pooch rdata"
        raise ImportError(msg) from None
