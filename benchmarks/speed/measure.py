"""A job's time and peak memory, and its peer's time. This needs Linux."""

import ctypes
import gc
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from threadpoolctl import threadpool_limits

import cisomics as co

CORES = sorted(os.sched_getaffinity(0))
_ENOUGH_SECONDS, _MOST_REPEATS = 4, 3


@dataclass(frozen=True)
class Peer:
    """What a job is compared with. `seconds` gives `None` if that is not installed, and `instead` then serves."""

    label: str
    seconds: Callable[[], float | None]
    instead: "Peer | None" = None


@dataclass(frozen=True)
class Job:
    """A call of a public function, or a command. `fresh` makes its first argument anew for each call."""

    name: str
    call: Callable[..., object] | Sequence[object]
    peer: Peer
    variant: str = ""
    fresh: Callable[[], object] | None = None
    cores: int = 1
    environment: Mapping[str, str] | None = None
    once: bool = False


@dataclass(frozen=True)
class Row:
    """What was measured. The memory is the peak above what the process held before; for a command, all of it."""

    name: str
    seconds: float
    megabytes: float
    peer: str
    peer_seconds: float

    @property
    def ratio(self) -> float:
        """How many times as long the peer takes."""
        return self.peer_seconds / self.seconds


def job(
    name: str,
    peer: Peer,
    *args: object,
    variant: str = "",
    fresh: Callable | None = None,
    cores: int = 1,
    **options: object,
) -> Job:
    """Describe a call of a function such as `tl.cocoa`."""
    function = getattr(getattr(co, name.partition(".")[0]), name.partition(".")[2])
    call = partial(function, *args, **options) if fresh is None else lambda data: function(data, *args, **options)
    return Job(name, call, peer, variant, fresh, cores)


def plain(label: str, call: Callable[[], object], scale: float = 1, *, patience: float = _ENOUGH_SECONDS) -> Peer:
    """Make a peer of some lines of Python. With `scale`, they do that fraction of the job."""
    return Peer(
        label + ", extrapolated" * (scale != 1), cache(lambda: _best(lambda: _timed(call), patience)[0] * scale)
    )


def from_r(label: str, seconds: Callable[[], float | None], instead: Peer) -> Peer:
    """Make a peer of an R package."""
    return Peer(label, cache(lambda: None if "--no-r" in sys.argv else seconds()), instead)


def time_r(package: str, tables: Mapping[str, pd.DataFrame], script: str = "") -> list[float] | None:
    """Run a package's script on these tables and return the numbers that it prints."""
    if not _has_r(package):
        return None
    with TemporaryDirectory() as folder:
        for name, table in tables.items():
            table.to_csv(Path(folder) / f"{name}.tsv", sep="\t", index=False, na_rep="NA")
        path = Path(__file__).parent / "peers" / f"{script or package.lower()}.R"
        done = subprocess.run(["Rscript", path, folder], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{path.name} failed:\n{done.stderr}")
    return [float(seconds) for seconds in done.stdout.splitlines()[-1].split()]


@cache
def _has_r(package: str) -> bool:
    look = ["Rscript", "-e", f"find.package('{package}')"]
    return bool(shutil.which("Rscript")) and not subprocess.run(look, capture_output=True).returncode


def measure(job: Job) -> Row:
    """Run a job and its peer."""
    with _on_cores(job.cores):
        if callable(job.call):
            seconds, megabytes = _best(lambda: _timed(partial(job.call, job.fresh()) if job.fresh else job.call))
        else:
            seconds, megabytes = _best(partial(command, job.call, job.environment), 0 if job.once else _ENOUGH_SECONDS)
    with _on_cores(1):
        peer = job.peer if job.peer.seconds() is not None else job.peer.instead
        return Row(", ".join(filter(None, [job.name, job.variant])), seconds, megabytes, peer.label, peer.seconds())


@contextmanager
def _on_cores(count: int) -> Iterator[None]:
    os.sched_setaffinity(0, CORES[:count])
    with threadpool_limits(count):
        yield
    os.sched_setaffinity(0, CORES)


def _best(once: Callable[[], tuple[float, float]], patience: float = _ENOUGH_SECONDS) -> tuple[float, float]:
    """Take the fastest of a few calls, and the highest peak. None is started after `patience` seconds."""
    runs = [once()]
    while len(runs) < _MOST_REPEATS and sum(seconds for seconds, _ in runs) < patience:
        runs.append(once())
    return min(seconds for seconds, _ in runs), max(megabytes for _, megabytes in runs)


def _timed(call: Callable[[], object]) -> tuple[float, float]:
    before = reset_peak()
    start = time.perf_counter()
    call()
    return time.perf_counter() - start, memory("VmHWM") - before


def reset_peak() -> float:
    """Give freed memory back to the system, start this process's peak afresh, and return the MB that it holds."""
    gc.collect(1)
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return memory("VmRSS")


def memory(kind: str, process: object = "self") -> float:
    """Return a process's present (`VmRSS`) or highest (`VmHWM`) MB."""
    found = re.search(rf"{kind}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0


def command(arguments: Sequence[object], environment: Mapping[str, str] | None = None) -> tuple[float, float]:
    """Return the seconds and the peak MB of a fresh Python process."""
    start, peak = time.perf_counter(), 0.0
    options = {"env": {**os.environ, **(environment or {})}, "stdout": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, *map(str, arguments)], **options) as process:
        while process.poll() is None:
            peak = max(peak, memory("VmHWM", process.pid))
            time.sleep(0.005)
    if process.returncode:
        sys.exit(f"{arguments} failed.")
    return time.perf_counter() - start, peak
