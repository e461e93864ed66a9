"""Pack a run's data and models for other processes."""

import io
import mmap
import pickle
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle

from nofluke.fitting.fit import Work
from nofluke.fitting.store.fingerprint import user_modules

_MIN_OUT_OF_BAND_BYTES = 2**20
_ALIGNMENT = 64


@dataclass(frozen=True)
class PackedWork:
    """Pickled work, with large arrays as out-of-band buffers, so that unpacking copies none.

    The buffers are in `arrays`, or at `spans` of a `file` that local workers all memory-map.
    """

    pickled: bytes
    arrays: Sequence[bytes] = ()
    file: Path | None = None
    spans: Sequence[tuple[int, int]] = ()

    def unpack(self) -> Work:
        buffers = [memoryview(array) for array in self.arrays]
        if self.file is not None and self.spans:
            with self.file.open("rb") as file:
                mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            buffers = [mapped[start:end] for start, end in self.spans]
        work: Work = pickle.loads(self.pickled, buffers=buffers)
        return work


def pack(work: Work, file: Path | None = None) -> PackedWork:
    """Pickle a user's own code by value: a worker may lack its file, or hold an older import."""
    names = user_modules((work.models, work.probes)) - cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in names - {"__main__"} if name in sys.modules]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return _pack(work, file)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _pack(work: Work, file: Path | None) -> PackedWork:
    spans: list[tuple[int, int]] = []
    arrays: list[bytes] = []

    def keep_inline(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < _MIN_OUT_OF_BAND_BYTES:
            return True
        if file is None:
            arrays.append(buffer.raw().tobytes())
            return False
        try:
            with file.open("ab") as out:
                start = out.tell() + out.write(bytes(-out.tell() % _ALIGNMENT))
                end = start + out.write(buffer.raw())
        except OSError:
            # With the disk full, a copy for each worker still gets the work done.
            return True
        spans.append((start, end))
        return False

    pickled = io.BytesIO()
    _Pickler(pickled, protocol=5, buffer_callback=keep_inline).dump(work)
    return PackedWork(pickled.getvalue(), arrays, file, spans)


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """polars pickles a frame as one block of bytes, and NumPy a memory map as a copy."""
        polars, kind = sys.modules.get("polars"), type(value)
        if polars is not None and kind is polars.DataFrame and value.width:
            return polars.DataFrame, ({column.name: _mappable(column) for column in value},)
        if kind.__name__ == "memmap":
            return value.view(kind.__base__).__reduce_ex__(5)
        return super().reducer_override(value)


def _mappable(column: Any) -> Any:
    plain = (column.dtype.is_float() or column.dtype.is_integer()) and not column.has_nulls()
    return column.to_numpy() if plain and "128" not in str(column.dtype) else column
