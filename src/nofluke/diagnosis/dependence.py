"""Which rows depend on each other: those of one group, or those close in time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nofluke.core.target import as_column
from nofluke.diagnosis.inputs import require_count
from nofluke.errors import InputError
from nofluke.fitting.dataset import codes, moments
from nofluke.stats.arrays import Bools, Ints

_PERIODS = 24


@dataclass(frozen=True, eq=False)
class Dependence:
    """Each row's group, and the rank of its time. Both are None for independent rows."""

    groups: Ints | None = None
    time: Ints | None = None
    gap: int = 0

    @classmethod
    def of(cls, rows: int, groups: object, time: object, gap: int = 0) -> "Dependence":
        require_count("gap", gap, least=0)
        if gap and time is None:
            raise InputError("gap applies only to rows in time order. Pass time too.")
        return cls(
            None if groups is None else codes(_column(groups, "groups", rows), "groups"),
            None if time is None else codes(moments(_column(time, "time", rows)), "time"),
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
    def units(self) -> Ints | None:
        """Sets of rows that count as independent of each other."""
        return self.periods if self.groups is None else self.groups

    @property
    def phrase(self) -> str:
        if self.groups is not None:
            return "allowing for groups"
        return "taking rows as independent" if self.time is None else "allowing for time order"


def _column(values: object, name: str, rows: int) -> NDArray[Any]:
    column = as_column(values, name)
    if len(column) != rows:
        raise InputError(f"{name} has {len(column):,} values for {rows:,} rows. Give one a row.")
    return column
