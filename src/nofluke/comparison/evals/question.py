"""What is asked of the scores by item. It can be changed without reading them again."""

from dataclasses import dataclass, replace

import numpy as np

from nofluke import hints
from nofluke.comparison.eval_inputs.evals import Evals
from nofluke.comparison.gating.gate import find_champion
from nofluke.comparison.score_tables.direction import require_one_direction, sounds_like_a_loss
from nofluke.errors import InputError, require_choice, require_count
from nofluke.inference.verdicts import Rules
from nofluke.metrics.display import Display
from nofluke.stats.arrays import Interval


@dataclass(frozen=True, kw_only=True)
class EvalQuestion:
    """As in `compare_evals`."""

    rules: Rules
    from_seeds: bool
    pass_at: int | None
    sequential: bool
    average: str
    lower_is_better: bool
    higher_is_better: bool

    def __post_init__(self) -> None:
        require_choice("average", self.average, ["auto", "items", "tasks", "iqm"])
        require_one_direction(self.lower_is_better, self.higher_is_better)
        if self.pass_at is not None:
            require_count("pass_at", self.pass_at)
            if self.from_seeds or self.average == "iqm" or self.lower_is_better:
                raise InputError(
                    "pass@k counts the passes among independent samples, so it does not go with "
                    "seeds, the interquartile mean or --lower-is-better. Leave out one of them."
                )

    @property
    def _has_direction(self) -> bool:
        return self.lower_is_better or self.higher_is_better

    def settled_for(self, evals: Evals) -> "EvalQuestion":
        """With the choices that the input makes, and refused if the input cannot answer it."""
        champion = find_champion(self.rules.champion, evals.scores)
        if champion is not None and len(evals.scores) < 2:
            raise InputError(f"{champion!r} is the only model. Give a challenger's scores too.")
        repeated = any(own.shape[1] > 1 for own in evals.scores.values())
        seeds = self.from_seeds or self.average == "iqm"
        if seeds and not repeated:
            raise InputError(
                "No model has more than one score an item, so the seeds cannot be seen to vary. "
                "Give a run for each seed, or leave out --from-seeds and --average iqm."
            )
        seeds = seeds or (evals.has_seeds and repeated and self.pass_at is None)
        average = self.average
        if average == "auto":
            are_returns = evals.items_are_tasks and evals.groups is None and not is_binary(evals)
            average = "iqm" if seeds and are_returns else "items"
        settled = replace(
            self, rules=replace(self.rules, champion=champion), from_seeds=seeds, average=average
        )
        if not self._has_direction and (lower := evals.lower_is_better) is not None:
            settled = replace(settled, lower_is_better=lower, higher_is_better=not lower)
        settled._require_answerable(evals)
        return settled

    def display(self, evals: Evals) -> Display:
        """A name such as 'choice' or 'passed' would not read as a metric in a sentence."""
        name = evals.metric
        if self.pass_at is not None:
            name = f"pass@{self.pass_at}"
        elif not (hints.metric_of(name) or name.endswith("_match") or self.lower_is_better):
            plain = "pass rate" if is_binary(evals) else "score"
            name = plain if hints.names_scores(name) else f"{name!r} score"
        name = f"interquartile mean {name}" if self.average == "iqm" else name
        return Display(name, self.lower_is_better, self.lower_is_better)

    def _require_answerable(self, evals: Evals) -> None:
        sounds_bad = hints.names_failures(evals.metric) and score_range(evals)[1] > 0
        if sounds_bad and not self._has_direction:
            raise sounds_like_a_loss(evals.metric)
        if self.pass_at is not None:
            if not is_binary(evals):
                raise InputError(
                    "pass@k needs each sample to pass or fail, as 1 or 0. Leave out --pass-at, "
                    "or choose such a score with --score-column."
                )
            name = min(evals.scores, key=lambda name: evals.scores[name].shape[1])
            if (most := evals.scores[name].shape[1]) < self.pass_at:
                raise InputError(
                    f"pass@{self.pass_at} needs {self.pass_at} samples an item, and {name!r} has "
                    f"at most {most}. Lower --pass-at, or draw more samples."
                )
        if self.average == "tasks" and evals.segments is None:
            raise InputError("--average tasks needs each item's task. Name its column with --by.")
        if self.average == "iqm" and evals.groups is not None:
            raise InputError("--average iqm holds the items fixed. Leave out --groups.")
        if self.sequential and (self.from_seeds or self.average != "items"):
            raise InputError(
                "--sequential needs items that arrive one by one and count alike, so it does not "
                "go with seeds or another --average. Leave it out, and test once at the end."
            )
        if self.sequential and not is_bounded(score_range(evals)):
            raise InputError(
                "--sequential needs scores from 0 to 1, since it must know how far the next one "
                "could lie. Divide them by the most that is possible."
            )


def score_range(evals: Evals) -> Interval:
    scores = evals.scores.values()
    return (min(float(np.nanmin(s)) for s in scores), max(float(np.nanmax(s)) for s in scores))


def is_bounded(span: Interval) -> bool:
    return span[0] >= 0 and span[1] <= 1


def is_binary(evals: Evals) -> bool:
    return all(((own == 0) | (own == 1) | np.isnan(own)).all() for own in evals.scores.values())
