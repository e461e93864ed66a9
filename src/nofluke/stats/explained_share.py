"""How much of the variance a term explains, from its F. With several terms these are partial."""

import math

from scipy import optimize, special

from nofluke.stats.arrays import Interval

# Past this noncentrality the exact series is slow, and Patnaik's approximation is as good.
_EXACT_UP_TO = 1e5


def eta_squared(f: float, df1: float, df2: float) -> float:
    return 1.0 if math.isinf(f) else f * df1 / (f * df1 + df2)


def omega_squared(f: float, df1: float, df2: float) -> float:
    """Eta squared less its upward bias, and never below zero."""
    if math.isinf(f):
        return 1.0
    return 0.0 if f < 1 else (f - 1) * df1 / (f * df1 + df2 + 1)


def share_interval(f: float, df1: float, df2: float, alpha: float) -> Interval:
    """An interval for the share that both estimate, by inverting the noncentral F."""
    if math.isnan(f):
        return (math.nan, math.nan)
    if f * df1 > 1e17 * df2:
        return (1.0, 1.0)

    def below(shift: float) -> float:
        exact = float(special.ncfdtr(df1, df2, shift, f)) if shift < _EXACT_UP_TO else math.nan
        if not math.isnan(exact):
            return exact
        mean = df1 + shift
        return float(special.fdtr(mean * mean / (mean + shift), df2, f * df1 / mean))

    def end(chance: float) -> float:
        if below(0) <= chance:
            return 0.0
        high = max(f * df1, 1)
        while below(high) > chance:
            high *= 2
        shift = float(optimize.brentq(lambda at: below(at) - chance, 0, high))
        return shift / (shift + df1 + df2 + 1)

    return (end(1 - alpha / 2), end(alpha / 2))
