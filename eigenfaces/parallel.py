"""Parallel maps over threads and processes, BLAS thread limits, and the progress callback."""

import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from itertools import islice
lazy from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor

lazy from joblib import Parallel, delayed
lazy from joblib.parallel import LokyBackend, get_active_backend
lazy from threadpoolctl import LibController, ThreadpoolController

from eigenfaces.errors import EigenfacesError

type ProgressCallback = Callable[[str, int, int], None]
"""Receives the name of a stage, the number of completed steps and the total number of steps."""

_WORKER_COUNT = min(os.cpu_count() or 1, 8)  # Each worker may hold one decoded image.
# The total duration that amortizes starting worker processes, and dispatching to running ones.
_MIN_SECONDS_TO_START, _MIN_SECONDS_TO_DISPATCH = 1.5, 0.1
_MIN_SECONDS_PER_ITEM = 0.001  # A faster item costs more to pickle than to process.
_TIMED_ITEM_COUNT = 3

_accumulated_seconds = 0.0


def ignore_progress(stage: str, completed: int, total: int) -> None:
    """The default ``ProgressCallback``."""


def map_in_threads[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Map in order on a thread pool, with a bounded number of pending results."""
    with ThreadPoolExecutor(_WORKER_COUNT) as pool:
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * _WORKER_COUNT:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()


def map_with_estimate[T, R](
    function: Callable[[T], R], items: Iterable[T], estimated_seconds: float
) -> Iterator[R]:
    """Map in order, in worker processes once the accumulated work amortizes starting them.

    Face detection consists of short NumPy calls, between which threads would contend for the GIL.
    ``function`` is pickled with each item, so it must be small.
    """
    global _accumulated_seconds
    function = partial(_call_single_threaded, function)
    if estimated_seconds < _MIN_SECONDS_TO_DISPATCH:
        return map(function, items)
    _accumulated_seconds += estimated_seconds
    if _accumulated_seconds >= _MIN_SECONDS_TO_START or _has_custom_backend():
        return _map_in_processes(function, items)
    return map(function, items)


def map_adaptively[T, R](
    function: Callable[[T], R], items: Iterable[T], item_count: int
) -> Iterator[R]:
    """Run ``map_with_estimate``, with a duration that is extrapolated from the first items."""
    if item_count < 2:
        yield from map(function, items)
        return
    remaining, durations = iter(items), []
    for item in islice(remaining, _TIMED_ITEM_COUNT):
        start = time.perf_counter()
        result = _call_single_threaded(function, item)
        durations.append(time.perf_counter() - start)
        yield result
    item_seconds = min(durations[1:], default=0)  # The first call also loads the weights.
    total_seconds = item_seconds * (item_count - _TIMED_ITEM_COUNT)
    yield from map_with_estimate(
        function, remaining, total_seconds if item_seconds > _MIN_SECONDS_PER_ITEM else 0
    )


class _BlasThreadLimit:
    """A reentrant, thread-safe context manager that limits BLAS to one thread.

    On small matrices more threads gain little, stall when other processes occupy the cores, and
    change the rounding. The limit is process-wide, so it is reference-counted.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reference_count = 0
        self._original_thread_counts: list[int] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._reference_count:
                libraries = _find_blas_libraries()
                self._original_thread_counts = [library.num_threads for library in libraries]
                for library in libraries:
                    library.set_num_threads(1)
            self._reference_count += 1

    def __exit__(self, *exception_info: object) -> None:
        with self._lock:
            self._reference_count -= 1
            if not self._reference_count:
                for library, thread_count in zip(
                    _find_blas_libraries(), self._original_thread_counts, strict=True
                ):
                    library.set_num_threads(thread_count)


single_blas_thread = _BlasThreadLimit()


@cache
def _find_blas_libraries() -> list[LibController]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _call_single_threaded[T, R](function: Callable[[T], R], item: T) -> R:
    with single_blas_thread:
        return function(item)


def _has_custom_backend() -> bool:
    """Return whether the caller has configured a joblib backend."""
    if "joblib" not in sys.modules:
        return False
    backend, job_count = get_active_backend()
    return job_count is not None or not isinstance(backend, LokyBackend)


def _map_in_processes[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Map on the active joblib backend, which may be a cluster."""
    backend, job_count = get_active_backend()
    can_stream = backend.supports_return_generator
    if job_count is None:
        job_count = _WORKER_COUNT if backend.default_n_jobs == 1 else backend.default_n_jobs
    # Without max_nbytes=None, joblib would pass large arrays of faces through temporary files.
    executor = Parallel(job_count, return_as="generator" if can_stream else "list", max_nbytes=None)
    calls = map(delayed(function), items)
    try:
        with warnings.catch_warnings(), ExitStack() as stack:
            # joblib warns if its generator is closed early.
            warnings.filterwarnings("ignore", ".*tasks .*(cancelled|not used)")
            if can_stream:
                with _block_sigint():
                    results = stack.enter_context(closing(executor(calls)))
            else:
                results = executor(calls)
            yield from results
    except BrokenExecutor as error:
        raise EigenfacesError("a worker process was killed, possibly out of memory") from error


@contextmanager
def _block_sigint() -> Iterator[None]:
    """Defer SIGINT. Workers started meanwhile inherit the mask, and leave Ctrl-C to the parent."""
    if sys.platform == "win32":
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)
