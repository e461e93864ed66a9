"""Identify data and models by content. A wrong match is a wrong answer, so doubt gives None."""

import contextlib
import dis
import enum
import hashlib
import json
import os
import sys
import types
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse, special

from nofluke.core.containers import columns_of, pandas_index
from nofluke.fitting.versions import is_library, library_version

_PLAIN = {type(None), bool, int, float, complex, bytes, type(...), range, slice}
# Code that uses these names may depend on what watching a fit does not show: the environment, the
# network, a file that compiled code opens, or one that was read earlier and is cached.
_OUTSIDE_NAMES = {
    *("open", "load", "loadtxt", "genfromtxt", "fromfile", "memmap", "connect", "urlopen"),
    *("environ", "getenv", "argv", "eval", "exec", "globals", "import_module", "__import__"),
    *("from_pretrained", "load_model", "load_npz", "modules"),
}
_OUTSIDE_PREFIXES = ("read_", "scan_", "fetch_")
_CLASS_BOOKKEEPING = {
    *("__dict__", "__weakref__", "__doc__", "__module__", "__firstlineno__", "__slotnames__"),
    *("__annotations__", "__annotate_func__", "__annotations_cache__", "__abstractmethods__"),
    *("_abc_impl", "__dataclass_fields__", "__dataclass_params__", "__orig_bases__"),
}
_LONGEST_PATH = 1_000


class _UnidentifiableError(Exception):
    pass


def fingerprint(value: object) -> str | None:
    """A digest that is equal only for equal content and code, or None when that is not certain."""
    walk = _Walk()
    try:
        walk.add(value)
    except Exception:
        # Any object may be met here, and each has its own way of refusing to be read.
        return None
    return walk.digest.hexdigest()


def fingerprints(
    start: tuple[object, ...], endings: Sequence[tuple[object, ...]]
) -> list[str | None]:
    """`fingerprint(start + ending)` for endings of one length, reading a large `start` once."""
    found: list[str | None] = [None] * len(endings)
    walk = _Walk()
    with contextlib.suppress(Exception):
        walk.add_tuple(start, length=len(start) + len(endings[0]))
        for position, ending in enumerate(endings):
            with contextlib.suppress(Exception):
                found[position] = walk.ended_with(ending)
    return found


def user_modules(value: object) -> set[str]:
    """The modules, other than libraries, that `value` draws on, as far as they can be found."""
    walk = _Walk(searching=True)
    walk.add(value)
    return walk.user_modules


