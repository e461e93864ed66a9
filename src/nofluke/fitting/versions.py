"""Tell installed libraries, which a name and a version identify, from a user's own code."""

import hashlib
import os
import site
import sys
import sysconfig
from functools import cache
from pathlib import Path
from types import ModuleType

# These are released with a new version for each change, so their source need not be read.
_VERSIONED = {"numpy", "scipy", "sklearn", "pandas", "polars", "joblib", "torch", "skorch"}
# Stands for our own estimators in a stored fit's key: the presets, selectors, ThresholdClassifier
# and the spam filter. Change it whenever one of them would fit or predict differently, and only
# then, so that stores outlast other changes. The value is the one that release 0.1.0 wrote.
_OWN_ESTIMATORS = "0.1.0 45ea89b3ff032400d8333a75e410dd50cbc08cb71b032adaa341d9bd19dae73b"


def is_library(module: str | None) -> bool:
    top = (module or "").partition(".")[0]
    loaded = sys.modules.get(top)
    file = getattr(loaded, "__file__", None)
    if top in _VERSIONED or top == "nofluke":
        return True
    if top == "__main__":
        return False
    if file is None:
        # Built into Python, a namespace package, or a library that is not imported yet.
        folders = list(getattr(loaded, "__path__", ()))
        return top in sys.stdlib_module_names or (bool(folders) and is_installed(folders[0]))
    return is_installed(file)


@cache
def is_installed(file: str) -> bool:
    path = Path(os.path.realpath(file))
    parents = {"site-packages", "dist-packages"} & set(path.parts)
    return bool(parents) or any(map(path.is_relative_to, _library_folders()))


@cache
def _library_folders() -> list[Path]:
    paths = sysconfig.get_paths()
    folders = [paths["stdlib"], paths["purelib"], paths["platlib"], site.getusersitepackages()]
    return [Path(folder).resolve() for folder in folders]


class Imports:
    """The modules as they are now. `importlib.reload` gives a module a new spec."""

    def __init__(self) -> None:
        # Modules of other types may import something when they are looked at.
        modules = ((n, one) for n, one in sys.modules.copy().items() if type(one) is ModuleType)
        self._specs = {name: vars(module).get("__spec__") for name, module in modules}

    def library_reloaded(self) -> bool:
        now = Imports()._specs
        changed = (name for name, spec in self._specs.items() if now.get(name, spec) is not spec)
        return any(map(is_library, changed))


def library_version(top: str) -> str:
    """A library that may have been reinstalled under one version is known by its source too."""
    if top in sys.stdlib_module_names:
        return "python"
    if top == "nofluke":
        return _OWN_ESTIMATORS
    module = sys.modules[top] if top in sys.modules else __import__(top)
    version = str(getattr(module, "__version__", ""))
    if top in _VERSIONED:
        return version
    if _source(module)[1].library_reloaded():
        _source.cache_clear()
    return f"{version} {_source(module)[0]}"


@cache
def _source(module: ModuleType) -> tuple[str, Imports]:
    """A digest of the library's files, and the imports that it stands for."""
    folders = [Path(folder) for folder in getattr(module, "__path__", ())]
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
    digest = hashlib.sha256()
    for file in files or [Path(str(module.__file__))]:
        digest.update(file.read_bytes())
    return digest.hexdigest(), Imports()


def core_versions() -> dict[str, str]:
    """The versions that any fit depends on."""
    names = {"numpy": "numpy", "scipy": "scipy", "scikit-learn": "sklearn"}
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return {"python": python} | {name: library_version(top) for name, top in names.items()}
