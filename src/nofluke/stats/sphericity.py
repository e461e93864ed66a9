"""Whether all contrasts between repeated measures vary alike, and what to do if not.

`scatter` is the matrix of sums of products of the residuals of orthonormal contrasts.
"""

import math

import numpy as np
from scipy import special

from nofluke.stats.arrays import Floats
from nofluke.stats.outcome import Outcome


def greenhouse_geisser(scatter: Floats) -> float:
    """The epsilon by which both degrees of freedom shrink."""
    if not np.trace(scatter):
        return 1.0
    return min(float(1 / (len(scatter) * np.square(scatter / np.trace(scatter)).sum())), 1.0)


def mauchly(scatter: Floats, df: int) -> Outcome:
    """Mauchly's W, with the second-order approximation to its p-value.

    It is undefined when there are fewer residual degrees of freedom than contrasts.
    """
    size = len(scatter)
    degrees = size * (size + 1) // 2 - 1
    if size == 1:
        return Outcome(1.0, 1.0, 0)
    if df < size or not np.trace(scatter):
        return Outcome(math.nan, math.nan, degrees)
    sign, log_w = np.linalg.slogdet(scatter / (np.trace(scatter) / size))
    if sign <= 0:
        return Outcome(0.0, 0.0, degrees)
    effective = df - (2 * size**2 + size + 2) / (6 * size)
    second = (size + 2) * (size - 1) * (size - 2) * (2 * size**3 + 6 * size**2 + 3 * size + 2)
    plain, further = special.chdtrc([degrees, degrees + 4], max(-effective * log_w, 0))
    p_value = plain + second / (288 * (size * effective) ** 2) * (further - plain)
    return Outcome(math.exp(log_w), min(float(p_value), 1.0), degrees)
