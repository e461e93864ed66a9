"""Which rows depend on each other: those of one group, or those close in time."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nofluke.core.columns import as_column, missing, require_length
from nofluke.errors import InputError, require_count
from nofluke.stats.arrays import Bools, Ints

_PERIODS = 24


@dataclass(frozen=True, eq=False)
class Dependence:
    """Each row's group and the rank of its time, as codes from 0; None where there are none.

    `gap` is the number of distinct times to leave out between training and testing.
    """

    groups: Ints | None = None
    time: Ints | None = None
    gap: int = 0

    @classmethod
    def of(cls, rows: int, groups: object, time: object, gap: int = 0) -> "Dependence":
        """From a user's labels and dates, none of which may be missing."""
        gap = require_count("gap", gap, least=0)
        if gap and time is None:
            raise InputError("gap applies only to rows in time order. Pass time too.")
        return cls(
            None if groups is None else _group_codes(_complete(groups, "groups", rows)),
            None if time is None else _time_ranks(_dates(_complete(time, "time", rows))),
            gap,
        )

    def take(self, rows: Ints | Bools) -> "Dependence":
        groups, time = (None if part is None else part[rows] for part in (self.groups, self.time))
        return Dependence(groups, time, self.gap)

    @property
    def periods(self) -> Ints | None:
        """Stretches of time with about equally many rows. One moment is never cut in two."""
        if self.time is None:
            return None
        earlier = np.searchsorted(np.sort(self.time), self.time)
        return np.unique(earlier * _PERIODS // len(earlier), return_inverse=True)[1]

    @property
    def clusters(self) -> Ints | None:
        """The groups, or else the periods: sets of rows that are independent of each other."""
        return self.periods if self.groups is None else self.groups


def _complete(values: object, name: str, rows: int) -> NDArray[Any]:
    column = as_column(values, name)
    require_length(name, len(column), "The table", rows)
    if absent := int(missing(column).sum()):
        raise InputError(f"{name} is missing in {absent:,} rows. Fill it in, or drop those rows.")
    return column


def _group_codes(groups: NDArray[Any]) -> Ints:
    try:
        return np.unique(groups, return_inverse=True)[1]
    except TypeError:
        # Ids such as 7 and 'A7' cannot be sorted together, but groups need no order.
        return _group_codes(groups.astype(str))


def _time_ranks(time: NDArray[Any]) -> Ints:
    try:
        return np.unique(time, return_inverse=True)[1]
    except TypeError:
        raise InputError("time mixes types that cannot be ordered. Use one type.") from None


def _dates(time: NDArray[Any]) -> NDArray[Any]:
    """Text sorts by spelling and not by date, so only ISO dates are taken."""
    if not len(time) or not isinstance(time[0], str):
        return time
    if all(isinstance(value, str) and value[4:5] == "-" for value in time):
        with contextlib.suppress(ValueError):
            return time.astype("datetime64[us]")
    raise InputError(
        f"time must hold dates or numbers, but it holds text such as {str(time[0])!r}. Convert it "
        "to dates first; on the command line, give --date-format."
    )
