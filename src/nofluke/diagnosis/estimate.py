"""A number with its interval."""

from dataclasses import dataclass

from nofluke.report import cells
from nofluke.stats.arrays import Interval


@dataclass(frozen=True)
class Estimate:
    """A value and its interval."""

    value: float
    ci: Interval


def with_interval(value: float, ci: Interval, *, signed: bool = False) -> str:
    """'0.812 (0.790 to 0.833)'."""
    return f"{cells.number(value, signed=signed).text} ({cells.span(ci, signed=signed).text})"


def interval_name(alpha: float) -> str:
    return f"{100 * (1 - alpha):.6g}% interval"
