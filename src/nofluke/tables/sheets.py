"""Load a workbook's sheets as text, with what their markup adds."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Literal

import fastexcel
import polars as pl

from nofluke.errors import InputError
from nofluke.tables.durations import CLOCK, as_clock
from nofluke.tables.options import Limits
from nofluke.tables.sheet_markup import (
    Cell,
    Markup,
    open_document_markup,
    read_markup,
    without_cells_past,
)
from nofluke.tables.source import ZIP

_READERS_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]{0,8}[1-9])?$"
# The reader gives a duration as a date soon after day zero, which is in 1899 or 1904.
_DAY_ZERO, _DATE = "1899-12-31 ", r"^[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:"
_YEAR = 366 * 86_400
# The reader allocates the whole rectangle up to the last value, at this many bytes a cell.
_BYTES_A_CELL = 32
_CHEAP_CELLS, _COSTLY_CELLS = 2_000_000, 10_000_000
_MOST_STRAYS = 10


@dataclass(frozen=True)
class Sheet:
    """`cells` are text, from the first row on, in columns named by their place in the sheet.

    `merged` gives the last cell of each merged one, and `copies` are the cells that took a value
    from one. `durations` are the columns that hold clock times.
    """

    name: str
    visible: bool
    cells: pl.DataFrame
    merged: Mapping[Cell, Cell]
    copies: tuple[Cell, ...]
    durations: tuple[int, ...]
    notes: tuple[str, ...]


class Workbook:
    """Checks how far a sheet reaches before the reader sees it."""

    def __init__(self, data: bytes, limits: Limits) -> None:
        self._data, self._limits = data, limits
        # The reader loads all of an OpenDocument file as it opens it.
        self._markups = open_document_markup(data) if data.startswith(ZIP) else []
        for markup in self._markups:
            self._check_extent(markup)
        self._book = fastexcel.read_excel(data)
        self.names = self._book.sheet_names

    def load(self, position: int) -> Sheet:
        book, notes, markup = self._book, [], self._markup(position)
        end, last = _end_of_the_table(markup), markup.last
        if markup.part and end != last and _area(last) > _CHEAP_CELLS:
            data = without_cells_past(self._data, markup.part, end)
            book, markup = fastexcel.read_excel(data), read_markup(data, position)
            notes.append(f"Left out stray cells far past {end}, which reach as far as {last}.")
        self._check_extent(markup)

        @cache
        def read(kind: Literal["string", "float", "duration"]) -> fastexcel.ExcelSheet:
            return book.load_sheet(position, header_row=None, skip_rows=0, dtypes=kind)

        @cache
        def frame(kind: Literal["string", "float", "duration"]) -> pl.DataFrame:
            return read(kind).to_polars()

        columns = {}
        for i, place in enumerate(read("string").selected_columns):
            text = _with_all_digits(frame("string")[:, i], frame("float")[:, i])
            if text.str.contains(r"^(1899|190[045])-").any():
                text = _with_clocks(text, frame("duration")[:, i])
            columns[place.absolute_index] = text
        cells = _with_text(columns, markup.text)
        merged = {a: b for a, b in markup.merged.items() if _value(cells, a) is not None}
        copies = _copies(cells, merged)
        durations = [
            int(column.name)
            for column in cells
            if 2 * column.str.contains(CLOCK).sum() > column.count() > 0
        ]
        return Sheet(
            self.names[position],
            read("string").visible == "visible",
            _with_text({int(column.name): column for column in cells}, copies),
            merged,
            tuple(copies),
            tuple(durations),
            tuple(notes),
        )

    def _markup(self, position: int) -> Markup:
        if self._markups:
            return self._markups[position]
        return read_markup(self._data, position) if self._data.startswith(ZIP) else Markup()

    def _check_extent(self, markup: Markup) -> None:
        end, last = _end_of_the_table(markup), markup.last
        if _area(last) > max(_COSTLY_CELLS, 100 * markup.rows.total()):
            raise InputError(
                f"A sheet has few values, but reaches as far as {last}. Delete the stray cells "
                + (f"past {end}." if end != last else "around the table.")
            )
        self._limits.check_bytes(_area(last) * _BYTES_A_CELL)


def _area(last: Cell) -> int:
    return (last.row + 1) * (last.column + 1)


def _end_of_the_table(markup: Markup) -> Cell:
    """The last row and column, but for a few values beyond a wide gap."""

    def end(values: Counter[int], gap: int) -> int:
        places = sorted(values, reverse=True) or [0]
        strays, found = 0, places[0]
        for place, before in pairwise(places):
            if (strays := strays + values[place]) > _MOST_STRAYS:
                break
            found = before if place - before > gap else found
        return found

    return Cell(end(markup.rows, 1_000), end(markup.columns, 10))


def _with_all_digits(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """The reader's text keeps nine decimals. Text such as '1.50' or '007' is left as typed."""
    rounded = text.str.contains(_READERS_NUMBER) & numbers.is_not_null()
    return numbers.cast(pl.String).str.strip_suffix(".0").zip_with(rounded.fill_null(False), text)


def _with_clocks(text: pl.Series, durations: pl.Series) -> pl.Series:
    """Dates are durations if all lie within a year of day zero, and are not just whole days."""
    seconds = durations.dt.total_milliseconds() / 1000
    timed = text.str.contains(_DATE).fill_null(False) & seconds.is_not_null()
    known = seconds.filter(timed)
    if (known.abs() >= _YEAR).any() or ((known % 86_400 == 0) & (known > 0)).all():
        return text.str.strip_prefix(_DAY_ZERO)
    return text.clone().scatter(timed.arg_true(), [as_clock(value) for value in known])


def _with_text(columns: Mapping[int, pl.Series], text: Mapping[Cell, str]) -> pl.DataFrame:
    """The columns as a frame, grown to hold `text`."""
    by_column: dict[int, dict[int, str]] = defaultdict(dict)
    for cell, value in sorted(text.items()):
        by_column[cell.column][cell.row] = value
    height = max([0, *map(len, columns.values()), *(cell.row + 1 for cell in text)])
    places, found = [*columns, *by_column], []
    for place in range(min(places, default=0), max(places, default=-1) + 1):
        column = columns.get(place, pl.Series(dtype=pl.String)).alias(str(place))
        column = column.extend_constant(None, height - len(column))
        if own := by_column.get(place):
            column = column.scatter(list(own), list(own.values()))
        found.append(column)
    return pl.DataFrame(found)


def _value(cells: pl.DataFrame, cell: Cell) -> str | None:
    column = cells.get_column(str(cell.column), default=None)
    return None if column is None or cell.row >= len(column) else column[cell.row]


def _copies(cells: pl.DataFrame, merged: Mapping[Cell, Cell]) -> dict[Cell, str]:
    """A merged cell gives its value to the rows that it covers, but makes no row of its own."""
    if not merged:
        return {}
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_list()
    return {
        Cell(row, first.column): str(_value(cells, first))
        for first, last in merged.items()
        for row in range(first.row + 1, min(last.row + 1, cells.height))
        if filled[row]
    }
