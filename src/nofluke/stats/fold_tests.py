"""Tests on two models' scores by fold or by seed.

Each takes `fallback`, the standard error to use if the differences do not vary at all.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from nofluke.stats import signed_rank as ranks
from nofluke.stats.arrays import Floats, Interval
from nofluke.stats.evidence import Evidence, Student, t_evidence
from nofluke.stats.rounding import LAST_DIGITS, merge_ties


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
    half_width = math.sqrt(room) if room >= 0 else math.nan
    return (mean - half_width, mean + half_width)


def signed_rank(differences: Floats) -> Evidence:
    """Wilcoxon's test, with the Hodges-Lehmann estimate and its interval."""
    found, shift = ranks.signed_rank(differences), ranks.shift_estimate(differences)
    interval = partial(_shift_interval, differences)
    return Evidence(shift, found.statistic, found.p_value, None, interval, signed=False)


def _shift_interval(differences: Floats, alpha: float) -> Interval:
    """Ties can shrink it to a point, which would claim a certainty that ranks cannot give."""
    low, high = ranks.shift_interval(differences, alpha)
    return (-math.inf, math.inf) if low == high == 0 else (low, high)


def _varies(error: float, differences: Floats) -> bool:
    return error > LAST_DIGITS * float(np.abs(differences).max())


def welch(first: Floats, second: Floats, *, fallback: float = 0.0) -> Evidence:
    """Welch's test of two independent samples, which may differ in size and variance."""
    first, second = np.split(merge_ties(np.r_[first, second]), [len(first)])
    means = merge_ties([first.mean(), second.mean()])
    sizes, difference = np.array([len(first), len(second)]), float(means[0] - means[1])
    if np.ptp(first) == np.ptp(second) == 0:
        return t_evidence(difference, fallback, int(sizes.min()) - 1)
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / sizes
    df = 1 / float((np.square(variances / variances.sum()) / (sizes - 1)).sum())
    return t_evidence(difference, math.sqrt(variances.sum()), df)
