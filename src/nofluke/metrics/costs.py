"""The mean cost of a classifier's mistakes, as a metric."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real

import numpy as np

from nofluke.core.prediction import Prediction
from nofluke.core.target import Target, find_class
from nofluke.errors import InputError
from nofluke.metrics.metric import Costs, Metric, mean_of_rows
from nofluke.report.cells import joined
from nofluke.stats.arrays import Floats

COST = "neg_cost"
_MOST_SPELLED = 13


def cost_matrix(costs: Costs, target: Target) -> Floats:
    """A row for each actual class and a column for each predicted one."""
    if target.is_regression:
        raise InputError("costs are for mistaken classes, but the target is a number. Omit them.")
    matrix = 1 - np.eye(len(target.classes))
    if isinstance(costs, Mapping):
        for kind, cost in costs.items():
            if not isinstance(kind, tuple) or len(kind) != 2:
                raise InputError(f"Each key of costs must be (actual, predicted); got {kind!r}.")
            actual, predicted = (find_class(target.classes, label) for label in kind)
            matrix[actual, predicted] = _amount(cost)
    elif np.shape(costs) != (2,):
        raise InputError(
            "costs must be two numbers, the cost of a false positive and of a false negative, or "
            f"a mapping from (actual, predicted) to a cost; got {costs!r}."
        )
    elif target.positive is None:
        raise InputError(
            f"Two costs need two classes, but the target has {len(target.classes)}. Give the cost "
            "of each kind of mistake, as {(actual, predicted): cost} or, on the command line, "
            "ACTUAL:PREDICTED=COST."
        )
    else:
        positive, negative = target.positive, 1 - target.positive
        matrix[negative, positive], matrix[positive, negative] = map(_amount, costs)
    if not matrix.any():
        raise InputError("Every cost is 0, so no model can differ. Give some mistake a cost.")
    return matrix


def cost_metric(costs: Costs | None, target: Target) -> Metric:
    if costs is None:
        raise InputError(
            "The metric cost needs the cost of each kind of mistake. Give costs to a comparison. "
            "A diagnosis uses them for its threshold alone, so there choose another metric."
        )
    matrix = cost_matrix(costs, target)

    def negated_costs(target: Target, fold: Prediction) -> Floats:
        return np.asarray(-matrix[target.values[fold.rows], fold.predicted])

    return replace(
        mean_of_rows(COST, negated_costs, bounds=(-float(matrix.max()), 0.0)),
        is_of_positive=not isinstance(costs, Mapping),
        follows_threshold=True,
        unit=float(matrix.max()),
        definition=_definition(matrix, target),
    )


def _definition(matrix: Floats, target: Target) -> str:
    """Spelled out, so that a reader can see that the costs are the right way round."""
    mistakes = ~np.eye(len(matrix), dtype=bool)
    stated = (matrix != mistakes) | (mistakes & (len(matrix) == 2))
    kinds = [
        f"predicting {target.label(said)!r} for {target.label(actual)!r} costs "
        f"{matrix[actual, said]:g}"
        for actual, said in np.argwhere(stated).tolist()
    ]
    if (mistakes & ~stated).any():
        kinds.append(f"{'any other' if kinds else 'each'} mistake costs 1")
    return f"where {joined(kinds, _MOST_SPELLED)}"


def _amount(cost: object) -> float:
    if not isinstance(cost, Real) or not 0 <= float(cost) < math.inf:
        raise InputError(f"A cost must be a number, 0 or more; got {cost!r}.")
    return float(cost)
