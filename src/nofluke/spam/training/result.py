"""What `train` and `learn` return."""

from collections.abc import Sequence
from dataclasses import dataclass

from nofluke.core.estimate import Estimate
from nofluke.diagnosis.thresholds.result import ThresholdChoice
from nofluke.diagnosis.thresholds.view import evidence
from nofluke.report import cells
from nofluke.report.blocks import Answer, Block, Cell, Chart, Facts, Grid, Span, Warnings
from nofluke.report.result import Result


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Training(Result):
    """A saved filter, and what to expect from it on new mail like the mail that it has seen."""

    _title = "Spam filter"
    answer: str
    model: str
    ham: int
    spam: int
    added: int = 0
    relabelled: int = 0
    duplicates: int = 0
    threshold: float
    max_fpr: float | None
    false_positive_rate: Estimate
    recall: Estimate
    precision: Estimate
    n_tokens: int
    feature_groups: tuple[str, ...]
    stem: bool
    vocabulary: int
    _choice: ThresholdChoice

    def _blocks(self) -> Sequence[Block]:
        rows = [
            rate_row("Good mail lost", self.false_positive_rate),
            rate_row("Spam caught (recall)", self.recall),
            rate_row("Flagged mail that is spam (precision)", self.precision),
        ]
        note = (
            "By cross-validation. Later mail and new senders usually fare worse: "
            "`nofluke spam study` measures by how much."
        )
        skipped = f"; {cells.count(self.duplicates, 'duplicate')} counted once"
        facts = [
            ("Saved in", self.model),
            (
                "Mail",
                f"{self.ham:,} ham and {self.spam:,} spam{skipped if self.duplicates else ''}",
            ),
            ("Threshold", f"{self.threshold:.3f}, {goal_phrase(self.max_fpr)}"),
            ("Features", f"{self.n_tokens:,} {'stems' if self.stem else 'words'} and cues"),
            ("Feature groups", ", ".join(self.feature_groups)),
        ]
        return [
            Answer(self.answer),
            Grid("What to expect", ("Measure", "Expected", "95% interval"), rows, note),
            *(block for block in evidence(self._choice) if isinstance(block, Chart)),
            Facts("Model", facts),
            Warnings(self.warnings),
        ]


def promise(choice: ThresholdChoice, max_fpr: float | None) -> str:
    lost = choice.false_positive_rate
    return (
        f"On mail like this, expect the filter to catch {choice.recall.value:.1%} of spam and to "
        f"lose {lost.value:.2%} of good mail, perhaps up to {lost.ci[1]:.2%}."
        f"{missed_goal(lost.value, max_fpr)}"
    )


def missed_goal(lost: float, max_fpr: float | None) -> str:
    """A sentence to append, if more good mail is lost than the threshold was chosen for."""
    # An excess too small to be printed would read as a contradiction.
    if max_fpr is None or min(lost, round(lost, 4)) <= max_fpr:
        return ""
    return f" The goal of at most {100 * max_fpr:g}% is not met."


def goal_phrase(max_fpr: float | None) -> str:
    if max_fpr is None:
        return "for the best F1"
    return f"with the goal of losing at most {100 * max_fpr:g}% of good mail"


def percent_span(interval: Sequence[float]) -> Span:
    low, high = (cells.percent(end, 2).text for end in interval)
    return Span(interval[0], interval[1], low if low == high else f"{low} to {high}")


def rate_row(name: str, rate: Estimate) -> list[Cell]:
    return [name, cells.percent(rate.value, 2), percent_span(rate.ci)]
