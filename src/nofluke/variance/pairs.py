"""Comparisons of a factor's levels, two at a time."""

import math
from collections.abc import Sequence

import numpy as np

from nofluke.stats.group_pairs import Differences
from nofluke.variance.design import TermTests, verdict_of
from nofluke.variance.observations import Factor
from nofluke.variance.result import GroupPair

_MOST_LEVELS = 200


def name_pairs(factor: Factor, found: Differences, alpha: float) -> tuple[GroupPair, ...]:
    names = [(a, b) for i, a in enumerate(factor.levels) for b in factor.levels[i + 1 :]]
    pairs = []
    for (a, b), row in zip(names, np.transpose(found).tolist(), strict=True):
        difference, half_width, *test = row
        ci = None if math.isnan(half_width) else (difference - half_width, difference + half_width)
        statistic, df, p_value, p_adjusted = test
        verdict = verdict_of(p_adjusted, alpha)
        pairs.append(
            GroupPair(
                factor.name, a, b, difference, ci, statistic, df, p_value, p_adjusted, verdict
            )
        )
    return tuple(pairs)


def pairable(factors: Sequence[Factor], found: TermTests) -> list[int]:
    """The positions of the factors with few enough levels to list their pairs."""
    found.warnings += [
        f"{factor.name!r} has {len(factor.levels):,} levels, too many to compare in pairs."
        for factor in factors
        if len(factor.levels) > _MOST_LEVELS
    ]
    return [i for i, factor in enumerate(factors) if len(factor.levels) <= _MOST_LEVELS]
