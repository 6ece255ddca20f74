"""Doing a job at many points, on this computer or on a Dask cluster. Results come in the order that they finish."""

from __future__ import annotations

import signal
import sys
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager
from multiprocessing import resource_tracker
from typing import Any

from joblib import Parallel, cpu_count, delayed
from joblib.externals.loky.process_executor import TerminatedWorkerError

from neurocomp.api.sweeping.grid import Point
from neurocomp.api.sweeping.job import Figures, Job, failure
from neurocomp.errors import OptionError

Results = Generator[tuple[str, Figures], None, None]
SECONDS_TO_CONNECT = 10
_KILLS_WORKERS = "Its worker died each time, perhaps for want of memory."


def on_this_computer(job: Job, points: Mapping[str, Point], processes: int | None) -> Results:
    pending, processes = dict(points), min(processes or cpu_count(), len(points))
    if processes == 1:
        yield from ((key, job(point)) for key, point in points.items())
        return
    while pending:
        try:
            with closing(_in_processes(job, dict(pending), processes)) as results:
                for key, figures in results:
                    del pending[key]
                    yield key, figures
        except TerminatedWorkerError:
            # A lost worker takes the whole pool with it. Alone, the oldest point shows whether it was the cause.
            key = next(iter(pending))
            yield key, _alone(job, key, pending.pop(key), processes)


def _alone(job: Job, key: str, point: Point, processes: int) -> Figures:
    try:
        return dict(_in_processes(job, {key: point}, processes))[key]
    except TerminatedWorkerError:
        return failure(_KILLS_WORKERS)


def _in_processes(job: Job, points: Mapping[str, Point], processes: int) -> Results:
    with Parallel(processes, return_as="generator_unordered", batch_size=1) as pool, warnings.catch_warnings():
        # joblib warns of the points that an interruption leaves undone.
        warnings.filterwarnings("ignore", module="joblib")
        with _deferring_interrupts():
            results = pool(delayed(_work)(job, key, point) for key, point in points.items())
        yield from results


@contextmanager
def _deferring_interrupts() -> Iterator[None]:
    """Processes that start meanwhile inherit this, and so leave Ctrl-C to their parent from their first moment."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            # Started later, the tracker would lift the block.
            resource_tracker.ensure_running()
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _work(job: Job, key: str, point: Point) -> tuple[str, Figures]:
    return key, job(point)


def on_a_cluster(job: Job, points: Mapping[str, Point], address: str, on_note: Callable[[str], object]) -> Results:
    """Dask itself gives the points of a lost worker to another."""
    try:
        import distributed
    except ImportError:
        raise OptionError("--scheduler needs Dask. Install it with: pip install 'neurocomp[cluster]'") from None
    dask: Any = distributed
    try:
        # A client that is given a malformed address hangs as it closes.
        dask.comm.resolve_address(address)
        client = dask.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise OptionError(f"Cannot reach a Dask scheduler at '{address}': {error}.") from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        if not client.nthreads():
            on_note(f"The scheduler at {address} has no workers yet. The sweep waits for one.")
        # As the result of a task, the job and its table are sent once, and outlive the workers that hold them.
        shared = client.submit(_same, job, pure=False)
        futures = {client.submit(_work, shared, key, point, pure=False): key for key, point in points.items()}
        for future in dask.as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except dask.KilledWorker:
                yield futures[future], failure(_KILLS_WORKERS)
            except ImportError as error:
                raise OptionError(f"The cluster needs this release of neurocomp on every node: {error}.") from None
            except (OSError, CancelledError):
                raise OptionError(f"The scheduler at '{address}' was lost.") from None


def _same(job: Job) -> Job:
    return job
