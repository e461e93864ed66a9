"""A drift check as a table."""

from nofluke.report.blocks import Answer, Block, Grid, Warnings
from nofluke.spam.checking.result import DriftCheck
from nofluke.spam.training.view import percent_span, rate_row


def blocks(check: DriftCheck) -> list[Block]:
    rows = []
    if check.ham:
        expected = percent_span(check.expected_false_positive_rate_ci)
        rows.append([*rate_row("Good mail lost", check.false_positive_rate), expected])
    if check.spam:
        expected = percent_span(check.expected_recall_ci)
        rows.append([*rate_row("Spam caught", check.recall), expected])
    title = f"On {check.ham:,} ham and {check.spam:,} spam, at the threshold {check.threshold:.3f}"
    note = "This holds only if you gave all mail of a period, not just the filter's mistakes."
    grid = Grid(title, ("Measure", "Now", "95% interval", "In training"), rows, note)
    return [Answer(check.answer), grid, Warnings(check.warnings)]
