"""Choose the splits from `cv`, the groups and the time order."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from nofluke.errors import InputError
from nofluke.fitting.dataset import Dataset
from nofluke.splitting.forward import FEWEST_PERIODS, forward
from nofluke.splitting.given import given_splits
from nofluke.splitting.plan import Plan, leave_one_out, possible_folds, repeated_folds


class Splitter(Protocol):
    def split(self, X: object, y: object, groups: object) -> Iterable[tuple[ArrayLike, ArrayLike]]:
        """The (train, test) pairs."""


CrossValidation = int | str | Splitter | Iterable[tuple[ArrayLike, ArrayLike]] | None

_FOLDS = 5
_PERIODS = 10
# As costly as one pass of 5 folds, but the repeat shows how unstable the learners are.
_LOW_BUDGET_FOLDS, _LOW_BUDGET_REPEATS = 3, 2
_USUAL_FITS = 20
# With few rows, fits are cheap and the luck of the split matters most.
_SMALL_DATA_FITS = 30
_SMALL_DATA_ROWS = 1_000
_MOST_LEFT_OUT = 1_000


def make_plan(
    data: Dataset,
    cv: CrossValidation = None,
    *,
    repeats: int | None = None,
    gap: int = 0,
    random_state: int = 0,
) -> Plan:
    """The default is repeats of 5 folds, or 10 forward splits when the rows have a time order."""
    require_repeats(repeats)
    if isinstance(cv, str) and cv == "low-budget":
        in_time = (_LOW_BUDGET_FOLDS * _LOW_BUDGET_REPEATS, repeats)
        at_random = (_LOW_BUDGET_FOLDS, repeats or _LOW_BUDGET_REPEATS)
        cv, repeats = at_random if data.time is None else in_time
    counted = cv is None or isinstance(cv, int | np.integer)
    if gap and (data.time is None or not counted):
        raise InputError("gap applies only to our own splits in time order. Pass time and no cv.")
    if (repeats or 1) > 1 and (data.time is not None or not counted):
        raise InputError("Only random folds can be repeated. Leave repeats out.")
    if isinstance(cv, str) and cv == "leave-one-out":
        return _left_out(data, random_state)
    if not counted:
        return given_splits(data, cv, random_state=random_state)
    folds = int(cv) if isinstance(cv, int | np.integer) else None
    fewest = 2 if data.time is None else FEWEST_PERIODS
    if folds is not None and folds < fewest:
        raise InputError(f"cv must be at least {fewest} folds; got {folds}.")
    if data.time is not None:
        periods = folds or _PERIODS
        return forward(data, data.time, periods=periods, gap=gap, random_state=random_state)
    folds = folds or _FOLDS
    small = repeats is None and data.rows < _SMALL_DATA_ROWS
    budget = _SMALL_DATA_FITS if small else _USUAL_FITS
    repeats = repeats or max(1, budget // possible_folds(data, folds)[0])
    plan = repeated_folds(data, folds=folds, repeats=repeats, random_state=random_state)
    extra = " (extra repeats for small data)" * (
        small and len(plan.splits) > _USUAL_FITS and repeats > 1
    )
    return replace(plan, description=plan.description + extra)


def require_repeats(repeats: int | None) -> None:
    if repeats is not None and (not isinstance(repeats, int | np.integer) or repeats < 1):
        raise InputError(f"repeats must be a whole number, 1 or more; got {repeats!r}.")


def with_model_seed(plan: Plan, seed: int) -> Plan:
    """The same splits, with every fit started from one seed."""
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**31:
        raise InputError(f"model_seed must be a whole number from 0 to 2**31 - 1; got {seed!r}.")
    return replace(plan, splits=tuple(replace(split, seed=int(seed)) for split in plan.splits))


def _left_out(data: Dataset, random_state: int) -> Plan:
    if data.time is not None:
        raise InputError("Leave-one-out would train on the future. Leave cv out to follow time.")
    if (units := int(data.units.max()) + 1) > _MOST_LEFT_OUT:
        raise InputError(
            f"Leave-one-out would fit each model {units:,} times and is meant for tiny data. "
            "Leave cv out."
        )
    return leave_one_out(data, random_state=random_state)
