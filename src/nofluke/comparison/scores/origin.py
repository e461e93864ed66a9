"""Where a table's scores came from, which decides the tests that are valid on them."""

import re
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from nofluke.comparison.score_tables.columns import TableColumn
from nofluke.comparison.score_tables.table import ScoreTable
from nofluke.errors import InputError, listing, require_share
from nofluke.hints import Role
from nofluke.inference.fold_scores import GivenSplits
from nofluke.inference.registry import (
    CORRECTED_T,
    PairedTest,
    UnpairedTest,
    find_fold_test,
    find_seed_test,
)
from nofluke.report.cells import count

_MOST_FOLDS_ASSUMED = 10
_FEW_SEEDS = 5


@dataclass(frozen=True)
class Origin:
    """The splits in words and in numbers, a test that suits them, and the table made ready."""

    description: str
    splits: GivenSplits
    test: PairedTest
    table: ScoreTable
    notes: tuple[str, ...]


def of_seeds(table: ScoreTable, test_name: str) -> Origin:
    """Runs that differ only in their training seed are independent of one another."""
    test = find_seed_test(test_name)
    if len(_levels(table, "fold")) > 1:
        raise InputError("These rows are folds, which are not independent. Leave out --from-seeds.")
    if not isinstance(test, UnpairedTest):
        table = table.complete("seed")
    runs = np.count_nonzero(~np.isnan(table.values), axis=0)
    if lone := [name for name, n in zip(table.models, runs, strict=True) if n < 2]:
        raise InputError(f"One run of {listing(lone)} shows no spread. Train with more seeds.")
    notes, description = [], f"{runs.max()} training seeds a model"
    if runs.min() < _FEW_SEEDS:
        notes.append(f"With only {runs.min()} seeds, the spread between runs is barely known.")
    spreads = np.nanmax(table.values, axis=0) - np.nanmin(table.values, axis=0)
    if fixed := [name for name, spread in zip(table.models, spreads, strict=True) if spread == 0]:
        notes.append(f"Every run of {listing(fixed)} scores the same. Does the seed reach it?")
    if runs.min() < runs.max():
        description = f"up to {description}"
        notes.append(
            f"Models have from {runs.min()} to {runs.max()} runs. If failed runs were left out, "
            "that flatters their model."
        )
    return Origin(description, GivenSplits(0.0), test, table, tuple(notes))


def of_folds(
    table: ScoreTable, test_name: str, folds: int | None, test_size: float | None
) -> Origin:
    """Splits of one data set share rows, and the tests need to know how many."""
    test = find_fold_test(test_name)
    test = CORRECTED_T if test.needs_row_scores else test
    rows, notes = len(table.values), [notice.sentence for notice in test.notices]
    if test.halves:
        if (folds or 2, test_size or 0.5, rows) != (2, 0.5, 2 * (test.repeats or 0)):
            raise InputError(
                f"{test.name} needs {test.repeats} repeats of 2 folds. Use another test."
            )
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
    return Origin(source, GivenSplits(float(ratio)), test, table.complete("fold"), tuple(notes))


def _folds(table: ScoreTable, notes: list[str]) -> int:
    """Taking 50 rows for 50 folds, when they are 10 repeats of 5, would overstate the evidence."""
    # caret names a split 'Fold01.Rep2'.
    named = {re.sub(r"(?i)rep(eat)?\W?\d+", "", name) for name in _levels(table, "fold")}
    rows, folds = len(table.values), len(named)
    repeats = len(_levels(table, "repeat", "seed"))
    if 1 < folds < rows:
        return folds
    if 1 < repeats < rows and rows % repeats == 0:
        return rows // repeats
    if rows > _MOST_FOLDS_ASSUMED or repeats == rows or len(table.keys) > 1:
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


def _levels(table: ScoreTable, *roles: Role) -> list[str]:
    return label.levels if (label := table.label_for(*roles)) else []


def _in_repeats(table: ScoreTable) -> ScoreTable:
    """The rows repeat after repeat, as the tests on halves need them."""
    if np.isnan(table.values).any():
        raise InputError("This test needs every model's score on every half. Use another test.")
    repeats, halves = table.label_for("repeat", "seed"), table.label_for("fold")
    order = np.arange(len(table.values))
    if repeats:
        order = np.lexsort([_natural(halves or repeats), _natural(repeats)])
    elif halves and len(halves.levels) == 2:
        order = np.argsort(halves.texts, kind="stable").reshape(2, -1).T.ravel()
    return table.take(order)


def _natural(column: TableColumn) -> list[str]:
    """Sort keys by which 'run 2' comes before 'run 10'."""
    return [re.sub(r"\d+", lambda n: n[0].zfill(20), name) for name in column.texts]
