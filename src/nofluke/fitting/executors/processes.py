"""Run fits in worker processes on this machine.

Each worker is a pool of one. A shared pool breaks as a whole when a process dies, and could not
say which fit had killed it.
"""

import contextlib
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from pathlib import Path
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor, process_executor

from nofluke.core.prediction import Prediction
from nofluke.fitting.executors.job_queue import JobQueue
from nofluke.fitting.executors.transport import Parcel, pack
from nofluke.fitting.fit import Failure, Fitter, Job, Work
from nofluke.fitting.isolation import isolated

Outcomes = Generator[tuple[Job, Prediction | Failure], None, None]

CRASHED = "its process died, as it does on a crash in compiled code or when memory runs out"
_IDLE_SECONDS = 300
_THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("NUMBA_NUM_THREADS", "NUMEXPR_NUM_THREADS", "POLARS_MAX_THREADS", "LOKY_MAX_CPU_COUNT"),
)
_ONE_THREAD = dict.fromkeys(_THREAD_VARIABLES, "1")

# Starting a worker takes longer than many fits, so workers stay for the next run.
_spare: list[Any] = []
# Inside a worker: the run that it serves.
_fitter: Fitter | None = None


class CannotSendError(Exception):
    """The data or a model cannot be rebuilt in another process."""


def run_here(work: Work, queue: JobQueue) -> Outcomes:
    fitter = Fitter(work)
    with isolated():
        while job := queue.next_job():
            yield job, fitter.run(job)


def run_in_processes(work: Work, queue: JobQueue, workers: int) -> Outcomes:
    """Yields each fit as it finishes. Leaving early kills the workers."""
    with tempfile.TemporaryDirectory(prefix="nofluke-", ignore_cleanup_errors=True) as folder:
        try:
            parcel = pack(work, Path(folder, "arrays"))
        except Exception as error:
            raise CannotSendError(str(error)) from error
        crew = _Crew(parcel, min(workers, len(queue)))
        try:
            yield from crew.work_through(queue)
        except BaseException:
            crew.kill()
            raise
        crew.release()


class _Crew:
    def __init__(self, parcel: Parcel, size: int) -> None:
        self._parcel = parcel
        self._pools = [_spare_or_new() for _ in range(size)]
        self._running: dict[Future[Any], tuple[int, Job]] = {}
        self._crashed_once: set[Job] = set()

    def work_through(self, queue: JobQueue) -> Outcomes:
        for worker in range(len(self._pools)):
            self._start(worker, queue.next_job(worker), self._parcel)
        while self._running:
            for future in wait(self._running, return_when=FIRST_COMPLETED).done:
                worker, job = self._running.pop(future)
                parcel = None
                try:
                    outcome = future.result()
                except BrokenExecutor:
                    self._replace(worker)
                    outcome, parcel = Failure(CRASHED), self._parcel
                    if job not in self._crashed_once:
                        # The worker may have been killed from outside, through no fault of the fit.
                        self._crashed_once.add(job)
                        outcome = None
                if outcome is None:
                    self._start(worker, job, self._parcel)
                    continue
                if isinstance(outcome, Failure):
                    queue.drop(job.model)
                self._start(worker, queue.next_job(worker), parcel)
                yield job, outcome

    def _start(self, worker: int, job: Job | None, parcel: Parcel | None) -> None:
        if job is None:
            return
        with _interrupts_held():
            try:
                future = self._pools[worker].submit(_run, job, parcel and _Briefing(parcel))
            except BrokenExecutor:
                self._replace(worker)
                future = self._pools[worker].submit(_run, job, _Briefing(self._parcel))
            self._running[future] = (worker, job)

    def _replace(self, worker: int) -> None:
        self._pools[worker].shutdown(kill_workers=True)
        self._pools[worker] = _new_pool()

    def kill(self) -> None:
        for pool in self._pools:
            pool.shutdown(kill_workers=True)

    def release(self) -> None:
        for pool in self._pools:
            with contextlib.suppress(BrokenExecutor):
                pool.submit(_forget).result()
                _spare.append(pool)


class _Briefing:
    """The run, and the caller's surroundings, which may have changed since a worker started."""

    def __init__(self, parcel: Parcel) -> None:
        self._parcel = parcel
        self._folder, self._path, self._variables = Path.cwd(), list(sys.path), dict(os.environ)

    def adopt(self) -> Work:
        os.chdir(self._folder)
        sys.path[:] = self._path
        os.environ.clear()
        os.environ.update(self._variables | _ONE_THREAD)
        return self._parcel.open()


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """A new worker inherits this, so Ctrl-C cannot make it print a traceback while it starts."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _spare_or_new() -> Any:
    try:
        return _spare.pop()
    except IndexError:
        return _new_pool()


def _new_pool() -> Any:
    return ProcessPoolExecutor(
        max_workers=1,
        timeout=_IDLE_SECONDS,
        initializer=_settle_in,
        initargs=(os.getpid(),),
        env=_ONE_THREAD,
    )


def _settle_in(parent: int) -> None:
    """Ctrl-C is the parent's to handle, and what a model prints must not mix with the result."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    # loky takes 300 MB of growth for a leak and restarts the worker. A mapped table is no leak.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)


def _run(job: Job, briefing: _Briefing | None) -> Prediction | Failure | None:
    """None asks for a briefing: the pool has put a fresh process in this worker's place."""
    global _fitter
    if briefing is not None:
        try:
            _fitter = Fitter(briefing.adopt())
        except Exception as error:
            raise CannotSendError(str(error)) from error
    if _fitter is None:
        return None
    with isolated():
        return _fitter.run(job)


def _forget() -> None:
    global _fitter
    _fitter = None
