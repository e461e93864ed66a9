"""What every design (one-way, crossed or repeated measures) is given, and what it gives back."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypedDict

from scipy import special

from nofluke.stats import explained_share
from nofluke.stats.arrays import Floats
from nofluke.stats.outcome import Outcome
from nofluke.variance.assumptions import Checks
from nofluke.variance.observations import Factor
from nofluke.variance.result import AnovaRow, Correction, GroupPair, Test, Verdict

RESIDUAL = "Residual"


@dataclass(frozen=True)
class Options:
    alpha: float
    ss_type: int
    additive: bool
    resamples: int | None
    random_state: int


class Extras(TypedDict, total=False):
    """The fields of the result that only some designs have."""

    welch: Outcome
    kruskal: Outcome
    permutation: Outcome
    mauchly: Outcome
    greenhouse_geisser: Correction
    friedman: Outcome
    tukey: tuple[GroupPair, ...]
    games_howell: tuple[GroupPair, ...]
    dunn: tuple[GroupPair, ...]
    paired: tuple[GroupPair, ...]


class DecidingTest(NamedTuple):
    """The test that a term's verdict rests on."""

    name: Test
    outcome: Outcome


@dataclass
class TermTests:
    """The ANOVA table and the tests of its terms, as a design fills them in.

    `tests` and `error_df` go with the tested rows of `table`, in order. `main_pairs` holds the
    pairwise comparisons that suit the deciding tests, and `method` facts for the report, by name.
    """

    table: list[AnovaRow] = field(default_factory=list)
    error_df: list[int] = field(default_factory=list)
    tests: list[DecidingTest] = field(default_factory=list)
    reason: str = ""
    extras: Extras = field(default_factory=Extras)
    main_pairs: dict[str, tuple[GroupPair, ...]] = field(default_factory=dict)
    method: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def add_term(self, term: str, df: int, ss: float, error: AnovaRow, alpha: float) -> Outcome:
        """Add a row tested against `error`, and return its classic F test."""
        ms, degrees = ss / df, (df, error.df)
        f = ms / error.ms if error.ms else math.inf if ms else math.nan
        p_value = float(special.fdtrc(*degrees, f))
        self.error_df.append(error.df)
        self.table.append(
            AnovaRow(
                term,
                df,
                ss,
                ms,
                statistic=f,
                p_value=p_value,
                f_critical=float(special.fdtri(*degrees, 1 - alpha)),
                eta_squared=explained_share.eta_squared(f, *degrees),
                omega_squared=explained_share.omega_squared(f, *degrees),
                ci=explained_share.share_interval(f, *degrees, alpha),
            )
        )
        return Outcome(f, p_value, degrees)


class AnovaDesign(Protocol):
    """A layout of factors. Its methods take the response, since a transform may change it."""

    cells: Factor

    def residuals(self, values: Floats) -> Floats: ...

    def check(self, values: Floats) -> Checks: ...

    def analyse(self, values: Floats, checks: Checks) -> TermTests: ...


def error_row(term: str, df: int, ss: float) -> AnovaRow:
    return AnovaRow(term, df, ss, ss / df)


def verdict_of(p_value: float, alpha: float) -> Verdict:
    return "differ" if p_value < alpha else "inconclusive"
