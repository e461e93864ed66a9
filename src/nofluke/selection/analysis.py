"""`select`: rank the columns, and test whether keeping only the best helps a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from nofluke.core.estimate import ModelScore
from nofluke.core.target import Label
from nofluke.errors import InputError, listing
from nofluke.experiment.leakage import find_traps
from nofluke.fitting.columns import may_point_at_columns
from nofluke.fitting.dataset import Dataset, prepare
from nofluke.fitting.models import Estimator, copy_of, name_models
from nofluke.fitting.run import Execution, FitCounts, StorePath, run_fits
from nofluke.inference.evaluation import evaluate
from nofluke.inference.method import Method, describe_method
from nofluke.inference.paired_tests import find_test
from nofluke.inference.verdicts import Pair, Rules, Verdict, find_pair
from nofluke.metrics.catalogue import choose_metric
from nofluke.metrics.metric import Scoring
from nofluke.report.blocks import Block
from nofluke.report.result import Result
from nofluke.selection import view
from nofluke.selection.columns import (
    ColumnScores,
    ColumnSelector,
    describe_columns,
    require_rankable,
    score_columns,
)
from nofluke.selection.rules import Rule
from nofluke.splitting.choice import CrossValidation
from nofluke.stats.arrays import Floats

SELECTED, EVERYTHING = "selected", "all columns"


@dataclass(frozen=True)
class RankedColumn:
    """A column's F test on all the rows. `chosen` is the share of training folds that kept it."""

    name: str
    kind: str
    rank: int
    statistic: float
    df: tuple[float, float]
    p_value: float
    log10_p_value: float
    p_adjusted: float
    selected: bool
    chosen: float


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Selection(Result):
    """Ranked columns, and the model on the selected ones against the model on all."""

    _title = "Feature selection"

    answer: str
    verdict: Verdict
    rule: str
    selected: tuple[str, ...]
    columns: tuple[RankedColumn, ...]
    kept_by_fold: tuple[int, ...]
    rows: int
    scoring: str
    positive: Label | None
    models: tuple[ModelScore, ...]
    baseline: ModelScore
    pairs: tuple[Pair, ...]
    test: str
    alpha: float
    margin: float | None
    method: Method
    fits: FitCounts
    _f_test: str

    def pair(self, a: str, b: str) -> Pair:
        """The verdict on "selected" against "all columns", in either order."""
        return find_pair(self.pairs, a, b)

    def _blocks(self) -> Sequence[Block]:
        return view.blocks(self)


