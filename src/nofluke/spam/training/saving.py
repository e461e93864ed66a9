"""Writing a model folder, so that a kill at any moment leaves the old model or the new one."""

import json
import os
import re
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from zipfile import BadZipFile

from filelock import FileLock

from nofluke.errors import InputError
from nofluke.files import write_atomically
from nofluke.spam.runtime.folder import (
    DATA_FILE,
    MANIFEST,
    Manifest,
    checksum,
    damaged,
    read_data,
    read_manifest,
)
from nofluke.spam.training.memory import Memory

_LOCK = ".lock"
_DRAFT = re.compile(r"\.nofluke-[0-9a-f]+\.tmp")


def existing_model(folder: Path) -> Manifest | None:
    """The model that writing to `folder` would replace. Anything else in the way is refused."""
    try:
        if (folder / MANIFEST).exists():
            return read_manifest(folder)
        names = [entry.name for entry in folder.iterdir()] if folder.exists() else []
    except OSError as error:
        raise _cannot_write(folder, error) from None
    if any(name[0] != "." and name != MANIFEST and not _is_ours(name) for name in names):
        raise InputError(f"{folder} holds other files and no spam model. Name a new folder.")
    return None


def locked(folder: Path) -> AbstractContextManager[object]:
    """Wait for other writers. The system frees the lock of one that is killed."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return FileLock(folder / _LOCK).acquire()
    except OSError as error:
        raise _cannot_write(folder, error) from None


def read_memory(folder: Path) -> tuple[Manifest, Memory]:
    manifest, data = read_data(folder, "messages")
    try:
        return manifest, Memory.from_bytes(data)
    except (KeyError, ValueError, EOFError, BadZipFile):
        raise damaged(folder, "its messages cannot be read") from None


def commit(folder: Path, manifest: Manifest, weights: bytes, messages: bytes) -> None:
    """Write the data files, then the manifest that names them. The caller holds the lock."""
    files = {
        "weights": f"weights-{checksum(weights)}.json",
        "messages": f"messages-{checksum(messages)}.npz",
    }
    write_atomically(folder / files["weights"], weights)
    write_atomically(folder / files["messages"], messages)
    _flush(folder)
    text = json.dumps({**manifest, "files": files}, indent=2, allow_nan=False)
    write_atomically(folder / MANIFEST, text + "\n")
    _flush(folder)
    for entry in folder.iterdir():
        if _is_ours(entry.name) and entry.name not in files.values():
            with suppress(OSError):
                entry.unlink()


def _is_ours(name: str) -> bool:
    return bool(DATA_FILE.fullmatch(name) or _DRAFT.fullmatch(name))


def _flush(folder: Path) -> None:
    """Make renames survive a power cut, on systems that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _cannot_write(folder: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write a model to {folder}: {error.strerror}. Name another folder.")
