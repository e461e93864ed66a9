"""What a hypothesis test returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Outcome:
    """A test's statistic and p-value. `df` is a pair for an F test, and None where none applies."""

    statistic: float
    p_value: float
    df: float | tuple[float, float] | None = None
