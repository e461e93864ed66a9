"""A model's score on each split, and each row's part in it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nofluke.core.prediction import Prediction, pool
from nofluke.core.target import Target
from nofluke.errors import InputError
from nofluke.metrics.metric import Metric
from nofluke.stats.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Scores:
    """One model on one metric, or the difference of two.

    Attributes
    ----------
    by_split, sizes
        Each split's score, which is NaN where the metric is undefined, and its test rows.
    by_row
        A value for each test row, split after split, whose mean in a split is that split's score.
        None for a metric with no influence function.
    scale
        The size of a difference that one more row or split could show. It keeps a standard error
        above zero when nothing varied.
    resamples
        On a single test set, the score on each bootstrap resample, if any were drawn.
    """

    by_split: Floats
    sizes: Ints
    by_row: Floats | None
    scale: float
    resamples: Floats | None = None

    @classmethod
    def given(cls, by_split: Floats) -> "Scores":
        """Scores that were computed elsewhere, on splits that count equally."""
        spread = float(np.nanmax(by_split) - np.nanmin(by_split))
        return cls(by_split, np.ones(len(by_split), dtype=np.int64), None, spread)

    @property
    def defined(self) -> Floats:
        return self.by_split[~np.isnan(self.by_split)]

    @property
    def mean(self) -> float:
        """Rows weigh equally, so a larger fold counts for more."""
        sizes = self.sizes[~np.isnan(self.by_split)]
        return float(self.defined @ sizes / sizes.sum()) if len(sizes) else math.nan

    def __sub__(self, other: "Scores") -> "Scores":
        return Scores(
            self.by_split - other.by_split,
            self.sizes,
            _difference(self.by_row, other.by_row),
            max(self.scale, other.scale),
            _difference(self.resamples, other.resamples),
        )


def _difference(first: Floats | None, second: Floats | None) -> Floats | None:
    return None if first is None or second is None else first - second


def score_folds(metric: Metric, target: Target, folds: Sequence[Prediction]) -> Scores:
    """Raises InputError if the metric cannot score this model's output."""
    for fold in folds:
        metric.require(fold)
    by_split = np.array([metric.score(target, fold) for fold in folds])
    if np.isinf(by_split).any():
        raise InputError(f"{metric.name} is infinite for its predictions. Choose another metric.")
    sizes = np.array([len(fold.rows) for fold in folds])
    defined = np.flatnonzero(~np.isnan(by_split)).tolist()
    if metric.influence is None or not len(defined):
        return Scores(by_split, sizes, None, float(np.abs(by_split[defined]).max(initial=1.0)))
    parts = [np.full(size, np.nan) for size in sizes]
    influences = metric.influence(target, [folds[i] for i in defined])
    for i, influence in zip(defined, influences, strict=True):
        parts[i] = influence if metric.row_wise else influence - influence.mean() + by_split[i]
    values = np.concatenate(parts)
    spread = float(np.nanmax(values) - np.nanmin(values))
    return Scores(by_split, sizes, values, max(spread, _least_scale(metric, target)))


def score_pooled(
    metric: Metric, target: Target, folds: Sequence[Prediction], repeats: int
) -> Scores:
    """Score each repeat's predictions together. A fold's score is then its rows' part in that."""
    step, sizes = len(folds) // repeats, np.array([len(fold.rows) for fold in folds])
    whole = [pool(folds[start : start + step]) for start in range(0, len(folds), step)]
    scores = score_folds(metric, target, whole)
    if scores.by_row is None:
        return Scores(np.full(len(sizes), np.nan), sizes, None, scores.scale)
    by_split = np.add.reduceat(scores.by_row, np.cumsum(sizes) - sizes) / sizes
    return Scores(by_split, sizes, scores.by_row, scores.scale)


def _least_scale(metric: Metric, target: Target) -> float:
    """A perfect model shows no spread, but one wrong row of the rarest class would cost this."""
    if target.is_regression:
        return float(target.values.std()) ** metric.unit_power
    rarest = target.counts[target.counts > 0].min()
    return 1.0 if metric.row_wise else float(len(target.values) / rarest)