class _Walk:
    def __init__(self, *, searching: bool = False) -> None:
        self.digest = hashlib.sha256()
        self.user_modules: set[str] = set()
        self._searching = searching
        # Holding the objects keeps their ids from being used again.
        self._seen: dict[int, tuple[int, object]] = {}

    def _write(self, *words: object) -> None:
        self.digest.update(ascii(words).encode())

    def _doubt(self) -> None:
        if not self._searching:
            raise _UnidentifiableError

    def add(self, value: Any) -> None:
        try:
            self._add(value)
        except Exception:
            if not self._searching:
                raise

    def add_tuple(self, first_items: tuple[object, ...], length: int) -> None:
        self._write("tuple", length)
        self._items(first_items)

    def ended_with(self, last_items: tuple[object, ...]) -> str:
        branch = _Walk()
        branch.digest, branch._seen = self.digest.copy(), dict(self._seen)
        branch._items(last_items)
        return branch.digest.hexdigest()

    def _add(self, value: Any) -> None:
        kind = type(value)
        if kind in _PLAIN:
            self._write(value)
        elif kind is str or isinstance(value, os.PathLike):
            self._text(value)
        elif kind in (list, tuple):
            self._write(kind.__name__, len(value))
            self._items(value)
        elif kind in (dict, types.MappingProxyType):
            self._write("dict")
            self.add(list(value.items()))
        elif kind in (set, frozenset):
            parts = [fingerprint(item) for item in value]
            if None in parts:
                self._doubt()
            self._write("set", sorted(map(str, parts)))
        elif kind in (np.ndarray, np.memmap):
            self._array(value)
        elif id(value) in self._seen:
            self._write("again", self._seen[id(value)][0])
        else:
            self._seen[id(value)] = (len(self._seen), value)
            self._object(value)

    def _items(self, items: Any) -> None:
        plain = len(items) > 100 and set(map(type, items)) <= {str, int, float, bool, type(None)}
        if plain and not _some_name_files(items):
            self.digest.update(json.dumps(items).encode())
        else:
            for item in items:
                self.add(item)

    def _text(self, value: Any) -> None:
        """Text that names a file stands for the file's content."""
        text = os.fspath(value)
        self._write(type(value).__name__, text)
        if self._searching:
            return
        if _names_a_file(value):
            with Path(text).open("rb") as file:
                self._write(hashlib.file_digest(file, "sha256").hexdigest())
        elif _is_spelled_as_path(value) and text.strip("./\\") and os.path.isdir(text):  # noqa: PTH112
            self._doubt()

    def _array(self, array: Any) -> None:
        self._write("array", str(array.dtype), array.shape)
        if array.dtype.hasobject:
            self._items(array.ravel().tolist())
        elif not self._searching:
            for piece in np.array_split(np.atleast_1d(array), 1 + array.nbytes // 2**24):
                self.digest.update(piece.tobytes())
            if array.dtype.kind == "U" and _some_name_files(array.ravel()):
                self._items(array.ravel().tolist())

    def _object(self, value: Any) -> None:
        home = type(value).__module__.partition(".")[0]
        if isinstance(value, types.ModuleType):
            self._module(value)
        elif isinstance(value, type):
            self._class(value)
        elif isinstance(value, types.FunctionType):
            self._function(value)
        elif isinstance(value, types.CodeType):
            self._code(value)
        elif isinstance(value, enum.Enum) and is_library(type(value).__module__):
            self.add((type(value), value.name))
        elif isinstance(value, property):
            self.add((value.fget, value.fset))
        elif hasattr(type(value), "__get__") and not isinstance(value, types.MethodType):
            self._descriptor(value)
        elif isinstance(value, np.ufunc):
            if not any(getattr(module, value.__name__, None) is value for module in (np, special)):
                self._doubt()
            self._write("ufunc", value.__name__)
        elif home == "scipy" and _is_named_distribution(value):
            # It also holds a copy of the global generator, which a search replaces with its own.
            self.add((value.dist.name, value.args, value.kwds))
        elif sparse.issparse(value):
            table = value.tocsr()
            self.add((type(value), value.shape, table.data, table.indices, table.indptr))
        elif home in ("pandas", "polars") and type(value).__name__ in ("DataFrame", "Series"):
            self._frame(value)
        else:
            self._reduced(value)

    def _descriptor(self, value: Any) -> None:
        if type(value).__name__ == "RequestMethod":
            self._write(value.name)
        elif hasattr(value, "__wrapped__"):
            self.add((type(value), value.__wrapped__))
        elif isinstance(value, types.MemberDescriptorType):
            self._write("slot")
        else:
            self._reduced(value)

    def _reduced(self, value: Any) -> None:
        """What pickle would keep of an object is what it is."""
        recipe = value.__reduce_ex__(4)
        if isinstance(recipe, str):
            module = getattr(value, "__module__", None) or type(value).__module__
            if not is_library(module):
                self._doubt()
            self._named(module, recipe)
        else:
            self.add([list(part) if isinstance(part, Iterator) else part for part in recipe])

    def _frame(self, frame: Any) -> None:
        self.add(type(frame))
        if (index := pandas_index(frame)) is not None:
            self.add(index.to_numpy())
        for column in columns_of(frame) if len(frame.shape) == 2 else [frame]:
            self._write(column.name, repr(column.dtype))
            self.add(np.asarray(getattr(column.dtype, "categories", None)).tolist())
            values = column.to_numpy()
            lossy = values.dtype.kind == "f" and "int" in str(column.dtype).lower()
            self.add(column.to_list() if lossy else values)
            if hasattr(column, "is_null"):
                self.add(column.is_null().to_numpy())

    def _named(self, module: str, name: str) -> None:
        version = "" if self._searching else library_version(module.partition(".")[0])
        self._write(module, name, version)

    def _is_importable(self, value: Any) -> bool:
        """Whether a library holds this very object under its name."""
        if not is_library(value.__module__):
            self.user_modules.add(str(value.__module__))
            return False
        found: Any = sys.modules.get(value.__module__)
        for name in value.__qualname__.split("."):
            found = getattr(found, name, None)
        return found is value or value.__module__ == "builtins"

    def _module(self, module: types.ModuleType) -> None:
        if is_library(module.__name__):
            self._named(module.__name__, "")
        else:
            self.user_modules.add(module.__name__)
            self.add({k: v for k, v in sorted(vars(module).items()) if not k.startswith("__")})

    def _class(self, kind: type) -> None:
        if self._is_importable(kind):
            self._named(kind.__module__, kind.__qualname__)
        else:
            members = {k: v for k, v in sorted(vars(kind).items()) if k not in _CLASS_BOOKKEEPING}
            self.add((kind.__qualname__, kind.__bases__, members))

    def _function(self, function: types.FunctionType) -> None:
        if self._is_importable(function):
            self._named(function.__module__, function.__qualname__)
            return
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        self.add((function.__defaults__, function.__kwdefaults__, vars(function), cells))
        home = function.__globals__.get("__name__")
        if is_library(home):
            # A library's wrapper: its version fixes the code, and the cells hold what it wraps.
            self._named(str(home), function.__code__.co_qualname)
            return
        self.add(function.__code__)
        for name in sorted(_global_names(function.__code__) & function.__globals__.keys()):
            self.add((name, function.__globals__[name]))

    def _code(self, code: types.CodeType) -> None:
        if any(n in _OUTSIDE_NAMES or n.startswith(_OUTSIDE_PREFIXES) for n in code.co_names):
            self._doubt()
        for instruction in dis.get_instructions(code):
            if instruction.opname == "IMPORT_NAME":
                self._imported(instruction.argval)
        shape = (code.co_argcount, code.co_kwonlyargcount, code.co_flags, code.co_exceptiontable)
        self._write(code.co_code, code.co_names, code.co_varnames, code.co_freevars, shape)
        self.add(code.co_consts)

    def _imported(self, module: str) -> None:
        """An import inside a function reads a file when the fit runs."""
        if is_library(module):
            self._named(module, "")
        else:
            self._doubt()


def _is_named_distribution(value: Any) -> bool:
    family = getattr(value, "dist", None)
    named = getattr(sys.modules.get("scipy.stats"), getattr(family, "name", ""), None)
    return named is not None and type(named) is type(family)


def _is_spelled_as_path(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= _LONGEST_PATH and ("." in value or os.sep in value)
    return isinstance(value, os.PathLike)


def _names_a_file(value: Any) -> bool:
    # Unlike pathlib's, this check never raises, whatever the text.
    return _is_spelled_as_path(value) and os.path.isfile(value)  # noqa: PTH113


def _some_name_files(items: Any) -> bool:
    return any(map(_names_a_file, items[:: max(1, len(items) // 100)]))


def _global_names(code: types.CodeType) -> set[str]:
    loads = ("LOAD_GLOBAL", "LOAD_NAME")
    own = {step.argval for step in dis.get_instructions(code) if step.opname in loads}
    inner = (const for const in code.co_consts if isinstance(const, types.CodeType))
    return own.union(*map(_global_names, inner))
