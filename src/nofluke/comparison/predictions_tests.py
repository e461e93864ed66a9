"""Tests of fitted models on one test set, where the only chance is in which rows were drawn."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from nofluke.comparison.predictions_input import Records, ScoredRows
from nofluke.core.estimate import ModelScore
from nofluke.errors import InputError
from nofluke.metrics.metric import Metric
from nofluke.stats.arrays import Floats, Ints
from nofluke.stats.cross_validated import least_error
from nofluke.stats.evidence import Evidence, t_evidence
from nofluke.stats.paired_counts import mcnemar_evidence
from nofluke.stats.proportions import wilson

TITLES = {
    "mcnemar": "McNemar's exact test",
    "delong": "DeLong's test",
    "delong-t": "DeLong's test, with Student's t for a small class",
    "bootstrap": "paired bootstrap",
    "influence": "paired t-test on each row's influence, the bootstrap's large-sample form",
}
OWN_METRIC = {"mcnemar": "accuracy", "delong": "roc_auc", "delong-t": "roc_auc"}
_SMALL_CLASS = 100
_MOST_ROWS_TO_RESAMPLE = 5_000


def choose_test(test: str, metric: Metric, data: ScoredRows) -> str:
    """The test that 'auto' stands for, or the named one if it is valid here."""
    target, independent = data.target, data.groups is None
    fewest = 0 if target.is_regression else int(target.counts.min())
    two_classes = target.task == "binary" and fewest > 1
    if test == "auto":
        if independent and metric.name == "accuracy":
            return "mcnemar"
        if independent and metric.name == "roc_auc" and two_classes:
            return "delong-t" if fewest < _SMALL_CLASS else "delong"
        large = len(target.values) > _MOST_ROWS_TO_RESAMPLE and metric.influence is not None
        return "influence" if large else "bootstrap"
    if test in OWN_METRIC and not independent:
        problem = "takes rows to be independent, so it cannot use groups"
    elif OWN_METRIC.get(test, metric.name) != metric.name:
        problem = f"compares {OWN_METRIC[test]}, not {metric.name}"
    elif test.startswith("delong") and not two_classes:
        problem = "needs two classes, with at least two rows of each"
    elif test == "influence" and metric.influence is None:
        problem = f"cannot handle {metric.name}"
    else:
        return test
    raise InputError(f"The test {test!r} {problem}. Use the test 'bootstrap'.")


@dataclass(frozen=True, eq=False)
class Sampling:
    """How each model's score would vary over other test sets.

    `parts` has a value for each resample, unit or row, as the test needs. `reach` is what one
    row's outcome can be worth, which bounds a difference that did not show.
    """

    test: str
    metric: Metric
    data: ScoredRows
    scores: Mapping[str, float]
    parts: Mapping[str, Floats]
    reach: float

    def evidence(self, a: str, b: str) -> Evidence:
        gaps = self.parts[a] - self.parts[b]
        if self.test == "mcnemar":
            return mcnemar_evidence(int((gaps > 0).sum()), int((gaps < 0).sum()), len(gaps))
        return self._student(self.scores[a] - self.scores[b], gaps)

    def estimate(self, name: str, alpha: float) -> ModelScore:
        score, parts = self.scores[name], self.parts[name]
        if self.test == "mcnemar":
            return ModelScore(name, score, wilson(float(parts.sum()), len(parts), alpha))
        low, high = self._student(score, parts).interval(alpha)
        if self.metric.bounds == (0, 1) and 0 < score < 1:
            # Near 0 or 1 the error is lopsided, and the log odds follow that.
            reach = (high - score) / (score * (1 - score))
            low, high = special.expit(special.logit(score) + np.array([-reach, reach])).tolist()
        lowest, highest = self.metric.bounds
        return ModelScore(name, score, (max(low, lowest), min(high, highest)))

    def _student(self, estimate: float, parts: Floats) -> Evidence:
        units = effective_units(self.data, self.metric)
        if self.test.startswith("delong"):
            variance, df = _by_class(parts, self.data.target.values)
            df = math.inf if self.test == "delong" else df
        else:
            spread = parts.var(ddof=1) if self.test == "bootstrap" else parts @ parts
            # Both run short by the factor (n - 1) / n, which matters with few groups.
            variance, df = float(spread) * units / (units - 1), units - 1
        error = math.sqrt(variance)
        if error <= 1e-13 * max(self.reach, abs(estimate)):
            error = least_error(max(self.reach, abs(estimate)), int(self.data.units.max()) + 1)
        return t_evidence(estimate, error, df)


def effective_units(data: ScoredRows, metric: Metric) -> float:
    """How many equal, independent units the score rests on. A rare class can be the limit."""
    units, target = data.units, data.target
    counted = [units]
    if not target.is_regression and not metric.row_wise:
        # A score averaged over many classes does not hang on any one of them.
        counted += [units[target.values == code] for code in (0, 1) if target.task == "binary"]
    sizes = (np.bincount(part).astype(float) for part in counted)
    return max(min(float(size.sum() ** 2 / (size @ size)) for size in sizes), 2.0)


def sample(
    test: str,
    metric: Metric,
    data: ScoredRows,
    records: Records,
    reach: float,
    resamples: int,
    rng: np.random.Generator,
) -> Sampling:
    target, models = records.target, records.by_model
    scores = {name: metric.score(target, record) for name, record in models.items()}
    for name, score in scores.items():
        if not math.isfinite(score):
            raise InputError(f"{metric.name} is {score} for {name!r}. Choose another metric.")
    if test == "bootstrap" or metric.influence is None:
        draws = np.array(
            [
                [metric.score(target, record.take(rows)) for record in models.values()]
                for rows in _resamples(data.units, resamples, rng)
            ]
        )
        draws = draws[np.isfinite(draws).all(axis=1)]
        if 2 * len(draws) < resamples:
            raise InputError(
                f"{metric.name} is undefined on most resamples. Choose another metric."
            )
        parts = dict(zip(models, draws.T, strict=True))
    else:
        parts = {name: metric.influence(target, [record])[0] for name, record in models.items()}
        if test == "influence":
            parts = {n: np.bincount(data.units, p - p.mean()) / len(p) for n, p in parts.items()}
    return Sampling(test, metric, data, scores, parts, reach)


def _resamples(units: Ints, resamples: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Row positions, with whole units drawn with replacement."""
    count, rows = int(units.max()) + 1, np.arange(len(units))
    for _ in range(resamples):
        times = np.bincount(rng.integers(count, size=count), minlength=count)
        yield np.repeat(rows, times[units])


def _by_class(influence: Floats, classes: Ints) -> tuple[float, float]:
    """DeLong's variance, since a row's influence on AUC is its placement, with its df."""
    sizes = np.bincount(classes)
    terms = np.array([influence[classes == code].var(ddof=1) for code in (0, 1)])
    terms *= sizes / len(classes) ** 2
    # The rare class decides the df even if, by luck, its rows varied little.
    return float(terms.sum()), float(sizes.min() - 1)
