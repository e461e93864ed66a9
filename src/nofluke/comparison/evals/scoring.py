"""From scores by item to the core's `Scores`, and the test that suits them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nofluke.comparison.eval_inputs.evals import Evals
from nofluke.comparison.evals.question import EvalQuestion, is_binary, is_bounded
from nofluke.inference import registry
from nofluke.inference.eval_items import Benchmark
from nofluke.inference.scores import Scores
from nofluke.stats.arrays import Floats, Interval
from nofluke.stats.evidence import Evidence
from nofluke.stats.repeats import interquartile_influence, pass_at_k, repeat_variance

# Means of the same scores, summed in another order, differ by far less than this share of them.
_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class ScoredItems:
    """Each model's `Scores` on one set of items, with higher better."""

    scores: Mapping[str, Scores]
    design: Benchmark
    test: registry.ItemTest

    def evidence(self, a: str, b: str) -> Evidence:
        return self.test.evidence(self.scores[a], self.scores[b], self.design)

    def interval(self, name: str, alpha: float) -> Interval:
        return self.test.interval(self.scores[name], self.design, alpha)


def score_items(evals: Evals, question: EvalQuestion, span: Interval) -> ScoredItems:
    """`span` is the range of the scores on all items, of which these may be a segment."""
    sign = -1 if question.lower_is_better else 1
    design = Benchmark(
        _shares(evals, question),
        evals.groups,
        min(sign, 0) if is_bounded(span) else None,
        from_seeds=question.from_seeds,
        fixed=question.average == "iqm",
    )
    scores = {name: _scores(sign * own, design, question) for name, own in evals.scores.items()}
    return ScoredItems(scores, design, _choose_test(evals, question))


def item_means(scores: Floats, question: EvalQuestion) -> Floats:
    """Each item's own score, with higher better."""
    if question.pass_at is not None:
        return pass_at_k(scores, question.pass_at)
    return np.asarray(np.nanmean(-scores if question.lower_is_better else scores, axis=1))


def _shares(evals: Evals, question: EvalQuestion) -> Floats:
    """A group's size must not set its stake in a sequential test, so there groups count alike."""
    parts = evals.groups if question.sequential else None
    if question.average == "tasks" and evals.segments is not None:
        parts = evals.segments.codes
    weights = np.ones(len(evals)) if parts is None else 1 / np.bincount(parts)[parts]
    return np.asarray(weights / weights.sum())


def _scores(values: Floats, design: Benchmark, question: EvalQuestion) -> Scores:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    size, shares = max(abs(low), abs(high)), design.shares
    if question.pass_at not in (None, 1):
        values = pass_at_k(values, question.pass_at or 1)[:, None]
    elif design.fixed:
        runs = np.isfinite(values).sum(axis=1)
        values, shares = interquartile_influence(values), runs / runs.sum()
    repeated = values.shape[1] > 1
    by_item = np.nanmean(values, axis=1) if repeated else values[:, 0]
    scale = high - low or size or 1.0
    return Scores(
        np.array([np.average(by_item, weights=shares / shares.max())]),
        np.array([1]),
        by_item,
        scale,
        _ROUNDING * size,
        step=scale / design.effective_units,
        repeats=(repeat_variance(values, shares, design.groups),) if repeated else (),
    )


def _choose_test(evals: Evals, question: EvalQuestion) -> registry.ItemTest:
    if question.sequential:
        return registry.SEQUENTIAL
    if question.from_seeds:
        return registry.INTERQUARTILE_T if question.average == "iqm" else registry.CROSSED_T
    if evals.groups is not None:
        return registry.GROUP_T
    once = all(own.shape[1] == 1 for own in evals.scores.values())
    tasks = len(evals.segments.names) if evals.segments and question.average == "tasks" else 1
    return registry.ITEM_MCNEMAR if once and tasks == 1 and is_binary(evals) else registry.ITEM_T
