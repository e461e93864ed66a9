"""Inference on a fixed test set, where the only chance is in which rows were drawn."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from nofluke.core.prediction import Prediction
from nofluke.core.rows import Rows
from nofluke.errors import InputError
from nofluke.inference.scores import Scores, score_folds
from nofluke.metrics.constants import Constant, best_constant
from nofluke.metrics.metric import Metric
from nofluke.stats.arrays import Interval, Ints
from nofluke.stats.clusters import effective_count, weighted_count
from nofluke.stats.cross_validated import least_error
from nofluke.stats.evidence import Evidence, t_evidence
from nofluke.stats.paired_counts import mcnemar_evidence
from nofluke.stats.proportions import wilson


@dataclass(frozen=True, eq=False)
class FixedTestSet:
    """Held-out rows, and the metric that predictions of them are judged by."""

    rows: Rows
    metric: Metric

    @cached_property
    def is_clustered(self) -> bool:
        return self.rows.dependence.clusters is not None

    @cached_property
    def units(self) -> Ints:
        """Each row's cluster, or the row itself, numbered from 0."""
        clusters = self.rows.dependence.clusters
        if clusters is None:
            return np.arange(len(self.rows))
        return np.unique(clusters, return_inverse=True)[1]

    @cached_property
    def effective_units(self) -> float:
        """How many equal, independent units the score rests on. A rare class can be the limit."""
        counted, target = [np.arange(len(self.rows))], self.rows.target
        # A score averaged over many classes does not hang on any one of them.
        if target.task == "binary" and not self.metric.row_wise:
            counted += [np.flatnonzero(target.values == code) for code in (0, 1)]
        sizes = (np.bincount(self.units[r], target.weights_at(r)) for r in counted if len(r))
        return max(min(map(effective_count, sizes)), 2.0)

    @cached_property
    def constant(self) -> Constant:
        return best_constant(self.metric, self.rows.target)

    @cached_property
    def baseline(self) -> Scores:
        """Of the best `constant` on these rows. A user's metric may give it NaN."""
        every_row = np.arange(len(self.rows))
        try:
            return self.score(self.constant.predict(self.rows.target, every_row, every_row))
        except InputError:
            return Scores.undefined(np.array([len(every_row)]))

    def score(self, prediction: Prediction) -> Scores:
        return score_folds(self.metric, self.rows.target, [prediction])

    def bootstrap(
        self, predictions: Mapping[str, Prediction], resamples: int, rng: np.random.Generator
    ) -> dict[str, Scores]:
        """Each model's scores, with its score on each of the same resamples."""
        score, target = self.metric.score, self.rows.target
        read = [prediction.only(self.metric.reads) for prediction in predictions.values()]
        draws = np.array(
            [
                [score(target, prediction.take(drawn)) for prediction in read]
                for drawn in self._resamples(resamples, rng)
            ]
        )
        draws = draws[np.isfinite(draws).all(axis=1)]
        if 2 * len(draws) < resamples:
            raise InputError(
                f"{self.metric.name} is undefined on most resamples. Choose another metric."
            )
        return {
            name: replace(self.score(prediction), resamples=own)
            for (name, prediction), own in zip(predictions.items(), draws.T, strict=True)
        }

    def _resamples(self, resamples: int, rng: np.random.Generator) -> Iterator[Ints]:
        """Row positions, with whole units drawn with replacement."""
        count, every_row = int(self.units.max()) + 1, np.arange(len(self.units))
        for _ in range(resamples):
            times = np.bincount(rng.integers(count, size=count), minlength=count)
            yield np.repeat(every_row, times[self.units])

    def student(self, scores: Scores, variance: float, df: float) -> Evidence:
        """A t-test that does not take zero variance for certainty."""
        if (error := math.sqrt(variance)) <= scores.rounding:
            scale = max(self.baseline.scale or scores.scale, abs(scores.mean))
            error = least_error(scale, weighted_count(self.units, self.rows.weights))
            return t_evidence(scores.mean, error, df)
        return t_evidence(scores.mean, error, df, scores.step)

    def within_bounds(self, evidence: Evidence, alpha: float) -> Interval:
        """One model's interval, inside the range of the metric."""
        score, (low, high) = evidence.estimate, evidence.interval(alpha)
        if self.metric.bounds == (0, 1) and 0 < score < 1:
            # Near 0 or 1 the error is skewed, and an interval on the logit scale follows that.
            half_width = (high - score) / (score * (1 - score))
            low, high = special.expit(
                special.logit(score) + np.array([-1, 1]) * half_width
            ).tolist()
        return (max(low, self.metric.bounds[0]), min(high, self.metric.bounds[1]))


def mcnemar(difference: Scores, _: FixedTestSet) -> Evidence:
    gaps = difference.row_values
    return mcnemar_evidence(int((gaps > 0).sum()), int((gaps < 0).sum()), len(gaps))


def wilson_interval(accuracy: Scores, _: FixedTestSet, alpha: float) -> Interval:
    right = accuracy.row_values
    return wilson(float(right.sum()), len(right), alpha)


def delong(scores: Scores, test_set: FixedTestSet, *, small_sample: bool = False) -> Evidence:
    """A row's influence on the AUC is its placement, so their variance by class is DeLong's."""
    classes, counts = test_set.rows.target.values, test_set.rows.target.counts
    variances = np.array([scores.row_values[classes == code].var(ddof=1) for code in (0, 1)])
    # The rare class decides the degrees of freedom even if, by luck, its rows varied little.
    df = float(counts.min() - 1) if small_sample else math.inf
    return test_set.student(scores, float(variances @ counts) / len(classes) ** 2, df)


def bootstrap(scores: Scores, test_set: FixedTestSet) -> Evidence:
    return _unbiased(scores, test_set, float(np.asarray(scores.resamples).var(ddof=1)))


def influence(scores: Scores, test_set: FixedTestSet) -> Evidence:
    values = scores.row_values
    weights = np.ones(len(values)) if scores.weights is None else scores.weights
    deviations = weights * (values - np.average(values, weights=weights))
    by_unit = np.bincount(test_set.units, deviations) / weights.sum()
    return _unbiased(scores, test_set, float(by_unit @ by_unit))


def _unbiased(scores: Scores, test_set: FixedTestSet, variance: float) -> Evidence:
    """Both variances run short by the factor (n - 1) / n, which matters with few groups."""
    units = test_set.effective_units
    if test_set.units.max() == 0:
        return t_evidence(scores.mean, math.inf, 1)
    return test_set.student(scores, variance * units / (units - 1), units - 1)
