"""What the curves say, in sentences."""

import math
from numbers import Real

from nofluke.core.estimate import Estimate
from nofluke.diagnosis.curves.result import (
    HORIZON,
    LearningCurve,
    MoreData,
    RowsNeeded,
    ValidationCurve,
)
from nofluke.report.cells import joined, number, with_interval

_OPENINGS = {
    "helps": "More rows would help",
    "does_not_help": "More rows would hardly help",
    "unclear": "It is unclear whether more rows would help",
}
_FITS = {
    "high_bias": "High bias",
    "high_variance": "High variance",
    "both": "High bias and high variance",
    "neither": "Neither high bias nor high variance",
}
ROWS_AND_BIAS = (
    "More rows lift the held-out score toward the training score; they do not cure high bias."
)


def spell(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def rough(rows: float) -> str:
    """Two digits are all that a forecast of rows deserves."""
    return f"{float(f'{rows:.2g}'):,.0f}"


def curve_answer(
    more_data: MoreData, gain: Estimate, margin: float, scoring: str, needed: RowsNeeded | None
) -> str:
    amount = with_interval(gain.value, gain.ci, signed=True)
    bar = "" if more_data == "helps" else f", where {margin:.2g} would count as help"
    answer = f"{_OPENINGS[more_data]}: twice the rows should change {scoring} by {amount}{bar}."
    return answer if needed is None else f"{answer} {target_sentence(needed)}"


def target_sentence(needed: RowsNeeded) -> str:
    target, (least, most) = f"The target score of {needed.score:g}", needed.ci
    if needed.reach == "out_of_reach":
        return f"{target} is out of reach, even with {HORIZON} times the rows."
    if needed.reach == "unclear":
        return f"{target} is probably out of reach, though it might take only {rough(least)} rows."
    if needed.reach == "reached":
        doubt = "" if math.isfinite(most) else ", though that is uncertain"
        return f"{target} should be reached with the rows at hand{doubt}."
    worst = f"to {rough(most)}" if math.isfinite(most) else "at best, and perhaps never"
    return f"{target} takes about {rough(needed.rows)} rows ({rough(least)} {worst})."


def fit_sentence(curve: LearningCurve) -> str:
    if curve.fit == "unknown":
        return "This scorer gives no training score, so bias and variance cannot be judged."
    last = curve.points[-1]
    seen, held_out = number(last.training_score).text, number(last.score).text
    parts = [f"{_FITS[curve.fit]}: {seen} on the training rows and {held_out} on held-out rows."]
    if curve.fit in ("high_bias", "both"):
        parts.append("It cannot fit even the rows that it saw, so add features or capacity.")
        if curve.more_data == "helps":
            parts.append(ROWS_AND_BIAS)
        if curve.target_score is None:
            parts.append("The rest may be noise that no model removes; a target score would tell.")
    if curve.fit in ("high_variance", "both"):
        remedy = "add rows or regularise" if curve.more_data == "helps" else "regularise"
        parts.append(f"It learns much that does not carry over, so {remedy}.")
    return " ".join(parts)


def trade_answer(
    matters_more: str, trade: Estimate, best: LearningCurve, weakest: LearningCurve, half: int
) -> str:
    opening = {
        "algorithm": "The algorithm matters more than the data",
        "data": "The data matter more than the algorithm",
        "unclear": "Neither the data nor the algorithm is shown to matter more",
    }[matters_more]
    return (
        f"{opening}: {best.model} on {best.points[half].rows:,} rows differs from "
        f"{weakest.model} on {weakest.points[-1].rows:,} by "
        f"{with_interval(trade.value, trade.ci, signed=True)}. For {best.model}, "
        f"{best.answer[0].lower()}{best.answer[1:]}"
    )


def validation_answer(curve: ValidationCurve) -> str:
    values = [point.value for point in curve.points]
    best = curve.points[curve._verdicts.index("best")]
    parts = [
        f"{curve.parameter}={spell(curve.best)} has the best {curve.scoring}, "
        f"{with_interval(best.score, best.ci)}, which is a little optimistic for being the best "
        f"of {len(values)}."
    ]
    others = [spell(value) for value in curve.contenders if value is not curve.best]
    if others:
        parts.append(f"Not shown to be worse: {joined(others)}.")
    elif len(values) > 1:
        parts.append("Every other value is worse.")
    numbers = [float(value) for value in values if isinstance(value, Real)]
    if len(numbers) == len(values) > 2 and curve.best in (min(numbers), max(numbers)):
        parts.append("It is at the end of the range, so try values beyond it.")
    return " ".join(parts)
