"""Adjust p-values for the number of tests."""

import numpy as np
from numpy.typing import ArrayLike

from nofluke.errors import require_choice
from nofluke.stats.arrays import Floats

CORRECTIONS = {
    "holm": "Holm",
    "bonferroni": "Bonferroni",
    "bh": "Benjamini-Hochberg",
    "none": "no correction",
}


def adjust(p_values: ArrayLike, correction: str = "holm") -> Floats:
    """Adjusted p-values, in the order given. An undefined p stays so and is not counted."""
    require_choice("correction", correction, CORRECTIONS)
    adjusted = np.array(p_values, dtype=float)
    count = int(np.count_nonzero(~np.isnan(adjusted)))
    order = np.argsort(adjusted, kind="stable")[:count]
    rising, ranks = adjusted[order], np.arange(1, count + 1)
    if correction == "holm":
        rising = np.maximum.accumulate(rising * ranks[::-1])
    elif correction == "bonferroni":
        rising = rising * count
    elif correction == "bh":
        rising = np.minimum.accumulate((rising * (count / ranks))[::-1])[::-1]
    adjusted[order] = np.minimum(rising, 1)
    return adjusted
