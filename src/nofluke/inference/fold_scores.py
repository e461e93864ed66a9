"""Tests that read only the score on each split, wherever the splits were fitted."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nofluke.errors import InputError
from nofluke.inference.default_test import Design
from nofluke.inference.scores import Scores
from nofluke.stats import fold_tests
from nofluke.stats.arrays import Floats, Interval
from nofluke.stats.cross_validated import least_error
from nofluke.stats.evidence import Evidence


@dataclass(frozen=True)
class GivenSplits:
    """Splits that a user fitted. Training seeds on one split are independent, and have 0."""

    test_to_train: float

    def least_error(self, scores: Scores) -> float:
        return least_error(max(scores.scale, abs(scores.mean)), len(scores.defined))

    def interval(self, scores: Scores, alpha: float) -> Interval:
        """Of one model's expected score."""
        return fold_tests.corrected_t(scores.defined, self.test_to_train).interval(alpha)


Splits = Design | GivenSplits


def corrected_t(difference: Scores, splits: Splits) -> Evidence:
    ratio, fallback = splits.test_to_train, splits.least_error(difference)
    return fold_tests.corrected_t(
        _folds(difference), ratio, fallback=fallback, mean=difference.mean
    )


def plain_t(difference: Scores, splits: Splits) -> Evidence:
    return fold_tests.plain_t(_folds(difference), fallback=splits.least_error(difference))


def wilcoxon(difference: Scores, _: Splits) -> Evidence:
    return fold_tests.signed_rank(_folds(difference))


def on_halves(test: Callable[..., Evidence], difference: Scores, splits: Splits) -> Evidence:
    if np.isnan(difference.by_split).any():
        raise InputError("This test needs a score on every half of the rows. Use test='auto'.")
    return test(difference.by_split.reshape(-1, 2), fallback=splits.least_error(difference))


def welch(a: Scores, b: Scores, _: Splits) -> Evidence:
    fallback = least_error(abs(a.mean - b.mean), min(len(a.defined), len(b.defined)))
    return fold_tests.welch(a.defined, b.defined, fallback=fallback)


def _folds(scores: Scores) -> Floats:
    if len(scores.defined) < 2:
        raise InputError("This test needs a score on at least two folds. Use test='auto'.")
    return scores.defined
