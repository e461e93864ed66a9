"""What `compare_predictions` returns."""

from dataclasses import dataclass

from nofluke.core.estimate import ModelScore
from nofluke.core.target import Label
from nofluke.inference.verdicts import Pair, find_pair
from nofluke.metrics.metric import Metric
from nofluke.report.result import Result
from nofluke.stats.outcome import Outcome


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PredictionComparison(Result):
    """Fitted models on one test set. The null hypothesis is equal true scores.

    Attributes
    ----------
    answer, warnings
        The conclusion in words, and what needs care.
    reading
        How the input was read, in one line.
    rows, n_groups
        The test rows that were used, and their number of groups if any were given.
    scoring, positive, test
        The metric, the positive class and the test that were used.
    models, baseline
        Each model's score and interval, best first; and the score of a constant prediction.
    pairs
        The difference, interval, p-value and verdict of every pair.
    best, contenders
        The leading model; and it with those that it is not shown to beat.
    cochran_q
        With McNemar's test and three or more models, the test that all are equally accurate.
    alpha, margin, correction
        As given.
    """

    _title = "Trained models compared"
    rows: int
    n_groups: int | None
    scoring: str
    positive: Label | None
    test: str
    models: tuple[ModelScore, ...]
    baseline: ModelScore
    pairs: tuple[Pair, ...]
    best: str
    contenders: tuple[str, ...]
    cochran_q: Outcome | None
    alpha: float
    margin: float | None
    correction: str
    reading: str
    _metric: Metric
    _test_title: str

    def pair(self, a: str, b: str) -> Pair:
        """The comparison of `a` with `b`, in that order."""
        return find_pair(self.pairs, a, b)
