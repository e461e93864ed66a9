"""What `compare` returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from nofluke.comparison.models.power import rows_needed
from nofluke.comparison.models.recommendation import Recommendation
from nofluke.comparison.models.summary import ModelSummary
from nofluke.comparison.stability.analysis import check_stability
from nofluke.comparison.stability.result import Stability
from nofluke.core.estimate import ModelScore
from nofluke.core.target import Label
from nofluke.errors import InputError, unknown_name
from nofluke.experiment.evaluation import Evaluation
from nofluke.experiment.experiment import Experiment
from nofluke.experiment.method import Method
from nofluke.experiment.run import Run, require_finished
from nofluke.fitting.all_fits import FitCounts
from nofluke.inference.verdicts import Pair, find_pair
from nofluke.metrics.metric import Scoring, as_list
from nofluke.report.result import Result


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Comparison(Result):
    """Scores, verdicts on every pair, and a recommendation.

    Attributes
    ----------
    answer, warnings
        The conclusion in words, and what needs care.
    advice
        What would settle the closest inconclusive pair.
    rows, target, task, positive
        The rows used, y's name, "binary", "multiclass" or "regression", and the positive class.
    scoring, scoring_reason
        The deciding metric, and why "auto" chose it.
    models, baseline
        Each model's score, interval and costs; and the score of a constant prediction.
    pairs
        The difference, interval, p-value and verdict of every pair.
    best
        The model with the highest score.
    contenders
        The best model within the limits, and those not shown to be worse than it.
    recommended, worst_case_loss
        The cheapest contender, and a one-sided bound on the score that choosing it could lose.
    ruled_out, failures
        The models over a limit, and the error of each model that failed.
    test, alpha, margin, correction
        As given.
    method, fits
        The test, splits, seed and versions; and how many fits were run and reused.
    """

    _title = "Model comparison"

    advice: str
    rows: int
    target: str | None
    task: str
    positive: Label | None
    scoring: str
    scoring_reason: str
    models: tuple[ModelSummary, ...]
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
    _experiment: Experiment
    _evaluation: Evaluation
    _recommendation: Recommendation
    _conclude: Callable[[Experiment, Run], "Comparison"]

    def model(self, name: str) -> ModelSummary:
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
        experiment = self._experiment.scored_by(as_list(scoring))
        if any(metric.probes for metric in experiment.metrics):
            raise InputError(
                "A function of (estimator, X, y) needs the fitted models, which are not kept. "
                "Pass it to compare as scoring."
            )
        experiment = replace(experiment, rules=replace(experiment.rules, margin=margin))
        reused = FitCounts(0, self.fits.run + self.fits.reused)
        return self._conclude(experiment, replace(self._evaluation.run, counts=reused))._warn()

    def rows_needed(self, a: str, b: str, difference: float, *, power: float = 0.8) -> int:
        """About how many rows the default test needs to find a true `difference` in this pair."""
        self.pair(a, b)
        alpha = self._evaluation.rules.per_pair(len(self.pairs))
        return rows_needed(self._evaluation, a, b, difference, alpha, power)

    def stability(self, seeds: int = 10) -> Stability:
        """Run the comparison on `seeds` split seeds, and say where its noise comes from.

        This fits every model again, `seeds` times over.
        """
        return check_stability(self._experiment, self._evaluation, seeds)._warn()
