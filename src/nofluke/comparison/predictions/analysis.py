"""Which of these already trained models is better?"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from nofluke.comparison import leaderboard
from nofluke.comparison.predictions import columns, view
from nofluke.comparison.predictions.result import PredictionComparison
from nofluke.core.columns import as_column
from nofluke.core.estimate import ModelScore
from nofluke.core.given_predictions import GivenPredictions, read_predictions
from nofluke.core.notice import sentences
from nofluke.core.prediction import baseline_name
from nofluke.core.score_column import REVERSED
from nofluke.core.target import about_the_positive_class
from nofluke.errors import InputError, listing, require_choice, require_count
from nofluke.inference.fixed_test_set import FixedTestSet
from nofluke.inference.registry import MCNEMAR, PREDICTION_TESTS, choose_prediction_test
from nofluke.inference.scores import best_first
from nofluke.inference.verdicts import Rules, judge
from nofluke.metrics.catalogue import choose_metric, scores_classes
from nofluke.metrics.custom import with_scorers_positive
from nofluke.metrics.metric import Metric, Scoring
from nofluke.splitting.plan import generator
from nofluke.stats.paired_counts import cochran_q
from nofluke.tables.frames import as_frame, as_series

_FEWEST_ROWS = 5
_FEWEST_RESAMPLES = 100
_FEW_UNITS = 20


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
        rarer class is positive, and scores are for the last class in sort order unless they
        clearly rise with the first.
    alpha, margin, correction
        The level of the tests, the largest difference that does not matter, and the correction
        for the number of pairs: 'holm', 'bonferroni', 'bh' or 'none'.
    n_resamples, random_state
        The size and seed of the bootstrap.

    Returns
    -------
    PredictionComparison
        Each model's score, and for each pair a difference, an interval and a verdict.

    Examples
    --------
    >>> import nofluke
    >>> y = [0, 1] * 50
    >>> predictions = {"new": [1, 0] + y[2:], "old": [1, 0] * 8 + y[16:]}
    >>> pair = nofluke.compare_predictions(predictions, y).pair("new", "old")
    >>> pair.verdict, round(pair.difference, 2)
    ('better', 0.14)
    """
    rules, rng = Rules(alpha, margin, correction), generator(random_state)
    require_choice("test", test, ["auto", *PREDICTION_TESTS])
    n_resamples = require_count("n_resamples", n_resamples, least=_FEWEST_RESAMPLES)
    if scoring == "auto" and test != "auto":
        scoring = PREDICTION_TESTS[test].metric or scoring
    outputs = _by_name(predictions)
    unused, notes = _other_columns(predictions, y, grouped=groups is not None)
    given = read_predictions(
        y,
        {name: values for name, values in outputs.items() if name not in unused},
        classify=scores_classes(scoring),
        prefer_classes=True,
        pos_label=pos_label,
        groups=groups,
        fewest=_FEWEST_ROWS,
    )
    target = with_scorers_positive(given.rows.target, scoring)
    given = replace(given, rows=(rows := replace(given.rows, target=target)))
    metric = choose_metric(scoring, target, ranks=len(given.scores) == len(given.predictions))
    test_set = FixedTestSet(rows, metric)
    chosen = choose_prediction_test(test_set, test)
    _require_scorable(given, metric)
    scores = {name: test_set.score(one) for name, one in given.predictions.items()}
    if undefined := [name for name in scores if math.isnan(scores[name].mean)]:
        raise InputError(
            f"{metric.name} is undefined for {listing(undefined)}. Choose another metric."
        )
    title = chosen.title if groups is None else f"{chosen.title} by group"
    if chosen.resamples:
        scores = test_set.bootstrap(given.predictions, n_resamples, rng)
        title += f", {n_resamples:,} resamples, seed {random_state}"

    names = best_first({name: scores[name].mean for name in sorted(scores)})
    models = tuple(
        ModelScore(name, scores[name].mean, chosen.interval(scores[name], test_set, alpha))
        for name in names
    )
    evidence = {
        (a, b): chosen.evidence(scores[a], scores[b], test_set) for a, b in combinations(names, 2)
    }
    pairs, overall = judge(evidence, rules), None
    if chosen is MCNEMAR and len(names) > 2:
        predicted = np.column_stack([one.predicted for one in given.predictions.values()])
        overall = cochran_q(predicted == target.values[:, None])
    baseline = ModelScore(baseline_name(target), test_set.baseline.mean, (math.nan, math.nan))
    cautions = _cautions(given, test_set, models, exact=chosen is MCNEMAR)
    return PredictionComparison(
        answer=leaderboard.answer(models, pairs, metric.name, rules),
        rows=len(rows),
        n_groups=None if groups is None else int(rows.units.max()) + 1,
        scoring=metric.name,
        positive=target.positive_label,
        test=chosen.name,
        models=models,
        baseline=baseline,
        pairs=pairs,
        best=names[0],
        contenders=leaderboard.contenders(models, pairs),
        cochran_q=overall,
        alpha=alpha,
        margin=margin,
        correction=correction,
        reading=view.reading(given, metric, unused),
        warnings=(*notes, *sentences(rows.notices), *cautions),
        _metric=metric,
        _test_title=title,
        _view=view.blocks,
    )._warn()


