"""Load models from a user's Python file.

The file runs from its source, in a module that is then forgotten. An edit is therefore always seen,
and cloudpickle sends its classes and functions by value, since no worker could import them.
"""

import contextlib
import sys
import traceback
import types
from collections.abc import Iterator, Mapping
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

from nofluke.errors import InputError, unknown_name

_MODULE = "_nofluke_user_models"
_USUAL_NAMES = ("models", "model")


class _FromSource(SourceFileLoader):
    """Cached bytecode is keyed on size and whole seconds, which a quick edit does not change."""

    def get_code(self, fullname: str) -> types.CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class UserFile:
    """A file that has been run once, and the models in it."""

    def __init__(self, path: str) -> None:
        self.path = Path(path).expanduser()
        if not self.path.is_file():
            raise InputError(f"There is no file {path!r} to take models from. Check the path.")
        loader = _FromSource(_MODULE, str(self.path.resolve()))
        self._module = module_from_spec(ModuleSpec(_MODULE, loader))
        self._module.__file__ = loader.path
        self._neighbours: dict[str, types.ModuleType] = {}
        with self._running():
            loader.exec_module(self._module)

    def models(self, name: str) -> dict[str, Any]:
        """What `name` holds or returns: an estimator, or a dict or list of them."""
        names = vars(self._module)
        name = name or next((usual for usual in _USUAL_NAMES if usual in names), "")
        if not name:
            raise InputError(f"Say which object in the file to use, as in {self.path}:my_model.")
        if name not in names:
            offered = [
                key for key, value in names.items() if key[0] != "_" and _may_be_model(value)
            ]
            raise unknown_name(f"model in {self.path.name} called", name, offered)
        found = self._made(names[name])
        if isinstance(found, list | tuple):
            found = {f"{name} {number}": model for number, model in enumerate(found, start=1)}
        models = found if isinstance(found, Mapping) else {name: found}
        if not models:
            raise InputError(f"{self.path}:{name} holds no models. Put at least one in it.")
        made = {str(key): self._made(model) for key, model in models.items()}
        for key, model in made.items():
            if not hasattr(model, "fit") or not hasattr(model, "predict"):
                raise InputError(
                    f"{key!r} in {self.path} is a {type(model).__name__}, which has no fit and "
                    "predict. Name an estimator, a dict of them, or a function that returns one."
                )
        return made

    def _made(self, value: Any) -> Any:
        if not callable(value) or (hasattr(value, "fit") and not isinstance(value, type)):
            return value
        with self._running():
            return value()

    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        """Let the user's code import its neighbours, and keep its prints off standard output."""
        folder = str(self.path.resolve().parent)
        before = set(sys.modules)
        finder = sys.path_importer_cache.get(folder)
        sys.modules.update({_MODULE: self._module, **self._neighbours})
        sys.path.insert(0, folder)
        sys.path_importer_cache[folder] = FileFinder(folder, (_FromSource, [".py"]))
        try:
            with contextlib.redirect_stdout(sys.stderr):
                yield
        except (Exception, SystemExit) as error:
            raise InputError(self._describe(error)) from error
        finally:
            sys.path.remove(folder)
            sys.path_importer_cache.pop(folder, None)
            if finder is not None:
                sys.path_importer_cache[folder] = finder
            added = set(sys.modules) - before
            own = {name for name in added if _is_in(sys.modules[name], Path(folder), name)}
            self._neighbours |= {name: sys.modules.pop(name) for name in own}
            sys.modules.pop(_MODULE, None)

    def _describe(self, error: BaseException) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == self._module.__file__]
        place = f" on line {lines[-1]}" if lines else ""
        return f"{self.path} failed{place}: {type(error).__name__}: {error}. Correct the file."


def _is_in(module: object, folder: Path, name: str) -> bool:
    """Whether the module was found directly in `folder`, and not in a library that lies below."""
    file, top = getattr(module, "__file__", None), name.partition(".")[0]
    if not isinstance(file, str):
        return False
    return Path(file) == folder / f"{top}.py" or Path(file).is_relative_to(folder / top)


def _may_be_model(value: object) -> bool:
    if isinstance(value, type | types.FunctionType):
        return value.__module__ == _MODULE
    return hasattr(value, "fit") or isinstance(value, Mapping | list | tuple)
