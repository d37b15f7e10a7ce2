"""The block executor: reads any kind of matrix by blocks of features and maps work over threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from cisomics._messages import check_count
from cisomics._types import Bools, Floats, Ints

Task = TypeVar("Task")
Result = TypeVar("Result")

BLOCK_CELLS = 1 << 22
MAX_BLOCK_FEATURES = 4096
CACHED_FEATURES = 512  # for work that passes over a block several times, and does little in each


def spans(total: int, width: int) -> list[slice]:
    """Cut `range(total)` into consecutive slices."""
    return [slice(start, min(start + width, total)) for start in range(0, total, width)]


def count_workers(n_jobs: int | None) -> int:
    """Resolve `n_jobs`; `None` and -1 mean every core this process may use."""
    if n_jobs is None or n_jobs == -1:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    check_count("n_jobs", n_jobs, 1)
    return n_jobs


def progress_bar(total: int | None, label: str, unit: str) -> tqdm:
    """Make a bar that shows in a terminal or notebook, once the work has taken two seconds."""
    return tqdm(total=total, desc=label, unit=unit, delay=2, leave=False, disable=None)


def run(
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    *,
    n_jobs: int,
    label: str,
    total: int | None = None,
    unit: str = "block",
) -> Iterator[Result]:
    """Yield `work(task)` in task order, so that a reduction does not depend on the number of workers.

    Only a few results are held at once. `total` tells the progress bar how many tasks an iterator has.
    """
    if isinstance(tasks, Sized) and len(tasks) == 1:
        yield from map(work, tasks)
        return
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(n_jobs)
    progress = progress_bar(len(tasks) if isinstance(tasks, Sized) else total, label, unit)

    def oldest() -> Result:
        result = pending.popleft().result()
        progress.update()
        return result

    try:
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > n_jobs:
                yield oldest()
        while pending:
            yield oldest()
    finally:
        pool.shutdown(cancel_futures=True)
        progress.close()


def single_threaded_blas() -> threadpool_limits:
    """Keep BLAS from competing with the executor's threads. Enter it once around a whole analysis."""
    return threadpool_limits(1, user_api="blas")


@dataclass(frozen=True)
class Matrix:
    """Chosen rows (samples) and columns (features) of a dense, sparse or on-disk matrix, read on demand."""

    source: Any
    rows: Ints
    columns: Ints

    @classmethod
    def of(cls, source: Any) -> Self:
        """Wrap a whole matrix."""
        if getattr(source, "format", None) == "csr" and hasattr(source, "to_memory"):
            source = source.to_memory()  # every block of columns would read the whole file anyway
        if sparse.issparse(source):
            source = source.tocsc()
        return cls(source, np.arange(source.shape[0]), np.arange(source.shape[1]))

    @property
    def shape(self) -> tuple[int, int]:
        """Samples by features."""
        return len(self.rows), len(self.columns)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision of what is read: float32 stays, all else becomes float64."""
        return np.dtype(np.float32 if self.source.dtype == np.float32 else np.float64)

    def select(self, *, rows: Ints | Bools | slice = slice(None), columns: Ints | Bools | slice = slice(None)) -> Self:
        """Narrow or reorder the selection without reading."""
        return replace(self, rows=self.rows[rows], columns=self.columns[columns])

    def in_memory(self) -> Self:
        """Load an on-disk selection once, for work that jumps between features."""
        return self if isinstance(self.source, np.ndarray) or sparse.issparse(self.source) else self.of(self.read())

    def read(self) -> Floats:
        """Return the selection as a new, writable, C-ordered array."""
        # R's NA is a signalling NaN, at which every later operation would warn. Any arithmetic makes it quiet.
        with np.errstate(invalid="ignore"):
            values = np.ascontiguousarray(self._gather(), self.dtype)
            return np.multiply(values, 1, out=values)

    def _gather(self) -> np.ndarray:
        if not len(self.columns):
            return np.empty(self.shape, self.dtype)
        first, last = int(self.columns.min()), int(self.columns.max())
        if isinstance(self.source, np.ndarray):
            if last - first > 4 * len(self.columns):
                return np.asarray(self.source)[np.ix_(self.rows, self.columns)]
            slab, inner = np.asarray(self.source)[:, first : last + 1], self.columns - first
        else:
            # On-disk arrays take only increasing indices, and read a slice much faster than a list.
            wanted, inner = np.unique(self.columns, return_inverse=True)
            if last - first <= 4 * len(wanted):
                slab, inner = self.source[:, first : last + 1], self.columns - first
            else:
                slab = self.source[:, wanted]
            slab = slab.toarray() if sparse.issparse(slab) else np.asarray(slab)
        values = slab[self.rows]
        return values if np.array_equal(inner, np.arange(values.shape[1])) else values.take(inner, axis=1)

    def read_by_feature(self) -> Floats:
        """Return the selection as features x samples in float64, the layout of the per-feature kernels."""
        return np.ascontiguousarray(self.read().T, np.float64)

    def transformed(self, work: Callable[[Floats, slice], Floats], *, n_jobs: int, label: str) -> Floats:
        """Return a new matrix made of `work(values, span)` for each block of features."""
        result = np.empty(self.shape, self.dtype)

        def fill(values: Floats, span: slice) -> None:
            result[:, span] = work(values, span)

        deque(self.map(fill, n_jobs=n_jobs, label=label, width=CACHED_FEATURES), maxlen=0)
        return result

    def map(
        self, work: Callable[[Floats, slice], Result], *, n_jobs: int, label: str, width: int | None = None
    ) -> Iterator[Result]:
        """Yield `work(values, span)` for each block of features; `work` may overwrite `values`."""
        fitting = max(16, BLOCK_CELLS // max(1, len(self.rows)))
        blocks = spans(len(self.columns), min(fitting, width or MAX_BLOCK_FEATURES, MAX_BLOCK_FEATURES))
        return run(lambda span: work(self.select(columns=span).read(), span), blocks, n_jobs=n_jobs, label=label)
