"""Keep Ctrl-C from being lost in a model, or from reaching a worker."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from multiprocessing import resource_tracker
from types import FrameType


@contextlib.contextmanager
def interrupts_reraised() -> Iterator[None]:
    """Raise a KeyboardInterrupt again if the code inside catches it.

    scikit-learn's MLP and skorch do, and return a half-trained model as though it had finished.
    """
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    interrupted = False

    def remember(number: int, frame: FrameType | None) -> None:
        nonlocal interrupted
        try:
            handler(number, frame)
        except KeyboardInterrupt:
            interrupted = True
            raise

    signal.signal(signal.SIGINT, remember)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if interrupted:
        raise KeyboardInterrupt


@contextlib.contextmanager
def sigint_blocked() -> Iterator[None]:
    """A new worker inherits this, so Ctrl-C cannot make it print a traceback while it starts."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            # Otherwise the first worker would start the tracker, which unblocks the signal.
            resource_tracker.ensure_running()
            before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def follow_parent(parent: int) -> None:
    """In a worker: leave Ctrl-C to the parent, and exit if it is killed, which no pool does."""

    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
