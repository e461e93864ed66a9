"""Find the columns of a wide table that are no group: row numbers, and means of the others."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from nofluke import hints
from nofluke.errors import InputError
from nofluke.stats.arrays import Floats
from nofluke.tables.summaries import find_summaries

_MOST_ROWS_COMPARED = 100
_FEWEST_IN_ANY_ORDER = 4


def other_columns(columns: Sequence[pl.Series]) -> dict[str, str]:
    """The reason for each, by name."""
    numeric = [column for column in columns if column.dtype.is_numeric()]
    found = {}
    for column in numeric:
        others = [other for other in numeric if other is not column]
        if others and _is_key(column, others, is_first=column is columns[0]):
            found[column.name] = "numbers the rows"
    groups = [column for column in numeric if column.name not in found]
    if len(groups) > 2:
        values = pl.DataFrame([group.cast(pl.String) for group in groups])
        turned = values.head(_MOST_ROWS_COMPARED).transpose(include_header=True)
        found |= {groups[i].name: "sums up the others" for i in find_summaries(turned).rows}
    return found


def _is_key(column: pl.Series, others: Sequence[pl.Series], *, is_first: bool) -> bool:
    values = column.drop_nulls().cast(pl.Float64).to_numpy()
    if not _is_whole(column) or len(values) < 2 or _is_in_a_series(column.name, others):
        return False
    stands_out = not all(map(_is_whole, others))
    if hints.names_rows(column.name) and _bears_out_a_name(values, stands_out=stands_out):
        return True
    if stands_out and _is_numbering(values) and len(set(values)) >= _FEWEST_IN_ANY_ORDER:
        return True
    if len(values) < 3 or not _counts(values, from_anywhere=is_first):
        return False
    if not stands_out:
        raise InputError(
            f"Column {column.name!r} counts the rows, so it may be a group or a replicate's "
            "number. Name the groups with columns (--columns)."
        )
    return True


def _bears_out_a_name(values: Floats, *, stands_out: bool) -> bool:
    """Groups are also called 'experiment' or 'no', so the name of a key is not enough."""
    is_even = not np.ptp(np.unique(values, return_counts=True)[1])
    if stands_out and (is_even or values.min() in (0, 1)):
        return True
    starts_again = (values[1:] == values[0]) & (values[:-1] > values[0])
    return _is_numbering(values) or bool(((np.diff(values) == 1) | starts_again).all())


def _is_numbering(values: Floats) -> bool:
    """Each of 1, 2, 3 and so on as often as the next, in any order, with perhaps a few lost."""
    levels, times = np.unique(values, return_counts=True)
    return bool(levels[0] in (0, 1) and levels[-1] <= 1.5 * len(levels) and not np.ptp(times))


def _is_whole(column: pl.Series) -> bool:
    return bool((column == column.floor()).all())


def _is_in_a_series(name: str, others: Sequence[pl.Series]) -> bool:
    """As 'A' is beside 'B', and 'run 1' beside 'run 2'."""

    def neighbours(other: str) -> bool:
        step = ord(other[-1]) - ord(name[-1])
        return other[:-1] == name[:-1] and abs(step) == 1

    return any(neighbours(other.name) for other in others if other.name and name)


def _counts(values: Floats, *, from_anywhere: bool) -> bool:
    """1, 2, 3, perhaps over again or each several times. Days or years may start anywhere."""
    levels = np.unique(values)
    steps, times = np.diff(levels), len(values) // len(levels)
    if len(levels) < 2 or np.ptp(steps):
        return False
    if not (from_anywhere and times == 1) and (levels[0] not in (0, 1) or steps[0] != 1):
        return False
    return any(np.array_equal(values, spread(levels, times)) for spread in (np.tile, np.repeat))
