"""Warnings where the scores strain the test that is made of them."""

from collections.abc import Iterator

import numpy as np

from nofluke.comparison.eval_inputs.evals import Evals
from nofluke.comparison.eval_inputs.grades import MOST_GRADES
from nofluke.comparison.evals.question import EvalQuestion
from nofluke.comparison.evals.scoring import ScoredItems
from nofluke.errors import listing
from nofluke.inference.eval_items import Benchmark, skewness_of_mean
from nofluke.inference.registry import ITEM_MCNEMAR, SEQUENTIAL
from nofluke.inference.scores import Scores

_FEW_UNITS = 20
_FEW_SEEDS = 5
# Cochran's rule: a mean of n scores is near normal if n is over 25 times their squared skewness.
_MOST_SKEWNESS = 0.2
# Tasks whose typical scores differ by this factor were not put on one scale.
_OTHER_SCALE = 100


def cautions(evals: Evals, question: EvalQuestion, scored: ScoredItems) -> Iterator[str]:
    if evals.lower_is_better not in (None, question.lower_is_better):
        declared = "lower" if evals.lower_is_better else "higher"
        yield f"The logs say that {declared} is better, but you asked for the opposite."
    yield from _about_normality(scored)
    yield from _about_repeats(evals, scored.design)
    if evals.items_are_tasks:
        yield from _about_scales(evals)
    if scored.test is SEQUENTIAL and (by := evals.segments) is not None:
        changes = np.count_nonzero(np.diff(by.codes))
        if 0 < changes < len(by.names):
            yield (
                "The items come one task after another. A sequential test needs them in random "
                "order, so stop early only if every task has had its share."
            )


def _about_normality(scored: ScoredItems) -> Iterator[str]:
    design = scored.design
    if design.fixed or scored.test in (ITEM_MCNEMAR, SEQUENTIAL):
        return
    if design.effective_units < _FEW_UNITS - 0.5:
        noun = "items" if design.groups is None else "equally large groups"
        yield (
            f"The scores rest on about {design.effective_units:.0f} {noun}. With so few, intervals "
            "are only approximate."
        )
    if skewed := [name for name, own in scored.scores.items() if _has_a_long_tail(own, design)]:
        yield (
            f"The scores of {listing(skewed, 3)} have a long tail for so few items, and still more "
            "extreme ones may be missing, so the intervals may be too narrow. Score more items, or "
            "compare the scores' logarithms."
        )


def _has_a_long_tail(scores: Scores, design: Benchmark) -> bool:
    """Rates, and a few grades, are on a scale with two ends."""
    if design.lowest is not None or len(np.unique(scores.row_values)) <= MOST_GRADES:
        return False
    return abs(skewness_of_mean(scores, design)) > _MOST_SKEWNESS


def _about_repeats(evals: Evals, design: Benchmark) -> Iterator[str]:
    counts = {name: np.isfinite(own).sum(axis=1) for name, own in evals.scores.items()}
    runs = {name: own + evals.unscored[name] for name, own in counts.items()}
    if uneven := [name for name, own in runs.items() if np.ptp(own)]:
        own = runs[uneven[0]]
        yield (
            f"Some items have fewer scores than others in {listing(uneven, 3)}: "
            f"{listing(evals.items[own < own.max()], 5)}. Each item gets the mean of those that it "
            "has, so repeats that failed or were retried can flatter a model."
        )
    if design.from_seeds:
        most = {name: own.max() for name, own in counts.items()}
        if lone := [name for name in most if most[name] == 1]:
            yield f"With one seed of {listing(lone, 5)}, the test takes it not to vary by seed."
        if (fewest := min((n for n in most.values() if n > 1), default=_FEW_SEEDS)) < _FEW_SEEDS:
            yield f"With only {fewest} seeds, the spread between runs is barely known."


def _about_scales(evals: Evals) -> Iterator[str]:
    sizes = np.nanmedian(np.abs(np.hstack(list(evals.scores.values()))), axis=1)
    low, high = np.quantile(sizes, [0.1, 0.9])
    if 0 < _OTHER_SCALE * low < high and high > _OTHER_SCALE:
        yield (
            f"The tasks' scores are on different scales, from about {low:.3g} to {high:,.0f}, "
            "so the scale decides which tasks count. Normalise each task first, such as by "
            "a random and a human player's scores, or use nofluke rank."
        )
