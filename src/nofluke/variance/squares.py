"""Sums of squares."""

import numpy as np

from nofluke.stats.arrays import Floats

# A sum of squares this far below the total is rounding error.
_ROUNDING = 1e-26


def total_squares(values: Floats) -> float:
    return float(np.square(values - values.mean()).sum())


def sum_of_squares(parts: Floats, total: float) -> float:
    """The sum of squares, with rounding error taken as the zero that it stands for."""
    squares = float(np.square(parts).sum())
    return squares if squares > _ROUNDING * total else 0.0
