"""Would another seed have given another verdict, and where does the noise come from?"""

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import ClassVar

import numpy as np

from nofluke.comparison.models.power import WORTH_REPEATING
from nofluke.comparison.study import Study
from nofluke.errors import InputError
from nofluke.fitting.run import FitCounts
from nofluke.inference.default_test import default_test
from nofluke.inference.evaluation import Evaluation
from nofluke.inference.verdicts import Pair, Rules
from nofluke.report import cells
from nofluke.report.blocks import Block
from nofluke.report.result import Result
from nofluke.splitting.plan import Plan, generator

_FEWEST_SEEDS = 3


@dataclass(frozen=True)
class Noise:
    """Standard deviations of a difference. Their squares add up to its variance."""

    rows: float
    splits: float
    model_seed: float


@dataclass(frozen=True)
class PairStability:
    """One pair, with an entry for each seed. `verdicts` counts how often each was reached."""

    a: str
    b: str
    differences: tuple[float, ...]
    p_values: tuple[float, ...]
    verdicts: Mapping[str, int]
    noise: Noise


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Stability(Result):
    """A comparison repeated over split seeds."""

    _title: ClassVar[str] = "Stability of the verdicts"

    answer: str
    rows: int
    scoring: str
    seeds: int
    alpha: float
    pairs: tuple[PairStability, ...]
    fits: FitCounts

    def _blocks(self) -> Sequence[Block]:
        from nofluke.comparison.stability.view import blocks

        return blocks(self)


def check_stability(
    study: Study, first: Evaluation, rules: Rules, seeds: int, counts: FitCounts
) -> Stability:
    """`first` is the run already made. One more, on its splits, isolates the models' own seeds."""
    require_seeds(seeds)
    study = replace(study, models={name: study.models[name] for name in first.scores})
    if len(study.models) < 2:
        raise InputError("Only one model finished, so there is no verdict to check.")
    plans = (study.plan(offset) for offset in range(1, seeds))
    runs = [first]
    for plan in itertools.chain(plans, [_reseeded(first.design.plan)]):
        fits = study.fit(plan, [first.metric]).require_all()
        runs.append(study.evaluate(plan, fits, first.metric))
        counts += fits.counts
    reseeded, names = runs.pop(), list(itertools.combinations(study.models, 2))
    by_pair = zip(*(run.pairs(names, rules, study.test) for run in runs), strict=True)
    pairs = tuple(_summarise(found, runs, reseeded, study) for found in by_pair)
    return Stability(
        answer=_answer(pairs, seeds, _same_splits(runs[0].design.plan, runs[1].design.plan)),
        rows=study.data.rows,
        scoring=first.metric.name,
        seeds=seeds,
        alpha=rules.alpha,
        pairs=pairs,
        fits=counts,
        warnings=first.warnings,
    )


def require_seeds(seeds: int) -> None:
    if not isinstance(seeds, int) or seeds < _FEWEST_SEEDS:
        raise InputError(f"A stability check needs {_FEWEST_SEEDS} or more seeds; got {seeds!r}.")


def _same_splits(one: Plan, other: Plan) -> bool:
    return {s.test.tobytes() for s in one.splits} == {s.test.tobytes() for s in other.splits}


def _reseeded(plan: Plan) -> Plan:
    splits = (replace(s, seed=int(generator(s.seed).integers(2**30))) for s in plan.splits)
    return replace(plan, splits=tuple(splits))


def _summarise(
    found: Sequence[Pair], runs: Sequence[Evaluation], reseeded: Evaluation, study: Study
) -> PairStability:
    a, b = found[0].a, found[0].b
    gaps = [run.scores[a] - run.scores[b] for run in runs]
    moves = (gaps[0] - (reseeded.scores[a] - reseeded.scores[b])).defined
    # Each fit has its own seed, so the folds' moves are independent; a fixed seed never moves.
    of_seed = float(moves @ moves) / 2 / len(moves) ** 2 if study.model_seed is None else 0.0
    of_splits = max(float(np.var([pair.difference for pair in found], ddof=1)) - of_seed, 0)
    errors = [
        default_test(gap, run.design).standard_error for gap, run in zip(gaps, runs, strict=True)
    ]
    total = 0.0 if runs[0].are_twins(a, b) else float(np.mean(np.square(errors)))
    noise = Noise(*map(math.sqrt, (max(total - of_splits - of_seed, 0), of_splits, of_seed)))
    return PairStability(
        a,
        b,
        tuple(pair.difference for pair in found),
        tuple(pair.p_value for pair in found),
        MappingProxyType(dict(Counter(pair.verdict for pair in found).most_common())),
        noise,
    )


def _answer(pairs: Sequence[PairStability], seeds: int, fixed_splits: bool) -> str:
    shaky = [pair for pair in pairs if len(pair.verdicts) > 1]
    if shaky:
        names = cells.joined([f"{pair.a} against {pair.b}" for pair in shaky], 3)
        first = f"The verdict changes with the seed for {names}, so treat it as inconclusive."
    else:
        first = f"Every verdict is the same on all {seeds} seeds."
    if fixed_splits:
        return f"{first} Only the models' seeds varied, since time or cv fixes the splits."
    if any(_repeats_would_help(pair.noise) for pair in shaky or pairs):
        return f"{first} Splits and seeds cause much of the noise, so more repeats would help."
    return f"{first} The noise comes from the rows at hand, and only more rows would reduce it."


def _repeats_would_help(noise: Noise) -> bool:
    luck = noise.splits**2 + noise.model_seed**2
    return luck > WORTH_REPEATING * (luck + noise.rows**2)
