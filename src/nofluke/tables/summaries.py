"""Find the rows that hold a mean, an SD or a total of other rows.

The numbers decide. A label such as 'Mean' only lowers the evidence that is asked of them.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from nofluke.hints import MEAN_WORDS, SUMMARY_WORDS
from nofluke.stats.arrays import Bools, Floats, Ints
from nofluke.tables.marks import MISSING_NUMBER, UNSAVED

_MOST_BELOW = 12
_MOST_COLUMNS = 200
# A larger table was written by a program, and is searched only if it ends in a named summary.
_MOST_CELLS = 100_000
_NUMBER = r"^\p{Sc}? ?([-+]?[0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?) ?(?:%|\p{Sc}|(?:±|\+/?-|\().*)?$"
_NAMED = rf"(?i)(?:^|[\W_])(?:{SUMMARY_WORDS})(?:[\W_]|$)"
_ONLY_NAMED = re.compile(rf"(?i)(?:(?:{SUMMARY_WORDS})\W*){{1,3}}")
_IS_MEAN = re.compile(rf"(?i)({MEAN_WORDS})\W*(ranks?|scores?)?")
# How unlikely a match by accident must be, by what else sets the row apart.
_CHANCE_IF_NAMED, _CHANCE_IF_LABELLED, _CHANCE_OTHERWISE = 1e-2, 1e-4, 1e-6


def _counts(rows: Floats) -> Floats:
    return np.asarray((~np.isnan(rows)).sum(axis=0), dtype=float)


_Statistic = Callable[[Floats], Any]
_mean, _sd = partial(np.nanmean, axis=0), partial(np.nanstd, axis=0, ddof=1)
# An ordinary row seldom equals these, as it may a median or a maximum.
_TELLING: tuple[_Statistic, ...] = (_mean, _sd, partial(np.nansum, axis=0))
_ALL: tuple[_Statistic, ...] = (
    *_TELLING,
    _counts,
    partial(np.nanstd, axis=0),
    partial(np.nanvar, axis=0, ddof=1),
    lambda rows: _sd(rows) / np.sqrt(_counts(rows)),
    *(partial(np.nanpercentile, q=q, axis=0) for q in (0, 25, 50, 75, 100)),
)


@dataclass(frozen=True)
class Summaries:
    """Positions of the summary rows, and of rows that are called a mean but are not one."""

    rows: Sequence[int] = ()
    misnamed: Sequence[int] = ()


def find_summaries(cells: pl.DataFrame) -> Summaries:
    """The summaries below each group and below the whole. `cells` may be text or typed."""
    cells = cells[:, :_MOST_COLUMNS]
    if cells.height < 3 or not cells.width:
        return Summaries()
    if cells.height * cells.width > _MOST_CELLS:
        last = _flat_text(cells.tail(_MOST_BELOW)).str.contains(rf"(?i)^(?:{SUMMARY_WORDS})\W*$")
        if not last.any() or _Grid(cells.tail(1_000)).named.mean() > 0.5:
            return Summaries()
    grid = _Grid(cells)
    of_groups = list(_below_groups(grid))
    rest = np.delete(np.arange(cells.height), of_groups)
    found = sorted([*of_groups, *_below_all(grid, rest)])
    last_rows = (row for row in rest[-_MOST_BELOW:].tolist() if row not in found)
    return Summaries(found, [row for row in last_rows if grid.is_called_the_mean(row)])


def _flat_text(cells: pl.DataFrame) -> pl.Series:
    return pl.concat([column.cast(pl.String) for column in cells], rechunk=True)


class _Grid:
    """Each cell as a number with the unit of its last digit, or else as a label."""

    def __init__(self, cells: pl.DataFrame) -> None:
        def shaped(flat: pl.Series) -> np.ndarray:
            return flat.to_numpy().reshape(cells.width, -1).T

        text = _flat_text(cells).str.replace("−", "-", literal=True)
        digits = text.str.extract(_NUMBER).str.replace_all(r"[.,]([0-9]{3}[.,])", "$1")
        digits = digits.str.replace(",", ".", literal=True)
        places = digits.str.extract(r"\.([0-9]+)").str.len_bytes().fill_null(0).cast(pl.Float64)
        power = digits.str.extract(r"[eE](.+)").cast(pl.Float64).fill_null(0)
        numbers = digits.cast(pl.Float64, strict=False)
        numbers = numbers.set((numbers.abs() > 1e100).fill_null(False), None)
        blank = text.str.to_lowercase().is_in([*MISSING_NUMBER, UNSAVED]).fill_null(True)
        labels = text.set(blank | numbers.is_not_null(), None)
        self.values: Floats = shaped(numbers)
        self.units: Floats = shaped(10.0 ** (power - places).clip(-100, 100))
        self.labels = shaped(labels.fill_null(""))
        self.is_label: Bools = shaped(labels.is_not_null())
        is_number = ~np.isnan(self.values)
        self.numeric: Bools = is_number.sum(axis=0) >= np.maximum(self.is_label.sum(axis=0), 2)
        short = labels.str.len_chars() < 40
        self.is_name: Bools = shaped((labels.str.contains(_NAMED) & short).fill_null(False))
        self.named: Bools = np.asarray(self.is_name.any(axis=1))

    def label(self, row: int) -> str:
        return " ".join(self.labels[row, self.is_name[row]])

    def is_new(self, row: int, above: Ints) -> bool:
        """Whether none of the row's labels occurs in the rows `above`."""
        columns = np.flatnonzero(self.is_name[row] if self.named[row] else self.is_label[row])
        return not any(self.labels[row, c] in self.labels[above, c] for c in columns)

    def breaks_a_count(self, row: int, above: Ints) -> bool:
        """Whether the row starts with a label or a gap where the others have a fold's number."""
        if np.isnan(self.values[row, 0]) and (np.diff(self.values[above, 0]) == 1).all():
            return True
        first = int(self.is_label[row].argmax())
        is_key = self.is_label[row, first] and np.isnan(self.values[row, :first]).all()
        return bool(is_key and (self.values[above, first] % 1 == 0).all())

    def is_a_tally(self, row: int, above: Ints) -> bool:
        """Whether it counts the rows above, as one of wins does, which themselves are no counts."""
        columns = self.compared(row, above)
        stated, body = self.values[row, columns], self.values[above][:, columns]
        counts = np.isin(stated, np.arange(len(above) + 1)).all() and stated.sum() > 0
        return bool(counts and (body % 1 > 0).any())

    def is_called_the_mean(self, row: int) -> bool:
        others = np.delete(np.arange(len(self.values)), row)
        return bool(_IS_MEAN.fullmatch(self.label(row))) and self.is_new(row, others)

    def compared(self, row: int, above: Ints) -> Bools:
        has_numbers = ~np.isnan(self.values[row]) & (_counts(self.values[above]) > 1)
        return np.asarray(self.numeric & has_numbers)

    def chance(self, row: int, above: Ints, statistics: Sequence[_Statistic] = _ALL) -> float:
        """How likely ordinary data are to match a statistic as `row` does; inf if it does not."""
        columns = self.compared(row, above)
        if not columns.any():
            return math.inf
        body, stated = self.values[above][:, columns], self.values[row, columns]
        rounding = self.units[row, columns] / 2 + 1e-7 * np.abs(stated)
        # The statistic may come from more digits than the rows show.
        unseen = self.units[above][:, columns].min(axis=0) / np.sqrt(len(above))
        for statistic in statistics:
            error = np.abs(statistic(body) - stated)
            if (error <= rounding + unseen).all():
                window = 2 * np.maximum(error, rounding)
                return float(np.prod(window / np.maximum(_new_spread(body), window)))
        return math.inf

    def is_near_the_mean(self, row: int, above: Ints) -> bool:
        """As a mean that was typed in is, or a row of mean ranks."""
        columns = self.compared(row, above)
        stated, size = self.values[row, columns], int(columns.sum())
        mean = _mean(self.values[above][:, columns])
        close = (np.abs(stated - mean) < np.abs(mean) / 100).all()
        ranks = size > 1 and stated.min() >= 1 and abs(stated.mean() - (size + 1) / 2) < 0.05
        return bool((ranks or close) and _IS_MEAN.fullmatch(self.label(row)))


