"""The columns of a table of predictions that are no model: row numbers, ids, folds and remarks."""

import math
import re

import numpy as np
import polars as pl
from scipy import stats

from nofluke import hints
from nofluke.errors import listing

# With fewer rows than this, a useful model may seem unrelated to the target.
_FEWEST_ROWS = 30
_FEWEST_ITEMS = 10
_MOST_FOLDS = 20
_RARE = 1e-3


def is_no_model(column: pl.Series, y: pl.Series) -> bool:
    """Whether it is an id, a key, or words or dates of which none is a value of the target."""
    if hints.is_id(column.name) or (
        hints.names_rows(column.name) and hints.role_of(column.name) in ("row", "fold")
    ):
        return True
    if column.dtype.is_numeric():
        return _is_key(column, y)
    if column.dtype == pl.Boolean:
        return False
    # Numbers with a stray word arrive as text. They stay, so that the word is reported.
    numbers = column.cast(str).str.replace(",", ".").cast(float, strict=False).count()
    return _spellings(column).isdisjoint(_spellings(y)) and 2 * numbers <= column.count()


def about_other_columns(left_out: list[pl.Series]) -> list[str]:
    names = listing(column.name for column in left_out)
    return [f"Did not take {names} for predictions. To choose, give --models."] if names else []


def about_repeated_items(columns: list[pl.Series], y: pl.Series) -> list[str]:
    """Rows of one item are not independent, and counting each makes the tests far too sure."""
    return [
        f"{column.name!r} repeats: {column.count():,} rows hold {_levels(column):,} values. If the "
        "rows of one are not independent, the verdicts are too sure; give --groups "
        f"{column.name!r}."
        for column in columns
        if _levels(column) < column.count()
        and hints.role_of(column.name) not in hints.REPLICATES
        and (hints.is_id(column.name) or _names_items(column, y) or _is_in_blocks(column))
    ][:1]


def _is_key(column: pl.Series, y: pl.Series) -> bool:
    """Whole numbers that count something, where a model's would follow the target."""
    both = pl.DataFrame({"x": column, "y": y}).drop_nulls()
    x, y = both["x"], both["y"]
    if _levels(x) < 2 or not (x == x.floor()).all():
        return False
    truth = (y if y.dtype.is_numeric() else y.cast(str).rank("dense")).to_numpy()
    values = x.cast(float).to_numpy()
    counts = np.unique(values, return_counts=True)[1]
    is_distinct = len(counts) == len(values)
    if is_distinct and ((np.diff(values) > 0).all() or np.ptp(values) == len(values) - 1):
        # A table that is sorted by an amount makes good predictions of it rise too.
        return not y.dtype.is_numeric() or np.mean((values - truth) ** 2) > truth.var()
    if len(values) < _FEWEST_ROWS or _levels(y) < 2:
        return False
    independent = len(counts) if _names_items(x, y) else len(values)
    if abs(stats.spearmanr(values, truth).statistic) > 3 / math.sqrt(independent):
        return False
    # 'outer_fold' is a key, but 'fold_3' and 'base_model' may be models, however poor.
    if hints.role_of(column.name) not in (None, "model") and not re.search(r"\d", column.name):
        return True
    are_labels = y.dtype.is_numeric() and set(values) <= set(truth.tolist())
    are_labels |= y.dtype == pl.Boolean and set(values) <= {0, 1}
    return not are_labels and (is_distinct or stats.chisquare(counts).pvalue > _RARE)


def _names_items(column: pl.Series, y: pl.Series) -> bool:
    """Whether it has many values, and the rows of each share their target more than by chance."""
    both = pl.DataFrame({"x": column, "y": y}).drop_nulls()
    items = _levels(both["x"])
    if column.dtype.is_float() or not _FEWEST_ITEMS <= items <= len(both) / 1.5:
        return False
    return both.n_unique() == items


def _is_in_blocks(column: pl.Series) -> bool:
    """Whether it has more values than there could be folds, and the rows of each stand together."""
    return _MOST_FOLDS < _levels(column) == len(column.rle()) <= len(column) / 2


def _levels(column: pl.Series) -> int:
    return column.drop_nulls().n_unique()


def _spellings(column: pl.Series) -> set[str]:
    return {str(value).casefold() for value in column.drop_nulls().unique()}
