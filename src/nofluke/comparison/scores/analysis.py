"""Which models, or settings, can be told apart by scores that were already computed?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from types import MappingProxyType
from typing import Any

import numpy as np

from nofluke.comparison import leaderboard
from nofluke.comparison.score_table import chosen_models, read_scores, require_direction
from nofluke.comparison.scores.search import read_search
from nofluke.comparison.scores_tests import ScoreTest, for_folds, for_seeds
from nofluke.core.estimate import ModelScore
from nofluke.errors import InputError
from nofluke.inference.verdicts import Pair, Rules, find_pair, judge
from nofluke.report.blocks import Block
from nofluke.report.result import Result
from nofluke.stats.arrays import Floats

_MOST_WITH_EVERY_PAIR = 20
_MOST_TESTED_IN_FULL = 200


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ScoreComparison(Result):
    """Models by their mean score, best first. The null hypothesis is equal expected scores."""

    _title = "Scores compared"
    answer: str
    rows: int
    scoring: str
    from_seeds: bool
    test: str
    models: tuple[ModelScore, ...]
    pairs: tuple[Pair, ...]
    best: str
    contenders: tuple[str, ...]
    search_index: Mapping[str, int] | None
    lower_is_better: bool
    alpha: float
    margin: float | None
    correction: str
    _scores: Mapping[str, tuple[float, ...]]
    _method: tuple[tuple[str, str], ...]

    def pair(self, a: str, b: str) -> Pair:
        """The comparison of `a` with `b`. Past 20 models, one of them must be the best."""
        return find_pair(self.pairs, a, b)

    def _blocks(self) -> Sequence[Block]:
        return leaderboard.score_blocks(self)


def compare_scores(
    scores: object,
    *,
    folds: int | None = None,
    test_size: float | None = None,
    from_seeds: bool = False,
    test: str = "auto",
    scoring: str | None = None,
    lower_is_better: bool = False,
    models: Sequence[str] | None = None,
    model_column: str | None = None,
    score_column: str | None = None,
    alpha: float = 0.05,
    margin: float | None = None,
    correction: str = "holm",
) -> ScoreComparison:
    """Compare models by scores that you already have, and list those that tie with the best.

    Parameters
    ----------
    scores
        A frame or mapping with a row a split (or seed) and a column a model; or a fitted
        `GridSearchCV`, `RandomizedSearchCV` or halving search; or its `cv_results_`.
    folds, test_size, from_seeds
        Where the rows came from: (repeated) cross-validation with this many folds, random splits
        that test this share of rows, or training seeds on one split. Give at most one. A search
        tells by itself.
    test
        For splits: 'corrected-t' (the default), 'bayesian', '5x2cv-t', '5x2cv-f', 'wilcoxon',
        'kfold-t' or 'resampled-t'. For seeds: 'welch' (the default), 'paired-t' or 'wilcoxon'.
    scoring
        The metric to read from a search that has several. Otherwise, only a name to show.
    lower_is_better
        The scores are errors or losses.
    models
        The models to compare. By default, all.
    model_column, score_column
        For a long table, with a row a score: the columns of the model's name and of its score.
    alpha, margin, correction
        The level of the tests, the largest difference that does not matter, and the correction
        for the number of pairs: 'holm', 'bonferroni', 'bh' or 'none'.

    Returns
    -------
    ScoreComparison
        `contenders` holds the best model and those that cannot be told from it.
    """
    rules = Rules(alpha, margin, correction)
    if (folds is not None) + (test_size is not None) + bool(from_seeds) > 1:
        raise InputError("Give only one of --folds, --test-size and --from-seeds.")
    if (search := read_search(scores, scoring)) is None:
        table = read_scores(
            _padded(scores) if from_seeds else scores, models, model_column, score_column
        )
        require_direction(table, lower_is_better, scoring, score_column)
    elif from_seeds or lower_is_better:
        raise InputError(
            "A search's scores come from folds, and higher is better. Leave out --from-seeds and "
            "--lower-is-better."
        )
    else:
        table, scoring = chosen_models(search.table, models), search.scoring
        if folds is None and test_size is None:
            folds, test_size = search.folds, search.test_size
    if len(set(table.labels_for("data set") or ())) > 1:
        raise InputError("These rows come from several data sets. Use nofluke rank for those.")
    method = for_seeds(table, test) if from_seeds else for_folds(table, test, folds, test_size)
    columns = dict(zip(method.table.models, method.table.values.T, strict=True))
    means = {name: float(np.nanmean(column)) for name, column in columns.items()}
    sign = 1 if lower_is_better else -1
    names = sorted(means, key=lambda name: (sign * float(f"{means[name]:.13g}"), name))
    estimates = tuple(
        ModelScore(name, means[name], method.single(columns[name]).interval(alpha))
        for name in names
    )
    if len(names) > _MOST_TESTED_IN_FULL and correction != "none":
        rules = replace(rules, correction="bonferroni")
    pairs = _pairs({name: columns[name] for name in names}, means, method, rules)
    if lower_is_better:
        pairs = tuple(map(_turned, pairs))
    return ScoreComparison(
        answer=leaderboard.answer(estimates, pairs, scoring or "mean score", rules),
        rows=len(method.table.values),
        scoring=scoring or "score",
        from_seeds=bool(from_seeds),
        test=method.test,
        models=estimates,
        pairs=pairs,
        best=names[0],
        contenders=leaderboard.contenders(estimates, pairs),
        search_index=MappingProxyType({n: search.positions[n] for n in names}) if search else None,
        lower_is_better=bool(lower_is_better),
        alpha=alpha,
        margin=margin,
        correction=rules.correction,
        _scores=MappingProxyType({name: tuple(columns[name].tolist()) for name in names}),
        _method=(
            ("Scores", f"{method.source}; {'lower' if lower_is_better else 'higher'} is better"),
            ("Test", method.title),
            ("Verdicts", rules.describe(len(names) * (len(names) - 1) // 2)),
        ),
        warnings=(*method.table.notes, *method.notes),
    )._warn()


def _padded(scores: Any) -> object:
    """Models may have been trained with different numbers of seeds."""
    if not isinstance(scores, Mapping):
        return scores
    if not all(isinstance(runs, list | tuple | np.ndarray) for runs in scores.values()):
        return scores
    most = max(map(len, scores.values()), default=0)
    return {name: [*runs, *[None] * (most - len(runs))] for name, runs in scores.items()}


def _pairs(
    columns: Mapping[str, Floats], means: Mapping[str, float], method: ScoreTest, rules: Rules
) -> tuple[Pair, ...]:
    """Corrected over all pairs, since the best was picked from these same scores."""
    best, *rest = columns
    in_full = len(columns) <= _MOST_TESTED_IN_FULL
    names = list(combinations(columns, 2)) if in_full else [(best, other) for other in rest]
    evidence = {(a, b): method.pair(columns[a], columns[b]) for a, b in names}
    differences = {(a, b): means[a] - means[b] for a, b in names}
    if in_full:
        pairs = judge(evidence, rules, differences)
        return pairs if len(columns) <= _MOST_WITH_EVERY_PAIR else pairs[: len(rest)]
    # Bonferroni's correction needs only the number of pairs, so the others go untested.
    family = 1 if rules.correction == "none" else len(columns) * len(rest) // 2
    strict = Rules(rules.alpha / family, rules.margin, "none")
    return tuple(
        replace(
            pair,
            ci=evidence[pair.a, pair.b].interval(rules.alpha),
            p_adjusted=min(pair.p_value * family, 1.0),
        )
        for pair in judge(evidence, strict, differences)
    )


def _turned(pair: Pair) -> Pair:
    """The verdict for scores where lower is better. The difference stays a minus b."""
    mirrored = pair._mirrored()
    return replace(pair, verdict=mirrored.verdict, posterior=mirrored.posterior)
