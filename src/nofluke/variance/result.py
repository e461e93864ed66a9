"""What an ANOVA returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from nofluke.errors import InputError, listing
from nofluke.report.blocks import Block
from nofluke.report.result import Result
from nofluke.stats.arrays import Floats, Interval
from nofluke.stats.outcome import Outcome

Verdict = Literal["differ", "inconclusive"]
Test = Literal["classic", "welch-skew", "brown-forsythe", "box", "greenhouse-geisser"]


@dataclass(frozen=True)
class Source:
    """A row of the ANOVA table. `ci` is for the share of variance that the term explains."""

    term: str
    df: int
    ss: float
    ms: float
    statistic: float | None = None
    p_value: float | None = None
    f_critical: float | None = None
    eta_squared: float | None = None
    omega_squared: float | None = None
    ci: Interval | None = None


@dataclass(frozen=True)
class Conclusion:
    """The test that a term's verdict rests on. `p_adjusted` is Holm's, over the terms."""

    term: str
    test: Test
    statistic: float
    df: float | tuple[float, float] | None
    p_value: float
    p_adjusted: float
    verdict: Verdict


@dataclass(frozen=True)
class Group:
    """A group, or with several factors a cell. `ci` is for its mean, from its own spread."""

    name: str
    rows: int
    mean: float
    sd: float
    ci: Interval
    shapiro: Outcome


@dataclass(frozen=True)
class GroupPair:
    """Level `a` less level `b` of a factor. `ci` agrees with `p_value`."""

    factor: str
    a: str
    b: str
    difference: float
    ci: Interval | None
    statistic: float
    df: float
    p_value: float
    p_adjusted: float
    verdict: Verdict

    def _turned(self) -> "GroupPair":
        ci = self.ci and (-self.ci[1], -self.ci[0])
        return replace(
            self, a=self.b, b=self.a, difference=-self.difference, ci=ci, statistic=-self.statistic
        )


@dataclass(frozen=True)
class Assumption:
    """`holds` is None where the data cannot tell."""

    name: str
    holds: bool | None
    reading: str


@dataclass(frozen=True)
class Correction:
    """An F test whose degrees of freedom were multiplied by `epsilon`."""

    epsilon: float
    statistic: float
    df: tuple[float, float]
    p_value: float


@dataclass(frozen=True)
class Transform:
    """What was done to the response, and how the assumptions stood before."""

    name: str
    power: float
    before: tuple[Assumption, ...]


@dataclass(frozen=True)
class Drawing:
    """The numbers behind the charts."""

    samples: Sequence[Floats]
    fitted: Floats
    residuals: Floats
    error_df: Sequence[int]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class AnovaResult(Result):
    """An ANOVA. Tests that do not apply to its design are None, and such lists are empty."""

    _title = "Analysis of variance"

    answer: str
    reason: str
    p_value: float | None
    verdict: Verdict | None
    conclusions: tuple[Conclusion, ...]
    response: str
    factors: tuple[str, ...]
    subject: str | None
    rows: int
    alpha: float
    ss_type: int
    table: tuple[Source, ...]
    total: Source
    f_critical: float | None
    groups: tuple[Group, ...]
    assumptions: tuple[Assumption, ...]
    shapiro: Outcome
    skewness: float
    kurtosis: float
    bartlett: Outcome | None
    levene: Outcome | None
    variance_ratio: float | None
    serial_correlation: Outcome | None
    welch: Outcome | None = None
    kruskal: Outcome | None = None
    permutation: Outcome | None = None
    mauchly: Outcome | None = None
    greenhouse_geisser: Correction | None = None
    friedman: Outcome | None = None
    tukey: tuple[GroupPair, ...] = ()
    games_howell: tuple[GroupPair, ...] = ()
    dunn: tuple[GroupPair, ...] = ()
    paired: tuple[GroupPair, ...] = ()
    transform: Transform | None = None
    _drawing: Drawing
    _leading_pairs: tuple[tuple[str, tuple[GroupPair, ...]], ...] = ()
    _method: tuple[tuple[str, str], ...] = ()

    def pair(self, a: object, b: object) -> GroupPair:
        """Level `a` less level `b`, by the pairwise test that suits the conclusion's."""
        pairs = [pair for _, listed in self._leading_pairs for pair in listed]
        found = [pair for pair in pairs if {pair.a, pair.b} == {str(a), str(b)}]
        if len(found) > 1:
            factors = listing(pair.factor for pair in found)
            raise InputError(f"{a!r} and {b!r} are levels of {factors}; read the lists of pairs.")
        if not found:
            levels = dict.fromkeys(name for pair in pairs for name in (pair.a, pair.b))
            raise InputError(f"There is no pair {a!r}, {b!r}. The levels are {listing(levels)}.")
        return found[0] if found[0].a == str(a) else found[0]._turned()

    def _blocks(self) -> Sequence[Block]:
        from nofluke.variance.view import blocks

        return blocks(self)
