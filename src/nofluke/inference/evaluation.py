"""Score fitted models on one metric, and answer questions about them without another fit."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from nofluke.core.estimate import ModelScore
from nofluke.core.prediction import Prediction
from nofluke.core.target import Label
from nofluke.errors import InputError
from nofluke.fitting.baseline import baseline_name, baseline_predictions
from nofluke.fitting.dataset import Dataset
from nofluke.fitting.models import Estimator, steps_of
from nofluke.fitting.run import Fits
from nofluke.fitting.store.fingerprint import fingerprint
from nofluke.inference.cautions import cautions
from nofluke.inference.default_test import Design, default_test, describe_default
from nofluke.inference.paired_tests import TESTS, PairedTest
from nofluke.inference.scores import Scores, score_folds, score_pooled
from nofluke.inference.verdicts import Pair, Rules, judge
from nofluke.metrics.metric import Metric
from nofluke.splitting.plan import Plan
from nofluke.stats.evidence import Evidence, exact_tie
from nofluke.stats.fold_tests import with_posterior

_MOST_LOST_FOLDS = 0.2
_LOOSE_COVARIANCE = 0.5


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`scores` holds the models that could be fitted and scored, and `failures` the rest.

    `score` scores other records of the same test sets in the same way.
    """

    design: Design
    metric: Metric
    score: Callable[[Sequence[Prediction]], Scores]
    scores: Mapping[str, Scores]
    baseline: Scores
    failures: Mapping[str, str]
    twins: Mapping[str, str]
    warnings: tuple[str, ...]

    @property
    def positive(self) -> Label | None:
        """The positive class, unless the metric makes its own choice."""
        return self.design.data.target.positive_label if self.metric.takes_positive else None

    def estimate(self, name: str, alpha: float) -> ModelScore:
        return estimate(name, self.scores[name], self.design, self.metric, alpha)

    def baseline_estimate(self, alpha: float) -> ModelScore:
        name = baseline_name(self.design.data)
        if self.metric.name.startswith("roc_auc"):
            # A constant ranks no row above another, whatever the sample.
            return ModelScore(name, self.baseline.mean, (self.baseline.mean, self.baseline.mean))
        return estimate(name, self.baseline, self.design, self.metric, alpha)

    def are_twins(self, a: str, b: str) -> bool:
        """Whether the two are specified alike."""
        return self.twins[a] == self.twins[b]

    def evidence(self, a: str, b: str, test: PairedTest = TESTS["auto"]) -> Evidence:
        if self.are_twins(a, b):
            return _tie(test)
        return test.evidence(self.scores[a] - self.scores[b], self.design)

    def pairs(
        self, names: Iterable[tuple[str, str]], rules: Rules, test: PairedTest = TESTS["auto"]
    ) -> tuple[Pair, ...]:
        """Verdicts on these pairs, corrected over all of them."""
        evidence = {(a, b): self.evidence(a, b, test) for a, b in names}
        differences = {(a, b): (self.scores[a] - self.scores[b]).mean for a, b in evidence}
        return judge(evidence, rules, differences)

    def beat_baseline(self, alpha: float) -> tuple[str, ...]:
        """The models shown to be better than doing nothing, corrected for their number.

        If doing nothing has no score, it rules out none of them.
        """
        if math.isnan(self.baseline.mean):
            return tuple(self.scores)
        evidence = {
            (name, ""): default_test(scores - self.baseline, self.design)
            for name, scores in self.scores.items()
        }
        return tuple(pair.a for pair in judge(evidence, Rules(alpha)) if pair.verdict == "better")

    def narrow_passes(self, pairs: Iterable[Pair], alpha: float) -> list[str]:
        """Warnings on verdicts that barely pass where the default test is a little loose."""
        narrow = (p for p in pairs if p.verdict in ("better", "worse") and p.p_adjusted > alpha / 2)
        return [
            f"{pair.a} against {pair.b} passes narrowly, and training causes much of its noise, "
            "as with nearest neighbours. The test is a little loose there; confirm it on new rows."
            for pair in narrow
            if (parts := self.design.components(self.scores[pair.a] - self.scores[pair.b]))
            and parts.covariance > _LOOSE_COVARIANCE * parts.between
        ]

    def test_title(self, test: PairedTest = TESTS["auto"]) -> str:
        return test.title or describe_default(next(iter(self.scores.values())), self.design)


