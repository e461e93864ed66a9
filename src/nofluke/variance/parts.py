"""The pieces that every design builds its result from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypedDict

import numpy as np
from scipy import special

from nofluke.stats import explained_share
from nofluke.stats.arrays import Floats
from nofluke.stats.group_pairs import Differences
from nofluke.stats.outcome import Outcome
from nofluke.variance.assumptions import Checks
from nofluke.variance.result import Correction, GroupPair, Source, Test, Verdict
from nofluke.variance.sample import Factor

RESIDUAL = "Residual"
MOST_PAIRED_LEVELS = 200
# A sum of squares this far below the total is rounding error.
_ROUNDING = 1e-26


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


@dataclass
class Findings:
    """What a design found. `tests` and `error_df` go with the tested rows of `table`, in order."""

    table: list[Source] = field(default_factory=list)
    error_df: list[int] = field(default_factory=list)
    tests: list[tuple[Test, Outcome]] = field(default_factory=list)
    reason: str = ""
    extras: Extras = field(default_factory=Extras)
    leading_pairs: list[tuple[str, tuple[GroupPair, ...]]] = field(default_factory=list)
    method: list[tuple[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add_term(self, term: str, df: int, ss: float, error: Source, alpha: float) -> Outcome:
        """Add a row tested against `error`, and return its classic F test."""
        ms, degrees = ss / df, (df, error.df)
        f = ms / error.ms if error.ms else math.inf if ms else math.nan
        p_value = float(special.fdtrc(*degrees, f))
        self.error_df.append(error.df)
        self.table.append(
            Source(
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


class Design(Protocol):
    """A layout of factors. Its methods take the response, since a transform may change it."""

    cells: Factor

    def residuals(self, values: Floats) -> Floats: ...

    def check(self, values: Floats) -> Checks: ...

    def analyse(self, values: Floats, checks: Checks) -> Findings: ...


def total_squares(values: Floats) -> float:
    return float(np.square(values - values.mean()).sum())


def squares_of(parts: Floats, total: float) -> float:
    """The sum of squares, with rounding error taken as the zero that it stands for."""
    squares = float(np.square(parts).sum())
    return squares if squares > _ROUNDING * total else 0.0


def error_row(term: str, df: int, ss: float) -> Source:
    return Source(term, df, ss, ss / df)


def verdict_of(p_value: float, alpha: float) -> Verdict:
    return "differ" if p_value < alpha else "inconclusive"


def name_pairs(factor: Factor, found: Differences, alpha: float) -> tuple[GroupPair, ...]:
    names = [(a, b) for i, a in enumerate(factor.levels) for b in factor.levels[i + 1 :]]
    pairs = []
    for (a, b), row in zip(names, np.transpose(found).tolist(), strict=True):
        difference, reach, *test = row
        ci = None if math.isnan(reach) else (difference - reach, difference + reach)
        statistic, df, p_value, p_adjusted = test
        verdict = verdict_of(p_adjusted, alpha)
        pairs.append(
            GroupPair(
                factor.name, a, b, difference, ci, statistic, df, p_value, p_adjusted, verdict
            )
        )
    return tuple(pairs)


def pairable(factors: Sequence[Factor], findings: Findings) -> list[int]:
    """The positions of the factors with few enough levels to list their pairs."""
    findings.warnings += [
        f"{factor.name!r} has {len(factor.levels):,} levels, too many to compare in pairs."
        for factor in factors
        if len(factor.levels) > MOST_PAIRED_LEVELS
    ]
    return [i for i, factor in enumerate(factors) if len(factor.levels) <= MOST_PAIRED_LEVELS]
