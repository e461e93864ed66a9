"""Metrics of predicted probabilities."""

import numpy as np

from nofluke.core.prediction import Prediction
from nofluke.core.target import Target
from nofluke.metrics.metric import mean_of_rows
from nofluke.stats.arrays import Floats


def _of_true_class(target: Target, fold: Prediction) -> Floats:
    truth = target.values[fold.rows]
    return np.take_along_axis(np.asarray(fold.probabilities), truth[:, None], axis=1)[:, 0]


def _log_likelihood(target: Target, fold: Prediction) -> Floats:
    least = np.finfo(float).eps
    return np.log(np.clip(_of_true_class(target, fold), least, 1 - least))


def _negative_brier(target: Target, fold: Prediction) -> Floats:
    errors = np.array(fold.probabilities)
    errors[np.arange(len(fold.rows)), target.values[fold.rows]] -= 1
    # Two classes count each error twice, and the usual binary score counts it once.
    return np.asarray(-np.square(errors).sum(axis=1) / (2 if target.task == "binary" else 1))


METRICS = (
    mean_of_rows("neg_log_loss", _log_likelihood, needs="probabilities"),
    mean_of_rows("neg_brier_score", _negative_brier, needs="probabilities", bounds=(-2.0, 0.0)),
)
