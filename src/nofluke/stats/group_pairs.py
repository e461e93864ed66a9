"""Which groups differ: every pair, corrected for the number of pairs.

Pairs come in the order of `numpy.triu_indices`, each as the first group less the second.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from nofluke.stats.arrays import Floats
from nofluke.stats.group_tests import variances
from nofluke.stats.moments import Moments
from nofluke.stats.multiplicity import adjust
from nofluke.stats.studentized_range import range_quantile, range_tail


class Differences(NamedTuple):
    """`half_width` is that of the interval that agrees with `p_value`; NaN if none exists."""

    difference: Floats
    half_width: Floats
    statistic: Floats
    df: Floats
    p_value: Floats
    p_adjusted: Floats


def _gaps(means: Floats) -> Floats:
    first, second = np.triu_indices(len(means), 1)
    return np.asarray(means[first] - means[second])


def _pair_sums(values: Floats) -> Floats:
    first, second = np.triu_indices(len(values), 1)
    return np.asarray(values[first] + values[second])


@np.errstate(divide="ignore", invalid="ignore")
def by_range(means: Floats, variance: Floats, df: Floats, alpha: float) -> Differences:
    """Studentized range tests of differences whose variances are estimated on `df`."""
    difference, unit = _gaps(means), np.sqrt(variance / 2)
    q = difference / unit
    p_value = range_tail(np.abs(q), len(means), df)
    half_width = range_quantile(alpha, len(means), df) * unit
    return Differences(difference, half_width, q, df, p_value, p_value)


def tukey(groups: Moments, alpha: float) -> Differences:
    """With the pooled variance, and Kramer's allowance for unequal sizes."""
    df = (groups.count - 1).sum()
    variance = groups.squares.sum() / df * _pair_sums(1 / groups.count)
    return by_range(groups.relative_means(), variance, np.full(len(variance), df), alpha)


@np.errstate(divide="ignore", invalid="ignore")
def games_howell(groups: Moments, alpha: float) -> Differences:
    """With each pair's own variances, on Satterthwaite's degrees of freedom."""
    of_means = variances(groups) / groups.count
    shares = of_means / np.nanmax(of_means)
    df = _pair_sums(shares) ** 2 / _pair_sums(shares**2 / (groups.count - 1))
    return by_range(groups.relative_means(), _pair_sums(of_means), df, alpha)


def dunn(groups: Sequence[Floats]) -> Differences:
    """Differences of mean ranks, corrected for ties, with Holm's adjustment."""
    sizes = np.array([len(values) for values in groups])
    ranks = stats.rankdata(np.concatenate(groups))
    difference = _gaps(np.add.reduceat(ranks, np.cumsum(sizes) - sizes) / sizes)
    z = difference / np.sqrt(ranks.var(ddof=1) * _pair_sums(1 / sizes))
    p_value, nothing = 2 * special.ndtr(-np.abs(z)), np.full(len(z), np.nan)
    return Differences(difference, nothing, z, nothing, p_value, adjust(p_value))


@np.errstate(divide="ignore", invalid="ignore")
def paired(table: Floats, alpha: float) -> Differences:
    """Paired t tests between the columns, with Holm's adjustment."""
    columns = zip(*np.triu_indices(table.shape[1], 1), strict=True)
    steps = (table[:, first] - table[:, second] for first, second in columns)
    difference, spread = np.array([(step.mean(), step.std(ddof=1)) for step in steps]).T
    error, df = spread / np.sqrt(len(table)), np.full(len(spread), len(table) - 1.0)
    t = difference / error
    p_value, half_width = 2 * special.stdtr(df, -np.abs(t)), -special.stdtrit(df, alpha / 2) * error
    return Differences(difference, half_width, t, df, p_value, adjust(p_value))
