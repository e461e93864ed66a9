"""What `rank` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from nofluke.errors import InputError, require_choice
from nofluke.report.result import Result
from nofluke.stats.arrays import Interval
from nofluke.stats.outcome import Outcome


@dataclass(frozen=True, kw_only=True)
class RankedPair:
    """Model `a` against `b`. `difference` is the typical score of a minus that of b."""

    a: str
    b: str
    wins: int
    ties: int
    losses: int
    difference: float
    ci: Interval
    statistic: float
    p_value: float
    p_adjusted: float
    verdict: str
    rank_difference: float
    nemenyi_differs: bool


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Ranking(Result):
    """Models ranked over data sets, with the tests of whether they differ.

    Attributes
    ----------
    answer, warnings
        The conclusion in words, and what needs care.
    reading
        How the input was read, in one line.
    rows
        The data sets that were used.
    ranks
        Each model's mean rank, best first; 1 is best.
    best, contenders
        The leading model; and it with those that it is not shown to beat.
    friedman, iman_davenport
        The tests that all models rank alike.
    critical_difference
        Nemenyi's: mean ranks further apart than this differ.
    pairs
        Each pair's wins and losses, and Wilcoxon's signed-rank test, which gives the verdict.
    lower_is_better, alpha, correction
        As given.
    """

    _title = "Models ranked over data sets"
    rows: int
    ranks: Mapping[str, float]
    best: str
    contenders: tuple[str, ...]
    friedman: Outcome
    iman_davenport: Outcome
    critical_difference: float
    pairs: tuple[RankedPair, ...]
    lower_is_better: bool
    alpha: float
    correction: str
    reading: str

    def pair(self, a: str, b: str) -> RankedPair:
        """The comparison of `a` with `b`, in that order."""
        for name in (a, b):
            require_choice("model", name, self.ranks)
        for pair in self.pairs:
            if {pair.a, pair.b} == {a, b}:
                return pair if pair.a == a else _reversed(pair, self.rows)
        raise InputError(f"A pair needs two different models; got {a!r} twice.")


def rank_total(rows: int, ties: int) -> float:
    """The sum of the signed ranks' sizes. Tied data sets use up the lowest ranks."""
    return (rows * (rows + 1) - ties * (ties + 1)) / 2


def _reversed(pair: RankedPair, rows: int) -> RankedPair:
    return replace(
        pair,
        a=pair.b,
        b=pair.a,
        wins=pair.losses,
        losses=pair.wins,
        difference=-pair.difference,
        ci=(-pair.ci[1], -pair.ci[0]),
        statistic=rank_total(rows, pair.ties) - pair.statistic,
        verdict={"better": "worse", "worse": "better"}.get(pair.verdict, pair.verdict),
        rank_difference=-pair.rank_difference,
    )
