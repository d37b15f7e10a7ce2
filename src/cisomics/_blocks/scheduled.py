"""The blocks of a Dask array as tasks, for the scheduler or the cluster that the user has chosen.

A task takes a stripe: neighbouring blocks, with all their samples. It is put together from pieces that are cut out of
the array's chunks, so any chunking serves, and only what is used moves between workers.
"""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
from dask.base import get_scheduler
from dask.highlevelgraph import HighLevelGraph
from dask.optimization import cull
from dask.task_spec import DataNode, Task, TaskRef

from cisomics._blocks.matrix import Block, Given, Matrix, block_width, itself
from cisomics._blocks.threads import Result, progress_bar, spans
from cisomics._types import Floats, Ints

Graph = dict[Any, Any]

# A cluster has a second batch under way. Dask's local schedulers wait for the last task of each, so theirs are longer.
_STRIPES_A_THREAD, _STRIPES_A_LOCAL_THREAD = 2, 4
_MOST_STRIPES_OF_A_CHUNK = 16
_DATA_IN_TASKS = {"distributed.admin.large-graph-warning-threshold": "1TB"}  # tasks carry their share on purpose


def results(
    matrix: Matrix, blocks: list[Block], work: Callable[[Floats, Any], Result], given: Given, *, n_jobs: int, label: str
) -> Iterator[Result]:
    """Yield each block's result in order. Stripes go in batches, so that memory does not grow with their number."""
    get: Any = get_scheduler(collections=[matrix.source])
    client: Any = getattr(get, "__self__", None)
    stripes, options = _Stripes(matrix, blocks, given), dict[str, Any]()
    if is_cluster := hasattr(client, "gather"):
        # Unlike scattered data, a task's result can be made again when its worker dies.
        with dask.config.set(_DATA_IN_TASKS):
            shared = client.submit(partial(itself, work), pure=False)
        size, options = _STRIPES_A_THREAD * max(1, sum(client.nthreads().values())), {"sync": False}
    else:
        shared, options = work, {"num_workers": dask.config.get("num_workers", None) or n_jobs}
        size = _STRIPES_A_LOCAL_THREAD * options["num_workers"]
    # A chunk is read once for each batch that it reaches into.
    size = max(size, min(len(stripes) // matrix.source.numblocks[1], _MOST_STRIPES_OF_A_CHUNK))
    graph = dict(dask.optimize(matrix.source)[0].__dask_graph__())
    started: deque[Any] = deque()

    def start(batch: slice) -> None:
        tasks = stripes.tasks(batch, shared, list)
        keys = [stripes.key(place) for place in range(batch.start, batch.stop)]
        chunks = {key for task in tasks.values() for key in task.dependencies if key in graph}
        with dask.config.set(_DATA_IN_TASKS):
            started.append(get(cull(graph, list(chunks))[0] | tasks, keys, **options))

    def oldest() -> Iterator[Result]:
        for found in client.gather(started.popleft()) if is_cluster else started.popleft():
            progress.update(len(found))
            yield from found

    with progress_bar(len(blocks), label, "block") as progress:
        try:
            for batch in spans(len(stripes), size):
                start(batch)
                if len(started) > is_cluster:
                    yield from oldest()
            while started:
                yield from oldest()
        finally:
            started.clear()  # a cluster drops the tasks that nobody waits for


def array(
    matrix: Matrix,
    blocks: list[Block],
    work: Callable[[Floats, Any], np.ndarray],
    given: Given,
    n_rows: int,
    dtype: np.dtype,
) -> da.Array:
    """Return the blocks' results side by side, with a chunk a stripe. Nothing is computed yet."""
    stripes = _Stripes(matrix, blocks, given)
    shared = f"work-{stripes.name}"
    tasks = stripes.tasks(slice(0, len(stripes)), TaskRef(shared), partial(_side_by_side, dtype))
    graph = HighLevelGraph.from_collections(stripes.name, tasks | {shared: DataNode(shared, work)}, [matrix.source])
    widths = tuple(own[-1].span.stop - own[0].span.start for own in stripes.blocks)
    return da.Array(graph, stripes.name, ((n_rows,), widths), meta=np.empty((0, 0), dtype))


class _Stripes:
    """Makes the tasks of one walk over a matrix."""

    def __init__(self, matrix: Matrix, blocks: list[Block], given: Given) -> None:
        self._matrix, self._given, self.name = matrix, given, f"cisomics-{uuid4().hex}"
        width = block_width(len(matrix.rows))
        self.blocks = [list(own) for _, own in groupby(blocks, lambda block: block.columns.start // width)]
        row_edges, self._column_edges = (np.cumsum([0, *sizes]) for sizes in matrix.source.chunks)
        self._rows = _by_chunk(matrix.rows, row_edges)

    def __len__(self) -> int:
        return len(self.blocks)

    def key(self, place: int) -> tuple[str, int, int]:
        return self.name, 0, place

    def tasks(self, places: slice, work: Any, join: Callable[[Any], Any]) -> Graph:
        """Return the tasks of these stripes and of their pieces. A stripe's gives `join` of its blocks' results."""
        tasks: Graph = {}
        for place in range(places.start, places.stop):
            blocks, pieces, targets = self.blocks[place], [], []
            first, stop = blocks[0].columns.start, blocks[-1].columns.stop
            for across, columns, own_columns in _by_chunk(self._matrix.columns[first:stop], self._column_edges):
                for down, rows, own_rows in self._rows:
                    key = (f"piece-{self.name}", place, across, down)
                    chunk = TaskRef((self._matrix.source.name, down, across))
                    tasks[key] = Task(key, partial(_cut, own_rows, own_columns), chunk)
                    pieces.append(TaskRef(key))
                    targets.append((rows, columns))
            shape = len(self._matrix.rows), stop - first
            shares = [(slice(own.start - first, own.stop - first), self._given(span)) for own, span in blocks]
            apply = partial(_apply, shape, self._matrix.dtype, targets, shares, join)
            tasks[self.key(place)] = Task(self.key(place), apply, work, *pieces)
        return tasks


def _by_chunk(positions: Ints, edges: Ints) -> list[tuple[int, Ints, Ints]]:
    """List each chunk of an axis that holds some of the positions, which of them, and where in it they are."""
    chunks = np.searchsorted(edges, positions, "right") - 1
    order = np.argsort(chunks, kind="stable").astype(np.int32)
    numbers, starts = np.unique(chunks[order], return_index=True)
    return [
        (number, own, (positions[own] - edges[number]).astype(np.int32))
        for number, own in zip(numbers.tolist(), np.split(order, starts[1:]), strict=False)
        if number >= 0
    ]


def _cut(rows: Ints, columns: Ints, chunk: Any) -> Floats:
    return Matrix.of(chunk).select(rows=rows, columns=columns).read()


def _apply(
    shape: tuple[int, int],
    dtype: np.dtype,
    targets: list[tuple[Ints, Ints]],
    shares: list[tuple[slice, Any]],
    join: Callable[[Any], Any],
    work: Callable[[Floats, Any], Any],
    *pieces: Floats,
) -> Any:
    values = np.full(shape, np.nan, dtype)
    for (rows, columns), piece in zip(targets, pieces, strict=True):
        is_run = columns[-1] - columns[0] < len(columns)
        values[(rows, slice(columns[0], columns[-1] + 1)) if is_run else np.ix_(rows, columns)] = piece
    return join(work(np.ascontiguousarray(values[:, columns]), share) for columns, share in shares)


def _side_by_side(dtype: np.dtype, blocks: Iterator[np.ndarray]) -> np.ndarray:
    return np.hstack(list(blocks), dtype=dtype)
