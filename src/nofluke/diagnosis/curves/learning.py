"""Would more rows help?"""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Literal

import numpy as np

from nofluke.core.estimate import Estimate
from nofluke.diagnosis.curves.answer import trade_answer
from nofluke.diagnosis.curves.reading import read_curve, scores_by_size
from nofluke.diagnosis.curves.result import LearningCurve, LearningCurves, read_target_score
from nofluke.diagnosis.curves.subsets import SubsetFits, fit_subsets
from nofluke.diagnosis.study import Study, begin, is_several
from nofluke.errors import InputError
from nofluke.fitting.models import Estimator, Models
from nofluke.fitting.run import Execution, StorePath
from nofluke.inference.default_test import default_test
from nofluke.inference.evaluation import Evaluation, evaluate
from nofluke.inference.verdicts import Rules
from nofluke.metrics.metric import Scoring
from nofluke.splitting.choice import CrossValidation


def learning_curve(
    model: Estimator | Models,
    X: object,
    y: object,
    *,
    scoring: Scoring = "auto",
    target_score: float | None = None,
    margin: float | None = None,
    sizes: Sequence[float] | None = None,
    cv: CrossValidation = None,
    repeats: int | None = None,
    groups: object = None,
    time: object = None,
    gap: int = 0,
    pos_label: object = None,
    alpha: float = 0.05,
    random_state: int = 0,
    n_jobs: int | None = -1,
    store: StorePath = None,
    scheduler: object = None,
    progress: bool | None = None,
) -> LearningCurve | LearningCurves:
    """Score a model against the training size, and forecast what more rows would bring.

    Parameters
    ----------
    model : estimator, or a dict or list of them
        Several models share their splits and one chart.
    X, y
        The rows and the target.
    scoring : str or callable
        As in `compare`.
    target_score : float, optional
        The score to reach, such as an expert's. Bias and variance are judged against it. For a
        negated error such as RMSE, 5 and -5 mean the same.
    margin : float, optional
        The least gain a doubling that counts as help. By default 0.01, or 1% of the baseline's
        error for an error in the target's own units.
    sizes : sequence of float, optional
        Shares of the training rows to fit on. By default 1/16, 1/8, 1/4, 1/2 and 1.
    repeats : int, optional
        How often to repeat the folds. By default 3 under 2,000 rows, 2 under 30,000, and else 1.
    cv, groups, time, gap, pos_label, alpha, random_state
        As in `compare`. Subsets grow group by group, or back from the latest rows.
    n_jobs, store, scheduler, progress
        As in `compare`.

    Returns
    -------
    LearningCurve, or LearningCurves for several models
    """
    Rules(alpha, margin)
    shares = _shares(sizes)
    study = begin(
        model,
        X,
        y,
        scoring=scoring,
        cv=cv,
        repeats=repeats,
        groups=groups,
        time=time,
        gap=gap,
        pos_label=pos_label,
        alpha=alpha,
        random_state=random_state,
        execution=Execution(n_jobs=n_jobs, store=store, scheduler=scheduler, progress=progress),
    )
    if target_score is not None:
        target_score = read_target_score(target_score, study.metric.name, study.metric.bounds)
    fits = fit_subsets(study, shares)
    evaluation = evaluate(study.models, study.data, study.plan, fits.whole, study.metric)
    curves = read_curves(study, fits, evaluation, margin, target_score)
    if is_several(model):
        return curves._warn()
    return replace(curves.curves[0], warnings=curves.warnings)._warn()


def read_curves(
    study: Study,
    fits: SubsetFits,
    evaluation: Evaluation,
    margin: float | None,
    target_score: float | None,
) -> LearningCurves:
    names = sorted(evaluation.scores, key=lambda name: -evaluation.scores[name].mean)
    curves = tuple(
        read_curve(study, fits, evaluation, name, margin, target_score) for name in names
    )
    answer, trade = curves[0].answer, None
    matters_more: Literal["data", "algorithm", "unclear"] = "unclear"
    if len(names) > 1:
        half = int(np.abs(np.log(2 * fits.sizes[:-1] / fits.sizes[-1])).argmin())
        smaller = scores_by_size(evaluation, fits, names[0])[half]
        evidence = default_test(smaller - evaluation.scores[names[-1]], study.design)
        # The best and the weakest were picked from all the pairs.
        pairs = len(names) * (len(names) - 1) / 2
        trade = Estimate(evidence.estimate, evidence.interval(study.alpha / pairs))
        if trade.ci[0] > 0 or trade.ci[1] < 0:
            matters_more = "algorithm" if trade.value > 0 else "data"
        answer = trade_answer(matters_more, trade, curves[0], curves[-1], half)
    return LearningCurves(
        answer=answer,
        curves=curves,
        matters_more=matters_more,
        trade=trade,
        rows=study.data.rows,
        scoring=study.metric.name,
        fits=fits.whole.counts,
        warnings=(*evaluation.warnings, *(note for curve in curves for note in curve.warnings)),
    )


def _shares(sizes: Sequence[float] | None) -> list[float] | None:
    if sizes is None:
        return None
    if np.ndim(sizes) != 1 or not all(isinstance(s, Real) and 0 < s <= 1 for s in sizes):
        raise InputError(
            "sizes must be shares of the training rows, above 0 and up to 1, such as "
            f"[0.1, 0.3, 1]; got {sizes!r}."
        )
    return [float(size) for size in sizes]
