"""Find the table in an Excel or OpenDocument workbook."""

import struct
from dataclasses import replace
from xml.etree.ElementTree import ParseError

import fastexcel
import polars as pl

from nofluke.errors import InputError, listing, unknown_name
from nofluke.tables.footers import drop_footers
from nofluke.tables.layout import HEAD_ROWS, find_header
from nofluke.tables.options import Limits
from nofluke.tables.raw import RawTable, build_raw_table, column_name
from nofluke.tables.sheets import Sheet, Workbook
from nofluke.tables.source import DAMAGE

OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_BAD_MARKUP = (LookupError, ParseError, StopIteration, ValueError, struct.error)


def read_workbook(
    data: bytes, sheet: str | int | None, header_row: int | None, limits: Limits
) -> RawTable:
    """The table on `sheet` (a name, or a position from 1), or on the first that holds one."""
    try:
        book = Workbook(data, limits)
        chosen = _first_with_a_table(book) if sheet is None else book.load(_position(book, sheet))
    except InputError:
        raise
    except (fastexcel.FastExcelError, *DAMAGE, *_BAD_MARKUP) as error:
        cause = str(error).partition("\n")[0] or "a part is missing"
        raise InputError(
            f"The workbook is cut off, damaged or protected by a password ({cause}). "
            "Open it and save it again."
        ) from error
    notes = list(chosen.notes)
    if sheet is None and len(book.names) > 1:
        others = listing(other for other in book.names if other != chosen.name)
        notes.insert(0, f"Read sheet {chosen.name!r}. --sheet chooses another: {others}.")
    return drop_footers(_table(chosen, header_row, limits, notes))


def _position(book: Workbook, sheet: str | int) -> int:
    folded = [name.casefold() for name in book.names]
    if str(sheet).casefold() in folded:
        return folded.index(str(sheet).casefold())
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(folded):
        return int(sheet) - 1
    raise unknown_name("sheet", sheet, book.names)


def _first_with_a_table(book: Workbook) -> Sheet:
    fallback = None
    for found in map(book.load, range(len(book.names))):
        if min(found.cells.shape) > 1 and found.visible:
            return found
        if fallback is None and found.cells.width:
            fallback = found
    if fallback is None:
        raise InputError("The workbook is empty. Check that it was saved.")
    return fallback


def _table(sheet: Sheet, header_row: int | None, limits: Limits, notes: list[str]) -> RawTable:
    cells = sheet.cells
    limits.check_shape(*cells.shape)
    lines = pl.int_range(1, cells.height + 1, eager=True)
    skipped = (header_row or 1) - 1
    head = cells.slice(skipped, HEAD_ROWS).fill_null("").rows()
    header = find_header(head, lines.slice(skipped, HEAD_ROWS).to_list(), "row", header_row)
    start, notes = skipped + header.data, [*notes, *header.notes]
    written = dict(zip(map(int, cells.columns), header.names, strict=True))
    names = {column: column_name(name, i) for i, (column, name) in enumerate(written.items())}
    for first, last in sorted(sheet.merged.items()):
        covered = [str(c) for c in written if first.column < c <= last.column and not written[c]]
        is_a_name = (
            first.row < start and cells[str(first.column)][first.row] == written[first.column]
        )
        if is_a_name and any(cells[column][start:].count() for column in covered):
            raise InputError(
                f"The name {written[first.column]!r} in {first} is merged over several columns of "
                "values. Give each column a name of its own, or put those values in one column."
            )
    raw = build_raw_table(
        header.names, cells[start:], lines[start:], limits, unit="row", notes=notes
    )
    return replace(
        raw,
        captions=(sheet.name, *header.captions),
        declared={names[column]: "duration" for column in sheet.durations},
        merged=tuple({names[cell.column] for cell in sheet.copies if cell.row >= start}),
    )
