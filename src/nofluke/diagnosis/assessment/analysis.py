"""Judge predictions beside the baseline of doing nothing."""

from dataclasses import replace
from types import MappingProxyType
from typing import Literal

import numpy as np

from nofluke.core.estimate import Estimate
from nofluke.diagnosis.assessment import measures, view
from nofluke.diagnosis.assessment.result import Assessment
from nofluke.diagnosis.inputs import reversed_scores
from nofluke.diagnosis.predictions import Predictions, read_predictions
from nofluke.errors import require_share
from nofluke.inference.means import mean_of
from nofluke.stats.proportions import wilson


def assess(
    y: object,
    predicted: object,
    *,
    scores: object = None,
    task: str = "auto",
    pos_label: object = None,
    groups: object = None,
    time: object = None,
    alpha: float = 0.05,
    random_state: int = 0,
) -> Assessment:
    """Score held-out predictions class by class, or by their residuals, beside a baseline.

    Parameters
    ----------
    y, predicted : array-like
        The true values, and held-out predictions of them.
    scores : array-like, optional
        Probabilities or decision values: a column a class, or one for the positive class. They
        add the precision-recall, ROC and calibration curves.
    task : {"auto", "classification", "regression"}
    pos_label : label, optional
        The positive class. By default the rarer one.
    groups, time : array-like, optional
        As in `compare`. Intervals then count groups or periods, not rows.
    alpha : float
        Intervals cover ``1 - alpha``.
    random_state : int
        Seed of the intervals by class.

    Returns
    -------
    Assessment
    """
    require_share("alpha", alpha)
    held_out = read_predictions(y, predicted, scores, task, pos_label, groups, time)
    result = assess_predictions(held_out, alpha, random_state)
    if held_out.scores is not None and (positive := held_out.target.positive) is not None:
        result = result._with_warnings(
            reversed_scores(held_out.target, held_out.scores[:, positive])
        )
    return result._warn()


def assess_predictions(held_out: Predictions, alpha: float, seed: int) -> Assessment:
    target, difference = held_out.target, _lead(held_out, alpha)
    verdict: Literal["better", "worse", "inconclusive"] = "inconclusive"
    if difference.ci[0] > 0 or difference.ci[1] < 0:
        verdict = "better" if difference.value > 0 else "worse"
    names = ["r2", "neg_root_mean_squared_error", "neg_mean_absolute_error"]
    if not target.is_regression:
        names = ["accuracy", "balanced_accuracy"]
        names += [] if held_out.scores is None else ["roc_auc", "average_precision"]
    result = Assessment(
        answer="",
        task=target.task,
        rows=len(target.values),
        positive=target.positive_label,
        metrics=MappingProxyType({name: measures.measure(name, held_out, alpha) for name in names}),
        difference=difference,
        verdict=verdict,
        calibration=measures.calibration(held_out, alpha),
        alpha=alpha,
        _held_out=held_out,
    )
    if target.is_regression:
        result = replace(result, spread_ratio=measures.spread_ratio(held_out, alpha))
    else:
        size = len(target.classes)
        cells = np.bincount(target.values * size + held_out.predicted, minlength=size**2)
        matrix = tuple(map(tuple, cells.reshape(size, size).tolist()))
        result = replace(result, classes=measures.by_class(held_out, alpha, seed), confusion=matrix)
    return replace(result, answer=view.answer(result))


def _lead(held_out: Predictions, alpha: float) -> Estimate:
    """The paired lead over doing nothing."""
    target, units = held_out.target, held_out.dependence.units
    plain = replace(held_out, predicted=measures.doing_nothing(held_out).predicted).losses
    if target.is_regression:
        return mean_of(plain**2 - held_out.losses**2, units, alpha)
    gains = plain - held_out.losses
    lead = mean_of(gains, units, alpha)
    # With a handful of rows on which the two differ, the t interval is too narrow. This one
    # treats the wins and the losses as two shares.
    wins, losses = (float(np.mean(gains == sign)) for sign in (1, -1))
    won, lost = (wilson(share * len(gains), len(gains), alpha) for share in (wins, losses))
    low = lead.value - float(np.hypot(wins - won[0], lost[1] - losses))
    high = lead.value + float(np.hypot(won[1] - wins, losses - lost[0]))
    return Estimate(lead.value, (min(lead.ci[0], low), max(lead.ci[1], high)))
