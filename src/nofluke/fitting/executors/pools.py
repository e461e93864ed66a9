"""Start worker processes, and keep them for the next run: starting one outlasts many fits.

Each worker is a pool of one. A shared pool breaks as a whole when a process dies, and could not
say which fit had killed it.
"""

import os
from dataclasses import dataclass
from functools import cache
from multiprocessing.util import Finalize
from typing import Any

# Not the package `loky`: it and joblib's copy would overwrite each other's start method.
from joblib.externals import loky

from nofluke.fitting.executors import worker
from nofluke.fitting.versions import Imports

_IDLE_SECONDS = 300
_FEEDER_SECONDS = 0.5
# Above that of multiprocessing's queues, which must still work.
_EXIT_PRIORITY = 20


@dataclass(frozen=True)
class _Idle:
    """`only_for` is the run in which the worker imported files that the user may since edit."""

    pool: Any
    only_for: str | None
    imports: Imports

    def suits(self, run: str) -> bool:
        return self.only_for in (None, run) and not self.imports.library_reloaded()


def new_pool() -> Any:
    return loky.ProcessPoolExecutor(
        max_workers=1,
        timeout=_IDLE_SECONDS,
        initializer=worker.initialize,
        initargs=(os.getpid(),),
        env=worker.ONE_THREAD,
    )


def stop_pool(pool: Any) -> None:
    """Kill the worker, and wait for the thread that fed it.

    loky does not wait. If Python exits while that thread frees a semaphore, loky reports a leak.
    """
    feeder = getattr(getattr(pool, "_call_queue", None), "_thread", None)
    pool.shutdown(kill_workers=True)
    if feeder is not None:
        feeder.join(_FEEDER_SECONDS)


def take_pool(run: str) -> Any:
    """An idle worker that holds no outdated code, or else a new one."""
    while True:
        try:
            idle = _idle_in(os.getpid()).pop()
        except IndexError:
            return new_pool()
        if idle.suits(run):
            return idle.pool
        stop_pool(idle.pool)


def keep_pool(pool: Any, run: str) -> None:
    imported_own_files = pool.submit(worker.drop_work).result()
    _idle_in(os.getpid()).append(_Idle(pool, run if imported_own_files else None, Imports()))


@cache
def _idle_in(process: int) -> list[_Idle]:
    """A list for each process, since a forked child cannot use its parent's workers."""
    idle: list[_Idle] = []

    def shut_down() -> None:
        for one in idle:
            stop_pool(one.pool)

    # A child of multiprocessing waits for its own children before it runs any other exit handler.
    Finalize(None, shut_down, exitpriority=_EXIT_PRIORITY)
    return idle
