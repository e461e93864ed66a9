"""What `study` returns."""

from collections.abc import Sequence
from dataclasses import dataclass

from nofluke.comparison.ablation.result import Ablation
from nofluke.diagnosis.curves.result import LearningCurve
from nofluke.diagnosis.mistakes.result import Tally
from nofluke.fitting.fits import FitCounts
from nofluke.report.blocks import Block
from nofluke.report.result import Result
from nofluke.spam.studying.trials import Trial
from nofluke.stats.arrays import Bools


@dataclass(frozen=True, kw_only=True)
class TradeOff:
    """What a limit on lost mail, set in training, gave on the held-out mail."""

    max_fpr: float | None
    threshold: float
    false_positive_rate: float
    recall: float
    precision: float


@dataclass(frozen=True, kw_only=True)
class Misjudged:
    """A message on the wrong side of the threshold. `spam` is its label."""

    source: str
    subject: str
    spam: bool
    score: float
    kind: str
    cues: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Study(Result):
    """`trials` test the filter on mail held out at random, by date and by sender.

    `ablation`, `trade_offs` and `mistakes` use the split named by `tested_on`: "later" if the mail
    has dates. `missed_spam` and `lost_ham` are None when there is no such mistake.
    """

    _title = "Spam filter study"
    answer: str
    ham: int
    spam: int
    duplicates: int
    max_fpr: float | None
    trials: tuple[Trial, ...]
    tested_on: str
    ablation: Ablation
    learning_curve: LearningCurve
    trade_offs: tuple[TradeOff, ...]
    missed_spam: Tally | None
    lost_ham: Tally | None
    mistakes: tuple[Misjudged, ...]
    fits: FitCounts
    _spam: Bools
    _facts: tuple[tuple[str, str], ...]

    def _blocks(self) -> Sequence[Block]:
        from nofluke.spam.studying.view import blocks

        return blocks(self)
