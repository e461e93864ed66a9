"""A model's score on each split, and each row's part in it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nofluke.core.prediction import Prediction, pool
from nofluke.core.target import Target
from nofluke.errors import InputError
from nofluke.metrics.metric import Metric
from nofluke.stats.arrays import Floats, Ints
from nofluke.stats.clusters import effective_count
from nofluke.stats.repeats import RepeatVariance
from nofluke.stats.rounding import LAST_DIGITS, differences, merge_ties

# Solvers and numerical slopes leave this much noise, as a share of what the scores measure.
_NOISE = 1e-9


@dataclass(frozen=True, eq=False)
class Scores:
    """One model on one metric, or the difference of two.

    Attributes
    ----------
    by_split, sizes
        Each split's score, which is NaN where the metric is undefined, and its test rows.
    by_row
        A value for each test row, split after split, whose weighted mean in a split is that
        split's score. None for a metric with no influence function.
    scale
        The size of a difference that one more row or split could show. It keeps a standard error
        above zero when nothing varied.
    rounding
        A difference or a standard error up to this is rounding noise, and counts as none.
    resamples
        On a single test set, the score on each bootstrap resample, if any were drawn.
    folds
        The predictions that were scored, if the scores rest on nothing else.
    weights
        The weight of each test row, in the order of `by_row`. None if all weigh the same.
    follows_threshold
        As the metric's.
    step
        For a metric of labels, about how far one more wrong row would move the mean.
    repeats
        Where each row was scored several times, the variance that this adds, for each model.
    """

    by_split: Floats
    sizes: Ints
    by_row: Floats | None
    scale: float
    rounding: float = 0.0
    resamples: Floats | None = None
    folds: Sequence[Prediction] = ()
    weights: Floats | None = None
    follows_threshold: bool = False
    step: float = 0.0
    repeats: tuple[RepeatVariance, ...] = ()

    @classmethod
    def given(cls, by_split: Floats) -> "Scores":
        """Scores that were computed elsewhere, on splits that count equally."""
        sizes, defined = np.ones(len(by_split), dtype=np.int64), by_split[np.isfinite(by_split)]
        if not len(defined):
            return cls.undefined(sizes)
        return cls(by_split, sizes, None, float(np.ptp(defined)), _rounding_of(defined))

    @classmethod
    def undefined(cls, sizes: Ints) -> "Scores":
        return cls(np.full(len(sizes), np.nan), sizes, None, 0.0)

    @property
    def defined(self) -> Floats:
        return self.by_split[~np.isnan(self.by_split)]

    @property
    def row_values(self) -> Floats:
        """`by_row`, for the tests that need it."""
        return np.asarray(self.by_row, dtype=float)

    @cached_property
    def defined_sizes(self) -> Floats:
        """The weight of each split that has a score."""
        return _split_sums(self.sizes, self.weights)[~np.isnan(self.by_split)]

    @property
    def mean(self) -> float:
        """A split counts for as much as its rows do."""
        sizes = self.defined_sizes
        mean = float(self.defined @ sizes / sizes.sum()) if len(sizes) else math.nan
        return 0.0 if abs(mean) <= self.rounding else mean

    def __sub__(self, other: "Scores") -> "Scores":
        scale, rounding = max(self.scale, other.scale), max(self.rounding, other.rounding)
        if self.folds and other.folds and all(map(Prediction.ties_with, self.folds, other.folds)):
            other = self
        by_split = differences(self.by_split, other.by_split)
        if not (np.abs(by_split) > rounding).any():
            by_split[~np.isnan(by_split)] = 0
        by_row = _difference(self.by_row, other.by_row)
        resamples = _difference(self.resamples, other.resamples)
        return replace(
            self,
            by_split=by_split,
            by_row=by_row,
            scale=scale,
            rounding=rounding,
            resamples=resamples,
            folds=(),
            repeats=(*self.repeats, *other.repeats),
        )


def best_first(scores: Mapping[str, float]) -> list[str]:
    """The names by falling score. Those that tie up to rounding stay in the order given."""
    merged = dict(zip(scores, merge_ties(list(scores.values())), strict=True))
    return sorted(merged, key=lambda name: -merged[name])


def _difference(first: Floats | None, second: Floats | None) -> Floats | None:
    return None if first is None or second is None else first - second


def _split_sums(sizes: Ints, by_row: Floats | None) -> Floats:
    """Without values, each row counts 1."""
    if by_row is None:
        return sizes.astype(float)
    return np.bincount(np.repeat(np.arange(len(sizes)), sizes), by_row, len(sizes)).astype(float)


def score_folds(metric: Metric, target: Target, folds: Sequence[Prediction]) -> Scores:
    """Raises InputError if the metric cannot score this model's output."""
    for fold in folds:
        metric.require(fold)
    by_split = np.array([metric.score(target, f) if len(f.rows) else np.nan for f in folds])
    if np.isinf(by_split).any():
        raise InputError(f"{metric.name} is infinite for its predictions. Choose another metric.")
    sizes = np.array([len(fold.rows) for fold in folds])
    defined = np.flatnonzero(~np.isnan(by_split)).tolist()
    if not defined:
        return Scores.undefined(sizes)
    tested = [fold for fold in folds if len(fold.rows)]
    rows = np.concatenate([fold.rows for fold in tested])
    scores = Scores(
        by_split,
        sizes,
        None,
        # A score of amounts may be in any unit, so only its own size can give the scale.
        float(np.abs(by_split[defined]).max(initial=0.0 if target.is_regression else 1.0)),
        _rounding_of(by_split[defined]),
        folds=() if metric.probes else tested,
        weights=target.weights_at(rows) if target.is_weighted else None,
        follows_threshold=metric.follows_threshold,
        step=_step(metric, target, rows),
    )
    if metric.influence is None:
        return scores
    parts = [np.full(size, np.nan) for size in sizes]
    influences = metric.influence(target, [folds[i] for i in defined])
    for i, influence in zip(defined, influences, strict=True):
        shift = 0 if metric.row_wise else by_split[i] - target.mean_at(folds[i].rows, influence)
        parts[i] = influence + shift
    values = np.concatenate(parts)
    spread = float(np.nanmax(values) - np.nanmin(values))
    size = scale = max(spread, _least_scale(metric, target))
    if (target.is_regression or metric.row_wise) and not _are_exact(target, tested):
        # An accurate model's losses lie far below the scale, and are real all the same.
        size = float(np.abs(np.concatenate(influences)).mean())
    return replace(scores, by_row=values, scale=scale, rounding=_NOISE * size)


