"""The result of `compare`."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import ClassVar

from nofluke.comparison.models import answer
from nofluke.comparison.models.power import advice, rows_needed
from nofluke.comparison.models.recommendation import Recommendation, Wishes, recommend
from nofluke.comparison.models.standings import Standing, standings
from nofluke.comparison.stability.analysis import Stability, check_stability
from nofluke.comparison.study import Study, require_finished
from nofluke.core.estimate import ModelScore
from nofluke.core.target import Label
from nofluke.errors import InputError, unknown_name
from nofluke.fitting.run import FitCounts, Fits
from nofluke.inference.evaluation import Evaluation
from nofluke.inference.method import Method, describe_method
from nofluke.inference.verdicts import Pair, Rules, find_pair
from nofluke.metrics.metric import Metric, Scoring
from nofluke.report.blocks import Block
from nofluke.report.result import Result
from nofluke.splitting.plan import Plan


@dataclass(frozen=True, eq=False)
class Fitted:
    """A study with its fits done. `traps` are the warnings about its data."""

    study: Study
    plan: Plan
    fits: Fits
    wishes: Wishes
    traps: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Comparison(Result):
    """Scores, verdicts on every pair, and a recommendation.

    `best` has the highest score. `recommended` is the cheapest model within the limits that is
    not shown to be worse than the best such model, and `worst_case_loss` bounds what choosing it
    could cost. `advice` says what would settle the closest open question.
    """

    _title: ClassVar[str] = "Model comparison"

    answer: str
    advice: str
    rows: int
    target: str | None
    task: str
    positive: Label | None
    scoring: str
    scoring_reason: str
    models: tuple[Standing, ...]
    baseline: ModelScore
    pairs: tuple[Pair, ...]
    best: str
    contenders: tuple[str, ...]
    recommended: str | None
    worst_case_loss: float
    ruled_out: tuple[str, ...]
    failures: Mapping[str, str]
    test: str
    alpha: float
    margin: float | None
    correction: str
    method: Method
    fits: FitCounts
    _fitted: Fitted
    _evaluation: Evaluation
    _pick: Recommendation

    def model(self, name: str) -> Standing:
        """One model's score and costs."""
        for model in self.models:
            if model.name == name:
                return model
        require_finished(self.failures, name)
        raise unknown_name("model", name, [model.name for model in self.models])

    def pair(self, a: str, b: str) -> Pair:
        """The verdict on a against b, in either order."""
        require_finished(self.failures, a, b)
        return find_pair(self.pairs, a, b)

    def rescore(
        self, scoring: Scoring | Sequence[Scoring], *, margin: float | None = None
    ) -> "Comparison":
        """The comparison on another metric, from the same fits.

        A margin belongs to its metric, so the old one is not carried over.
        """
        metrics = find_metrics(self._fitted.study, scoring)
        if any(metric.probes for metric, _ in metrics):
            raise InputError(
                "A function of (estimator, X, y) needs the fitted models, which are not kept. "
                "Pass it to compare as scoring."
            )
        rules = Rules(self.alpha, margin, self.correction)
        return conclude(
            self._fitted, metrics, rules, FitCounts(0, self.fits.run + self.fits.reused)
        )._warn()

    def rows_needed(self, a: str, b: str, difference: float, *, power: float = 0.8) -> int:
        """About how many rows the default test needs to find a true `difference` in this pair."""
        self.pair(a, b)
        alpha = self.alpha / (1 if self.correction == "none" else len(self.pairs))
        return rows_needed(self._evaluation, a, b, difference, alpha, power)

    def stability(self, seeds: int = 10) -> Stability:
        """Run the comparison on `seeds` split seeds, and say where its noise comes from.

        This fits every model again, `seeds` times over.
        """
        study = self._fitted.study
        return check_stability(study, self._evaluation, self._rules, seeds, self.fits)._warn()

    @property
    def _rules(self) -> Rules:
        return Rules(self.alpha, self.margin, self.correction)

    def _blocks(self) -> Sequence[Block]:
        from nofluke.comparison.models.view import blocks

        return blocks(self)


