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
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any

# Not the package `loky`: it and joblib's copy would overwrite each other's start method.
from joblib.externals import loky

from nofluke.core.prediction import Prediction
from nofluke.fitting.executors.job_queue import CRASHED, JobQueue, Outcomes
from nofluke.fitting.executors.transport import PackedWork, pack
from nofluke.fitting.fit import Failure, Fitter, Job, Work
from nofluke.fitting.isolation import isolated

_IDLE_SECONDS = 300
_THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("NUMBA_NUM_THREADS", "NUMEXPR_NUM_THREADS", "POLARS_MAX_THREADS", "LOKY_MAX_CPU_COUNT"),
)
_ONE_THREAD = dict.fromkeys(_THREAD_VARIABLES, "1")

# Starting a worker takes longer than many fits, so workers stay for the next run.
_idle_pools: list[Any] = []
# Inside a worker: the fitter of the current run.
_fitter: Fitter | None = None


class CannotSendError(Exception):
    """The data or a model cannot be rebuilt in another process."""


def run_in_processes(work: Work, queue: JobQueue, workers: int) -> Outcomes:
    """Yield each fit as it finishes. Closing the generator early kills the workers."""
    with tempfile.TemporaryDirectory(prefix="nofluke-", ignore_cleanup_errors=True) as folder:
        try:
            packed = pack(work, Path(folder, "arrays"))
        except Exception as error:
            raise CannotSendError(str(error)) from error
        pools = _WorkerPools(_WorkerSetup(packed), min(workers, len(queue)))
        try:
            yield from pools.run_jobs(queue)
        except BaseException:
            pools.kill()
            raise
        pools.keep_for_next_run()


class _WorkerSetup:
    """The work, and the caller's environment, which may have changed since a worker started."""

    def __init__(self, packed: PackedWork) -> None:
        self._packed = packed
        self._folder, self._path, self._variables = Path.cwd(), list(sys.path), dict(os.environ)

    def apply(self) -> Work:
        os.chdir(self._folder)
        sys.path[:] = self._path
        os.environ.clear()
        os.environ.update(self._variables | _ONE_THREAD)
        return self._packed.unpack()


class _WorkerPools:
    """The workers of one run, known by number. Each runs one job at a time."""

    def __init__(self, setup: _WorkerSetup, count: int) -> None:
        self._setup = setup
        self._pools = [_idle_or_new_pool() for _ in range(count)]
        self._running: dict[Future[Any], tuple[int, Job]] = {}

    def run_jobs(self, queue: JobQueue) -> Outcomes:
        crashed_once: set[Job] = set()
        for worker in range(len(self._pools)):
            self._submit(worker, queue.next_job(worker), set_up=True)
        while self._running:
            for future in wait(self._running, return_when=FIRST_COMPLETED).done:
                worker, job = self._running.pop(future)
                crashed = isinstance(future.exception(), BrokenExecutor)
                if crashed:
                    self._replace(worker)
                    # The worker may have been killed from outside, so a fit gets a second try.
                    outcome = CRASHED if job in crashed_once else None
                    crashed_once.add(job)
                else:
                    outcome = future.result()
                if outcome is None:
                    self._submit(worker, job, set_up=True)
                    continue
                if isinstance(outcome, Failure):
                    queue.drop(job.model)
                self._submit(worker, queue.next_job(worker), set_up=crashed)
                yield job, outcome

    def _submit(self, worker: int, job: Job | None, *, set_up: bool) -> None:
        if job is None:
            return
        with _sigint_blocked():
            pool = self._pools[worker]
            try:
                if set_up:
                    # loky does not watch the process that a task starts until the next task
                    # comes, so a fit that started a process and then killed it would hang.
                    pool.submit(_drop_work)
                future = pool.submit(_run_job, job, self._setup if set_up else None)
            except BrokenExecutor:
                self._replace(worker)
                future = self._pools[worker].submit(_run_job, job, self._setup)
            self._running[future] = (worker, job)

    def _replace(self, worker: int) -> None:
        self._pools[worker].shutdown(kill_workers=True)
        self._pools[worker] = _new_pool()

    def kill(self) -> None:
        # loky prints a traceback if it is shut down before its thread has passed a task on.
        while not all(future.running() or future.done() for future in self._running):
            time.sleep(0.001)
        for pool in self._pools:
            pool.shutdown(kill_workers=True)

    def keep_for_next_run(self) -> None:
        for pool in self._pools:
            with contextlib.suppress(BrokenExecutor):
                pool.submit(_drop_work).result()
                _idle_pools.append(pool)


@contextlib.contextmanager
def _sigint_blocked() -> Iterator[None]:
    """A new worker inherits this, so Ctrl-C cannot make it print a traceback while it starts."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            # Otherwise the first worker would start the tracker, which unblocks the signal.
            resource_tracker.ensure_running()
            before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _idle_or_new_pool() -> Any:
    try:
        return _idle_pools.pop()
    except IndexError:
        return _new_pool()


def _new_pool() -> Any:
    return loky.ProcessPoolExecutor(
        max_workers=1,
        timeout=_IDLE_SECONDS,
        initializer=_initialize_worker,
        initargs=(os.getpid(),),
        env=_ONE_THREAD,
    )


def _initialize_worker(parent: int) -> None:
    """Ctrl-C is the parent's to handle, and what a model prints must not mix with the result."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    # loky takes 300 MB of growth for a leak and restarts the worker, but a mapped table is no
    # leak. It has no public setting for this, so test_processes.py checks that this one works.
    loky.process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)


def _run_job(job: Job, setup: _WorkerSetup | None) -> Prediction | Failure | None:
    """Return None if the setup is needed again, because loky has restarted an idle worker."""
    global _fitter
    if setup is not None:
        try:
            _fitter = Fitter(setup.apply())
        except Exception as error:
            raise CannotSendError(str(error)) from error
    if _fitter is None:
        return None
    with isolated():
        return _fitter.run(job)


def _drop_work() -> None:
    global _fitter
    _fitter = None
