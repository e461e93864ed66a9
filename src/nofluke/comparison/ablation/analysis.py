"""Does this idea help? Each variant against its base."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import ClassVar

from nofluke.comparison.ablation.test_set import HeldOut, join_test_set, score_held_out
from nofluke.comparison.ablation.variants import BASE, WITHOUT, Drops, Variants, build_variants
from nofluke.comparison.study import Study, require_finished
from nofluke.core.estimate import ModelScore
from nofluke.core.target import Label
from nofluke.errors import InputError
from nofluke.experiment.leakage import find_traps
from nofluke.fitting.dataset import prepare
from nofluke.fitting.models import Estimator
from nofluke.fitting.run import Execution, FitCounts, StorePath
from nofluke.inference.method import Method, describe_method
from nofluke.inference.paired_tests import find_test
from nofluke.inference.verdicts import Pair, Rules, find_pair
from nofluke.inference.view import gap_phrase
from nofluke.metrics.metric import Scoring
from nofluke.report import cells
from nofluke.report.blocks import Block
from nofluke.report.result import Result
from nofluke.splitting.choice import CrossValidation


@dataclass(frozen=True)
class VariantScore(ModelScore):
    """`score` is from cross-validation. `test_score` is NaN without a test set."""

    test_score: float


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Ablation(Result):
    """`models` starts with "base", and each of `pairs` is a variant against it.

    `recommended` is the best variant that is shown to be better, or else "base". The test set
    plays no part in that choice.
    """

    _title: ClassVar[str] = "Ablation"

    answer: str
    rows: int
    test_rows: int
    positive: Label | None
    scoring: str
    models: tuple[VariantScore, ...]
    baseline: ModelScore
    pairs: tuple[Pair, ...]
    recommended: str
    failures: Mapping[str, str]
    test: str
    alpha: float
    margin: float | None
    correction: str
    method: Method
    fits: FitCounts

    def pair(self, a: str, b: str = BASE) -> Pair:
        """The verdict on a variant against the base."""
        require_finished(self.failures, a, b)
        return find_pair(self.pairs, a, b)

    def _blocks(self) -> Sequence[Block]:
        from nofluke.comparison.ablation.view import blocks

        return blocks(self)


def ablate(
    model: Estimator,
    X: object,
    y: object,
    *,
    variants: Variants | None = None,
    without: Drops | None = None,
    X_test: object = None,
    y_test: object = None,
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
    correction: str = "holm",
    random_state: int = 0,
    n_jobs: int | None = -1,
    store: StorePath = None,
    scheduler: object = None,
    progress: bool | None = None,
) -> Ablation:
    """Test named variants of a model against the model itself, corrected for their number.

    Parameters
    ----------
    model
        The base estimator or pipeline.
    X, y
        As for `compare`, like the options that are not listed here.
    variants
        By name, another estimator or a dict of settings for `model.set_params`.
    without
        Columns to leave out one at a time, or named groups of them: ``{"size": ["a", "b"]}``.
        An array's columns are given by position.
    X_test, y_test
        Held-out rows. Each variant's score on them is shown, and never used to choose.

    Returns
    -------
    Ablation
    """
    rules = Rules(alpha, margin, correction)
    data = prepare(
        X, y, models=[model], scoring=scoring, groups=groups, time=time, pos_label=pos_label
    )
    study = Study(
        models=build_variants(model, data.X, variants, without),
        data=data,
        test=find_test(test),
        cv=cv,
        repeats=repeats,
        gap=gap,
        random_state=random_state,
        execution=Execution(n_jobs=n_jobs, store=store, scheduler=scheduler, progress=progress),
    )
    joined = None if X_test is None and y_test is None else join_test_set(study, X_test, y_test)
    (metric, _), plan = study.metric(scoring), study.plan()
    fits = study.fit(plan, [metric])
    evaluation = study.evaluate(plan, fits, metric)
    if BASE in evaluation.failures:
        raise InputError(f"The base model failed: {evaluation.failures[BASE]}")
    names = list(evaluation.scores)
    pairs = evaluation.pairs([(name, BASE) for name in names[1:]], rules, study.test)
    held = HeldOut({}, 0, FitCounts(), ())
    if joined is not None:
        finished = replace(study, models={name: study.models[name] for name in names})
        held = score_held_out(finished, joined, metric)
    estimates = (evaluation.estimate(name, alpha) for name in names)
    gains = sorted((p for p in pairs if p.verdict == "better"), key=lambda p: -p.difference)
    cautions = (*find_traps(data), *evaluation.warnings, *held.warnings, study.test.caution)
    return Ablation(
        answer=_answer(pairs, gains, rules, metric.name),
        rows=data.rows,
        test_rows=held.rows,
        positive=evaluation.positive,
        scoring=metric.name,
        models=tuple(
            VariantScore(e.name, e.score, e.ci, held.scores.get(e.name, math.nan))
            for e in estimates
        ),
        baseline=evaluation.baseline_estimate(alpha),
        pairs=pairs,
        recommended=gains[0].a if gains else BASE,
        failures=MappingProxyType(dict(evaluation.failures)),
        test=study.test.name,
        alpha=alpha,
        margin=margin,
        correction=correction,
        method=describe_method(evaluation, study.test, random_state),
        fits=fits.counts + held.counts,
        warnings=tuple(filter(None, cautions)),
    )._warn()


def _answer(pairs: Sequence[Pair], gains: Sequence[Pair], rules: Rules, scoring: str) -> str:
    if not pairs:
        return "Every variant failed, so nothing was compared."
    text = f"Keep the base: no variant is shown to raise {scoring}."
    if gains:
        text = f"Use {gains[0].a!r}: it raises {scoring} by {gap_phrase(gains[0], rules.alpha)}."
    ranked = sorted(pairs, key=lambda pair: pair.difference)
    worse = [pair.a for pair in ranked if pair.verdict == "worse"]
    groups = {
        "Also better": [pair.a for pair in gains[1:]],
        "Needed, since the score falls without them": [
            name.removeprefix(WITHOUT) for name in worse if name.startswith(WITHOUT)
        ],
        "Worse than the base": [name for name in worse if not name.startswith(WITHOUT)],
        "Equivalent to the base": [pair.a for pair in ranked if pair.verdict == "equivalent"],
    }
    return text + "".join(f" {k}: {cells.joined(names)}." for k, names in groups.items() if names)
