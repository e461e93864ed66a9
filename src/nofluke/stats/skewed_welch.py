"""Welch's ANOVA with a p-value that allows for skew.

A small sample from a skewed population often misses the long tail. Its mean and its variance are
then both too small, and Welch's test trusts the wrong mean. Here the statistic's null distribution
is simulated from shifted lognormal groups with the sizes, variances and skew that were seen.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import integrate, special

from nofluke.stats.arrays import Floats
from nofluke.stats.group_tests import (
    batches,
    f_outcome,
    moments_of,
    moments_of_draws,
    shape_of,
    variances,
)
from nofluke.stats.moments import Moments, welch_f
from nofluke.stats.outcome import Outcome

# A larger group is simulated at this size, with its skew scaled to give its mean the same skew.
_SIMULATED_ROWS = 100
_OWN_SKEW_FROM = 8
_PRIOR_ROWS = 5
# Below this skewness of every group's mean, Welch's own p-value is as good as a simulated one.
_HARMLESS_SKEW = 0.02


def skewed_welch(groups: Sequence[Floats], draws: int, rng: np.random.Generator) -> Outcome:
    """Welch's F, with the larger of his p-value and the simulated one."""
    seen = moments_of(groups)
    plain = f_outcome(welch_f(seen))
    sizes = np.minimum(seen.count, _SIMULATED_ROWS).astype(np.int64)
    sigma = _lognormal_shapes(groups)
    if (np.abs(_skewness(sigma)) / np.sqrt(sizes) < _HARMLESS_SKEW).all():
        return plain
    sigma = np.repeat(np.where(np.abs(sigma) < 1e-3, 1e-3, sigma), sizes)[:, None]
    unit = np.sign(sigma) / np.sqrt(np.expm1(sigma**2))
    scale = variances(seen) * sizes / seen.count
    scale = (scale / scale.max())[:, None]
    as_large = 0
    for size in batches(draws, len(sigma)):
        values = unit * np.expm1(sigma * (rng.standard_normal((len(sigma), size)) - sigma / 2))
        drawn = moments_of_draws(values, sizes)
        scaled = Moments(
            drawn.count, drawn.anchor, drawn.offset * scale**0.5, drawn.squares * scale
        )
        as_large += int(np.count_nonzero(~(welch_f(scaled).statistic < plain.statistic)))
    return Outcome(plain.statistic, max(plain.p_value, (as_large + 1) / (draws + 1)), plain.df)


def _skewness(sigma: Floats) -> Floats:
    return np.asarray(np.sign(sigma) * (np.exp(sigma**2) + 2) * np.sqrt(np.expm1(sigma**2)))


@cache
def _shape_table() -> tuple[Floats, Floats]:
    """Values of the lognormal's sigma, and its L-skewness at each."""
    half = np.linspace(0, 1, 401)
    area = integrate.cumulative_trapezoid(special.erf(half / 3**0.5) * np.exp(-(half**2)), half)
    return 2 * half, np.r_[0, 6 / np.sqrt(np.pi) * area / special.erf(half[1:])]


def _l_skewness(values: Floats) -> float:
    """Unlike the usual skewness, it is nearly unbiased in a small sample."""
    if len(values) < 3:
        return 0.0
    rising, below = np.sort(values - values.mean()), np.arange(len(values))
    one = below / (len(values) - 1)
    two = one * (below - 1) / (len(values) - 2)
    return float((6 * two - 6 * one + 1) @ rising / ((2 * one - 1) @ rising))


def _lognormal_shapes(groups: Sequence[Floats]) -> Floats:
    """A sigma for each group, negative for a long left tail.

    The sample that causes a false alarm is the one that hides its skew, so a small group takes
    the skew of all the groups together wherever that is stronger than its own.
    """
    sigmas, l_skews = _shape_table()
    sizes = np.array([len(values) for values in groups])
    own = np.array([_l_skewness(values) for values in groups])
    shared = own @ (sizes - 2) / ((sizes - 2).sum() + _PRIOR_ROWS)
    chosen = np.where((sizes >= _OWN_SKEW_FROM) & (np.abs(own) > abs(shared)), own, shared)
    sigma: Floats = np.sign(chosen) * np.interp(np.abs(chosen), l_skews, sigmas)
    for group in np.flatnonzero(sizes > _SIMULATED_ROWS).tolist():
        skew = shape_of(groups[group])[0] * np.sqrt(_SIMULATED_ROWS / sizes[group])
        sigma[group] = np.sign(skew) * np.interp(abs(skew), _skewness(sigmas), sigmas)
    return sigma
