"""Tests of right and wrong answers that several models gave on the same rows."""

import numpy as np
from scipy import special

from nofluke.stats.arrays import Bools
from nofluke.stats.outcome import Outcome


def mcnemar_exact(only_a: int, only_b: int) -> Outcome:
    """The binomial test on the rows that only one model gets right. Its statistic is `only_a`."""
    if only_a == only_b:
        return Outcome(float(only_a), 1.0)
    tail = special.betainc(max(only_a, only_b), min(only_a, only_b) + 1, 0.5)
    return Outcome(float(only_a), min(2 * float(tail), 1.0))


def mcnemar_chi_square(only_a: float, only_b: float, *, corrected: bool = True) -> Outcome:
    """The large-sample form, with Edwards's continuity correction if `corrected`."""
    if only_a + only_b == 0:
        return Outcome(0.0, 1.0, 1)
    statistic = (abs(only_a - only_b) - corrected) ** 2 / (only_a + only_b)
    return Outcome(statistic, float(special.chdtrc(1, statistic)), 1)


def cochran_q(correct: Bools) -> Outcome:
    """Whether all models are right equally often. `correct` has a column a model."""
    models = correct.shape[1]
    by_model, by_row = correct.sum(axis=0, dtype=float), correct.sum(axis=1, dtype=float)
    disagreement = float(by_row @ (models - by_row))
    if disagreement == 0:
        return Outcome(0.0, 1.0, models - 1)
    spread = float(np.square(by_model - by_model.mean()).sum())
    statistic = models * (models - 1) * spread / disagreement
    return Outcome(statistic, float(special.chdtrc(models - 1, statistic)), models - 1)
