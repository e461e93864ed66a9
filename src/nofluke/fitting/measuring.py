"""What a fitted model costs to keep and to call."""

import contextlib
import copy
import pickle
import time
import types
from typing import Any

import numpy as np

_LATENCY_TRIES = 3


def one_row_seconds(model: Any, row: Any) -> float | None:
    """The quickest of a few tries, since other work can only slow a call down."""
    seconds = []
    with contextlib.suppress(Exception):
        for _ in range(_LATENCY_TRIES):
            one = copy.deepcopy(row)
            start = time.perf_counter()
            model.predict(one)
            seconds.append(time.perf_counter() - start)
    return min(seconds, default=None)


def size_in_bytes(model: Any) -> int | None:
    """About the size of the pickled model without its code, and the same in every process."""
    tally = _Tally()
    try:
        _Weigher(tally).dump(model)
    except Exception:
        return None
    return tally.size


class _Tally:
    size = 0

    def write(self, chunk: Any, /) -> None:
        self.size += memoryview(chunk).nbytes


class _Weigher(pickle.Pickler):
    """Whether pickle repeats or refers to a name, and how it saves code, varies by process."""

    def __init__(self, tally: _Tally) -> None:
        super().__init__(tally, protocol=5)
        self._tally = tally

    def persistent_id(self, value: object) -> object:
        if isinstance(value, types.FunctionType):
            return [cell.cell_contents for cell in value.__closure__ or ()]
        if isinstance(value, str):
            self._tally.size += len(value)
        return 0 if isinstance(value, str | type | types.ModuleType | np.dtype) else None
