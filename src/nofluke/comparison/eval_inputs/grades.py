"""Scores as tools write them: numbers, truth values, words and letters."""

import math

MOST_GRADES = 12
_GRADES = {
    # Inspect's correct, partial, incorrect and no answer.
    **{"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0},
    **dict.fromkeys(["true", "yes", "pass", "passed", "correct", "success"], 1.0),
    **dict.fromkeys(["false", "no", "fail", "failed", "incorrect", "wrong", "failure"], 0.0),
}


def grade(value: object) -> float | None:
    """NaN for no score, and None for what is not one number, such as a list or another word."""
    if value is None:
        return math.nan
    if not isinstance(value, str | int | float):
        return None
    try:
        number = float(
            _GRADES.get(value.strip().lower(), value) if isinstance(value, str) else value
        )
    except (ValueError, OverflowError):
        return None
    return None if math.isinf(number) else number
