"""Score fitted models on one metric, and answer questions about them without another fit."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nofluke.errors import InputError
from nofluke.fitting.baseline import baseline_name, baseline_prediction
from nofluke.fitting.dataset import Dataset
from nofluke.fitting.fingerprint import fingerprint
from nofluke.fitting.models import Estimator, steps_of
from nofluke.fitting.run import Fits
from nofluke.fitting.splits import Plan
from nofluke.inference.cautions import cautions
from nofluke.inference.default_test import Design, default_test, describe_default
from nofluke.inference.paired_tests import TESTS, PairedTest
from nofluke.inference.scores import Scores, score_folds
from nofluke.inference.verdicts import Pair, Rules, judge
from nofluke.metrics.metric import Metric
from nofluke.metrics.record import Prediction, pool
from nofluke.stats.arrays import Interval
from nofluke.stats.evidence import Evidence, exact_tie
from nofluke.stats.fold_tests import with_posterior


@dataclass(frozen=True)
class Estimate:
    """An expected score and its interval."""

    name: str
    score: float
    ci: Interval


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`scores` holds the models that could be fitted and scored, and `failures` the rest."""

    design: Design
    metric: Metric
    scores: Mapping[str, Scores]
    baseline: Scores
    failures: Mapping[str, str]
    twins: Mapping[str, str]
    warnings: tuple[str, ...]

    def estimate(self, name: str, alpha: float) -> Estimate:
        return estimate(name, self.scores[name], self.design, self.metric, alpha)

    def baseline_estimate(self, alpha: float) -> Estimate:
        name = baseline_name(self.design.data)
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
        """The models shown to be better than doing nothing, corrected for their number."""
        evidence = {
            (name, ""): default_test(scores - self.baseline, self.design)
            for name, scores in self.scores.items()
        }
        return tuple(pair.a for pair in judge(evidence, Rules(alpha)) if pair.verdict == "better")

    def test_title(self, test: PairedTest = TESTS["auto"]) -> str:
        return test.title or describe_default(next(iter(self.scores.values())), self.design)


def estimate(name: str, scores: Scores, design: Design, metric: Metric, alpha: float) -> Estimate:
    low, high = default_test(scores, design).interval(alpha)
    return Estimate(name, scores.mean, (max(low, metric.bounds[0]), min(high, metric.bounds[1])))


def evaluate(
    models: Mapping[str, Estimator], data: Dataset, plan: Plan, fits: Fits, metric: Metric
) -> Evaluation:
    """Its warnings include those of the data, the splits and the fits."""
    pooled = _needs_pooling(data, plan, metric)

    def score(folds: Sequence[Prediction]) -> Scores:
        if not pooled:
            return score_folds(metric, data.target, folds)
        whole = score_folds(metric, data.target, [pool(folds)])
        sizes = np.array([len(fold.rows) for fold in folds])
        parts = np.split(np.asarray(whole.values), np.cumsum(sizes)[:-1])
        return replace(whole, by_split=np.array([part.mean() for part in parts]), sizes=sizes)

    scores, failures = {}, dict(fits.failures)
    for name, folds in fits.records.items():
        try:
            scores[name] = score(folds)
            if math.isnan(scores[name].mean):
                raise InputError(
                    f"{metric.name} is undefined on every fold. Use fewer folds or another metric."
                )
        except InputError as error:
            scores.pop(name, None)
            failures[name] = str(error)
    if not scores:
        raise InputError(_all_failed(failures))
    baseline = score([baseline_prediction(data, split, metric) for split in plan.splits])
    design = Design(data, plan)
    warnings = (
        *data.warnings,
        *plan.warnings,
        *(f"{name} failed and is left out: {message}" for name, message in failures.items()),
        *fits.warnings,
        *cautions(design, metric, scores, fits.records, pooled=pooled),
    )
    return Evaluation(design, metric, scores, baseline, failures, _twins(models, scores), warnings)


def _needs_pooling(data: Dataset, plan: Plan, metric: Metric) -> bool:
    """One row has no F1, AUC or R², so leave-one-out scores all its predictions together."""
    if plan.layout != "folds" or plan.folds < data.rows or metric.row_wise:
        return False
    if metric.influence is None or plan.repeats > 1:
        raise InputError(f"{metric.name} cannot score folds of one row. Use fewer folds.")
    return True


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
