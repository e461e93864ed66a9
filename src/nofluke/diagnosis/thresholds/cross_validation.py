"""Cross-validate the choice of a threshold."""

from collections.abc import Iterator

import numpy as np

from nofluke.core.dependence import Dependence
from nofluke.diagnosis.thresholds.goals import Goal
from nofluke.diagnosis.thresholds.sweep import Sweep
from nofluke.splitting.folds import assign_folds
from nofluke.stats.arrays import Bools, Floats

_FOLDS = 10
_MOST_REPEATS = 5
_ROWS_OF_ALL_REPEATS = 100_000
_FIRST_SHARE_IN_TIME = 0.25


def held_out_flags(
    actual: Bools, scores: Floats, goal: Goal, dependence: Dependence, rng: np.random.Generator
) -> Floats:
    """How often each row is flagged by a threshold chosen without it; NaN if it never is tested.

    The caller pools these into one confusion matrix. A mean of the folds' F1 would be biased,
    since a fold may hold a single positive.
    """
    sweep = Sweep(actual, scores)
    flagged, tested = np.zeros(len(actual)), np.zeros(len(actual))
    for tuning, test in _splits(actual, dependence, rng):
        if 0 < np.count_nonzero(actual & tuning) < np.count_nonzero(tuning):
            flagged[test] += scores[test] >= sweep.best(goal, tuning)
            tested += test
    return flagged / np.where(tested > 0, tested, np.nan)


def _splits(
    actual: Bools, dependence: Dependence, rng: np.random.Generator
) -> Iterator[tuple[Bools, Bools]]:
    periods, time, groups = dependence.periods, dependence.time, dependence.groups
    if periods is not None and time is not None:
        count = int(periods.max()) + 1
        for period in range(max(int(count * _FIRST_SHARE_IN_TIME), 1), count):
            test = periods == period
            earlier = time < time[test].min() - dependence.gap
            yield earlier if groups is None else earlier & ~np.isin(groups, groups[test]), test
        return
    for _ in range(np.clip(_ROWS_OF_ALL_REPEATS // len(actual), 1, _MOST_REPEATS)):
        folds = assign_folds(actual, groups, _FOLDS, rng)
        for fold in range(_FOLDS):
            yield folds != fold, folds == fold
