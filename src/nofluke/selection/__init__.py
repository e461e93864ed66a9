"""Feature scores and selectors."""

from nofluke.selection.scores import f_classif, f_regression
from nofluke.selection.selector import AnovaSelector

__all__ = ["AnovaSelector", "f_classif", "f_regression"]