def find_metrics(study: Study, scoring: Scoring | Sequence[Scoring]) -> list[tuple[Metric, str]]:
    """The deciding metric first, each with the reason for it if it was chosen for the user."""
    found: list[tuple[Metric, str]] = []
    for position, (metric, reason) in enumerate(map(study.metric, as_list(scoring)), 1):
        taken = any(metric.name == other.name for other, _ in found)
        found.append(
            (replace(metric, name=f"{metric.name} #{position}") if taken else metric, reason)
        )
    return found


def as_list(scoring: Scoring | Sequence[Scoring]) -> list[Scoring]:
    if isinstance(scoring, list | tuple):
        return list(scoring) or ["auto"]
    return [scoring]  # type: ignore[list-item]


def conclude(
    fitted: Fitted, metrics: Sequence[tuple[Metric, str]], rules: Rules, counts: FitCounts
) -> Comparison:
    study, target = fitted.study, fitted.study.data.target
    evaluation = study.evaluate(fitted.plan, fitted.fits, metrics[0][0])
    others, unscored = _further(fitted, evaluation, [metric for metric, _ in metrics[1:]])
    models = standings(evaluation, others, fitted.fits, rules.alpha)
    pairs = evaluation.pairs(itertools.combinations(evaluation.scores, 2), rules, study.test)
    baseline, scoring = evaluation.baseline_estimate(rules.alpha), evaluation.metric.name
    pick = recommend(models, pairs, fitted.wishes)
    open_pair = _closest_open_pair(models, pairs, pick)
    narrow = evaluation.narrow_passes(pairs, rules.alpha) if study.test.name == "auto" else []
    cautions = (*fitted.traps, *evaluation.warnings, *unscored, *narrow, study.test.caution)
    return Comparison(
        answer=answer.answer(models, baseline, pairs, pick, rules, scoring),
        advice=advice(evaluation, open_pair, rules, len(pairs)) if open_pair else "",
        rows=study.data.rows,
        target=study.data.target_name,
        task=target.task,
        positive=evaluation.positive,
        scoring=scoring,
        scoring_reason=metrics[0][1],
        models=models,
        baseline=baseline,
        pairs=pairs,
        best=max(models, key=lambda model: model.score).name,
        contenders=pick.contenders,
        recommended=pick.choice,
        worst_case_loss=pick.worst_case_loss,
        ruled_out=tuple(pick.ruled_out),
        failures=MappingProxyType(dict(evaluation.failures)),
        test=study.test.name,
        alpha=rules.alpha,
        margin=rules.margin,
        correction=rules.correction,
        method=describe_method(evaluation, study.test, study.random_state),
        fits=counts,
        warnings=tuple(filter(None, cautions)),
        _fitted=fitted,
        _evaluation=evaluation,
        _pick=pick,
    )


def _further(
    fitted: Fitted, first: Evaluation, metrics: Sequence[Metric]
) -> tuple[list[Evaluation], list[str]]:
    """The metrics that are only shown. One that fails costs a warning, and not the run."""
    found, warnings = [], []
    for metric in metrics:
        try:
            found.append(other := fitted.study.evaluate(fitted.plan, fitted.fits, metric))
        except InputError as error:
            warnings.append(f"{metric.name} is not shown. {error}")
        else:
            lost = [name for name in first.scores if name in other.failures]
            warnings += [f"{name} has no {metric.name}: {other.failures[name]}" for name in lost]
    return found, warnings


def _closest_open_pair(
    models: Sequence[Standing], pairs: Sequence[Pair], pick: Recommendation
) -> Pair | None:
    """The leader against the recommended model, or else against its nearest open rival."""
    rivals = [model for model in models if model.name in set(pick.contenders) - {pick.leader}]
    rivals.sort(key=lambda model: (model.name != pick.choice, -model.score))
    found = (find_pair(pairs, str(pick.leader), rival.name) for rival in rivals)
    return next((pair for pair in found if pair.verdict == "inconclusive"), None)