def select(
    model: Estimator,
    X: object,
    y: object,
    *,
    k: int | None = None,
    percentile: float | None = None,
    fdr: float | None = None,
    fwe: float | None = None,
    welch: bool = False,
    scoring: Scoring = "auto",
    test: str = "auto",
    cv: CrossValidation = None,
    repeats: int | None = None,
    groups: object = None,
    time: object = None,
    gap: int = 0,
    pos_label: object = None,
    alpha: float = 0.05,
    margin: float | None = None,
    random_state: int = 0,
    n_jobs: int | None = -1,
    store: StorePath = None,
    scheduler: object = None,
    progress: bool | None = None,
) -> Selection:
    """Rank the columns by F, and test the model with and without selecting them.

    The columns are chosen anew inside each training fold, so the test rows never help to choose.

    Parameters
    ----------
    model
        An estimator or pipeline. It is copied.
    X, y
        A table and its target. Numbers, dates and categories are ranked; free text is kept.
    k, percentile, fdr, fwe
        How many columns to keep, as for `AnovaSelector`. By default ``fdr=0.05``.
    welch
        Rank numbers by Welch's F, which allows the classes unequal variances.
    scoring, test, cv, repeats, groups, time, gap, pos_label, alpha, margin
        As for `compare`.
    random_state, n_jobs, store, scheduler, progress
        As for `compare`.

    Returns
    -------
    Selection
    """
    rule, rules, paired = Rule.of(k, percentile, fdr, fwe), Rules(alpha, margin), find_test(test)
    model = copy_of(name_models({"model": model})["model"])
    X = require_rankable(X) if isinstance(X, list) or hasattr(X, "shape") else X
    data = prepare(
        X, y, models=[model], scoring=scoring, groups=groups, time=time, pos_label=pos_label
    )
    if welch and data.target.is_regression:
        raise InputError("Welch's F compares classes, but the target is a number. Omit welch.")
    f_test = "regression" if data.target.is_regression else "welch" if welch else "classic"
    names, kinds = describe_columns(data.X)
    if (rankable := len(kinds) - kinds.count("text")) < 2:
        raise InputError(
            f"Selecting needs two columns or more that are not free text; there are {rankable}."
        )
    scores = score_columns(data.X, data.target.values, kinds, f_test)

    selector = ColumnSelector(rule, kinds, f_test, blank=may_point_at_columns(model))
    models = {SELECTED: Pipeline([("select", selector), ("model", model)]), EVERYTHING: model}
    metric, _ = choose_metric(scoring, data.target, [model], timed=data.time is not None)
    plan = paired.plan(data, cv, repeats, gap, random_state)
    execution = Execution(n_jobs=n_jobs, store=store, scheduler=scheduler, progress=progress)
    probes = {**metric.probes, "chosen": _chosen, "none_passed": _none_passed}
    fits = run_fits(models, data, plan.splits, execution, probes=probes).require_all()
    evaluation = evaluate(models, data, plan, fits, metric)
    for name, failure in evaluation.failures.items():
        raise InputError(f"The model on {name} could not be scored: {failure}")
    chosen, none_passed = (
        np.array([record.probes[probe] for record in fits.records[SELECTED]])
        for probe in ("chosen", "none_passed")
    )

    columns = _ranked(scores, names, kinds, rule, chosen.mean(axis=0))
    text = [name for name, kind in zip(names, kinds, strict=True) if kind == "text"]
    (pair,) = evaluation.pairs([(SELECTED, EVERYTHING)], rules, paired)
    kept_by_fold = tuple(map(int, chosen[:, scores.positions].sum(axis=1)))
    return Selection(
        answer=view.answer(pair, rules, metric.name, kept_by_fold, rankable),
        verdict=pair.verdict,
        rule=str(rule),
        selected=(*(column.name for column in columns if column.selected), *text),
        columns=columns,
        kept_by_fold=kept_by_fold,
        rows=data.rows,
        scoring=metric.name,
        positive=evaluation.positive,
        models=tuple(evaluation.estimate(name, alpha) for name in models),
        baseline=evaluation.baseline_estimate(alpha),
        pairs=(pair,),
        test=paired.name,
        alpha=alpha,
        margin=margin,
        method=describe_method(evaluation, paired, random_state),
        fits=fits.counts,
        warnings=(
            *find_traps(data),
            *evaluation.warnings,
            *_cautions(data, rule, scores, text, none_passed),
            *([] if evaluation.beat_baseline(alpha) else [view.NO_SKILL]),
        ),
        _f_test=f_test,
    )._warn()


def _selector_of(fitted: Any) -> ColumnSelector | None:
    first = fitted[0] if isinstance(fitted, Pipeline) else None
    return first if isinstance(first, ColumnSelector) else None


def _chosen(fitted: Any, X: object, y: object) -> Any:
    selector = _selector_of(fitted)
    return [] if selector is None else selector.support_


def _none_passed(fitted: Any, X: object, y: object) -> bool:
    selector = _selector_of(fitted)
    return selector is not None and selector.none_passed_


def _ranked(
    scores: ColumnScores, names: Sequence[str], kinds: Sequence[str], rule: Rule, chosen: Floats
) -> tuple[RankedColumn, ...]:
    p_values, ranks = scores.p_values, scores.ranks
    kept, adjusted = rule.kept(p_values), rule.adjusted(p_values)
    return tuple(
        RankedColumn(
            name=names[scores.positions[i]],
            kind=kinds[scores.positions[i]],
            rank=int(ranks[i]),
            statistic=float(scores.statistic[i]),
            df=(float(scores.df1[i]), float(scores.df2[i])),
            p_value=float(p_values[i]),
            log10_p_value=float(scores.log10_p[i]),
            p_adjusted=float(adjusted[i]),
            selected=bool(ranks[i] <= kept),
            chosen=float(chosen[scores.positions[i]]),
        )
        for i in np.argsort(ranks)
    )


def _cautions(
    data: Dataset, rule: Rule, scores: ColumnScores, text: Sequence[str], none_passed: Floats
) -> list[str]:
    cautions = []
    if fallback := rule.fallback(scores.p_values):
        cautions.append(fallback)
    elif none_passed.any():
        cautions.append(
            f"No column passed at {rule} in {int(none_passed.sum())} of {len(none_passed)} "
            "training folds, and there the best one was kept."
        )
    if text:
        cautions.append(f"Free text has no F, so {listing(text)} is not ranked and is always kept.")
    if data.groups is not None or data.time is not None:
        cautions.append(
            "The columns' p-values treat rows as independent, so with groups or time they are "
            "too small. The test of whether selecting helps does allow for it."
        )
    return cautions
