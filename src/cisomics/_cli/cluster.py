"""The Dask scheduler that `--scheduler` names."""

from collections.abc import Iterator
from contextlib import contextmanager

from mudata import MuData

from cisomics._messages import require_extra

_SECONDS_TO_CONNECT, _CHUNK = 10, "32MiB"


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Make that cluster the one that Dask arrays are computed on. Threads are Dask's default."""
    if address:
        require_extra("dask", "dask", "distributed")
    if address in (None, "threads"):
        yield
        return
    from distributed import Client

    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        msg = f"--scheduler: no Dask scheduler answers at {address!r} ({error}). An address looks like tcp://HOST:8786."
        raise OSError(msg) from None
    with client:
        yield


def hand_over(mdata: MuData) -> None:
    """Make Dask arrays of the matrices that were read into memory, so that their blocks too go to the workers."""
    import dask.array as da

    for assay in mdata.mod.values():
        if assay.X is not None and not isinstance(assay.X, da.Array):
            assay.X = da.from_array(assay.X, chunks=(-1, _CHUNK), name=False)
