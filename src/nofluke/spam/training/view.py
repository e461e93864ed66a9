"""A trained filter as a table and a chart."""

from collections.abc import Sequence

from nofluke.core.estimate import Estimate
from nofluke.diagnosis.thresholds.view import evidence
from nofluke.report import cells
from nofluke.report.blocks import Answer, Block, Cell, Chart, Facts, Grid, Span, Warnings
from nofluke.spam.training.result import Training
from nofluke.spam.training.sentences import goal_phrase


def blocks(result: Training) -> list[Block]:
    rows = [
        rate_row("Good mail lost", result.false_positive_rate),
        rate_row("Spam caught (recall)", result.recall),
        rate_row("Flagged mail that is spam (precision)", result.precision),
    ]
    note = (
        "By cross-validation. Later mail and new senders usually fare worse: "
        "`nofluke spam study` measures by how much."
    )
    skipped = f"; {cells.count(result.duplicates, 'duplicate')} counted once"
    facts = [
        ("Saved in", result.model),
        (
            "Mail",
            f"{result.ham:,} ham and {result.spam:,} spam{skipped if result.duplicates else ''}",
        ),
        ("Threshold", f"{result.threshold:.3f}, {goal_phrase(result.max_fpr)}"),
        ("Features", f"{result.n_tokens:,} {'stems' if result.stem else 'words'} and cues"),
        ("Feature groups", ", ".join(result.feature_groups)),
    ]
    return [
        Answer(result.answer),
        Grid("What to expect", ("Measure", "Expected", "95% interval"), rows, note),
        *(block for block in evidence(result._choice) if isinstance(block, Chart)),
        Facts("Model", facts),
        Warnings(result.warnings),
    ]


def percent_span(interval: Sequence[float]) -> Span:
    low, high = (cells.percent(end, 2).text for end in interval)
    return Span(interval[0], interval[1], low if low == high else f"{low} to {high}")


def rate_row(name: str, rate: Estimate) -> list[Cell]:
    return [name, cells.percent(rate.value, 2), percent_span(rate.ci)]
