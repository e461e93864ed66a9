"""What `diagnose` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from nofluke.core.estimate import ModelScore
from nofluke.core.target import Label
from nofluke.diagnosis.assessment.result import Assessment
from nofluke.diagnosis.curves.result import LearningCurve, LearningCurves
from nofluke.diagnosis.mistakes.result import Mistakes
from nofluke.diagnosis.slices.result import Slices
from nofluke.diagnosis.thresholds.result import ThresholdChoice
from nofluke.fitting.run import FitCounts
from nofluke.inference.method import Method
from nofluke.report.blocks import Block
from nofluke.report.result import Result
from nofluke.stats.arrays import Interval

Kind = Literal[
    "leak",
    "signal",
    "model",
    "threshold",
    "more_data",
    "slice",
    "labels",
    "capacity",
    "regularise",
    "calibrate",
    "inspect",
]
Basis = Literal["check", "measured", "forecast", "ceiling"]


@dataclass(frozen=True, kw_only=True)
class Step:
    """Something to do, and why.

    `gain` is what to expect, where that was measured or forecast, and `most_gain` is the most
    that the step could bring. Both are improvements in `measure`, and NaN where unknown.
    """

    kind: Kind
    action: str
    evidence: str
    basis: Basis
    measure: str
    gain: float
    most_gain: float


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Diagnosis(Result):
    """Ranked `steps`, what was checked and `set_aside`, and the result of each part.

    `threshold` is None unless there are two classes and scores. `slices` is None when X is no
    table.
    """

    _title = "What to do next"

    answer: str
    steps: tuple[Step, ...]
    set_aside: tuple[str, ...]
    model: str
    rows: int
    scoring: str
    positive: Label | None
    score: float
    ci: Interval
    baseline: ModelScore
    models: tuple[ModelScore, ...]
    assessment: Assessment
    threshold: ThresholdChoice | None
    curve: LearningCurve
    slices: Slices | None
    mistakes: Mistakes
    alpha: float
    method: Method
    fits: FitCounts
    _curves: LearningCurves

    def _blocks(self) -> Sequence[Block]:
        from nofluke.diagnosis.advice.view import blocks

        return blocks(self)
