"""How much data would settle an inconclusive test."""

import math
from bisect import bisect_left

from scipy import special

from nofluke.inference.sample_size import OUT_OF_REACH, POWER
from nofluke.stats.arrays import Ints
from nofluke.stats.outcome import Outcome


def units_needed(test: Outcome, sizes: Ints, residual_df: int, alpha: float) -> int | None:
    """The size of equal groups at which an effect as large as it looks is found with `POWER`.

    `sizes` are today's. None if it takes over `OUT_OF_REACH` times as many.
    """
    if not isinstance(test.df, tuple) or not math.isfinite(test.statistic):
        return None
    # Unequal groups show an effect only as well as equal ones of their harmonic mean.
    (df1, df2), replicates = test.df, round(float(1 / (1 / sizes).mean()), 9)
    equal_df = residual_df - (sizes.sum() - replicates * len(sizes))

    def is_enough(size: int) -> bool:
        df = df2 * (1 + (size - replicates) * len(sizes) / max(equal_df, 1))
        noncentrality = df1 * test.statistic * size / replicates
        critical = special.fdtri(df1, df, 1 - alpha)
        # Far in the tail this is undefined, and the power is then full.
        return not special.ncfdtr(df1, df, noncentrality, critical) > 1 - POWER

    candidates = range(math.floor(replicates) + 1, math.ceil(OUT_OF_REACH * replicates))
    found = bisect_left(candidates, True, key=is_enough)
    return candidates[found] if found < len(candidates) else None
