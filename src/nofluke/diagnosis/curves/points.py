"""One point of a curve: the training and validation scores of one set of fits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nofluke.core.estimate import Estimate
from nofluke.core.prediction import Prediction
from nofluke.experiment.evaluation import Evaluation
from nofluke.inference.scores import Scores
from nofluke.stats.arrays import Floats, Interval
from nofluke.stats.fold_tests import corrected_t


@dataclass(frozen=True, kw_only=True)
class Point:
    """`score` is on held-out rows, and `training_score` on the rows that the model learned."""

    score: float
    ci: Interval
    training_score: float
    training_ci: Interval


@dataclass(frozen=True, kw_only=True)
class SizePoint(Point):
    rows: int


@dataclass(frozen=True, kw_only=True)
class ValuePoint(Point):
    value: object


def training_scores(evaluation: Evaluation, folds: Sequence[Prediction]) -> Floats:
    """By split. A scorer that needs the fitted model was run on the test rows only."""
    metric, target = evaluation.metric, evaluation.run.rows.target
    return np.array(
        [
            math.nan if metric.probes or not fold.training else metric.score(target, fold.training)
            for fold in folds
        ]
    )


def mean_over_splits(evaluation: Evaluation, values: Floats) -> Estimate:
    """With Nadeau and Bengio's allowance for the rows that splits share."""
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return Estimate(math.nan, (math.nan, math.nan))
    found = corrected_t(values, evaluation.design.test_to_train)
    # A training score may well be perfect on every split.
    varies = math.isfinite(found.standard_error)
    return Estimate(
        found.estimate, found.interval(evaluation.rules.alpha) if varies else (found.estimate,) * 2
    )


def point(evaluation: Evaluation, scores: Scores, folds: Sequence[Prediction]) -> Point:
    held_out = evaluation.estimate("", scores)
    seen = mean_over_splits(evaluation, training_scores(evaluation, folds))
    least, most = evaluation.metric.bounds
    return Point(
        score=held_out.score,
        ci=held_out.ci,
        training_score=seen.value,
        training_ci=(max(seen.ci[0], least), min(seen.ci[1], most)),
    )
