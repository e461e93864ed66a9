"""Which of these already trained models is better?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from numbers import Integral

import numpy as np

from nofluke.comparison import leaderboard
from nofluke.comparison.predictions_input import Records, ScoredRows, read_rows, to_records
from nofluke.comparison.predictions_tests import (
    OWN_METRIC,
    TITLES,
    choose_test,
    effective_units,
    sample,
)
from nofluke.core.estimate import ModelScore
from nofluke.core.prediction import constant_prediction
from nofluke.core.target import Label
from nofluke.errors import InputError, listing, require_choice
from nofluke.fitting.baseline import baseline_name
from nofluke.fitting.dataset import Dataset
from nofluke.inference.scores import score_folds
from nofluke.inference.verdicts import Pair, Rules, find_pair, judge
from nofluke.metrics.catalogue import choose_metric
from nofluke.metrics.metric import Metric, Scoring
from nofluke.report.blocks import Block
from nofluke.report.result import Result
from nofluke.splitting.plan import generator
from nofluke.stats.outcome import Outcome
from nofluke.stats.paired_counts import cochran_q

_FEWEST_RESAMPLES = 100
_FEW_UNITS = 20


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PredictionComparison(Result):
    """Fitted models on one test set, best first. The null hypothesis is equal true scores."""

    _title = "Trained models compared"
    answer: str
    rows: int
    n_groups: int | None
    scoring: str
    positive: Label | None
    test: str
    models: tuple[ModelScore, ...]
    baseline: ModelScore
    pairs: tuple[Pair, ...]
    best: str
    contenders: tuple[str, ...]
    cochran_q: Outcome | None
    alpha: float
    margin: float | None
    correction: str
    _method: tuple[tuple[str, str], ...]

    def pair(self, a: str, b: str) -> Pair:
        """The comparison of `a` with `b`, in that order."""
        return find_pair(self.pairs, a, b)

    def _blocks(self) -> Sequence[Block]:
        return leaderboard.prediction_blocks(self)


def compare_predictions(
    predictions: object,
    y: object,
    *,
    scoring: Scoring = "auto",
    test: str = "auto",
    groups: object = None,
    pos_label: object = None,
    alpha: float = 0.05,
    margin: float | None = None,
    correction: str = "holm",
    n_resamples: int = 1000,
    random_state: int = 0,
) -> PredictionComparison:
    """Compare trained models by what they predicted for the same held-out rows.

    This judges these fitted models, not the algorithms: training again could change the answer.

    Parameters
    ----------
    predictions
        A mapping or frame from each model's name to its output: labels, amounts, one score or
        probability a row, or a column for each class in sorted order, as from `predict_proba`.
    y
        The true values.
    scoring
        A metric's name, a scorer, or a function of (y_true, y_pred). Higher is better.
    test
        'mcnemar', 'delong', 'delong-t', 'bootstrap' or 'influence'. 'auto' picks by the metric.
    groups
        Rows of one group, such as a patient, are not taken to be independent.
    pos_label
        The positive class, and the one that a single column of scores is for. By default the
        rarer class is positive, and scores are for the last class in sort order.
    alpha, margin, correction
        The level of the tests, the largest difference that does not matter, and the correction
        for the number of pairs: 'holm', 'bonferroni', 'bh' or 'none'.
    n_resamples, random_state
        The size and seed of the bootstrap.

    Returns
    -------
    PredictionComparison
        Each model's score, and for each pair a difference, an interval and a verdict.
    """
    rules, rng = Rules(alpha, margin, correction), generator(random_state)
    require_choice("test", test, ["auto", *TITLES])
    if not isinstance(n_resamples, Integral) or n_resamples < _FEWEST_RESAMPLES:
        raise InputError(f"n_resamples must be at least {_FEWEST_RESAMPLES}; got {n_resamples!r}.")
    if scoring == "auto":
        scoring = OWN_METRIC.get(test, scoring)
    data = read_rows(predictions, y, groups, scoring, pos_label)
    # A model that gave labels only has no predict_proba, which rules out the ranking metrics.
    labels_only = [object() for name in data.outputs if not data.gives_scores(name)]
    metric, reason = choose_metric(scoring, data.target, labels_only)
    test = choose_test(test, metric, data)
    records = to_records(data, metric, positive_given=pos_label is not None)
    baseline, reach = _baseline(data, metric)
    sampling = sample(test, metric, data, records, reach, n_resamples, rng)
    names = sorted(sampling.scores, key=lambda name: (-sampling.scores[name], name))
    models = tuple(sampling.estimate(name, alpha) for name in names)
    pairs = judge({pair: sampling.evidence(*pair) for pair in combinations(names, 2)}, rules)
    overall = None
    if test == "mcnemar" and len(names) > 2:
        overall = cochran_q(np.column_stack(list(sampling.parts.values())) > 0)
    title = TITLES[test] + (" by group" if groups is not None else "")
    if test == "bootstrap":
        title += f", {n_resamples:,} resamples, seed {random_state}"
    method = {
        "Metric": metric.name + (f", because {reason}" if reason else ""),
        "Positive class": "" if data.target.positive is None else str(data.target.positive_label),
        "Scores": records.reading,
        "Test": title,
        "Verdicts": rules.describe(len(pairs)),
    }
    return PredictionComparison(
        answer=leaderboard.answer(models, pairs, metric.name, rules),
        rows=len(data.units),
        n_groups=None if groups is None else int(data.units.max()) + 1,
        scoring=metric.name,
        positive=data.target.positive_label,
        test=test,
        models=models,
        baseline=baseline,
        pairs=pairs,
        best=names[0],
        contenders=leaderboard.contenders(models, pairs),
        cochran_q=overall,
        alpha=alpha,
        margin=margin,
        correction=correction,
        _method=tuple((label, text) for label, text in method.items() if text),
        warnings=(*data.notes, *records.notes, *_cautions(data, metric, records, models, baseline)),
    )._warn()


def _baseline(data: ScoredRows, metric: Metric) -> tuple[ModelScore, float]:
    """It has no interval. Also what one row can be worth: the range of its values here."""
    rows = np.arange(len(data.units))
    dataset = Dataset(rows, data.target, data.groups, None, rows, len(rows))
    trivial = constant_prediction(dataset.target, rows, rows)
    try:
        scores = score_folds(metric, data.target, [trivial])
    except InputError:
        # A user's metric may be undefined for a constant prediction.
        return ModelScore(baseline_name(dataset), np.nan, (np.nan, np.nan)), 1.0
    return ModelScore(baseline_name(dataset), scores.mean, (np.nan, np.nan)), scores.reach


def _cautions(
    data: ScoredRows,
    metric: Metric,
    records: Records,
    models: Sequence[ModelScore],
    baseline: ModelScore,
) -> Iterator[str]:
    units = effective_units(data, metric)
    if units < _FEW_UNITS and not (metric.name == "accuracy" and data.groups is None):
        noun = "rows" if data.groups is None else "equally large groups"
        scarce = " of the rarer class" * (data.target.task == "binary" and not metric.row_wise)
        yield (
            f"{metric.name} rests on about {units:.0f} {noun}{scarce}. With so few, intervals "
            "and p-values are only approximate."
        )
    if all(model.ci[0] <= baseline.score for model in models):
        yield (
            f"No model is clearly better than always predicting the {baseline.name}. Check that "
            "the predictions are in the same order as the target."
        )
    perfect = [
        name
        for name, record in records.by_model.items()
        if np.array_equal(record.predicted, data.target.values)
    ]
    if perfect:
        yield (
            f"Every prediction of {listing(perfect)} is right. Check that these rows were not "
            "trained on, and that it is not a copy of the target."
        )