def _new_spread(body: Floats) -> Floats:
    """Each column's SD or, where it follows the column before, the SD of their difference."""
    steps = np.ma.masked_invalid(np.diff(body, axis=1, prepend=0)).std(axis=0)
    return np.asarray(np.fmin(np.nanstd(body, axis=0), steps.filled(np.nan)))


def _below_groups(grid: _Grid) -> Iterator[int]:
    """Rows with one name, each of which sums up the run above it or the rows with its labels."""
    plain = np.flatnonzero(~grid.named)
    if len(plain) < 4 or grid.values.size > _MOST_CELLS:
        return
    run = np.cumsum(grid.named)[plain]

    def chance(row: int, statistics: Sequence[_Statistic]) -> float:
        before = plain < row
        keys = grid.is_label[row] & ~grid.is_name[row]
        alike = (grid.labels[plain][:, keys] == grid.labels[row, keys]).all(axis=1)
        groups = (plain[before & (run == run[before].max(initial=0))], plain[alike])
        return min(grid.chance(row, group, statistics) for group in groups)

    rows_named: dict[str, list[int]] = {}
    for row in np.flatnonzero(grid.named).tolist():
        # 'Control mean' and 'Drug mean' are one kind of row.
        word = re.findall(_NAMED, grid.label(row).lower())
        rows_named.setdefault(re.sub(r"[\W_]", "", "".join(word)), []).append(row)
    for rows in rows_named.values():
        product = 1.0
        for row in rows:
            if (found := chance(row, _ALL)) > 1:
                break
            product *= found
        else:
            if len(rows) > 1 and product < _CHANCE_IF_NAMED:
                yield from rows