def _by_name(predictions: Any) -> dict[str, object]:
    if hasattr(predictions, "get_columns"):
        predictions = {column.name: column for column in predictions.get_columns()}
    given = list(predictions.items()) if hasattr(predictions, "items") else []
    outputs = {str(name): values for name, values in given}
    if len(outputs) < max(len(given), 2):
        raise InputError(
            "Give the predictions of at least two models, under different names: a mapping from "
            "name to predictions, or a table with a column a model."
        )
    return outputs


def _other_columns(table: Any, y: object, *, grouped: bool) -> tuple[list[str], list[str]]:
    """A table's columns that are no model, and the warnings. A mapping holds only models."""
    if not hasattr(table, "columns") or len(truth := as_series(as_column(y, "y"))) != len(table):
        return [], []
    others = [column for column in as_frame(table) if columns.is_no_model(column, truth)]
    notes = columns.about_other_columns(others)
    if len(table.columns) - len(others) < 2:
        raise InputError(f"The table needs the predictions of at least two models. {notes[0]}")
    notes += [] if grouped else columns.about_repeated_items(others, truth)
    return [column.name for column in others], notes


def _require_scorable(given: GivenPredictions, metric: Metric) -> None:
    if given.rows.groups is not None and not given.rows.groups.any():
        raise InputError("All rows are in one group. Leave groups out, or give at least two.")
    for notice in given.rows.notices:
        if notice.code == REVERSED:
            raise InputError(notice.sentence)
    if metric.needs == "model":
        raise InputError(f"{metric.name} needs the model. Pass a function of (y_true, y_pred).")
    labelled = [name for name in given.predictions if name not in given.scores]
    if labelled and metric.needs != "labels":
        raise InputError(
            f"{metric.name} needs scores or probabilities, but {listing(labelled)} gave labels. "
            "Pass those, or choose a metric of labels, such as balanced_accuracy."
        )
    for name, scores in given.scores.items():
        if given.predictions[name].probabilities is not None:
            continue
        if metric.needs == "probabilities":
            raise InputError(
                f"{metric.name} needs probabilities, which {name!r} does not hold. Pass the "
                "output of predict_proba, or choose roc_auc."
            )
        if metric.needs == "labels" and scores.ndim == 1 and not scores.min() < 0 < scores.max():
            raise InputError(
                f"{metric.name} needs labels, and the scores of {name!r} ({scores.min():g} to "
                f"{scores.max():g}) have no natural threshold. Pass labels or probabilities, "
                "choose roc_auc, or leave it out (--models, --drop)."
            )


def _cautions(
    given: GivenPredictions, test_set: FixedTestSet, models: Sequence[ModelScore], *, exact: bool
) -> Iterator[str]:
    metric, target = test_set.metric, given.rows.target
    yield from sentences(about_the_positive_class(target)) if metric.is_of_positive else ()
    if test_set.effective_units < _FEW_UNITS and not exact:
        noun = "equally large groups" if test_set.is_clustered else "rows"
        if target.task == "binary" and not metric.row_wise:
            noun += " of the rarer class"
        yield (
            f"{metric.name} rests on about {test_set.effective_units:.0f} {noun}. With so few, "
            "intervals and p-values are only approximate."
        )
    if all(model.ci[0] <= test_set.baseline.mean for model in models):
        yield (
            f"No model is clearly better than always predicting the {baseline_name(target)}. "
            "Check that the predictions are in the same order as the target."
        )
    predicted = {name: one.predicted for name, one in given.predictions.items()}
    if perfect := [name for name in predicted if np.array_equal(predicted[name], target.values)]:
        yield (
            f"Every prediction of {listing(perfect)} is right. Check that these rows were not "
            "trained on, and that it is not a copy of the target."
        )
