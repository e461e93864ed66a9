"""Make a fit depend on its seed alone, and leave the process as it was found."""

import contextlib
import os
import random
import sys
import threading
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController


class ForkSafeLock:
    """A lock that is free in a forked child, where the thread that held it does not exist."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.RLock] = {}

    def held(self) -> contextlib.AbstractContextManager[bool]:
        return self._locks.setdefault(os.getpid(), threading.RLock())


# Generators and thread limits belong to the process, so its fits take turns.
_TURN = ForkSafeLock()


@contextlib.contextmanager
def isolated() -> Iterator[None]:
    """One thread for the numeric libraries, and the caller's generators restored afterwards.

    One thread also fixes the order of sums, so results do not vary with the number of cores.
    """
    with _TURN.held(), contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(_thread_pools(len(sys.modules)).limit(limits=1))
        yield


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)
        if torch.cuda.is_available():
            torch.cuda.manual_seed_all(seed)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the libraries is slow, and only an import can add one."""
    return ThreadpoolController()
