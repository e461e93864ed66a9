"""A sign of drift that needs no labels: more scores near the threshold than in training."""

import math

BORDER = 0.25
_FEWEST_MESSAGES = 100


def is_borderline(score: float, threshold: float) -> bool:
    return abs(score - threshold) < BORDER


def drift_warning(borderline: int, messages: int, expected: float) -> str | None:
    """`expected` is the larger of the two classes' shares, so it holds for any mix of them."""
    usual = max(expected, 0.01) * messages
    if messages < _FEWEST_MESSAGES or borderline <= 1.5 * usual + 3 * math.sqrt(usual):
        return None
    return (
        f"{borderline / messages:.0%} of these messages score close to the threshold, against at "
        f"most {max(expected, 0.01):.0%} in training, so the mail may have drifted. Sort some "
        "of it, then run `nofluke spam check` and `nofluke spam learn` on it."
    )
