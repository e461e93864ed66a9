"""Friedman's test of models ranked on many data sets, and Nemenyi's critical difference."""

import math

import numpy as np
from scipy import special, stats

from nofluke.stats.arrays import Floats
from nofluke.stats.outcome import Outcome
from nofluke.stats.rounding import merge_ties


def rank_rows(scores: Floats) -> Floats:
    """Rank 1 for each row's highest score. Scores equal but for rounding error share a rank."""
    return np.asarray(stats.rankdata(-merge_ties(scores), axis=1), dtype=float)


def friedman(ranks: Floats) -> Outcome:
    """The chi-square form, corrected for ties. `ranks` has a row a data set."""
    df = ranks.shape[1] - 1
    between, total = _sums_of_squares(ranks)
    statistic = len(ranks) * df * between / total if total else 0.0
    return Outcome(statistic, float(special.chdtrc(df, statistic)), df)


def iman_davenport(ranks: Floats) -> Outcome:
    """The F form, which is less conservative."""
    df = (ranks.shape[1] - 1, (ranks.shape[1] - 1) * (len(ranks) - 1))
    between, total = _sums_of_squares(ranks)
    if between == 0:
        return Outcome(0.0, 1.0, df)
    if (ranks == ranks[0]).all():
        # F is infinite. The exact p is the chance that every data set repeats the first's order.
        ties = np.unique(ranks[0], return_counts=True)[1]
        log_orders = special.gammaln(ranks.shape[1] + 1) - special.gammaln(ties + 1).sum()
        return Outcome(math.inf, math.exp(-(len(ranks) - 1) * log_orders), df)
    statistic = (len(ranks) - 1) * between / (total - between)
    return Outcome(statistic, float(special.fdtrc(*df, statistic)), df)


def critical_difference(data_sets: int, models: int, alpha: float) -> float:
    """The gap in mean rank past which Nemenyi's test calls two models different."""
    quantile = float(stats.studentized_range.isf(alpha, models, math.inf))
    return quantile * math.sqrt(models * (models + 1) / (12 * data_sets))


def _sums_of_squares(ranks: Floats) -> tuple[float, float]:
    centred = ranks - (ranks.shape[1] + 1) / 2
    return float(np.square(centred.sum(axis=0)).sum() / len(ranks)), float(np.square(centred).sum())
