"""What `check` returns."""

from dataclasses import dataclass
from typing import Literal

from nofluke.core.estimate import Estimate
from nofluke.report.result import Result
from nofluke.stats.arrays import Interval


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DriftCheck(Result):
    """How a filter does on mail that it has not seen, beside what training estimated.

    Attributes
    ----------
    answer
        The verdict in words.
    verdict
        "drifted" if an interval lies wholly on the bad side of training's, else "no_drift_seen".
    ham, spam
        The numbers of messages tested.
    threshold
        The filter's least score of spam.
    false_positive_rate, recall
        The shares of this ham and this spam that were flagged, with 95% intervals.
    expected_false_positive_rate_ci, expected_recall_ci
        The 95% intervals from training.
    warnings
        What to know before relying on the answer.
    """

    _title = "Has the threshold drifted?"
    verdict: Literal["drifted", "no_drift_seen"]
    ham: int
    spam: int
    threshold: float
    false_positive_rate: Estimate
    recall: Estimate
    expected_false_positive_rate_ci: Interval
    expected_recall_ci: Interval
