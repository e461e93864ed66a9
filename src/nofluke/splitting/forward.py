"""Splits in time order: train on the past, test on the next period."""

import numpy as np

from nofluke.core.notice import Notice
from nofluke.core.rows import Rows
from nofluke.errors import InputError
from nofluke.splitting.plan import Plan
from nofluke.stats.arrays import Ints

FEWEST_PERIODS = 3
_FIRST_TRAINING_SHARE = 0.4


def forward(rows: Rows, time: Ints, *, periods: int, random_state: int) -> Plan:
    """Test on consecutive periods of about equal size. Rows of one moment stay together.

    The moments in the rows' gap before each period are left out of its training.
    """
    gap = rows.dependence.gap
    chosen, tests = periods, _periods(time, periods)
    while chosen > FEWEST_PERIODS and not all(_has_variety(rows, test) for test in tests):
        chosen -= 1
        tests = _periods(time, chosen)
    if len(tests) < FEWEST_PERIODS:
        raise InputError(
            f"Too few different times: {time.max() + 1} cannot give a training period and "
            f"{FEWEST_PERIODS} test periods. Use a finer time column, or pass it as groups."
        )
    pairs = [(_past(rows, time, test, gap), test) for test in tests]
    notices = []
    if len(tests) < periods:
        cause = "there are few different times"
        cause = "shorter ones would hold only one target value" if chosen < periods else cause
        sentence = f"Used {len(tests)} test periods instead of {periods}, because {cause}."
        notices.append(Notice("fewer_splits", sentence))
    description = f"{len(tests)} forward splits in time order"
    if gap:
        description += f" with a gap of {gap}"
    if rows.groups is not None:
        description += ", groups whole"
    return Plan.of(pairs, "forward", description, random_state, notices=notices)


def _periods(time: Ints, periods: int) -> list[Ints]:
    order = np.argsort(time, kind="stable")
    marks = np.linspace(_FIRST_TRAINING_SHARE, 1, periods + 1)[:-1] * len(time)
    firsts = np.unique(np.maximum(time[order[marks.astype(int)]], 1))
    tests = np.split(order, np.searchsorted(time[order], firsts))[1:]
    return [test for test in tests if len(test)]


def _has_variety(rows: Rows, positions: Ints) -> bool:
    return bool(np.ptp(rows.target.values[positions]) > 0)


def _past(rows: Rows, time: Ints, test: Ints, gap: int) -> Ints:
    usable = time < time[test].min() - gap
    if np.count_nonzero(usable) < 2:
        raise InputError(f"A gap of {gap} leaves too few rows to train on. Use a smaller gap.")
    if rows.groups is not None:
        earlier = np.count_nonzero(usable)
        usable &= ~np.isin(rows.groups, rows.groups[test])
        if np.count_nonzero(usable) < max(2, earlier / 4):
            raise InputError(
                "The same groups run through the whole time span, so splits cannot both follow "
                "time and keep groups whole. Give time alone to judge later rows of known groups, "
                "or groups alone to judge new groups."
            )
    train = np.flatnonzero(usable)
    if not rows.target.is_regression and not _has_variety(rows, train):
        raise InputError(
            "The earliest rows hold only one class, so nothing can be learned from them. Check "
            "the time column, or leave out the rows from before the other class appears."
        )
    return train[np.argsort(time[train], kind="stable")]
