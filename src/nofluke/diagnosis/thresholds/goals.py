"""What a threshold is chosen for."""

import math
from dataclasses import dataclass
from functools import partial
from numbers import Real

import numpy as np
from scipy import special

from nofluke.diagnosis import confusion
from nofluke.diagnosis.confusion import Counts, Rate
from nofluke.errors import InputError, require_choice, require_share
from nofluke.stats.arrays import Floats

SCORINGS: dict[str, tuple[str, Rate]] = {
    "f1": ("F1", confusion.f_beta),
    "mcc": ("MCC", confusion.mcc),
    "matthews_corrcoef": ("MCC", confusion.mcc),
    "balanced_accuracy": ("balanced accuracy", confusion.balanced_accuracy),
    "accuracy": ("accuracy", confusion.accuracy),
}
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Limit:
    """A least precision or a most false-positive rate. `alpha` asks for it with confidence."""

    on_precision: bool
    value: float
    alpha: float | None

    @property
    def label(self) -> str:
        return "precision" if self.on_precision else "false-positive rate"

    @property
    def phrase(self) -> str:
        return f"a {self.label} of at {'least' if self.on_precision else 'most'} {self.percent}"

    @property
    def percent(self) -> str:
        return f"{100 * self.value:.6g}%"

    @property
    def error_share(self) -> float:
        """Both limits cap the false positives: as a share of flagged rows, or of negatives."""
        return 1 - self.value if self.on_precision else self.value

    def trials(self, cells: Counts) -> Floats:
        return cells.fp + (cells.tp if self.on_precision else cells.tn)

    def excess(self, cells: Counts) -> Floats:
        """How far each threshold is beyond the limit: 0 where it meets it."""
        trials = self.trials(cells)
        share = np.where(trials > 0, cells.fp / np.maximum(trials, 1), np.inf)
        if self.alpha is not None:
            near = (share <= self.error_share) & (trials > cells.fp)
            wrong = cells.fp[near]
            share[near] = special.betaincinv(wrong + 1, trials[near] - wrong, 1 - self.alpha)
        return np.maximum(share - self.error_share - _ROUNDING, 0)


@dataclass(frozen=True)
class Goal:
    """A rate to maximise, perhaps under a limit."""

    scoring: str
    label: str
    rate: Rate
    limit: Limit | None = None

    def merit(self, cells: Counts) -> Floats:
        """The rate at each threshold; where none meets the limit, the nearest ones compete."""
        merit = np.nan_to_num(self.rate(cells))
        if self.limit is None:
            return merit
        excess = self.limit.excess(cells)
        return np.where(excess <= excess.min(), merit, -np.inf)


def make_goal(
    scoring: str | None,
    beta: float | None,
    costs: tuple[float, float] | None,
    min_precision: float | None,
    max_fpr: float | None,
    cautious: bool,
    alpha: float,
) -> Goal:
    """The one goal that the options name: F1 if they name none."""
    options = {
        "scoring": scoring,
        "beta": beta,
        "costs": costs,
        "min_precision": min_precision,
        "max_fpr": max_fpr,
    }
    given = [name for name, value in options.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"A threshold serves one goal, but got {' and '.join(given)}. Keep one.")
    if min_precision is not None or max_fpr is not None:
        value = max_fpr if min_precision is None else min_precision
        require_share(given[0], value)  # type: ignore[arg-type]
        limit = Limit(max_fpr is None, float(value or 0), alpha if cautious else None)
        return Goal("recall", "recall", confusion.recall, limit)
    if cautious:
        raise InputError("cautious=True needs a limit to keep: give min_precision or max_fpr.")
    if costs is not None:
        if np.shape(costs) != (2,) or not all(map(_is_positive, costs)):
            raise InputError(
                "costs must be two positive numbers, the cost of a false positive and of a "
                f"false negative, such as (1, 10); got {costs!r}."
            )
        return Goal("neg_cost", "cost a row", partial(_neg_cost, costs=costs))
    if beta is not None:
        if not _is_positive(beta):
            raise InputError(f"beta must be a positive number, such as 2; got {beta!r}.")
        return Goal(f"f{beta:g}", f"F{beta:g}", partial(confusion.f_beta, beta=beta))
    name = "f1" if scoring is None else scoring
    require_choice("threshold scoring", name, SCORINGS)
    return Goal(name, *SCORINGS[name])


def _is_positive(value: object) -> bool:
    return isinstance(value, Real) and 0 < float(value) < math.inf


def _neg_cost(cells: Counts, costs: tuple[float, float]) -> Floats:
    rows = cells.tp + cells.fp + cells.fn + cells.tn
    return -(costs[0] * cells.fp + costs[1] * cells.fn) / rows
