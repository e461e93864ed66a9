"""What `tune_threshold` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nofluke.core.estimate import Estimate
from nofluke.core.target import Label
from nofluke.diagnosis.thresholds.goals import Goal
from nofluke.report.blocks import Block
from nofluke.report.result import Result
from nofluke.stats.arrays import Floats, Interval

if TYPE_CHECKING:
    from nofluke.diagnosis.thresholds.classifier import ThresholdClassifier


@dataclass(frozen=True, eq=False)
class Trace:
    """Precision, recall and the goal's rate along the thresholds, thinned for a chart."""

    thresholds: Floats
    precision: Floats
    recall: Floats
    rate: Floats


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ThresholdChoice(Result):
    """Predict `positive` where the score is at least `threshold`.

    `score`, `precision`, `recall` and `false_positive_rate` are what to expect on new rows.
    `apparent_score` is what the tuning rows show. `supported` is False when the data cannot
    back the least precision or the most false-positive rate that was asked for.
    """

    _title = "Decision threshold"

    answer: str
    threshold: float
    positive: Label | None
    scoring: str
    score: float
    ci: Interval
    apparent_score: float
    precision: Estimate
    recall: Estimate
    false_positive_rate: Estimate
    supported: bool
    rows: int
    positives: int
    alpha: float
    _goal: Goal
    _apparent: tuple[float, float, float]
    _trace: Trace
    _flags: Floats
    _method: str
    _response: str

    def classifier(self, model: object) -> "ThresholdClassifier":
        """`model`, predicting by this threshold. A fitted model is ready to predict.

        Scores between 0 and 1 are taken to have come from ``predict_proba``, and others from
        ``decision_function``.
        """
        from nofluke.diagnosis.thresholds.classifier import ThresholdClassifier

        either = hasattr(model, "predict_proba") and hasattr(model, "decision_function")
        method = self._response if either or self._response == "decision_function" else "auto"
        return ThresholdClassifier(
            model, threshold=self.threshold, pos_label=self.positive, response_method=method
        )

    def _blocks(self) -> Sequence[Block]:
        from nofluke.diagnosis.thresholds.view import blocks

        return blocks(self)
