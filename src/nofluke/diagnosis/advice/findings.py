"""What the parts found, and the gains that are worked out from it."""

from dataclasses import dataclass

import numpy as np

from nofluke.core.estimate import Estimate
from nofluke.core.notice import Notice
from nofluke.diagnosis.assessment.result import Assessment
from nofluke.diagnosis.confusion import Counts, Rate
from nofluke.diagnosis.curves.result import LearningCurve
from nofluke.diagnosis.held_out import HeldOut
from nofluke.diagnosis.mistakes.result import Mistakes
from nofluke.diagnosis.slices.result import Slice, Slices
from nofluke.diagnosis.thresholds.result import ThresholdChoice
from nofluke.inference.means import mean_of
from nofluke.inference.verdicts import Pair
from nofluke.stats.arrays import Bools, Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Findings:
    """`lead` is the best other model against the first. `perfect` is the best possible score."""

    lead: Pair | None
    has_signal: bool
    perfect: float
    goal_was_asked: bool
    notices: tuple[Notice, ...]
    held_out: HeldOut
    assessment: Assessment
    threshold: ThresholdChoice | None
    curve: LearningCurve
    slices: Slices | None
    mistakes: Mistakes


def threshold_gain(held_out: HeldOut, choice: ThresholdChoice) -> tuple[float, Estimate]:
    """The goal's rate under the model's own decisions, and the paired gain of tuning."""
    tested, positive = ~np.isnan(choice._flags), held_out.target.positive
    actual = (held_out.target.values == positive)[tested]
    own = (held_out.predicted == positive)[tested].astype(float)
    before, after = (_by_row(choice._goal.rate, actual, f) for f in (own, choice._flags[tested]))
    clusters = held_out.rows.dependence.take(tested).clusters
    return float(before.mean()), mean_of(after - before, clusters, choice.alpha)


def _by_row(rate: Rate, actual: Bools, flagged: Floats) -> Floats:
    """Values whose mean is the rate, and whose spread is that of the rows' influence on it."""
    passed = 1 - flagged
    cells = np.array([flagged * actual, flagged * ~actual, passed * actual, passed * ~actual])
    totals = cells.sum(axis=1)
    value = rate(Counts(*totals))
    # The change from one more row in each cell.
    slopes = np.nan_to_num(rate(Counts(*(totals[:, None] + np.eye(4)))) - value)
    influence = len(actual) * (slopes @ cells)
    return np.asarray(value + influence - influence.mean())


def slice_bias(held_out: HeldOut, found: Slice, alpha: float) -> float:
    """How far the truth lies above the prediction in a slice; 0 if chance could explain it.

    A bias means a pattern that the columns show and the model misses. Without one, the rows are
    hard, and the model knows it.
    """
    target, probabilities = held_out.target, held_out.probabilities
    if target.is_regression:
        residuals = target.values - held_out.predicted
    elif probabilities is not None and target.positive is not None:
        residuals = (target.values == target.positive) - probabilities[:, target.positive]
    else:
        return np.nan
    inside = residuals[found.mask]
    # The slice was picked for its large errors, so a bias must be plain and sizeable.
    mean = mean_of(inside, held_out.rows.dependence.take(found.mask).clusters, alpha / 50)
    plain = mean.ci[0] > 0 or mean.ci[1] < 0
    return mean.value if plain and abs(mean.value) > np.abs(inside).mean() / 3 else 0.0
