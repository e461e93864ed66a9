"""Find the columns that say which row is which, and so pair one model's scores with another's."""

from collections.abc import Sequence
from itertools import combinations
from math import prod

import numpy as np

from nofluke.comparison.score_tables.columns import TableColumn, combinations_of, joint_codes
from nofluke.errors import InputError, listing
from nofluke.hints import REPLICATES
from nofluke.stats.arrays import Ints

_MOST_CANDIDATES = 10
_MOST_KEYS = 4
# Missing runs make pairing by a true key need a few more rows, and leave holes in a grid of keys.
_SLACK = 1.25
_LEAST_FILLED = 0.6

Keys = tuple[TableColumn, ...]


def find_keys(columns: Sequence[TableColumn], owners: Ints) -> Keys:
    """The columns that tell each model's rows apart, or as far as they go.

    `owners` are the codes of the rows' models; in a wide table they are all 0.
    """
    usable = [c for c in columns if len(c.levels) > 1 and _is_shared(c, owners)]
    candidates = sorted(usable, key=lambda column: not _is_named(column))[:_MOST_CANDIDATES]
    complete = [
        keys
        for size in range(1, _MOST_KEYS + 1)
        for keys in combinations(candidates, size)
        if _identifies(keys, owners)
    ]
    if not complete:
        return _partial_keys(usable, owners)
    best = min(complete, key=lambda keys: _doubt(keys, owners))
    for rival in complete:
        if _doubt(rival, owners) == _doubt(best, owners) and _pair_differently(best, rival):
            raise InputError(
                f"The scores could be paired by {_names(best)} or by {_names(rival)}, which "
                "disagree. Choose with --keys."
            )
    return best


def pair_rows(keys: Keys, owners: Ints) -> Ints:
    """Each score's row in the wide table. A model's scores with the same keys go in order."""
    key = joint_codes(np.zeros_like(owners), *(column.codes for column in keys))
    cell = joint_codes(owners, key)
    order = np.argsort(cell, kind="stable")
    occurrence = np.empty_like(order)
    occurrence[order] = np.arange(len(cell)) - np.searchsorted(cell[order], cell[order])
    _, first, rows = np.unique(joint_codes(key, occurrence), return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[rows]


def tell_apart(keys: Keys, owners: Ints) -> bool:
    return combinations_of(owners, *(key.codes for key in keys)) == len(owners)


def _is_named(column: TableColumn) -> bool:
    return column.role in ("data set", *REPLICATES)


def _is_shared(column: TableColumn, owners: Ints) -> bool:
    """A run's own id or time stamp cannot pair one model with another."""
    shared = combinations_of(column.codes, owners) > len(column.levels)
    return shared or not owners.any() or column.role == "fold"


def _height(keys: Keys, owners: Ints) -> int:
    """The rows of the wide table. A column that is no key leaves scores unpaired, and adds rows."""
    return int(pair_rows(keys, owners).max()) + 1


def _identifies(keys: Keys, owners: Ints) -> bool:
    if not tell_apart(keys, owners):
        return False
    if all(map(_is_named, keys)):
        return True
    height, grid = _height(keys, owners), prod(len(key.levels) for key in keys)
    return _LEAST_FILLED * grid <= height <= _SLACK * _height((), owners)


def _doubt(keys: Keys, owners: Ints) -> tuple[bool, int, int, int]:
    """Lower is more telling. A row number tells every row apart, but hides what the rows are."""
    numbers_rows = any(
        not _is_named(key) and (key.role == "row" or len(key.levels) == len(owners)) for key in keys
    )
    return numbers_rows, sum(not _is_named(key) for key in keys), _height(keys, owners), len(keys)


def _pair_differently(one: Keys, other: Keys) -> bool:
    codes = [key.codes for key in one]
    return combinations_of(*codes, *(key.codes for key in other)) > combinations_of(*codes)


def _partial_keys(columns: Sequence[TableColumn], owners: Ints) -> Keys:
    """Those named as keys, and those that cross evenly with them and with the models."""
    keys = tuple(filter(_is_named, columns))
    for column in columns:
        joint = joint_codes(owners, *(key.codes for key in keys))
        cells = np.bincount(joint_codes(joint, column.codes))
        if len(cells) == (joint.max() + 1) * len(column.levels) and not np.ptp(cells):
            keys += (column,)
    return keys


def _names(keys: Keys) -> str:
    return listing(key.name for key in keys)