def _below_all(grid: _Grid, rows: Ints) -> list[int]:
    """The summaries among the last of `rows`."""
    for start in range(max(len(rows) - _MOST_BELOW, 2), len(rows)):
        above, (first, *later) = rows[:start], rows[start:].tolist()
        if grid.is_new(first, above) and _starts_summaries(grid, first, later[:1], above):
            return [first, *(row for row in later if _follows_on(grid, row, above))]
    return []


def _starts_summaries(grid: _Grid, row: int, following: Sequence[int], above: Ints) -> bool:
    if _ONLY_NAMED.fullmatch(grid.label(row)):
        return (
            grid.breaks_a_count(row, above)
            or not grid.compared(row, above).any()
            or grid.is_near_the_mean(row, above)
            or grid.chance(row, above) <= 1
        )
    if grid.named[row] and grid.is_near_the_mean(row, above):
        return True
    if (chance := grid.chance(row, above, _TELLING)) > 1:
        return False
    if grid.breaks_a_count(row, above) or (grid.named[row] and chance < _CHANCE_IF_NAMED):
        return True
    for second in following:
        # No data follow a summary, and the SD that follows a mean is further evidence.
        others = [each for each in _ALL if grid.chance(row, above, [each]) > 1]
        chance *= grid.chance(second, above, others)
    return chance < (_CHANCE_IF_LABELLED if grid.is_label[row].any() else _CHANCE_OTHERWISE)


def _follows_on(grid: _Grid, row: int, above: Ints) -> bool:
    """Whether a row below a summary is one too."""
    return grid.is_new(row, above) and bool(
        grid.named[row]
        or grid.breaks_a_count(row, above)
        or grid.is_a_tally(row, above)
        or grid.chance(row, above) <= 1
    )
