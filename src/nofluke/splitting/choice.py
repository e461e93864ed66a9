"""Choose the splits from `cv`, the groups and the time order."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol

from numpy.typing import ArrayLike

from nofluke.core.rows import Rows
from nofluke.errors import InputError, require_count
from nofluke.splitting.folds import leave_one_out, possible_folds, repeated_folds
from nofluke.splitting.forward import FEWEST_PERIODS, forward
from nofluke.splitting.given import given_splits
from nofluke.splitting.plan import Plan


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
    rows: Rows,
    X: object = None,
    cv: CrossValidation = None,
    *,
    repeats: int | None = None,
    random_state: int = 0,
) -> Plan:
    """The default is repeats of 5 folds, or 10 forward splits when the rows have a time order.

    Only a user's splitter is shown X.
    """
    if isinstance(cv, str) and cv == "low-budget":
        in_time = (_LOW_BUDGET_FOLDS * _LOW_BUDGET_REPEATS, repeats)
        at_random = (_LOW_BUDGET_FOLDS, repeats or _LOW_BUDGET_REPEATS)
        cv, repeats = at_random if rows.time is None else in_time
    if rows.dependence.gap and not isinstance(cv, int | None):
        raise InputError("gap applies only to our own splits in time order. Pass time and no cv.")
    if (repeats or 1) > 1 and not has_random_folds(rows, cv):
        raise InputError("Only random folds can be repeated. Leave repeats out.")
    if isinstance(cv, str) and cv == "leave-one-out":
        return _left_out(rows, random_state)
    if not isinstance(cv, int | None):
        return given_splits(rows, X, cv, random_state=random_state)
    fewest = 2 if rows.time is None else FEWEST_PERIODS
    if cv is not None and cv < fewest:
        raise InputError(f"cv must be at least {fewest} folds; got {cv}.")
    if rows.time is not None:
        return forward(rows, rows.time, periods=cv or _PERIODS, random_state=random_state)
    folds, small = cv or _FOLDS, repeats is None and len(rows) < _SMALL_DATA_ROWS
    budget = _SMALL_DATA_FITS if small else _USUAL_FITS
    repeats = repeats or max(1, budget // possible_folds(rows, folds)[0])
    plan = repeated_folds(rows, folds=folds, repeats=repeats, random_state=random_state)
    if small and len(plan.splits) > _USUAL_FITS and repeats > 1:
        return replace(plan, description=f"{plan.description} (extra repeats for small data)")
    return plan


def has_random_folds(rows: Rows, cv: CrossValidation) -> bool:
    """Whether the splits will be our own random folds, which can be repeated."""
    return rows.time is None and isinstance(cv, int | None)


def with_model_seed(plan: Plan, seed: int) -> Plan:
    """The same splits, with every fit started from one seed."""
    if require_count("model_seed", seed, least=0) >= 2**31:
        raise InputError(f"model_seed must be below 2**31; got {seed!r}.")
    return replace(plan, splits=tuple(replace(split, seed=int(seed)) for split in plan.splits))


def _left_out(rows: Rows, random_state: int) -> Plan:
    if rows.time is not None:
        raise InputError("Leave-one-out would train on the future. Leave cv out to follow time.")
    if (units := int(rows.units.max()) + 1) > _MOST_LEFT_OUT:
        raise InputError(
            f"Leave-one-out would fit each model {units:,} times and is meant for tiny data. "
            "Leave cv out."
        )
    return leave_one_out(rows, random_state=random_state)
