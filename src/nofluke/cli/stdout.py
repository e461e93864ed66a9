"""Keep standard output for the result, whatever a model prints."""

import os
import sys
from contextvars import ContextVar
from typing import TextIO

_reserved: ContextVar[TextIO] = ContextVar("reserved")


def reserve_stdout() -> None:
    """From now on only `result_stream` leads to standard output."""
    from nofluke.fitting.streams import send_prints_to_stderr

    # Compiled code writes to descriptor 1, so results leave by a copy that it does not know.
    _reserved.set(os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors=sys.stdout.errors))
    send_prints_to_stderr()


def result_stream() -> TextIO:
    return _reserved.get(sys.stdout)
