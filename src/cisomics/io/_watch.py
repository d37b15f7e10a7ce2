"""Keeps a store from being written over, or read after a change, while Dask arrays depend on it."""

import gc
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any
from weakref import WeakSet

import h5py

_IN_USE: WeakSet["Watch"] = WeakSet()


class Watch:
    """Passes on a chunk only if its file is unchanged: Zarr would give zeros for one that is gone.

    It lives in the graph of every array made from the stored one, copies and slices included. Until the last of those
    goes, this process cannot write over the source: an HDF5 file is held open, and Zarr refuses to empty the folder.
    """

    __name__ = "stored"  # what Dask calls the array

    def __init__(self, path: Path, file: h5py.File | None) -> None:
        self.path, self._changed, self._file = path, path.stat().st_mtime_ns, file
        if file is None:
            _guard_zarr()
            _IN_USE.add(self)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_file": None}

    def __call__(self, chunk: Any) -> Any:
        if not self.is_current():
            msg = (
                f"{self.path} has been changed or removed since it was opened. "
                "Open it again with `cisomics.io.read_lazy`."
            )
            raise OSError(msg)
        return chunk

    def is_current(self) -> bool:
        """Say whether the source is still the one that was opened."""
        return self.path.exists() and self.path.stat().st_mtime_ns == self._changed


@cache
def _guard_zarr() -> None:
    """Wrap the two methods through which every writer empties a Zarr folder. Zarr has no lock to take instead."""
    from zarr.storage import LocalStore

    def guarded(delete: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(delete)
        async def checked(store: Any, *prefix: str, **named: str) -> None:
            _check_is_unused(Path(store.root, *prefix, *named.values()).resolve())
            await delete(store, *prefix, **named)

        return checked

    for name in ("clear", "delete_dir"):
        setattr(LocalStore, name, guarded(getattr(LocalStore, name)))


def _check_is_unused(folder: Path) -> None:
    def is_read() -> bool:
        return any(watch.path.is_relative_to(folder) and watch.is_current() for watch in list(_IN_USE))

    if is_read():
        gc.collect()  # a deleted MuData lingers in reference cycles
    if is_read():
        msg = (
            f"An open object reads its values from {folder}, so writing there would destroy them. "
            "Choose another name, or `del` that object and its copies first."
        )
        raise ValueError(msg)