def estimate(name: str, scores: Scores, design: Design, metric: Metric, alpha: float) -> ModelScore:
    if math.isnan(scores.mean):
        return ModelScore(name, math.nan, (math.nan, math.nan))
    low, high = default_test(scores, design).interval(alpha)
    return ModelScore(name, scores.mean, (max(low, metric.bounds[0]), min(high, metric.bounds[1])))


def evaluate(
    models: Mapping[str, Estimator], data: Dataset, plan: Plan, fits: Fits, metric: Metric
) -> Evaluation:
    """Its warnings include those of the data, the splits and the fits."""
    constant = baseline_predictions(data, plan, metric)
    baseline = _score_baseline(metric, data, constant)
    pooled = _needs_pooling(data, metric, baseline)
    score = partial(score_folds, metric, data.target)
    if pooled:
        score = partial(score_pooled, metric, data.target, repeats=plan.repeats)
        baseline = score(constant)
    scores, failures = {}, dict(fits.failures)
    for name, folds in fits.records.items():
        try:
            scores[name] = score(folds)
        except InputError as error:
            failures[name] = str(error)
    failures |= _with_own_gaps(scores, metric)
    scores = {name: found for name, found in scores.items() if name not in failures}
    if not scores:
        raise InputError(_all_failed(failures))
    design = Design(data, plan)
    warnings = (
        *data.warnings,
        *plan.warnings,
        *(f"{name} failed and is left out: {message}" for name, message in failures.items()),
        *fits.warnings,
        *[f"{metric.name} has no value for a constant prediction, so there is no baseline."]
        * math.isnan(baseline.mean),
        *cautions(design, metric, scores, fits.records, pooled=pooled),
    )
    twins = _twins(models, scores)
    return Evaluation(design, metric, score, scores, baseline, failures, twins, warnings)


def _score_baseline(metric: Metric, data: Dataset, constant: Sequence[Prediction]) -> Scores:
    try:
        return score_folds(metric, data.target, constant)
    except InputError:
        # A user's metric, such as a correlation, may have no value for a constant prediction.
        sizes = np.array([len(fold.rows) for fold in constant])
        return Scores(np.full(len(sizes), np.nan), sizes, None, 1.0)


def _needs_pooling(data: Dataset, metric: Metric, baseline: Scores) -> bool:
    """Whether folds are too small or too uniform to be scored one by one.

    Leaving out a fold with no positives would also leave out its false alarms. That costs a
    ranking metric little, while pooling biases it, so it is pooled only when many folds are lost.
    """
    if metric.influence is None:
        if len(baseline.sizes) > data.rows / 2 and baseline.sizes.max() == 1:
            raise InputError(f"{metric.name} cannot score folds of one row. Use fewer folds.")
        return False
    if not metric.row_wise and baseline.sizes.max() == 1:
        return True
    lost = np.isnan(baseline.by_split).mean()
    return bool(lost > (_MOST_LOST_FOLDS if metric.needs == "ranking" else 0))


def _with_own_gaps(scores: Mapping[str, Scores], metric: Metric) -> dict[str, str]:
    """The models with no score on folds where another has one. The rest would flatter them."""
    scored = np.any([~np.isnan(found.by_split) for found in scores.values()], axis=0)
    gaps = {name: int(np.isnan(found.by_split[scored]).sum()) for name, found in scores.items()}
    if not scored.any():
        remedy = "Use fewer folds or another metric."
        return dict.fromkeys(scores, f"{metric.name} is undefined on every fold. {remedy}")
    return {
        name: f"{metric.name} is undefined for its predictions on {count} folds. Give the metric "
        "a value for that case."
        for name, count in gaps.items()
        if count
    }


def _all_failed(failures: Mapping[str, str]) -> str:
    if len(failures) > 1 and len(set(failures.values())) == 1:
        return f"Every model failed: {next(iter(failures.values()))}"
    return " ".join(f"The model {name!r} failed: {error}" for name, error in failures.items())


def _twins(models: Mapping[str, Estimator], scores: Mapping[str, Scores]) -> dict[str, str]:
    """For each model, the first one that is specified exactly as it is."""

    def alike(a: str, b: str) -> bool:
        if not np.array_equal(scores[a].by_split, scores[b].by_split, equal_nan=True):
            return False
        if models[a] is models[b]:
            return True
        first, second = (fingerprint([step for _, step in steps_of(models[n])]) for n in (a, b))
        return first is not None and first == second

    return {name: next(other for other in scores if alike(name, other)) for name in scores}


def _tie(test: PairedTest) -> Evidence:
    if test.name != "bayesian":
        return exact_tie()
    return with_posterior(replace(exact_tie(), standard_error=math.ulp(0)))
