"""An explanation as tables."""

from nofluke.report import cells
from nofluke.report.blocks import Answer, Block, Grid, Text
from nofluke.spam.explaining.result import Explanation

_SHOWN = 10


def blocks(result: Explanation) -> list[Block]:
    found: list[Block] = [Answer(result.answer)]
    if result.subject:
        found.append(Text(f"Subject: {result.subject}"))
    for title, sign in (("Towards spam", 1), ("Towards good mail", -1)):
        rows = [
            (one.token, one.feature_group, cells.number(one.contribution, signed=True))
            for one in result.tokens
            if one.contribution * sign > 0
        ]
        if rows:
            note = f"And {len(rows) - _SHOWN:,} weaker." if len(rows) > _SHOWN else ""
            found.append(Grid(title, ("Word or cue", "Feature group", "Adds"), rows[:_SHOWN], note))
    totals = [*result.feature_groups.items(), ("(every message)", result.bias)]
    sums = [(name, cells.number(total, signed=True)) for name, total in totals]
    found.append(
        Grid("By feature group", ("Feature group", "Adds"), sums, "These add up to the score.")
    )
    if result.unknown_cues:
        cues = ", ".join(result.unknown_cues[: 2 * _SHOWN])
        found.append(Text(f"Also seen, but too rare in training to have a weight: {cues}."))
    return found
