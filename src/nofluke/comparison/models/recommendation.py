"""Among the models not shown to be worse than the best, pick the cheapest."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

from nofluke.comparison.models.summary import ModelSummary
from nofluke.errors import InputError, require_choice
from nofluke.inference.verdicts import Pair, find_pair
from nofluke.stats.rounding import merge_ties


class Cost(NamedTuple):
    """The field that a preference reads, and what the cheapest model is then called."""

    field: str
    superlative: str


PREFERENCES = {
    "size": Cost("size_bytes", "smallest"),
    "speed": Cost("fit_seconds", "quickest to fit"),
    "latency": Cost("latency_seconds", "quickest to predict"),
    "stability": Cost("spread", "steadiest"),
    "order": Cost("", "simplest"),
}
_LIMITED = {
    "max_latency": "latency_seconds",
    "max_size": "size_bytes",
    "max_fit_time": "fit_seconds",
}
# Costs this close count as equal, and the higher score decides.
_NEAR = 1.1


@dataclass(frozen=True, kw_only=True)
class Preferences:
    """What the user prefers, and what rules a model out."""

    prefer: str | Sequence[str]
    max_latency: float | None
    max_size: float | None
    max_fit_time: float | None

    def check(self, names: Collection[str]) -> None:
        if isinstance(self.prefer, str) or not isinstance(self.prefer, Sequence):
            require_choice("preference", self.prefer, PREFERENCES)
        else:
            for name in self.prefer:
                require_choice("model", name, names)
        for option in _LIMITED:
            limit = getattr(self, option)
            if limit is not None and not (isinstance(limit, Real) and float(limit) > 0):
                raise InputError(f"{option} must be a positive number; got {limit!r}.")

    @property
    def preference(self) -> str:
        return self.prefer if isinstance(self.prefer, str) else "order"

    def broken_limits(self, model: ModelSummary) -> list[str]:
        limits = {option: getattr(self, option) for option in _LIMITED}
        return [o for o, most in limits.items() if most and _cost(model, _LIMITED[o]) > most]


@dataclass(frozen=True)
class Recommendation:
    """`leader` has the highest score within the limits, and `contenders` are not shown worse."""

    leader: str | None
    contenders: tuple[str, ...]
    choice: str | None
    worst_case_loss: float
    ruled_out: dict[str, list[str]]
    preference: str
    near_tie: bool = False


def recommend(
    models: Sequence[ModelSummary], pairs: Sequence[Pair], preferences: Preferences
) -> Recommendation:
    ruled_out = {
        model.name: broken for model in models if (broken := preferences.broken_limits(model))
    }
    allowed = [model for model in models if model.name not in ruled_out]
    if not allowed:
        return Recommendation(None, (), None, math.nan, ruled_out, preferences.preference)
    leader = _highest(allowed)
    contenders = [
        model
        for model in allowed
        if model is leader or find_pair(pairs, model.name, leader.name).verdict != "worse"
    ]
    # Cheapness is no reason to take a model that may be no better than doing nothing.
    useful = [model for model in contenders if model.beats_baseline is not False] or contenders
    cheapest = _cheapest(useful, preferences)
    choice = _highest(cheapest).name
    rivals = [find_pair(pairs, model.name, choice) for model in contenders if model.name != choice]
    loss = max([0.0, *(max(pair.difference, pair.bounds[1]) for pair in rivals)])
    names = tuple(model.name for model in contenders)
    near_tie = choice != cheapest[0].name
    return Recommendation(
        leader.name, names, choice, loss, ruled_out, preferences.preference, near_tie
    )


def _highest(models: Sequence[ModelSummary]) -> ModelSummary:
    return models[int(merge_ties([model.score for model in models]).argmax())]


def _cheapest(models: Sequence[ModelSummary], preferences: Preferences) -> list[ModelSummary]:
    if preferences.preference == "order":
        order = [] if isinstance(preferences.prefer, str) else list(preferences.prefer)
        order += [model.name for model in models]
        return [min(models, key=lambda model: order.index(model.name))]
    cost = PREFERENCES[preferences.preference].field
    least = min(_cost(model, cost) for model in models)
    near = [model for model in models if _cost(model, cost) <= _NEAR * least]
    return sorted(near, key=lambda model: (_cost(model, cost), -model.score))


def _cost(model: ModelSummary, field: str) -> float:
    """A cost that could not be measured counts as the highest."""
    value = getattr(model, field)
    return math.inf if value is None or math.isnan(value) else float(value)
