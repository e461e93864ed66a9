"""What `assess` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from nofluke.core.estimate import Estimate
from nofluke.core.target import Label, Task
from nofluke.diagnosis.predictions import Predictions
from nofluke.report.blocks import Block
from nofluke.report.result import Result
from nofluke.stats.arrays import Interval


@dataclass(frozen=True)
class Measure:
    """A metric's `score` with its interval, beside the `baseline` of doing nothing."""

    score: float
    ci: Interval
    baseline: float


@dataclass(frozen=True)
class ClassMeasure(Estimate):
    """One class's precision, recall or F1, beside the `baseline` of doing nothing."""

    baseline: float


@dataclass(frozen=True)
class ClassScores:
    label: Label
    rows: int
    precision: ClassMeasure
    recall: ClassMeasure
    f1: ClassMeasure


@dataclass(frozen=True)
class Band:
    """Rows with similar predictions: their mean prediction, and what was observed."""

    rows: int
    predicted: float
    observed: float
    ci: Interval


@dataclass(frozen=True)
class Calibration:
    """`error` is the mean gap between predicted and observed; `off` says that it is not chance."""

    bands: tuple[Band, ...]
    error: float
    off: bool


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Assessment(Result):
    """Predictions against doing nothing: always the commonest class, or the mean.

    `difference` and `verdict` are for accuracy, or for the negated squared error. `confusion`
    has a row for each true class and a column for each predicted one, in the order of `classes`.
    `spread_ratio` is the mean error in the top third of the predictions over that in the bottom
    third. A field that does not apply to the task is empty or None.
    """

    _title = "How good are these predictions?"

    answer: str
    task: Task
    rows: int
    positive: Label | None
    metrics: Mapping[str, Measure]
    difference: Estimate
    verdict: Literal["better", "worse", "inconclusive"]
    classes: tuple[ClassScores, ...] = ()
    confusion: tuple[tuple[int, ...], ...] = ()
    calibration: Calibration | None = None
    spread_ratio: Estimate | None = None
    alpha: float
    _held_out: Predictions

    def _blocks(self) -> Sequence[Block]:
        from nofluke.diagnosis.assessment.view import blocks

        return blocks(self)
