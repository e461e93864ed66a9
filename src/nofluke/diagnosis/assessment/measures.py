"""Scores, scores by class and calibration of fixed predictions, each with an interval."""

import math

import numpy as np
from scipy import special

from nofluke.core.estimate import Estimate
from nofluke.core.prediction import Prediction
from nofluke.diagnosis import confusion
from nofluke.diagnosis.assessment.result import (
    Band,
    Calibration,
    ClassMeasure,
    ClassScores,
    Measure,
)
from nofluke.diagnosis.confusion import Cells, Confusion
from nofluke.diagnosis.predictions import Predictions
from nofluke.inference.means import mean_of, share_of
from nofluke.metrics.catalogue import METRICS
from nofluke.stats.arrays import Floats, Ints
from nofluke.stats.proportions import wilson

_BANDS = 10
_ROWS_A_BAND = 30
# Smaller gaps are not worth mending: in probability, or in standard deviations of the target.
_HARMLESS_GAP = 0.02
_HARMLESS_BEND = 0.05


def doing_nothing(held_out: Predictions) -> Prediction:
    target, rows = held_out.target, len(held_out.predicted)
    if target.is_regression:
        return Prediction(np.arange(rows), np.full(rows, target.values.mean()))
    flat = np.zeros((rows, len(target.classes)))
    return Prediction(np.arange(rows), np.full(rows, target.counts.argmax()), decisions=flat)


def measure(name: str, held_out: Predictions, alpha: float) -> Measure:
    """A catalogue metric, with an interval from each row's influence on it."""
    metric, target, record = METRICS[name], held_out.target, held_out.record
    score, units = metric.score(target, record), held_out.dependence.units
    baseline = metric.score(target, doing_nothing(held_out))
    if name == "accuracy":
        return Measure(score, share_of(1 - held_out.losses, units, alpha).ci, baseline)
    if metric.influence is None or math.isnan(score):
        return Measure(score, (math.nan, math.nan), baseline)
    (values,) = metric.influence(target, [record])
    low, high = mean_of(values - values.mean() + score, units, alpha).ci
    if not target.is_regression:
        # Near 0 or 1 the spread vanishes. A share with that spread has a sounder interval, and
        # with no spread at all the rarest class's rows are the only trials.
        variance = (high - low) ** 2 / (2 * special.ndtri(alpha / 2)) ** 2
        trials = score * (1 - score) / variance if variance > 1e-18 else target.counts.min()
        ends = wilson(score * trials, trials, alpha) if trials > 0 else (low, high)
        low, high = float(min(low, ends[0])), float(max(high, ends[1]))
    return Measure(score, (max(low, metric.bounds[0]), min(high, metric.bounds[1])), baseline)


def by_class(held_out: Predictions, alpha: float, seed: int) -> tuple[ClassScores, ...]:
    target, rng, rows = held_out.target, np.random.default_rng(seed), len(held_out.predicted)
    counts, found = target.counts, []
    for code, count in enumerate(counts.tolist()):
        flagged = (held_out.predicted == code).astype(float)
        cells = Confusion(target.values == code, flagged, held_out.dependence.units, rng)
        plain = (
            [count, rows - count, 0, 0] if code == counts.argmax() else [0, 0, count, rows - count]
        )
        baseline = Cells(*np.array(plain, dtype=float))
        rates = (confusion.precision, confusion.recall, confusion.f_beta)
        scores = [
            ClassMeasure(cells.value(r), cells.interval(r, alpha), float(r(baseline)))
            for r in rates
        ]
        found.append(ClassScores(target.label(code), count, *scores))
    return tuple(found)


def calibration(held_out: Predictions, alpha: float) -> Calibration | None:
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
    units, groups = held_out.dependence.units, _bands(predicted)
    bands, off = [], False
    for rows in groups:
        inside, expected = None if units is None else units[rows], float(predicted[rows].mean())
        seen = estimate(observed[rows], inside, alpha)
        low, high = estimate(observed[rows], inside, alpha / len(groups)).ci
        bands.append(Band(len(rows), expected, seen.value, seen.ci))
        harmless = _HARMLESS_BEND * observed.std() if target.is_regression else _HARMLESS_GAP
        off |= not low <= expected <= high and abs(seen.value - expected) > harmless
    error = sum(band.rows * abs(band.observed - band.predicted) for band in bands) / len(predicted)
    return Calibration(tuple(bands), error, bool(off and error > harmless))


def _bands(predicted: Floats) -> list[Ints]:
    """About equally many rows each; tied predictions stay together."""
    count = int(np.clip(len(predicted) // _ROWS_A_BAND, 1, _BANDS))
    band = np.searchsorted(np.sort(predicted), predicted) * count // len(predicted)
    return [np.flatnonzero(band == number) for number in np.unique(band)]


def spread_ratio(held_out: Predictions, alpha: float) -> Estimate | None:
    low, high = np.quantile(held_out.predicted, [1 / 3, 2 / 3])
    bottom, top, losses = held_out.predicted <= low, held_out.predicted >= high, held_out.losses
    small, large = losses[bottom].sum(), losses[top].sum()
    if low == high or not small or not large or len(losses) < _ROWS_A_BAND:
        return None
    ratio = (large / top.sum()) / (small / bottom.sum())
    pulls = top * (losses / large - 1 / top.sum()) - bottom * (losses / small - 1 / bottom.sum())
    ends = mean_of(len(losses) * pulls, held_out.dependence.units, alpha).ci
    return Estimate(float(ratio), (float(ratio * np.exp(ends[0])), float(ratio * np.exp(ends[1]))))
