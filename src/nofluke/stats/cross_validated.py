"""The standard error of a cross-validated score, from each unit's part in it.

A unit is a row, or a group of rows. docs/which-test.md derives the formula.
"""

import math
from dataclasses import dataclass

import numpy as np

from nofluke.stats.arrays import Floats, Ints

# Two-sided 95%: when none of n units shows a difference, a share of 3.7 / n still might. As a
# standard error, that is about 1.9 / n times the size of such a difference.
_UNSEEN = 1.9


@dataclass(frozen=True)
class Components:
    """Variances a unit; divided by `units` they are variances of the score.

    `between` is that of the units' means over repeats. `within` is that of one unit from repeat
    to repeat, and `together` is the same measured on whole folds. Both are NaN for one repeat.
    """

    between: float
    within: float
    together: float
    largest: float
    units: int
    effective_units: float
    repeats: int
    folds: int


def components(values: Floats, fold_of: Ints, units: Ints) -> Components:
    """`values` and `fold_of` have a line a repeat and a column a row; NaN marks no value."""
    repeats, folds = len(values), int(fold_of.max()) + 1
    scored = ~np.isnan(values)
    centred = np.where(scored, values - values[scored].mean(), 0) / scored.mean()
    sizes = np.bincount(units)
    count, shares = len(sizes), sizes / len(units)
    if count == len(units):
        totals, unit_fold = centred, fold_of
    else:
        totals = np.array([np.bincount(units, line) for line in centred]) * count / len(units)
        unit_fold = fold_of[:, np.unique(units, return_index=True)[1]]
    # A large group pulls the mean toward itself, which hides part of its own deviation.
    between = float(np.mean(np.square(totals.mean(axis=0)) / (1 - shares)))
    within = together = math.nan
    if repeats > 1:
        moves, freedom = totals - totals.mean(axis=0), count * (repeats - 1)
        within = float(np.square(moves).sum() / freedom)
        by_fold = np.array(
            [np.bincount(k, m, folds) for k, m in zip(unit_fold, moves, strict=True)]
        )
        together = float(np.square(by_fold).sum() / freedom)
    largest, effective = float(np.abs(totals).max()), float(1 / (shares @ shares))
    return Components(between, within, together, largest, count, effective, repeats, folds)


def least_error(size: float, units: float) -> float:
    """Zero variance is not certainty: differences of this `size` may not have shown up yet."""
    return _UNSEEN * size / units


def standard_error(parts: Components) -> tuple[float, float]:
    """The standard error and its degrees of freedom."""
    shared = 1.5 * parts.between
    if parts.repeats > 1:
        shared = min(shared, 3 * parts.within)
    variance = (parts.between + shared) * (1 + 10 / parts.effective_units) / parts.units
    error = max(math.sqrt(variance), least_error(parts.largest, parts.units))
    return error, max(parts.effective_units - 1, 1)
