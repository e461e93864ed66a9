"""Scores, scores by class and calibration of fixed predictions, each with an interval."""

import numpy as np

from nofluke.core.estimate import Estimate
from nofluke.diagnosis import confusion
from nofluke.diagnosis.assessment.result import (
    Band,
    Calibration,
    ClassMeasure,
    ClassScores,
    Measure,
)
from nofluke.diagnosis.confusion import Confusion, Counts
from nofluke.diagnosis.held_out import HeldOut
from nofluke.inference.fixed_test_set import FixedTestSet
from nofluke.inference.means import mean_of, share_of
from nofluke.inference.registry import INFLUENCE, MCNEMAR, choose_prediction_test
from nofluke.metrics.catalogue import METRICS
from nofluke.stats.arrays import Floats, Ints

_BANDS = 10
_ROWS_A_BAND = 30
# Smaller gaps are not worth mending: in probability, or in standard deviations of the target.
_HARMLESS_GAP = 0.02
_HARMLESS_BIAS = 0.05


def measure(name: str, held_out: HeldOut, alpha: float) -> Measure:
    """A metric with the interval that `compare_predictions` gives it without resampling."""
    test_set = FixedTestSet(held_out.rows, METRICS[name])
    scores = test_set.score(held_out.prediction)
    test = choose_prediction_test(test_set, may_resample=False)
    return Measure(scores.mean, test.interval(scores, test_set, alpha), test_set.baseline.mean)


def lead_over_baseline(held_out: HeldOut, alpha: float) -> Estimate:
    """In accuracy, or in negated squared error."""
    regression = held_out.target.is_regression
    metric = METRICS["neg_mean_squared_error" if regression else "accuracy"]
    test_set = FixedTestSet(held_out.rows, metric)
    own, baseline = test_set.score(held_out.prediction), test_set.baseline
    # If the two differ on few rows, a t interval over clusters can be narrower than the exact one.
    tests = {
        choose_prediction_test(test_set, may_resample=False),
        INFLUENCE if regression else MCNEMAR,
    }
    lows, highs = zip(
        *(t.evidence(own, baseline, test_set).interval(alpha) for t in tests), strict=True
    )
    return Estimate(own.mean - baseline.mean, (min(lows), max(highs)))


def by_class(held_out: HeldOut, alpha: float, seed: int) -> tuple[ClassScores, ...]:
    target, rng, rows = held_out.target, np.random.default_rng(seed), len(held_out.predicted)
    counts, found = target.counts, []
    for code, count in enumerate(counts.tolist()):
        flagged = (held_out.predicted == code).astype(float)
        cells = Confusion(target.values == code, flagged, held_out.clusters, rng)
        plain = (
            [count, rows - count, 0, 0] if code == counts.argmax() else [0, 0, count, rows - count]
        )
        baseline = Counts(*np.array(plain, dtype=float))
        rates = (confusion.precision, confusion.recall, confusion.f_beta)
        scores = [
            ClassMeasure(cells.value(r), cells.interval(r, alpha), float(r(baseline)))
            for r in rates
        ]
        found.append(ClassScores(target.label(code), count, *scores))
    return tuple(found)


def calibration(held_out: HeldOut, alpha: float) -> Calibration | None:
    """Of the positive class's probability, of the likeliest class's, or of a predicted amount."""
    target, probabilities = held_out.target, held_out.probabilities
    if target.is_regression:
        predicted, observed = held_out.predicted, target.values
    elif probabilities is None:
        return None
    elif target.positive is None:
        predicted = probabilities.max(axis=1)
        observed = probabilities.argmax(axis=1) == target.values
    else:
        predicted, observed = probabilities[:, target.positive], target.values == target.positive
    estimate = mean_of if target.is_regression else share_of
    clusters, groups = held_out.clusters, _bands(predicted)
    bands, off = [], False
    for rows in groups:
        inside, expected = (
            None if clusters is None else clusters[rows],
            float(predicted[rows].mean()),
        )
        seen = estimate(observed[rows], inside, alpha)
        low, high = estimate(observed[rows], inside, alpha / len(groups)).ci
        bands.append(Band(len(rows), expected, seen.value, seen.ci))
        harmless = _HARMLESS_BIAS * observed.std() if target.is_regression else _HARMLESS_GAP
        off |= not low <= expected <= high and abs(seen.value - expected) > harmless
    error = sum(band.rows * abs(band.observed - band.predicted) for band in bands) / len(predicted)
    return Calibration(tuple(bands), error, bool(off and error > harmless))


def _bands(predicted: Floats) -> list[Ints]:
    """About equally many rows each; tied predictions stay together."""
    count = int(np.clip(len(predicted) // _ROWS_A_BAND, 1, _BANDS))
    band = np.searchsorted(np.sort(predicted), predicted) * count // len(predicted)
    return [np.flatnonzero(band == number) for number in np.unique(band)]


def spread_ratio(held_out: HeldOut, alpha: float) -> Estimate | None:
    low, high = np.quantile(held_out.predicted, [1 / 3, 2 / 3])
    bottom, top, losses = held_out.predicted <= low, held_out.predicted >= high, held_out.losses
    small, large = losses[bottom].sum(), losses[top].sum()
    if low == high or not small or not large or len(losses) < _ROWS_A_BAND:
        return None
    ratio = (large / top.sum()) / (small / bottom.sum())
    influence = top * (losses / large - 1 / top.sum()) - bottom * (
        losses / small - 1 / bottom.sum()
    )
    ends = mean_of(len(losses) * influence, held_out.clusters, alpha).ci
    return Estimate(float(ratio), (float(ratio * np.exp(ends[0])), float(ratio * np.exp(ends[1]))))
