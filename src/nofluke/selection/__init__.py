"""Feature scores and selectors."""

from typing import TYPE_CHECKING

from nofluke.selection.scores import f_classif, f_regression
from nofluke.selection.selector import AnovaSelector

if TYPE_CHECKING:
    from nofluke.selection.analysis import select

__all__ = ["AnovaSelector", "f_classif", "f_regression", "select"]


def __getattr__(name: str) -> object:
    # A saved pipeline needs only the selector, and should not load the fitting machinery.
    if name != "select":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from nofluke.selection.analysis import select

    return select
