"""Wilcoxon's signed-rank test, exact with ties and zeros, and the shift that it estimates."""

import math
from bisect import bisect_left
from functools import lru_cache

import numpy as np
from scipy import special, stats

from nofluke.stats.arrays import Floats, Interval
from nofluke.stats.outcome import Outcome
from nofluke.stats.rounding import merge_ties

_MOST_EXACT = 100


def signed_rank(differences: Floats) -> Outcome:
    """Two-sided. The statistic is the rank sum of the positive differences.

    Zeros take part in the ranking and are then left out, as Pratt (1959) proposed.
    """
    positive, negative, p_value = _test(differences)
    return Outcome(positive, 1.0 if positive == negative else p_value)


def shift_estimate(differences: Floats) -> float:
    """Hodges and Lehmann's estimate: the median of the means of every two differences."""
    return float(np.median(_pair_means(differences)))


def shift_interval(differences: Floats, alpha: float = 0.05) -> Interval:
    """The shifts that the test does not reject. Too few differences leave it unbounded."""
    return (_lowest_shift(differences, alpha), -_lowest_shift(-differences, alpha) + 0.0)


def _test(differences: Floats) -> tuple[float, float, float]:
    ranks = stats.rankdata(merge_ties(np.abs(differences)))
    positive, negative = float(ranks[differences > 0].sum()), float(ranks[differences < 0].sum())
    ranks = ranks[differences != 0]
    if len(ranks) > _MOST_EXACT:
        tail = special.ndtr(-abs(positive - negative) / math.sqrt(ranks @ ranks))
    else:
        doubled = tuple(sorted((2 * ranks).astype(int).tolist()))
        tail = _null_distribution(doubled)[round(2 * min(positive, negative))]
    return positive, negative, min(2 * float(tail), 1.0)


@lru_cache(maxsize=64)
def _null_distribution(weights: tuple[int, ...]) -> Floats:
    """The chance that a random subset of `weights` sums to at most 0, 1, 2, ..."""
    ways = np.zeros(sum(weights) + 1)
    ways[0], length = 1, 1
    for weight in weights:
        ways[weight : weight + length] += ways[:length].copy()
        length += weight
    return np.asarray(np.ldexp(ways.cumsum(), -len(weights)))


def _pair_means(differences: Floats) -> Floats:
    first, second = np.triu_indices(len(differences))
    return (differences[first] + differences[second]) / 2


def _lowest_shift(differences: Floats, alpha: float) -> float:
    # The test changes only where the shift passes a pair mean, so try one shift in each gap.
    means = np.unique(merge_ties(_pair_means(differences), _pair_means(np.abs(differences))))
    below = means[0] - (np.abs(means).max() or 1)
    trials = np.append(below, (means[:-1] + means[1:]) / 2)

    def plausible(position: int) -> bool:
        positive, negative, p_value = _test(differences - trials[position])
        return positive <= negative or p_value >= alpha

    first = bisect_left(range(len(trials)), True, key=plausible)
    return float(means[first - 1]) if first else -math.inf
