"""Tests on scores that were computed elsewhere, by where those scores came from."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from nofluke.comparison.score_table import ScoreTable
from nofluke.errors import InputError, listing, require_choice, require_share
from nofluke.inference.paired_tests import find_test
from nofluke.report.cells import count
from nofluke.stats import fold_tests
from nofluke.stats.arrays import Floats
from nofluke.stats.cross_validated import least_error
from nofluke.stats.evidence import Evidence, t_evidence

_MOST_FOLDS_ASSUMED = 10
_FEW_SEEDS = 5
_FOR_SEEDS = {
    "welch": "Welch's t-test",
    "paired-t": "paired t-test",
    "wilcoxon": "Wilcoxon's signed-rank test",
}


@dataclass(frozen=True)
class ScoreTest:
    """`pair` judges two models' scores and `single` one model's. `table` is ready for both."""

    test: str
    title: str
    source: str
    table: ScoreTable
    pair: Callable[[Floats, Floats], Evidence]
    single: Callable[[Floats], Evidence]
    notes: tuple[str, ...] = ()


def for_seeds(table: ScoreTable, test: str) -> ScoreTest:
    """Runs that differ only in their training seed are independent of one another."""
    require_choice("test for seeds called", test, ["auto", *_FOR_SEEDS])
    if len(set(table.labels_for("fold") or ())) > 1:
        raise InputError("These rows are folds, which are not independent. Leave out --from-seeds.")
    test = "welch" if test == "auto" else test
    if test != "welch":
        table = table.complete("seed")
    runs = np.count_nonzero(~np.isnan(table.values), axis=0)
    if lone := [name for name, n in zip(table.models, runs, strict=True) if n < 2]:
        raise InputError(f"One run of {listing(lone)} shows no spread. Train with more seeds.")
    notes = []
    if runs.min() < _FEW_SEEDS:
        notes.append(f"With only {runs.min()} seeds, the spread between runs is barely known.")
    spreads = np.nanmax(table.values, axis=0) - np.nanmin(table.values, axis=0)
    if fixed := [name for name, spread in zip(table.models, spreads, strict=True) if spread == 0]:
        notes.append(f"Every run of {listing(fixed)} scores the same. Does the seed reach it?")
    if runs.min() < runs.max():
        notes.append(
            f"Models have from {runs.min()} to {runs.max()} runs. If failed runs were left out, "
            "that flatters their model."
        )
    pairs: dict[str, Callable[[Floats, Floats], Evidence]] = {
        "welch": _welch,
        "paired-t": lambda a, b: fold_tests.plain_t(a - b, fallback=_unseen(a, b)),
        "wilcoxon": lambda a, b: fold_tests.signed_rank(a - b),
    }
    source = f"{'up to ' * int(runs.min() < runs.max())}{runs.max()} training seeds a model"
    return ScoreTest(
        test, _FOR_SEEDS[test], source, table, pairs[test], _mean_of_runs, tuple(notes)
    )


def for_folds(
    table: ScoreTable, test: str, folds: int | None, test_size: float | None
) -> ScoreTest:
    """Splits of one data set share rows, and the tests need to know how many."""
    named = find_test("corrected-t" if test == "auto" else test)
    notes = [named.caution] if named.caution else []
    rows = len(table.values)
    if named.folds == 2:
        if (folds or 2, test_size or 0.5, rows) != (2, 0.5, 2 * (named.repeats or 0)):
            raise InputError(f"{test} needs {named.repeats} repeats of 2 folds. Use another test.")
        table, folds, test_size = _in_repeats(table), 2, None
    if test_size is not None:
        require_share("test_size", test_size)
        ratio, source = test_size / (1 - test_size), f"{rows} splits, each testing {test_size:.0%}"
    else:
        folds = _folds(table, notes) if folds is None else folds
        if not isinstance(folds, Integral) or folds < 2 or rows % folds:
            raise InputError(
                f"{count(rows, 'row')} of scores cannot be whole repeats of {folds!r} folds. Check "
                "--folds, or give the share of rows that each split tests with --test-size."
            )
        ratio, source = 1 / (folds - 1), f"{count(rows // folds, 'repeat')} of {folds} folds"

    def pair(a: Floats, b: Floats) -> Evidence:
        gaps, fallback = a - b, _unseen(a, b)
        if named.folds == 2:
            form = fold_tests.halves_t if named.name.endswith("t") else fold_tests.halves_f
            return form(gaps.reshape(-1, 2), fallback=fallback)
        if named.name == "wilcoxon":
            return fold_tests.signed_rank(gaps)
        if named.name in ("kfold-t", "resampled-t"):
            return fold_tests.plain_t(gaps, fallback=fallback)
        evidence = fold_tests.corrected_t(gaps, ratio, fallback=fallback)
        return fold_tests.with_posterior(evidence) if named.name == "bayesian" else evidence

    def single(scores: Floats) -> Evidence:
        return fold_tests.corrected_t(scores, ratio)

    return ScoreTest(
        named.name, named.title, source, table.complete("fold"), pair, single, (*notes,)
    )


def _folds(table: ScoreTable, notes: list[str]) -> int:
    """Taking 50 rows for 50 folds, when they are 10 repeats of 5, would overstate the evidence."""
    rows, named = len(table.values), table.labels_for("fold")
    repeats = len(set(table.labels_for("repeat") or table.labels_for("seed") or ()))
    if named and 1 < len(set(named)) < rows:
        return len(set(named))
    if 1 < repeats < rows and rows % repeats == 0:
        return rows // repeats
    if rows > _MOST_FOLDS_ASSUMED or repeats == rows:
        raise InputError(
            f"Say where the {rows} rows of scores came from, since the test depends on it: "
            "--folds K for (repeated) K-fold cross-validation, --test-size SHARE for random "
            "splits, or --from-seeds for training seeds on one split."
        )
    table.complete("fold")
    notes.append(
        f"Took the {rows} rows for one {rows}-fold cross-validation, with the same folds for "
        "every model. To confirm or correct that, give --folds, --test-size or --from-seeds."
    )
    return rows


def _in_repeats(table: ScoreTable) -> ScoreTable:
    """The rows repeat after repeat, as the tests on halves need them."""
    if np.isnan(table.values).any():
        raise InputError("This test needs every model's score on every half. Use another test.")
    repeats, halves = (
        table.labels_for("repeat") or table.labels_for("seed"),
        table.labels_for("fold"),
    )
    order = np.arange(len(table.values))
    if repeats:
        order = np.lexsort([_natural(halves or repeats), _natural(repeats)])
    elif halves and len(set(halves)) == 2:
        order = np.argsort(halves, kind="stable").reshape(2, -1).T.ravel()
    return ScoreTable(table.models, table.values[order], {}, table.notes)


def _natural(names: object) -> list[str]:
    """Sort keys by which 'run 2' comes before 'run 10'."""
    return [re.sub(r"\d+", lambda n: n[0].zfill(20), name) for name in np.asarray(names).tolist()]


def _unseen(a: Floats, b: Floats) -> float:
    """The standard error if no difference varied: the next split could differ as scores do."""
    size = max(float(np.ptp(a)), float(np.ptp(b)), abs(float(a.mean() - b.mean())))
    return least_error(size, min(len(a), len(b)))


def _mean_of_runs(scores: Floats) -> Evidence:
    return fold_tests.plain_t(scores[~np.isnan(scores)])


def _welch(a: Floats, b: Floats) -> Evidence:
    a, b = a[~np.isnan(a)], b[~np.isnan(b)]
    sizes, difference = np.array([len(a), len(b)]), float(a.mean() - b.mean())
    if np.ptp(a) == np.ptp(b) == 0:
        return t_evidence(difference, _unseen(a, b), int(sizes.min()) - 1)
    parts = np.array([a.var(ddof=1), b.var(ddof=1)]) / sizes
    df = 1 / float((np.square(parts / parts.sum()) / (sizes - 1)).sum())
    return t_evidence(difference, math.sqrt(parts.sum()), df)
