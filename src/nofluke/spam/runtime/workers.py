"""Work through a stream of messages on all cores, in order and in bounded memory."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import TypeVar, cast

from nofluke.errors import InputError, NoflukeError

_BATCH_MESSAGES = 64
_BATCH_BYTES = 2_000_000
_FEWEST_BATCHES = 4  # Less than this is done before workers would have started.
_BATCHES_AHEAD = 3
_COLLECT_EVERY = 100_000

_T = TypeVar("_T")
_Batch = tuple[list[str], list[bytes]]
_job: Callable[[list[bytes]], Sequence[object]]


def map_mail(
    job: Callable[[list[bytes]], Sequence[_T]], mail: Iterable[tuple[str, bytes]], n_jobs: int
) -> Iterator[tuple[str, _T]]:
    """Each message's source, with what `job` makes of it. `job` takes a batch at a time."""
    workers = _worker_count(n_jobs)
    batches = _batches(mail)
    first = list(islice(batches, _FEWEST_BATCHES))
    if workers == 1 or len(first) < _FEWEST_BATCHES:
        for sources, raws in chain(first, batches):
            yield from zip(sources, job(raws), strict=True)
        return
    pool = _pool(job, workers)
    pending: deque[tuple[list[str], Future[list[object]]]] = deque()
    try:
        for sources, raws in chain(first, batches):
            pending.append((sources, pool.submit(_run, raws)))
            if len(pending) > _BATCHES_AHEAD * workers:
                sources, done = pending.popleft()
                yield from zip(sources, cast(list[_T], done.result()), strict=True)
        for sources, done in pending:
            yield from zip(sources, cast(list[_T], done.result()), strict=True)
    except BrokenExecutor:
        raise NoflukeError("A worker was killed, perhaps for memory. Use fewer jobs.") from None
    finally:
        for _, waiting in pending:
            waiting.cancel()
        pool.shutdown()


def _worker_count(n_jobs: int) -> int:
    if n_jobs == 0:
        raise InputError("The number of jobs cannot be 0. Give a count, or -1 for every core.")
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return n_jobs if n_jobs > 0 else max(cores + 1 + n_jobs, 1)


def _batches(mail: Iterable[tuple[str, bytes]]) -> Iterator[_Batch]:
    sources, raws, size = [], [], 0
    for source, raw in mail:
        sources.append(source)
        raws.append(raw)
        size += len(raw)
        if len(raws) == _BATCH_MESSAGES or size >= _BATCH_BYTES:
            yield sources, raws
            sources, raws, size = [], [], 0
    if raws:
        yield sources, raws


def _pool(job: Callable[[list[bytes]], Sequence[object]], workers: int) -> Executor:
    setup = (job, os.getpid())
    if sys.platform == "linux" and threading.active_count() == 1:
        # Forked workers inherit the model and the imports, and so start at once.
        context = multiprocessing.get_context("fork")
        return ProcessPoolExecutor(workers, context, initializer=_start, initargs=setup)
    # Unlike multiprocessing's "spawn", loky does not run the caller's script again.
    from joblib.externals import loky

    return cast(Executor, loky.ProcessPoolExecutor(workers, initializer=_start, initargs=setup))


def _start(job: Callable[[list[bytes]], Sequence[object]], parent: int) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The collector would otherwise walk, and so copy, every object inherited from the parent.
    gc.freeze()
    gc.set_threshold(_COLLECT_EVERY)
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _run(raws: list[bytes]) -> list[object]:
    return list(_job(raws))
