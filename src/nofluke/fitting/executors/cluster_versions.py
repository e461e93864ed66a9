"""Refuse a Dask worker whose numbers could differ from this machine's."""

import hashlib
import importlib
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from nofluke.errors import InputError


def version_reader() -> Callable[[], dict[str, str]]:
    """A nested function is pickled by value, so it runs whichever nofluke a worker has."""

    def read() -> dict[str, str]:
        modules = {"numpy": "numpy", "scipy": "scipy", "scikit-learn": "sklearn"}
        found = {name: importlib.import_module(top).__version__ for name, top in modules.items()}
        nofluke = importlib.import_module("nofluke")
        # Two checkouts can share a version number.
        files = Path(nofluke.__path__[0]).rglob("*.py")
        source = "".join(sorted(file.read_text(encoding="utf-8") for file in files))
        digest = hashlib.sha256(source.encode()).hexdigest()[:8]
        return {
            "python": f"{sys.version_info.major}.{sys.version_info.minor}",
            **found,
            "nofluke": f"{nofluke.__version__} (source {digest})",
        }

    return read


def require_same_versions(answers: Mapping[str, Mapping[str, str] | Exception]) -> None:
    """`answers` holds what `version_reader` gave or raised on each worker."""
    here = version_reader()()
    for worker, versions in answers.items():
        if isinstance(versions, OSError):
            # The worker has just left, and the others can do its share.
            continue
        if isinstance(versions, Exception):
            raise InputError(
                f"A worker cannot run nofluke: {versions}. Install the same Python and nofluke on "
                "every worker."
            ) from versions
        for name, version in here.items():
            if versions[name] != version:
                raise InputError(
                    f"The worker {worker} has {name} {versions[name]}, but this machine has "
                    f"{version}, so their numbers could differ. Install the same versions."
                )
