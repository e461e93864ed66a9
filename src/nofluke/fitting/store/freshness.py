"""Whether the files that a stored fit read are still as they were."""

import os
from collections import defaultdict
from collections.abc import Collection
from functools import cache
from pathlib import Path

from nofluke.fitting.opened_files import ABSENT, UNKNOWN, Digests, Files


class Freshness:
    """What one run has learned of each model's files, from its stored fits and its new ones.

    The models in `own_code` may share a cached loader, so what one reads counts for them all.
    """

    def __init__(self, own_code: Collection[str]) -> None:
        self._own_code = own_code
        self._digest = cache(Digests().of)
        self._read: dict[str, dict[str, str]] = {}
        self._changed: dict[str, set[str]] = defaultdict(set)

    def is_fresh(self, model: str, files: Files) -> bool:
        paths = dict(files)
        # From another folder, the same code may open other files.
        if paths and paths.pop(os.curdir) != str(Path.cwd()):
            return False
        changed = {path for path, digest in paths.items() if self._digest(path) != digest}
        if changed:
            self._changed[model] |= {path for path in changed if self._digest(path) != ABSENT}
        else:
            self._read.setdefault(model, {}).update(paths)
        return not changed

    def reads_files(self, model: str) -> bool | None:
        """None until a fit of the model has been watched."""
        return bool(self._read[model]) if model in self._read else None

    def to_store(self, model: str, files: Files) -> Files | None:
        """The files to keep with a new fit, or None if they could not show that it is fresh."""
        # A model may read a file in its first fit only, and remember it for the others.
        read, changed = self._read.setdefault(model, {}), self._changed[model]
        sharing = self._own_code if model in self._own_code else ()
        for found in (files, *(self._read.get(other, {}) for other in sharing if other != model)):
            for path, digest in found.items():
                if read.setdefault(path, digest) != digest:
                    read[path] = UNKNOWN
        # One that opens none of the changed files again has remembered their old content.
        if UNKNOWN in read.values() or (changed and changed.isdisjoint(read)):
            return None
        return read | {os.curdir: str(Path.cwd())} if read else {}
