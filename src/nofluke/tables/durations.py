"""A spreadsheet's durations and times of day, which are written as a clock and read as seconds."""

import polars as pl

from nofluke.tables.column import TextColumn, TypedColumn
from nofluke.tables.marks import MISSING_NUMBER

CLOCK = r"^(?<sign>-)?(?<hours>[0-9]+):(?<minutes>[0-9]{2}):(?<seconds>[0-9]{2}(?:\.[0-9]+)?)$"


def as_clock(seconds: float) -> str:
    """Such as '25:00:01.500': the hours go on past a day."""
    minutes, milliseconds = divmod(round(abs(seconds) * 1000), 60_000)
    clock = f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}".removesuffix(".000")
    return f"-{clock}" if seconds < 0 else clock


def read_durations(cells: TextColumn) -> TypedColumn:
    """A column of clocks as seconds."""
    cells = cells.without(MISSING_NUMBER)
    parts = cells.text.str.extract_groups(CLOCK).struct.unnest()
    hours, minutes, seconds = (parts[name].cast(pl.Float64) for name in parts.columns[1:])
    size = (3600 * hours + 60 * minutes + seconds).round(3)
    if size.count() < cells.text.count():
        raise cells.mixed_type_error(size.is_null() & cells.text.is_not_null(), "durations")
    values = size.zip_with(parts["sign"].is_null(), -size)
    return TypedColumn(values, ("Took the times in {} as seconds where numbers are needed.",))
