"""The tests that `compare` offers. A test is its splits and a function of the score differences."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from nofluke.errors import InputError, unknown_name
from nofluke.fitting.dataset import Dataset
from nofluke.inference.default_test import Design, default_test
from nofluke.inference.scores import Scores
from nofluke.splitting.choice import CrossValidation, make_plan, require_repeats
from nofluke.splitting.plan import Plan, resampled
from nofluke.stats import fold_tests
from nofluke.stats.arrays import Floats
from nofluke.stats.evidence import Evidence

_RESAMPLED_ROUNDS = 30
_RESAMPLED_PARTS = 3
_OVERSTATES = (
    "{} treats overlapping splits as independent, so it overstates the evidence. Use it to "
    "reproduce a paper, and test='auto' to decide."
)


@dataclass(frozen=True)
class PairedTest:
    """`folds` and `repeats` are its usual splits, where it has its own."""

    name: str
    title: str
    evidence: Callable[[Scores, Design], Evidence]
    folds: int | None = None
    repeats: int | None = None
    caution: str = ""

    def plan(
        self, data: Dataset, cv: CrossValidation, repeats: int | None, gap: int, random_state: int
    ) -> Plan:
        """The splits to use, or a refusal if the test is not valid for the caller's own."""
        if self.name == "resampled-t" and cv is None and data.time is None and not gap:
            require_repeats(repeats)
            rounds = repeats or _RESAMPLED_ROUNDS
            return resampled(data, rounds=rounds, parts=_RESAMPLED_PARTS, random_state=random_state)
        if data.time is None and (cv is None or isinstance(cv, int)):
            cv, repeats = self.folds if cv is None else cv, repeats or self.repeats
        plan = make_plan(data, cv, repeats=repeats, gap=gap, random_state=random_state)
        if plan.layout == "forward" and self.name != "auto":
            raise InputError(f"{self.name} is not valid for rows in time order. Use test='auto'.")
        halves = (self.repeats, 2, "folds")
        if self.folds == 2 and (plan.repeats, plan.folds, plan.layout) != halves:
            raise InputError(
                f"{self.name} needs {self.repeats} repeats of 2 folds. Leave out cv and repeats, "
                "or use test='auto'."
            )
        return plan


def _corrected(scores: Scores, design: Design) -> Evidence:
    ratio, fallback = design.plan.test_to_train, design.fallback(scores)
    return fold_tests.corrected_t(_folds(scores), ratio, fallback=fallback, mean=scores.mean)


def _bayesian(scores: Scores, design: Design) -> Evidence:
    return fold_tests.with_posterior(_corrected(scores, design))


def _plain(scores: Scores, design: Design) -> Evidence:
    return fold_tests.plain_t(_folds(scores), fallback=design.fallback(scores))


def _wilcoxon(scores: Scores, _: Design) -> Evidence:
    return fold_tests.signed_rank(_folds(scores))


def _on_halves(test: Callable[..., Evidence], scores: Scores, design: Design) -> Evidence:
    if np.isnan(scores.by_split).any():
        raise InputError("This test needs a score on every half of the rows. Use test='auto'.")
    return test(scores.by_split.reshape(-1, 2), fallback=design.fallback(scores))


def _folds(scores: Scores) -> Floats:
    if len(scores.defined) < 2:
        raise InputError("This test needs a score on at least two folds. Use test='auto'.")
    return scores.defined


def _halves(repeats: int, form: str) -> PairedTest:
    author, test = ("Dietterich", fold_tests.halves_t)
    caution = (
        "{} rests on the first fold alone, so its p changes a lot with the seed and its "
        "interval is centred on that fold, not on the mean difference."
    )
    if form == "f":
        author, test, caution = "Alpaydin", fold_tests.halves_f, ""
    name = f"{repeats}x2cv-{form}"
    title = f"{author}'s {repeats}x2cv {'t' if form == 't' else 'F'}-test"
    return PairedTest(name, title, partial(_on_halves, test), 2, repeats, caution.format(name))


def _overstating(
    name: str, title: str, evidence: Callable[[Scores, Design], Evidence], folds: int | None
) -> PairedTest:
    return PairedTest(name, title, evidence, folds, 1, _OVERSTATES.format(name))


TESTS = {
    test.name: test
    for test in (
        PairedTest("auto", "", default_test),
        PairedTest("corrected-t", "Nadeau and Bengio's corrected t-test", _corrected, repeats=4),
        PairedTest("bayesian", "Bayesian correlated t-test", _bayesian, repeats=4),
        _halves(5, "t"),
        _halves(10, "t"),
        _halves(5, "f"),
        _overstating("wilcoxon", "Wilcoxon's signed-rank test", _wilcoxon, 10),
        _overstating("kfold-t", "plain k-fold t-test", _plain, 10),
        _overstating("resampled-t", "plain resampled t-test", _plain, None),
    )
}


def find_test(name: str) -> PairedTest:
    if isinstance(name, str) and name in TESTS:
        return TESTS[name]
    if match := re.fullmatch(r"([2-9]|[1-9]\d)x2cv-([tf])", str(name)):
        return _halves(int(match[1]), match[2])
    raise unknown_name("test", name, TESTS)
