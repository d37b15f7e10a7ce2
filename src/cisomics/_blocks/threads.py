"""Work spread over this machine's threads."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from cisomics._messages import check_count

# In a notebook without widgets tqdm warns, and then draws its bar as text, which serves as well.
with warnings.catch_warnings(action="ignore"):
    from tqdm.auto import tqdm

Task = TypeVar("Task")
Result = TypeVar("Result")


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
