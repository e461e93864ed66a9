"""One point of a curve: the training and validation scores of one set of fits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from nofluke.core.prediction import Prediction
from nofluke.diagnosis.study import Study
from nofluke.inference.evaluation import estimate
from nofluke.inference.scores import Scores
from nofluke.stats.arrays import Floats, Interval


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


def training_scores(study: Study, folds: Sequence[Prediction]) -> Floats:
    """By split. A scorer that needs the fitted model was run on the test rows only."""
    metric, target = study.metric, study.data.target
    return np.array(
        [
            math.nan if metric.probes or not fold.training else metric.score(target, fold.training)
            for fold in folds
        ]
    )


def mean_over_splits(study: Study, values: Floats) -> tuple[float, Interval]:
    """With Nadeau and Bengio's allowance for the rows that splits share."""
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return math.nan, (math.nan, math.nan)
    error = values.std(ddof=1) * math.sqrt(1 / len(values) + study.plan.test_to_train)
    reach = float(special.stdtrit(len(values) - 1, 1 - study.alpha / 2) * error)
    mean = float(values.mean())
    return mean, (mean - reach, mean + reach)


def point(study: Study, scores: Scores, folds: Sequence[Prediction]) -> Point:
    held_out = estimate("", scores, study.design, study.metric, study.alpha)
    seen, (low, high) = mean_over_splits(study, training_scores(study, folds))
    least, most = study.metric.bounds
    return Point(
        score=held_out.score,
        ci=held_out.ci,
        training_score=seen,
        training_ci=(max(low, least), min(high, most)),
    )
