"""The columns that an ANOVA reads, from whatever holds them."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from nofluke import hints
from nofluke.core.alignment import misaligned
from nofluke.core.notice import sentences
from nofluke.errors import InputError, NoflukeWarning, listing, unknown_name
from nofluke.tables import Table
from nofluke.tables.frames import as_series, columns_by_name
from nofluke.thread_warnings import caught_warnings


class Columns:
    """The columns of a file, frame or mapping, each converted only when it is asked for."""

    def __init__(self, data: Any) -> None:
        self._table = data if isinstance(data, Table) else None
        self._held = columns_by_name(data) if self._table is None else {}
        self.names = list(self._held if self._table is None else self._table.columns)
        self.is_table = not isinstance(data, Mapping) and hasattr(data, "columns")
        self._used: list[str] = []

    def find(self, names: Sequence[str]) -> list[str]:
        if self._table is not None:
            return [found for name in names for found in self._table.find_all([str(name)])]
        if absent := [name for name in names if str(name) not in self._held]:
            raise unknown_name("column", absent[0], self.names)
        return [str(name) for name in names]

    def find_one(self, name: str) -> str:
        return self.find([name])[0] if self._table is None else self._table.find(name)

    def peek(self, name: str) -> pl.Series:
        return (
            as_series(self._held[name], name) if self._table is None else self._table.labels(name)
        )

    def typed(self, name: str) -> pl.Series:
        """Like `peek`, but a faulty cell is refused rather than turning the column into text."""
        if self._table is None:
            return self.peek(name)
        # The notes join the result's own warnings, to be issued once.
        with caught_warnings(NoflukeWarning):
            return self._table.select([name]).to_series()

    def labels(self, name: str) -> pl.Series:
        self._used.append(name)
        return self.peek(name)

    def numbers(self, name: str) -> tuple[pl.Series, pl.Series | None]:
        """A numeric column, and its decimal text if it came from a file."""
        self._used.append(name)
        if self._table is not None and self._table._is_merged(name):
            raise InputError(
                f"Column {name!r} has merged cells, so one measurement stands for several rows. "
                "Keep one row for each measurement."
            )
        column = self.typed(name)
        if column.dtype == pl.Boolean:
            column = column.cast(pl.Int64)
            return column, None if self._table is None else column.cast(pl.String)
        if self._table is not None:
            return column, self._table.decimal_text(name)
        if not column.dtype.is_numeric():
            example = listing(column.drop_nulls()[:1])
            raise InputError(f"Column {name!r} must hold numbers, but has {example}.")
        if column.dtype.is_float() and column.is_infinite().any():
            raise InputError(f"Column {name!r} holds infinity. Drop those rows or make them NaN.")
        return column, None

    def notes(self, *, by_row: bool) -> tuple[str, ...]:
        """`by_row` says that the columns are paired, so that their pandas indexes matter."""
        if self._table is not None:
            return self._table.notes_for(self._used)
        used = {name: self._held[name] for name in self._used}
        return sentences(misaligned(used)) if by_row else ()

    def unused_ids(self) -> list[str]:
        """The columns not yet used whose names suggest a subject."""
        return [n for n in self.names if n not in self._used and hints.names_subjects(n)]
