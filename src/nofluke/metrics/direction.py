"""Refuse a user's function that is a loss. Taken for a score, it would crown the worst model."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from nofluke import hints
from nofluke.core.containers import take_rows
from nofluke.core.prediction import Prediction, constant_prediction
from nofluke.core.target import Target
from nofluke.errors import InputError
from nofluke.metrics.metric import Metric
from nofluke.metrics.recorded_model import RecordedModel
from nofluke.stats.arrays import Ints
from nofluke.stats.rounding import merge_ties
from nofluke.thread_warnings import caught_warnings

_MOST_TRIAL_ROWS = 5_000
# Short of certainty, so that a logarithm is finite.
_CONFIDENCE = 0.98


def refuse_a_loss(metric: Metric, target: Target, X: Any) -> Metric:
    """Try it on right, wrong and constant predictions. If that fails, its name is the only hint."""
    rows = np.arange(0, len(target.values), 1 + len(target.values) // _MOST_TRIAL_ROWS)
    truth = target.values[rows]
    if target.is_regression:
        mistaken = [truth + np.ptp(truth), truth - np.ptp(truth)]
    else:
        mistaken = [(truth + 1) % len(target.classes)]
    trials = [_confident(target, rows, values) for values in (truth, truth, *mistaken)]
    trials.append(constant_prediction(target, rows, rows))
    right, again, *wrongs, constant = merge_ties([_try(metric, target, X, t) for t in trials])
    wrong = np.fmax.reduce(wrongs)
    # It gave no value, or one that predictions do not settle, such as a timing or a size.
    if right != again or math.isnan(wrong) or right == wrong == constant:
        return _never_positive(metric) if hints.is_loss(metric.name) else metric
    # A function that sees X may measure fairness, at which constant predictions are the best.
    if not right > constant and (right < wrong or (right < constant and not metric.probes)):
        raise _is_a_loss(metric, "right predictions get a lower value than wrong ones")
    return metric


def _confident(target: Target, rows: Ints, values: Any) -> Prediction:
    if target.is_regression:
        return Prediction(rows, values)
    chosen = values[:, None] == np.arange(len(target.classes))
    probabilities = _CONFIDENCE * chosen + (1 - _CONFIDENCE) / len(target.classes)
    return Prediction(rows, values, probabilities, 2.0 * chosen - 1)


def _try(metric: Metric, target: Target, X: Any, trial: Prediction) -> float:
    model, y = RecordedModel(target, trial), target.labels[trial.rows]
    try:
        with caught_warnings():
            probes = {
                name: np.array(probe(model, take_rows(X, trial.rows), y), float)
                for name, probe in metric.probes.items()
            }
            return metric.score(target, replace(trial, probes=probes))
    except Exception:
        # A user's function may ask for something that only their own models have.
        return math.nan


def _never_positive(metric: Metric) -> Metric:
    """A loss with its sign turned is a score, whatever it is called."""

    def score(target: Target, fold: Prediction) -> float:
        if (value := metric.score(target, fold)) > 0:
            raise _is_a_loss(metric, "it is named as one, and its values are above 0")
        return value

    return replace(metric, score=score)


def _is_a_loss(metric: Metric, sign: str) -> InputError:
    remedy = "Pass make_scorer(..., greater_is_better=False)."
    return InputError(
        f"{metric.name} is a loss: {sign}, but higher counts as better. "
        + ("Return its negative." if metric.probes else remedy)
    )
