"""Numbers with their intervals."""

from dataclasses import dataclass

from nofluke.stats.arrays import Interval


@dataclass(frozen=True)
class Estimate:
    """A value and its confidence interval."""

    value: float
    ci: Interval


@dataclass(frozen=True)
class ModelScore:
    """A named model's expected score and its confidence interval."""

    name: str
    score: float
    ci: Interval
