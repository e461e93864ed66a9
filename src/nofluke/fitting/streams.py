"""Keep what a model prints out of a result."""

import io
import os
import sys
from typing import Any


def send_prints_to_stderr() -> None:
    """For the rest of this process's life, since compiled code may flush only at exit."""
    os.dup2(2, 1)
    sys.stdout = sys.stderr = io.TextIOWrapper(
        io.BufferedWriter(_Log(2, "w", closefd=False)),
        encoding=getattr(sys.stderr, "encoding", None),
        errors="backslashreplace",
        line_buffering=True,
    )


class _Log(io.FileIO):
    def write(self, data: Any, /) -> int:
        """A print must not fail a fit because its reader has left, as after `2>&1 | head`."""
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)
