"""Catch the warnings of one thread, and leave those of the others alone.

`warnings.catch_warnings` acts on the whole process. It takes other threads' warnings too, and two
that overlap can leave one of them in force for good. Our filter and hook do nothing in a thread
that is not catching. They stay installed, or another thread's `catch_warnings` could undo them.
"""

import contextlib
import copyreg
import threading
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class _Catcher:
    category: type[Warning]
    caught: list[Warning] = field(default_factory=list)


class _ThisThread(threading.local):
    catchers: tuple[_Catcher, ...] = ()

    def catcher_of(self, category: type) -> _Catcher | None:
        return next((one for one in self.catchers if issubclass(category, one.category)), None)


_this_thread = _ThisThread()


@contextlib.contextmanager
def caught_warnings(category: type[Warning] = Warning) -> Iterator[list[Warning]]:
    """Gives a list that collects this thread's warnings of `category`, whatever the filters say."""
    warnings.simplefilter("always", _BeingCaught)
    if not isinstance(warnings.showwarning, _CatchOrShow):
        warnings.showwarning = _CatchOrShow(warnings.showwarning)
    filters, outer, catcher = list(warnings.filters), _this_thread.catchers, _Catcher(category)
    _this_thread.catchers = (catcher, *outer)
    try:
        yield catcher.caught
    finally:
        _this_thread.catchers = outer
        # A model that silences warnings must not silence the caller's.
        warnings.filters = [one for one in filters if one in warnings.filters]


class _MatchesByThread(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _this_thread.catcher_of(category) is not None


class _BeingCaught(Warning, metaclass=_MatchesByThread):
    """In a filter, it matches whatever the thread that warns is catching."""


def _as_unused_category(_: type) -> tuple[Any, tuple[Any, ...]]:
    """scikit-learn sends the filters to its own workers, which may not have nofluke."""
    return type, ("Unused", (Warning,), {})


copyreg.pickle(_MatchesByThread, _as_unused_category)


@dataclass(frozen=True)
class _CatchOrShow:
    show: Callable[..., None]

    def __call__(
        self, message: Warning | str, category: type[Warning], *place: object, **named: object
    ) -> None:
        if catcher := _this_thread.catcher_of(category):
            catcher.caught.append(message if isinstance(message, Warning) else category(message))
        else:
            self.show(message, category, *place, **named)
