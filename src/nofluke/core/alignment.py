"""pandas users expect rows to be matched by index, but they are matched by position."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from nofluke.core.containers import pandas_index
from nofluke.core.notice import Notice


def misaligned(inputs: Mapping[str, object]) -> Iterator[Notice]:
    """One notice for each input whose index disagrees with that of an earlier one."""
    indexes = {name: i for name, v in inputs.items() if (i := pandas_index(v)) is not None}
    for (first, own), (name, other) in combinations(tuple(indexes.items()), 2):
        if name not in indexes or first not in indexes or own.equals(other):
            continue
        if own.nlevels == other.nlevels and own.isin(other).all():
            del indexes[name]
            yield Notice(
                "index_order",
                f"{first} and {name} have the same index in a different order, and rows are paired "
                f"by position. If that is wrong, reorder {name} with .loc[{first}.index].",
            )
        elif _labels_rows(own) and _labels_rows(other):
            del indexes[name]
            yield Notice(
                "other_index",
                f"{first} and {name} have different indexes, and rows are paired by position. If "
                "they are not the same rows in the same order, join them on their index first.",
            )


def _labels_rows(index: Any) -> bool:
    """An index that only counts from 0, as a new Series gets, says nothing of which row it is."""
    return not np.array_equal(index, np.arange(len(index)))