def _step(metric: Metric, target: Target, tested: Ints) -> float:
    """A heavy row is both likelier to matter and moves more, hence the effective count.

    A metric that averages over classes hangs on its rarest one. Of a user's function we cannot say.
    """
    if target.is_regression or metric.needs != "labels" or metric.influence is None:
        return 0.0
    weights = (np.bincount(tested, minlength=len(target.values)) > 0).astype(float)
    weights *= 1 if target.weights is None else target.weights
    if metric.row_wise or metric.name.endswith("_weighted"):
        return metric.unit / effective_count(weights)
    totals, squares = (np.bincount(target.values, weights**power) for power in (1, 2))
    present = totals > 0
    return float(2 / max(present.sum(), 2) * (squares[present] / totals[present] ** 2).max())


def score_pooled(
    metric: Metric, target: Target, folds: Sequence[Prediction], repeats: int
) -> Scores:
    """Score each repeat's predictions together. A fold's score is then its rows' part in that."""
    step, sizes = len(folds) // repeats, np.array([len(fold.rows) for fold in folds])
    whole = [pool(folds[start : start + step]) for start in range(0, len(folds), step)]
    scores = score_folds(metric, target, whole)
    if scores.by_row is None:
        return Scores.undefined(sizes)
    parts = scores.by_row if scores.weights is None else scores.by_row * scores.weights
    totals = _split_sums(sizes, scores.weights)
    by_split = _split_sums(sizes, parts) / np.where(totals > 0, totals, np.nan)
    return replace(scores, by_split=by_split, sizes=sizes)


def _rounding_of(scores: Floats) -> float:
    return float(_NOISE * np.ptp(scores) + LAST_DIGITS * np.abs(scores).max())


def _are_exact(target: Target, folds: Sequence[Prediction]) -> bool:
    """Whether amounts were predicted with no error but that of rounding."""
    return target.is_regression and not any(fold.errors(target).any() for fold in folds)


def _least_scale(metric: Metric, target: Target) -> float:
    """A perfect model shows no spread, but one wrong row of the rarest class would cost this."""
    if target.is_regression:
        return float(target.values.std()) ** metric.unit_power
    shares = target.shares
    return metric.unit if metric.row_wise else float(1 / shares[shares > 0].min())
