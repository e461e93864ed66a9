"""The splits that a user's options ask for, or a refusal if the test is not valid on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral

from nofluke.core.rows import Rows
from nofluke.errors import InputError, require_count
from nofluke.inference.registry import FoldTest
from nofluke.splitting.choice import CrossValidation, has_random_folds, make_plan, with_model_seed
from nofluke.splitting.folds import resampled
from nofluke.splitting.plan import Plan

_RESAMPLED_ROUNDS = 30
_RESAMPLED_PARTS = 3


@dataclass(frozen=True)
class SplitOptions:
    """As in `compare`. They are kept so that the same splits can be drawn with another seed."""

    cv: CrossValidation
    repeats: int | None
    model_seed: int | None

    @classmethod
    def of(cls, cv: CrossValidation, repeats: int | None, model_seed: int | None) -> "SplitOptions":
        if isinstance(cv, Iterator):
            cv = list(cv)
        elif isinstance(cv, Integral):
            cv = int(cv)
        return cls(cv, None if repeats is None else require_count("repeats", repeats), model_seed)


def plan_splits(
    X: object, rows: Rows, test: FoldTest, options: SplitOptions, random_state: int
) -> Plan:
    cv, repeats = options.cv, options.repeats
    if test.one_fold_a_repeat and cv is None and rows.time is None:
        rounds = repeats or _RESAMPLED_ROUNDS
        plan = resampled(rows, rounds=rounds, parts=_RESAMPLED_PARTS, random_state=random_state)
    else:
        if has_random_folds(rows, cv):
            cv, repeats = test.folds if cv is None else cv, repeats or test.repeats
        plan = make_plan(rows, X, cv, repeats=repeats, random_state=random_state)
    if plan.layout == "forward" and not test.needs_row_scores:
        raise InputError(f"{test.name} is not valid for rows in time order. Use test='auto'.")
    if test.halves and (plan.repeats, plan.folds, plan.layout) != (test.repeats, 2, "folds"):
        raise InputError(
            f"{test.name} needs {test.repeats} repeats of 2 folds. Leave out cv and repeats, "
            "or use test='auto'."
        )
    return plan if options.model_seed is None else with_model_seed(plan, options.model_seed)
