"""Which files a fit reads and which folders it lists, as Python's audit events report them."""

import contextlib
import hashlib
import os
import stat
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.fitting.versions import is_installed

# For each path, a digest of the file's bytes or the folder's names, or one of the two words below.
Files = Mapping[str, str]
ABSENT = "absent"
UNKNOWN = "unknown"

_EVENTS = {"open", "os.listdir", "os.scandir", "sqlite3.connect"}
# What these packages read is code, which a fit's key covers.
_CODE_READERS = {"importlib", "importlib_metadata", "zipimport", "tokenize", "numba"}
# Libraries look here to count cores and memory.
_SYSTEM_FOLDERS = ("/proc/", "/sys/")


class _Stamp(NamedTuple):
    """What shows cheaply that a file has not changed since a moment ago."""

    mode: int
    inode: int
    size: int
    modified: int
    changed: int


class Digests:
    """Reads each file once, for as long as it stays as it is."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, _Stamp], str] = {}

    def of(self, path: str) -> str:
        if (stamp := _stamp(path)) is None:
            return ABSENT
        if (path, stamp) not in self._known:
            self._known[path, stamp] = _digest(Path(path), stamp.mode)
        return self._known[path, stamp]


@dataclass(eq=False)
class OpenedFiles:
    """The paths that one fit has read, each as it was when first opened."""

    read: dict[str, _Stamp | None] = field(default_factory=dict)
    _created: set[str] = field(default_factory=set)

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Every thread counts, since a model may load its files on several."""
        _watchers().append(self)
        try:
            yield
        finally:
            _watchers().remove(self)

    def note(self, path: str, flags: int) -> None:
        if flags & (os.O_TRUNC | os.O_EXCL):
            self._created.add(path)
        elif not (flags & os.O_WRONLY or path in self._created or path in self.read):
            self.read[path] = _stamp(path)

    def files(self, digests: Digests) -> Files:
        """Call this after the fit, so that the reading does not count towards its time."""
        found = {}
        for path, then in dict(self.read).items():
            now = _stamp(path)
            # A file that has gone was the fit's own scratch, and a device has no content.
            no_input = then is not None and (now is None or stat.S_ISCHR(then.mode))
            if not (no_input or path.startswith(_SYSTEM_FOLDERS) or is_installed(path)):
                found[path] = digests.of(path) if now == then else UNKNOWN
        return found


@cache
def _watchers() -> list[OpenedFiles]:
    """An audit hook cannot be removed, so one is added at first use and serves every fit."""
    watchers: list[OpenedFiles] = []

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if not watchers or event not in _EVENTS or isinstance(arguments[0], int):
            return
        # An error here would be raised in the model, in place of the one that it expects.
        with contextlib.suppress(OSError, TypeError, ValueError):
            caller = sys._getframe(1).f_globals.get("__name__", "")
            if caller.partition(".")[0] not in _CODE_READERS:
                for path in _paths(event, os.fsdecode(arguments[0] or os.curdir)):
                    for watcher in tuple(watchers):
                        watcher.note(path, arguments[2] if event == "open" else os.O_RDONLY)

    sys.addaudithook(hook)
    return watchers


def _paths(event: str, name: str) -> list[str]:
    if event != "sqlite3.connect":
        return [str(Path(name).absolute())]
    # SQLite also takes a URI, and may hold the latest changes in a log beside the database.
    database = Path(name.removeprefix("file:").partition("?")[0]).absolute()
    return [str(database), f"{database}-wal"]


def _stamp(path: str) -> _Stamp | None:
    try:
        found = Path(path).stat()
    except OSError:
        return None
    return _Stamp(found.st_mode, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)


def _digest(path: Path, mode: int) -> str:
    with contextlib.suppress(OSError):
        if stat.S_ISDIR(mode):
            names = sorted(entry.name for entry in path.iterdir())
            return hashlib.sha256(ascii(names).encode()).hexdigest()
        # Reading a pipe would wait for ever, or take what is meant for the model.
        if stat.S_ISREG(mode):
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return UNKNOWN
