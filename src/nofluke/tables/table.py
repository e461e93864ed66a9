"""A table that was read, whose columns get their types when they are first used."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

import polars as pl

from nofluke.errors import InputError, NoflukeWarning, listing, unknown_name
from nofluke.tables.column import TextColumn, TypedColumn
from nofluke.tables.dates import DateHints, order_shown, read_dates, read_formatted_dates
from nofluke.tables.durations import read_durations
from nofluke.tables.labels import read_as_written, read_booleans, read_labels, read_stored_text
from nofluke.tables.marks import MISSING_ANYWHERE, UNSAVED
from nofluke.tables.numbers import (
    DecimalHints,
    decimal_mark_shown,
    infinite_values,
    read_declared_numbers,
    read_numbers,
    read_plain_numbers,
)
from nofluke.tables.raw import RawTable, clean_name

_EVIDENCE_COLUMNS = 200


class Table:
    r"""A table from `read_table`.

    A column is typed when it is first asked for, so a fault in one that is not used does no harm.

    Examples
    --------
    >>> import io
    >>> import nofluke
    >>> table = nofluke.read_table(io.StringIO("Share,day\n12%,01/02/2024\n7%,03/04/2024\n"))
    >>> table.select(["share"]).to_dict(as_series=False)  # The ambiguous dates are not read.
    {'Share': [12, 7]}
    >>> table.notes_for(["share"])
    ("Read the percentages in 'Share' without their sign: 12% is 12.",)
    """

    def __init__(
        self,
        raw: RawTable,
        *,
        decimal: str | None = None,
        date_format: str | None = None,
        categorical: Sequence[str] = (),
        missing: Sequence[str] = (),
    ) -> None:
        self._raw = raw
        self._columns = {column.name: column for column in raw.cells}
        agreed = cache(self._agreed)
        self._decimals = DecimalHints(decimal, raw.separator, lambda: agreed(decimal_mark_shown))
        self._dates = DateHints(date_format, lambda: agreed(order_shown))
        self._missing = tuple(mark.strip().lower() for mark in missing)
        numbers = pl.Series(self._missing, dtype=pl.String).cast(pl.Float64, strict=False)
        self._missing_numbers: list[float] = numbers.drop_nulls().to_list()
        if "inf" in self._missing:
            self._missing += ("∞", "-∞")
            self._missing_numbers.append(float("-inf"))
        self._categorical = set(self.find_all(categorical))
        self._typed: dict[str, TypedColumn] = {}

    def __len__(self) -> int:
        return self._raw.cells.height

    def __repr__(self) -> str:
        return f"<Table of {len(self):,} rows: {listing(self.columns)}>"

    @property
    def columns(self) -> tuple[str, ...]:
        """The column names, in the file's order."""
        return tuple(self._columns)

    @property
    def lines(self) -> pl.Series:
        """For each row, its line in the file or its row in the sheet, counted from 1."""
        return self._raw.lines.alias(self._raw.unit)

    @property
    def frame(self) -> pl.DataFrame:
        """Every column, typed, as a polars frame."""
        return self.select(self.columns)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was guessed, skipped or joined while reading the file and all its columns."""
        return self.notes_for(self.columns)

    def find(self, name: str) -> str:
        """The column called `name`, in another letter case if only one matches."""
        for spelling in (name, clean_name(str(name))):
            if spelling in self._columns:
                return spelling
        matches = [column for column in self._columns if column.casefold() == spelling.casefold()]
        if len(matches) > 1:
            raise InputError(f"{name!r} could be {listing(matches)}. Give the exact name.")
        if matches:
            return matches[0]
        error = unknown_name("column", name, self._columns)
        if len(self._columns) == 1 and self._raw.separator:
            raise InputError(f"{error} If the file has more columns, give --separator.")
        raise error

    def find_all(self, names: Iterable[str]) -> list[str]:
        """The columns in `names`, each of which is one name or several with commas between."""
        found = []
        for entry in [names] if isinstance(names, str) else names:
            try:
                found.append(self.find(entry))
            except InputError:
                if "," not in entry:
                    raise
                found += [self.find(name) for name in entry.split(",") if name.strip()]
        return list(dict.fromkeys(found))

    def select(self, names: Iterable[str]) -> pl.DataFrame:
        """These columns, typed, as a polars frame. Refuses one that is ambiguous or faulty."""
        found = self._each(names)
        frame = pl.DataFrame([self._column(name).values.alias(name) for name in found])
        for note in self._column_notes(found):
            warnings.warn(note, NoflukeWarning, stacklevel=2)
        return frame

    def labels(self, name: str) -> pl.Series:
        """A column that names groups: typed if it can be, and else as text. Never refused."""
        name = self.find(name)
        if self._raw.declared.get(name) == "duration":
            return self._cells(name).text
        try:
            return self._column(name).values.alias(name)
        except InputError:
            return read_labels(self._cells(name)).values.alias(name)

    def notes_for(self, names: Iterable[str]) -> tuple[str, ...]:
        """The notes on the file, and on these columns only."""
        return (*self._raw.notes, *self._column_notes(self._each(names)))

    def decimal_text(self, name: str) -> pl.Series:
        """A numeric column as plain decimal text, such as '-1234.50', with every digit kept."""
        name = self.find(name)
        column = self._column(name)
        if not column.values.dtype.is_numeric():
            cells = self._cells(name)
            remedy = "Name a numeric column."
            if self._raw.declared.get(name) == "text":
                remedy = "The file stores it as text; --decimal point or comma reads it as numbers."
            raise InputError(
                f"Column {name!r} must hold numbers, but has "
                f"{cells.show(cells.text.is_not_null(), most=1)}. {remedy}"
            )
        digits = column.values.cast(pl.String) if column.digits is None else column.digits
        return digits.alias(name)

    @property
    def _captions(self) -> tuple[str, ...]:
        return self._raw.captions

    def _is_merged(self, name: str) -> bool:
        """Whether one cell of this column gave its value to several rows."""
        return name in self._raw.merged

    def _each(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(map(self.find, [names] if isinstance(names, str) else names)))

    def _column_notes(self, names: Sequence[str]) -> list[str]:
        columns_of: dict[str, list[str]] = {}
        for name in names:
            try:
                notes = self._column(name).notes
            except InputError:
                notes = read_labels(self._cells(name)).notes
            for note in notes:
                columns_of.setdefault(note, []).append(name)
        return [note.replace("{}", listing(found, 5), 1) for note, found in columns_of.items()]

    def _cells(self, name: str) -> TextColumn:
        cells = TextColumn(self._columns[name].cast(pl.String), self._raw.lines, self._raw.unit)
        if self._missing_numbers:
            # -999 also stands for -999.0, and inf for -Infinity.
            values = cells.text.cast(pl.Float64, strict=False)
            is_mark = values.is_in(self._missing_numbers).fill_null(False)
            cells = replace(cells, text=cells.text.set(is_mark, None))
        marks = () if self._raw.declared.get(name) in ("category", "text") else MISSING_ANYWHERE
        return cells.without((*marks, *self._missing))

    def _column(self, name: str) -> TypedColumn:
        if name not in self._typed:
            self._typed[name] = self._type(name)
        return self._typed[name]

    def _type(self, name: str) -> TypedColumn:
        raw = self._columns[name]
        if raw.dtype == pl.String and (unsaved := raw.eq_missing(UNSAVED)).any():
            raise InputError(
                f"Column {name!r} has formulas with no saved value, first on row "
                f"{self._raw.lines.filter(unsaved)[0]}. Open the workbook in a spreadsheet "
                "program, recalculate it and save it."
            )
        if name in self._categorical:
            return read_as_written(self._cells(name))
        if raw.dtype != pl.String:
            return self._already_typed(raw)
        if name in self._raw.declared:
            return self._as_declared(self._cells(name))
        date_format = self._dates.date_format
        if not date_format and not self._missing:
            plain = read_plain_numbers(TextColumn(raw, self._raw.lines, self._raw.unit))
            if plain is not None:
                return plain
        cells = self._cells(name)
        if not cells.text.count():
            return TypedColumn(cells.text.cast(pl.Float64))
        return (
            (read_formatted_dates(cells, date_format) if date_format else None)
            or read_numbers(cells, self._decimals)
            or read_booleans(cells)
            or read_dates(cells, self._dates)
            or read_labels(cells)
        )

    def _as_declared(self, cells: TextColumn) -> TypedColumn:
        """Text whose kind the file states. Only an option has its plain text parsed."""
        date_format = self._dates.date_format
        match self._raw.declared[cells.name]:
            case "number":
                return read_declared_numbers(cells)
            case "duration":
                return read_durations(cells)
            case "category":
                return TypedColumn(cells.text)
            case "text":
                return (
                    (read_formatted_dates(cells, date_format) if date_format else None)
                    or (read_numbers(cells, self._decimals) if self._decimals.given else None)
                    or read_stored_text(cells)
                )

    def _already_typed(self, values: pl.Series) -> TypedColumn:
        if self._missing:
            values = values.set(self._cells(values.name).text.is_null(), None)
        if values.dtype.is_float() and values.is_infinite().any():
            raise infinite_values(self._cells(values.name), values.is_infinite())
        return TypedColumn(values)

    def _agreed(self, shown_by: Callable[[pl.Series], str | None]) -> str | None:
        """The one convention that the columns of text show, if they show any and agree."""
        text = [column for column in self._columns.values() if column.dtype == pl.String]
        evidence = [c for c in text if c.name not in self._categorical][:_EVIDENCE_COLUMNS]
        shown = set(map(shown_by, evidence)) - {None}
        return shown.pop() if len(shown) == 1 else None
