"""What each file format hands on: named columns of cells, and where each row came from."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from nofluke.errors import InputError, listing
from nofluke.report.cells import count
from nofluke.tables.options import Limits

# Besides spaces: what fixed-width exports, web pages and DOS leave around a value.
PADDING = " \t\r\n\x00\x1a\xa0\u2009\u200b\u202f\u3000\ufeff"
_INDEX_NAME = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1")

Declared = Literal["number", "duration", "category", "text"]


@dataclass(frozen=True, kw_only=True)
class RawTable:
    """A table whose columns have no types yet, unless its format declares them.

    Cells are trimmed text, and null where empty. `lines` holds each row's place in the file, and
    `unit` says what that counts: "line", "row" or "record". `declared` is what the file says that a
    column of text holds, and `merged` names the columns in which one cell covers several rows.
    `captions` are the titles, units and sheet's name around the table.
    """

    cells: pl.DataFrame
    lines: pl.Series
    unit: str = "line"
    separator: str | None = None
    notes: tuple[str, ...] = ()
    declared: Mapping[str, Declared] = field(default_factory=dict)
    merged: tuple[str, ...] = ()
    captions: tuple[str, ...] = ()


def shortened(text: str, most: int = 40) -> str:
    """A user's text, quoted for a message."""
    return repr(text if len(text) <= most else text[: most - 3] + "...")


def clean_name(name: str) -> str:
    """A column name with single plain spaces, and accents in their usual form."""
    name = " ".join(unicodedata.normalize("NFC", name).strip(PADDING).split())
    # polars would take these for patterns that choose other columns.
    return name + "_" if name == "*" or (name[:1], name[-1:]) == ("^", "$") else name


def column_name(name: str, position: int) -> str:
    """What the column at `position`, from 0, is called if the header says `name`."""
    return clean_name(name) or f"column {position + 1}"


def build_raw_table(
    names: Sequence[str],
    cells: pl.DataFrame,
    lines: pl.Series,
    limits: Limits,
    *,
    unit: str,
    separator: str | None = None,
    notes: Sequence[str] = (),
) -> RawTable:
    """Trim the cells, name the columns, and leave out empty rows, empty columns and an index."""
    limits.check_shape(*cells.shape)
    cells = cells.with_columns(pl.col(pl.String).str.strip_chars(PADDING).replace("", None))
    for column in cells.select(pl.col(pl.String)):
        if column.estimated_size() > limits.cell_length:
            long = lines.filter(column.str.len_chars() > limits.cell_length)
            if len(long):
                raise limits.long_cell(f"{unit} {long[0]}")
    if not cells.height or all(column.null_count() == cells.height for column in cells):
        raise InputError("The table has a header but no rows. Check that the export finished.")
    notes = list(notes)
    if (width := _width_without_margin(names, cells)) < cells.width:
        margin = cells[:, width:].select(pl.coalesce(pl.all())).to_series()
        notes.append(
            "Left out the cells to the right of the table, which have no column name, first "
            f"{shortened(str(margin.drop_nulls()[0]))} on {unit} "
            f"{lines.filter(margin.is_not_null())[0]}."
        )
        names, cells = names[:width], cells[:, :width]
    if all(column.has_nulls() for column in cells):
        filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        # Empty rows after the last value are only the file's margin.
        if empty := filled.arg_true()[-1] + 1 - int(filled.sum()):
            notes.append(f"Skipped {count(empty, 'empty row')}.")
        cells, lines = cells.filter(filled), lines.filter(filled)
    if (repeats := _header_repeats(names, cells)) is not None:
        notes.append(
            f"Skipped rows that repeat the header: {int(repeats.sum()):,}, "
            f"first on {unit} {lines.filter(repeats)[0]}."
        )
        cells, lines = cells.filter(~repeats), lines.filter(~repeats)
    named = _name_columns([clean_name(name) for name in names], cells, notes)
    return RawTable(cells=named, lines=lines, unit=unit, separator=separator, notes=tuple(notes))


def _width_without_margin(names: Sequence[str], cells: pl.DataFrame) -> int:
    """Remarks and stray values have no name, are few, and lie beyond an empty column."""
    named = max((i + 1 for i, name in enumerate(names) if clean_name(name)), default=len(names))
    counts = [column.count() for column in cells[:, named:]]
    gap = counts.index(0) if 0 in counts else len(counts)
    most = max(counts[gap:], default=0)
    return named + gap if most and 2 * most <= cells.count().max_horizontal()[0] else cells.width


def _header_repeats(names: Sequence[str], cells: pl.DataFrame) -> pl.Series | None:
    """The rows where files that were joined end to end start again, if there are any."""
    if cells.width < 2 or set(cells.dtypes) != {pl.String} or not any(map(_has_letters, names)):
        return None
    same = pl.repeat(True, cells.height, eager=True)
    for name, column in zip(names, cells, strict=True):
        name = name.strip(PADDING)
        same &= (column == name).fill_null(False) if name else column.is_null()
        if not same.any():
            return None
    return None if same.all() else same


def _has_letters(name: str) -> bool:
    return any(map(str.isalpha, name))


def _name_columns(names: list[str], cells: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    kept: list[pl.Series] = []
    for position, (name, column) in enumerate(zip(names, cells, strict=True), start=1):
        if _INDEX_NAME.fullmatch(name):
            if column.null_count() == len(column):
                continue
            if (not kept or name.startswith("__")) and cells.width > 1 and _numbers_rows(column):
                notes.append(f"Left out column {position}, which has no name and numbers the rows.")
                continue
        kept.append(column.alias(column_name(name, position - 1)))
    if twice := [name for name, n in Counter(column.name for column in kept).items() if n > 1]:
        raise InputError(
            f"The header has duplicate column names: {listing(twice)}. Give each column a name "
            "of its own or, if the names are on another row, give --header-row (0 for none)."
        )
    return pl.DataFrame(kept)


def _numbers_rows(column: pl.Series) -> bool:
    if column.has_nulls() or not column.cast(pl.String).str.contains(r"^[0-9]+$").all():
        return False
    # Frames that were stacked before saving count from 0 again.
    steps = column.cast(pl.Int64, strict=False).diff()
    return column.n_unique() == len(column) or (steps == 1).sum() > 0.8 * len(column)
