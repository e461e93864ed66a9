"""Inference on a benchmark, where the chance is in the items and in each model's repeats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from nofluke.inference.scores import Scores
from nofluke.stats.arrays import Floats, Interval, Ints
from nofluke.stats.betting import anytime_evidence
from nofluke.stats.clusters import effective_count, variance_of_mean
from nofluke.stats.cross_validated import least_error
from nofluke.stats.evidence import Evidence, skewed_interval, t_evidence
from nofluke.stats.proportions import clopper_pearson
from nofluke.stats.repeats import RepeatVariance
from nofluke.stats.sign_flips import guarded

# The mean of this many items is smooth enough for the t-test, however few the groups.
_LARGE_GROUP = 10


@dataclass(frozen=True, eq=False)
class Benchmark:
    """The items that every model was scored on.

    Attributes
    ----------
    shares, groups
        Each item's share of the overall score; and its group, numbered from 0, if it has one.
    lowest
        Scores lie between this and one more: 0, or -1 for a negated loss. None if unbounded.
    from_seeds
        A model's repeats are seeds, each of which may move all its items at once.
    fixed
        The items are the whole population, so only the seeds vary.
    """

    shares: Floats
    groups: Ints | None
    lowest: float | None
    from_seeds: bool = False
    fixed: bool = False

    @cached_property
    def unit_shares(self) -> Floats:
        """A unit is a group, or else an item."""
        return self.by_unit(np.ones(len(self.shares)))

    @cached_property
    def effective_units(self) -> float:
        return effective_count(self.unit_shares)

    def by_unit(self, values: Floats) -> Floats:
        """Each unit's part of the weighted mean of the values."""
        parts = self.shares * values
        return parts if self.groups is None else np.asarray(np.bincount(self.groups, parts))


@dataclass(frozen=True)
class VarianceParts:
    """A score's variance, by what shrinks it: more items, more repeats, or either."""

    items: float
    repeats: float
    either: float
    df: float

    @property
    def total(self) -> float:
        return self.items + self.repeats + self.either


def variance_parts(scores: Scores, design: Benchmark) -> VarianceParts:
    """The variance between items already holds the repeats' noise, but not what a seed shares."""
    within = sum(one.within for one in scores.repeats)
    seeded = [one for one in scores.repeats if design.from_seeds and one.repeats > 1]
    shared = sum(one.shared for one in seeded)
    if design.fixed:
        terms = [(one.by_seed, one.repeats - 1.0) for one in seeded]
        return VarianceParts(0, within + shared, 0, _satterthwaite(terms))
    parts = design.by_unit(scores.row_values - scores.mean)
    between, df = variance_of_mean(parts, design.unit_shares, jackknife=design.groups is not None)
    terms = [(between, df), *((_upper_quartile(one), one.repeats - 1) for one in seeded)]
    within = min(within, between)
    return VarianceParts(between - within, shared, within, _satterthwaite(terms))


def _upper_quartile(seeds: RepeatVariance) -> float:
    """Of the variance by seed. A few seeds that agree by luck must not lend the items' df."""
    df = seeds.repeats - 1
    return seeds.by_seed * df / float(special.chdtri(df, 0.75))


def _satterthwaite(terms: Sequence[tuple[float, float]]) -> float:
    """The degrees of freedom of a sum of variances, each given with its own."""
    if not (total := sum(variance for variance, _ in terms)):
        return min((df for _, df in terms), default=1.0)
    return 1 / sum((variance / total) ** 2 / df for variance, df in terms)


def paired_t(difference: Scores, design: Benchmark) -> Evidence:
    evidence = _student(difference, design)
    if design.fixed:
        return evidence
    if len(design.shares) < _LARGE_GROUP * len(design.unit_shares):
        parts = design.by_unit(difference.row_values)
        disputed = np.flatnonzero(np.abs(parts) > difference.rounding * design.unit_shares)
        evidence = guarded(evidence, parts[disputed])
    if design.lowest is None:
        return evidence

    def interval(alpha: float) -> Interval:
        low, high = evidence.interval(alpha)
        return (max(low, -1.0), min(high, 1.0))

    return replace(evidence, interval=interval)


def _student(scores: Scores, design: Benchmark) -> Evidence:
    parts = variance_parts(scores, design)
    if (error := math.sqrt(parts.total)) <= scores.rounding:
        return t_evidence(scores.mean, least_error(scores.scale, design.effective_units), parts.df)
    return t_evidence(scores.mean, error, parts.df, 0.0 if design.fixed else scores.step)


def skewness_of_mean(scores: Scores, design: Benchmark) -> float:
    parts = design.by_unit(scores.row_values - scores.mean)
    return float(((parts / _student(scores, design).standard_error) ** 3).sum())


def score_interval(scores: Scores, design: Benchmark, alpha: float) -> Interval:
    """A bounded score gets the exact interval of as many coin flips as would vary as much."""
    if design.lowest is None:
        skewness = 0.0 if design.fixed else skewness_of_mean(scores, design)
        return skewed_interval(_student(scores, design), skewness, alpha)
    share, variance = min(max(scores.mean - design.lowest, 0), 1), variance_parts(scores, design)
    trials = design.effective_units
    if math.sqrt(variance.total) > scores.rounding:
        widening = special.stdtrit(variance.df, alpha / 2) / special.ndtri(alpha / 2)
        trials = share * (1 - share) / variance.total / widening**2
    low, high = clopper_pearson(share * trials, trials, alpha)
    return (low + design.lowest, high + design.lowest)


def exact_interval(scores: Scores, design: Benchmark, alpha: float) -> Interval:
    lowest, items = design.lowest or 0.0, len(design.shares)
    low, high = clopper_pearson(float((scores.row_values - lowest).sum()), items, alpha)
    return (low + lowest, high + lowest)


def sequential(difference: Scores, design: Benchmark) -> Evidence:
    return anytime_evidence(_unit_means(difference, design))


def sequential_interval(scores: Scores, design: Benchmark, alpha: float) -> Interval:
    middle = (design.lowest or 0.0) + 0.5
    low, high = anytime_evidence(2 * (_unit_means(scores, design) - middle)).interval(alpha)
    return (middle + low / 2, middle + high / 2)


def _unit_means(scores: Scores, design: Benchmark) -> Floats:
    if design.groups is None:
        return scores.row_values
    return design.by_unit(scores.row_values) / design.unit_shares
