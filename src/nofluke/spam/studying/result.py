"""What `study` returns."""

from dataclasses import dataclass

from nofluke.comparison.ablation.result import Ablation
from nofluke.diagnosis.curves.result import LearningCurve
from nofluke.diagnosis.mistakes.result import Tally
from nofluke.fitting.all_fits import FitCounts
from nofluke.report.result import Result
from nofluke.spam.studying.trials import Trial
from nofluke.spam.studying.variants import FilterVariant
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
    """How a filter does on the user's mail, what would improve it, and what it gets wrong.

    Attributes
    ----------
    answer
        The main findings in words.
    ham, spam, duplicates
        The numbers of distinct messages, and of the copies that were left out.
    max_fpr
        The false positive rate that each threshold was chosen for, or None for the best F1.
    trials
        The filter's scores on mail held out at random, by date and by sender.
    tested_on
        The split behind `ablation`, `trade_offs` and the mistakes: "later" if the mail has dates,
        and else "random".
    ablation
        The effect on ROC AUC of each feature group, of stemming and of the vocabulary's size.
    learning_curve
        F1 against the number of training messages.
    trade_offs
        What thresholds chosen for several false positive rates gave on the held-out mail.
    missed_spam, lost_ham
        The false negatives and the false positives by kind and by cue, or None if there are none.
    mistakes
        The misjudged messages, the furthest from the threshold first.
    fits
        The numbers of fits that were run and reused.
    warnings
        What to know before relying on the answer.
    """

    _title = "Spam filter study"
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
    _variants: tuple[FilterVariant, ...]
    _facts: tuple[tuple[str, str], ...]
