"""Make Ctrl-C stop a command, whatever it is doing.

Python handles a signal only between bytecodes, so never inside a long call to compiled code. The
command therefore runs in a child process, and the parent does nothing but wait, ready to kill it.
"""

import contextlib
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

_INTERRUPTED = 130
# The time that a command gets to end its workers and finish writing a file.
_GRACE_SECONDS = 2
_SHOW_CURSOR = b"\x1b[?25h"


def supervised(command: Callable[[], int]) -> int:
    """The command's exit status. Only the child returns, and the parent exits as the child does."""
    try:
        # A script's background jobs are meant to ignore Ctrl-C.
        if sys.platform != "win32" and signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
            _fork()
        return command()
    except KeyboardInterrupt:
        _tell(b"Stopped.\n")
        return _INTERRUPTED


def _fork() -> None:
    lifeline, parents_end = os.pipe()
    # If this were inherited as ignored, the child's status would be thrown away.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    # Ctrl-C waits until each process has its handler.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    if child := os.fork():
        _supervise(child)
    os.close(parents_end)
    _die_when_closed(lifeline)
    _on_first_interrupt(_raise_interrupt)


def _supervise(child: int) -> NoReturn:
    interrupted = False

    def send(number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(child, number)

    def stop() -> None:
        nonlocal interrupted
        interrupted = True
        send(signal.SIGINT)
        signal.signal(signal.SIGALRM, lambda *_: send(signal.SIGKILL))
        signal.alarm(_GRACE_SECONDS)

    _on_first_interrupt(stop)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if interrupted and status < 0:
        # A progress bar that was killed has left the cursor hidden.
        _tell(_SHOW_CURSOR + b"\nStopped.\n" if os.isatty(2) else b"Stopped.\n")
    elif status < 0:
        _die_of(-status)
    os._exit(_INTERRUPTED if interrupted else status)


def _on_first_interrupt(action: Callable[[], None]) -> None:
    """Ctrl-C comes from the terminal and again from the parent, in the midst of the clean-up."""
    pending = [action]
    signal.signal(signal.SIGINT, lambda *_: pending.pop()() if pending else None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})


def _raise_interrupt() -> NoReturn:
    raise KeyboardInterrupt


def _die_of(number: int) -> None:
    """The shell then names the real cause, such as a segmentation fault."""
    import resource

    # The child's core dump is the one to keep.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.raise_signal(number)
    os._exit(128 + number)


def _die_when_closed(pipe: int) -> None:
    """The system sends SIGIO when the parent's end closes, as it does if the parent is killed."""
    import fcntl

    # Only on Linux is the signal fatal by itself, and so even inside compiled code.
    fatal = sys.platform == "linux"
    signal.signal(signal.SIGIO, signal.SIG_DFL if fatal else lambda *_: os._exit(1))
    fcntl.fcntl(pipe, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


def _tell(message: bytes) -> None:
    # Ctrl-C also ends the reader of a pipe.
    with contextlib.suppress(OSError):
        os.write(2, message)
