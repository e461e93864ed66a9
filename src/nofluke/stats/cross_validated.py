"""The standard error of a cross-validated score, from each unit's part in it.

A unit is a row, or a group of rows. docs/which-test.md derives the formula, and says which of
the constants rest on simulation.
"""

import math
from dataclasses import dataclass

import numpy as np

from nofluke.stats.arrays import Floats, Ints

# Two-sided 95%: when none of n units shows a difference, a share of 3.7 / n still might. As a
# standard error, that is about 1.9 / n times the size of such a difference.
_UNSEEN = 1.9
_SHARE_OF_BOUND = 0.75
_MOST_TRAINING_NOISE = 2.0
_TAIL_WEIGHT = 4.0
_MOST_FOLDS_THAT_HIDE_NOISE = 10


@dataclass(frozen=True)
class Components:
    """Variances a unit; divided by `units` they are variances of the score.

    `between` is that of the units' means over repeats. `within` is that of one unit from repeat
    to repeat, and NaN with one repeat. `tails` is the excess kurtosis of the means.
    """

    between: float
    within: float
    tails: float
    largest: float
    units: int
    effective_units: float
    repeats: int


def components(values: Floats, units: Ints) -> Components:
    """`values` has a line a repeat and a column a row; NaN marks a row with no value."""
    scored = ~np.isnan(values)
    totals = np.where(scored, values - values[scored].mean(), 0) / scored.mean()
    shares = np.bincount(units) / len(units)
    if (count := len(shares)) < len(units):
        totals = np.array([np.bincount(units, line) for line in totals]) * count / len(units)
    means = totals.mean(axis=0)
    return Components(
        # A large group pulls the mean toward itself, which hides part of its own deviation.
        between=float(np.mean(np.square(means) / (1 - shares))),
        within=float(totals.var(axis=0, ddof=1).mean()) if len(values) > 1 else math.nan,
        # Uneven groups make heavy tails too, but the degrees of freedom already pay for those.
        tails=max(_kurtosis(means) - 3 * _kurtosis(shares), 0.0),
        largest=float(np.abs(totals).max()),
        units=count,
        effective_units=effective_count(shares),
        repeats=len(values),
    )


def effective_count(sizes: Floats | Ints) -> float:
    """The number of equal units that would carry as much information as these."""
    shares = sizes / sizes.sum()
    return float(1 / (shares @ shares))


def least_error(size: float, units: float) -> float:
    """Zero variance is not certainty: differences of this `size` may not have shown up yet."""
    return _UNSEEN * size / units


def standard_error(parts: Components, folds: int) -> tuple[float, float]:
    """The standard error and its degrees of freedom."""
    training = _MOST_TRAINING_NOISE * parts.between
    if parts.repeats > 1:
        training = min(training, _SHARE_OF_BOUND * (folds - 1) * parts.within)
    elif folds <= _MOST_FOLDS_THAT_HIDE_NOISE:
        # With one pass, `between` already holds the noise from repeat to repeat.
        training = parts.between
    variance = (parts.between + training) * (1 + _TAIL_WEIGHT * parts.tails / parts.units)
    error = max(math.sqrt(variance / parts.units), least_error(parts.largest, parts.units))
    return error, max(parts.effective_units - 1, 1)


def _kurtosis(values: Floats) -> float:
    """About zero, and not about the mean."""
    squares = np.square(values / (np.abs(values).max() or 1))
    return float(np.mean(squares**2) / (squares.mean() ** 2 or 1))
