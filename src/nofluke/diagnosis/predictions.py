"""Held-out predictions, as the parts that fit nothing need them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nofluke.core.prediction import Prediction
from nofluke.core.target import Target, as_column, describe_target, missing
from nofluke.diagnosis.dependence import Dependence
from nofluke.diagnosis.inputs import are_probabilities, class_scores, finite_numbers
from nofluke.errors import InputError, require_choice
from nofluke.stats.arrays import Floats

_TASKS = {"auto": None, "classification": True, "regression": False}


@dataclass(frozen=True, eq=False)
class Predictions:
    """One prediction a row, in the terms of `target.values`. `scores` has a column a class."""

    target: Target
    predicted: NDArray[Any]
    scores: Floats | None
    dependence: Dependence

    @property
    def losses(self) -> Floats:
        """1 for a wrong class, or the absolute error."""
        if self.target.is_regression:
            return np.asarray(np.abs(self.target.values - self.predicted))
        return np.asarray(self.target.values != self.predicted, dtype=float)

    @property
    def probabilities(self) -> Floats | None:
        return self.scores if self.scores is not None and are_probabilities(self.scores) else None

    @property
    def record(self) -> Prediction:
        return Prediction(np.arange(len(self.predicted)), self.predicted, decisions=self.scores)


def read_predictions(
    y: object,
    predicted: object,
    scores: object,
    task: str,
    pos_label: object,
    groups: object,
    time: object,
) -> Predictions:
    require_choice("task", task, _TASKS)
    truth, guesses = as_column(y, "y"), as_column(predicted, "predicted")
    if len(truth) != len(guesses):
        raise InputError(
            f"y has {len(truth):,} rows but predicted has {len(guesses):,}. Give one a row."
        )
    if absent := int(missing(guesses).sum()):
        raise InputError(f"predicted is missing in {absent:,} rows. Drop those rows first.")
    classify = _TASKS[task]
    if classify is None:
        classify = scores is not None or pos_label is not None or _look_like_classes(truth, guesses)
    target = describe_target(truth, classify=classify, pos_label=pos_label)
    dependence = Dependence.of(len(truth), groups, time)
    if target.is_regression:
        if scores is not None:
            raise InputError("scores have no meaning in regression. Leave them out.")
        return Predictions(
            target, finite_numbers(guesses, "predicted", len(truth)), None, dependence
        )
    table = None if scores is None else class_scores(scores, target)
    return Predictions(target, target.encode(guesses), table, dependence)


def _look_like_classes(truth: NDArray[Any], guesses: NDArray[Any]) -> bool:
    """Words are classes. So are whole numbers that repeat, when only whole ones are predicted."""
    target = describe_target(truth)
    if target.labels.dtype.kind not in "iuf":
        return True
    numbers = finite_numbers(guesses, "predicted", len(truth))
    whole = all((part == np.round(part)).all() for part in (target.labels, numbers))
    if target.task == "binary" and not whole:
        raise InputError(
            "y has two classes, but predicted holds fractions. Pass labels as predicted and "
            "probabilities as scores, or give task='regression'."
        )
    if not target.is_regression:
        return whole
    known = np.unique(target.labels)
    return whole and len(known) <= len(truth) / 10 and bool(np.isin(numbers, known).all())
