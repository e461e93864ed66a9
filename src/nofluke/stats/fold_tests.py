"""Tests on the differences of two models' fold scores.

Each takes `fallback`, the standard error to use if the differences do not vary at all.
"""

import math
from bisect import bisect_left
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from nofluke.stats.arrays import Floats, Interval
from nofluke.stats.evidence import Evidence, Student, t_evidence

_MOST_FOR_EXACT_RANKS = 50


def plain_t(differences: Floats, *, fallback: float = 0.0) -> Evidence:
    """Student's paired test. It is valid only for independent differences."""
    return corrected_t(differences, 0.0, fallback=fallback)


def corrected_t(
    differences: Floats, test_to_train: float, *, fallback: float = 0.0, mean: float | None = None
) -> Evidence:
    """Nadeau and Bengio (2003): overlapping training sets add test/train to the usual 1/J."""
    count = len(differences)
    error = math.sqrt((1 / count + test_to_train) * differences.var(ddof=1))
    centre = float(differences.mean()) if mean is None else mean
    return t_evidence(centre, error if _varies(error, differences) else fallback, count - 1)


def with_posterior(evidence: Evidence) -> Evidence:
    """Corani and Benavoli (2015): with their prior, the posterior is the corrected test's t."""
    df = evidence.df if isinstance(evidence.df, int | float) else math.inf
    return replace(evidence, beyond=Student(evidence.estimate, evidence.standard_error, df).beyond)


def halves_t(differences: Floats, *, fallback: float = 0.0) -> Evidence:
    """Dietterich (1998), for a row of two differences a repeat. It is centred on the very first."""
    error = math.sqrt(differences.var(axis=1, ddof=1).mean())
    error = error if _varies(error, differences) else fallback
    return t_evidence(differences[0, 0], error, len(differences))


def halves_f(differences: Floats, *, fallback: float = 0.0) -> Evidence:
    """Alpaydin (1999), for the same layout."""
    mean, repeats = float(differences.mean()), len(differences)
    within = float(differences.var(axis=1, ddof=1).mean())
    if not _varies(math.sqrt(within), differences):
        within = fallback**2 or math.inf
    statistic = float(np.square(differences).mean() / within)
    p_value = float(special.fdtrc(2 * repeats, repeats, statistic))
    interval = partial(_f_interval, mean, float(differences.var()), within, repeats)
    return Evidence(mean, statistic, p_value, (2 * repeats, repeats), interval, signed=False)


def _f_interval(mean: float, spread: float, within: float, repeats: int, alpha: float) -> Interval:
    """Undefined when the repeats disagree so much that every difference is rejected."""
    room = float(special.fdtri(2 * repeats, repeats, 1 - alpha)) * within - spread
    reach = math.sqrt(room) if room >= 0 else math.nan
    return (mean - reach, mean + reach)


def signed_rank(differences: Floats) -> Evidence:
    """Wilcoxon's test without the zeros, with the Hodges-Lehmann estimate and its interval."""
    # Rounding lets differences that are equal on paper tie in floating point too.
    scale = float(np.abs(differences).max()) or 1.0
    rounded = np.round(differences / scale, 10) * scale
    statistic, p_value = _signed_rank_p(rounded)
    first, second = np.triu_indices(len(rounded))
    midpoints = (rounded[first] + rounded[second]) / 2
    interval = partial(_signed_rank_interval, rounded, np.unique(midpoints))
    return Evidence(float(np.median(midpoints)), statistic, p_value, None, interval, signed=False)


def _signed_rank_p(differences: Floats) -> tuple[float, float]:
    from scipy.stats import rankdata

    signed = differences[differences != 0]
    ranks = rankdata(np.abs(signed))
    smaller = float(min(ranks[signed > 0].sum(), ranks[signed < 0].sum()))
    if len(signed) > _MOST_FOR_EXACT_RANKS:
        z = (smaller - ranks.sum() / 2) / math.sqrt(ranks @ ranks / 4)
        return smaller, float(2 * special.ndtr(z))
    # The exact distribution over all signs. Doubled ranks are whole numbers, ties included.
    chances = np.zeros(int(2 * ranks.sum()) + 1)
    chances[0] = 1
    for rank in (2 * ranks).astype(int):
        chances = (chances + np.roll(chances, rank)) / 2
    return smaller, min(1.0, float(2 * chances[: int(2 * smaller) + 1].sum()))


def _signed_rank_interval(differences: Floats, midpoints: Floats, alpha: float) -> Interval:
    """The p-value changes only at the midpoints, and falls away from their median."""

    def is_kept(shift: float) -> bool:
        return _signed_rank_p(differences - shift)[1] >= alpha

    pad = 1 + float(np.abs(midpoints).max())
    edges = np.concatenate([[-pad], midpoints, [pad]])
    gaps = (edges[1:] + edges[:-1]) / 2
    if is_kept(gaps[0]) or len(midpoints) == 1:
        return (-math.inf, math.inf)
    first, second = np.triu_indices(len(differences))
    middle = np.searchsorted(gaps, np.median(differences[first] + differences[second]) / 2)
    low = float(midpoints[bisect_left(gaps[:middle].tolist(), True, key=is_kept) - 1])
    high = float(midpoints[-bisect_left(gaps[middle:][::-1].tolist(), True, key=is_kept)])
    # Zeros are dropped at a shift of exactly zero, which can make the test differ from its
    # neighbours there. The interval must still agree with it.
    if is_kept(0.0):
        return (min(low, 0.0), max(high, 0.0))
    return (low or math.ulp(0), high or -math.ulp(0))


def _varies(error: float, differences: Floats) -> bool:
    return error > 1e-12 * float(np.abs(differences).max())
