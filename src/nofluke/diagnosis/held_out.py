"""One model's held-out predictions, as the analyses that fit nothing need them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nofluke.core.given_predictions import read_predictions
from nofluke.core.notice import Notice
from nofluke.core.prediction import Prediction
from nofluke.core.rows import Rows
from nofluke.core.target import Target
from nofluke.errors import InputError, require_choice
from nofluke.experiment.run import Run
from nofluke.stats.arrays import Floats, Ints

_TASKS = {"auto": None, "classification": True, "regression": False}


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A prediction of each of the `rows`.

    `scored_class` is the code of the class that the user's single column of scores was for.
    """

    rows: Rows
    prediction: Prediction
    scored_class: int | None = None

    @classmethod
    def of_run(cls, run: Run, name: str) -> "HeldOut":
        """One model's first prediction of each row that was tested."""
        first = run.out_of_fold(name)
        notices = []
        if fault := first.probability_fault():
            first = replace(first, probabilities=None)
            notices.append(
                Notice("bad_probabilities", f"{name}'s probabilities are not used: {fault}.")
            )
        # Probabilities mean the same in every fold, which decision values need not.
        decisions = first.decisions if first.probabilities is None else None
        if decisions is not None:
            finite = decisions[np.isfinite(decisions)]
            decisions = np.clip(decisions, finite.min(), finite.max())
        renumbered = replace(first, rows=np.arange(len(first.rows)), decisions=decisions)
        return cls(replace(run.rows.take(first.rows), notices=tuple(notices)), renumbered)

    @property
    def target(self) -> Target:
        return self.rows.target

    @property
    def clusters(self) -> Ints | None:
        return self.rows.dependence.clusters

    @property
    def predicted(self) -> NDArray[Any]:
        return self.prediction.predicted

    @property
    def probabilities(self) -> Floats | None:
        return self.prediction.probabilities

    @property
    def scores(self) -> Floats | None:
        """A column a class: probabilities, or else decision values."""
        return self.prediction.decisions if self.probabilities is None else self.probabilities

    @property
    def losses(self) -> Floats:
        """1 for a wrong class, or the absolute error."""
        if self.target.is_regression:
            return self.prediction.errors(self.target)
        return np.asarray(self.target.values != self.predicted, dtype=float)


def read_held_out(
    y: object,
    predicted: object,
    scores: object,
    task: str,
    pos_label: object,
    groups: object,
    time: object,
) -> HeldOut:
    """From the arguments of `assess`."""
    require_choice("task", task, _TASKS)
    outputs, classify = {"predicted": predicted}, _TASKS[task]
    if scores is not None:
        if classify is False:
            raise InputError("scores have no meaning in regression. Leave them out.")
        outputs, classify = outputs | {"scores": scores}, True
    given = read_predictions(
        y,
        outputs,
        scores_in="scores",
        classify=classify,
        pos_label=pos_label,
        groups=groups,
        time=time,
    )
    labels = given.predictions["predicted"]
    prediction = replace(given.predictions.get("scores", labels), predicted=labels.predicted)
    return HeldOut(given.rows, prediction, given.scored_class)
