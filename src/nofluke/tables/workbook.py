"""Read one sheet of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
from collections.abc import Iterator

import fastexcel
import polars as pl

from nofluke.errors import InputError, listing, unknown_name
from nofluke.tables.layout import HEAD_ROWS, drop_footers, find_header
from nofluke.tables.options import Limits
from nofluke.tables.raw import RawTable, build_raw_table
from nofluke.tables.source import DAMAGE, ZIP

OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')
_READERS_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]{0,8}[1-9])?$"
_BYTES_A_CELL = 32


def read_workbook(
    data: bytes, sheet: str | int | None, header_row: int | None, limits: Limits
) -> RawTable:
    """The table on `sheet` (a name, or a position from 1), or on the first that holds one."""
    try:
        if data.startswith(ZIP):
            _check_extent(data, limits)
        book = fastexcel.read_excel(data)
        name, cells = _choose_sheet(book, sheet)
    except (fastexcel.FastExcelError, *DAMAGE) as error:
        raise InputError(
            "The workbook is cut off, damaged or protected by a password "
            f"({str(error).splitlines()[0]}). Open it and save it again."
        ) from error
    limits.check_shape(*cells.shape)
    lines = pl.int_range(1, cells.height + 1, eager=True)
    skipped = (header_row or 1) - 1
    head = cells.slice(skipped, HEAD_ROWS).fill_null("").rows()
    header = find_header(head, lines.slice(skipped, HEAD_ROWS).to_list(), "row", header_row)
    notes = list(header.notes)
    if sheet is None and len(book.sheet_names) > 1:
        others = listing(other for other in book.sheet_names if other != name)
        notes.insert(0, f"Read sheet {name!r}. --sheet chooses another: {others}.")
    start = skipped + header.data
    names = head[header.names]
    return drop_footers(
        build_raw_table(names, cells[start:], lines[start:], limits, unit="row", notes=notes)
    )


def _check_extent(data: bytes, limits: Limits) -> None:
    """One value in a far corner makes the reader allocate the whole rectangle up to it."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
                rows = columns = 0
                for chunk in _chunks(archive, member):
                    found = _FILLED_CELL.findall(chunk)
                    rows = max(rows, int(found[-1][1]) if found else 0)
                    columns = max([columns, *map(_column_number, {name for name, _ in found})])
                limits.check_bytes(rows * columns * _BYTES_A_CELL)


def _chunks(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    with archive.open(member) as stream:
        overlap = b""
        while chunk := stream.read(1 << 22):
            yield overlap + chunk
            overlap = chunk[-200:]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _choose_sheet(book: fastexcel.ExcelReader, sheet: str | int | None) -> tuple[str, pl.DataFrame]:
    names = book.sheet_names
    if sheet is not None:
        matches = [name for name in names if name.casefold() == str(sheet).casefold()]
        if not matches and str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
            matches = [names[int(sheet) - 1]]
        if not matches:
            raise unknown_name("sheet", sheet, names)
        return matches[0], _cells(book, _load(book, matches[0]))
    fallback = None
    for name in names:
        found = _load(book, name)
        if min(found.height, found.width) > 1 and found.visible == "visible":
            return name, _cells(book, found)
        if fallback is None and found.width:
            fallback = found
    if fallback is None:
        raise InputError("The workbook is empty. Check that it was saved.")
    return fallback.name, _cells(book, fallback)


def _load(book: fastexcel.ExcelReader, name: str) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")


def _cells(book: fastexcel.ExcelReader, sheet: fastexcel.ExcelSheet) -> pl.DataFrame:
    """Every cell as text. The reader's own text keeps nine decimals, so numbers are read twice."""
    if not sheet.width:
        return pl.DataFrame()
    numbers = book.load_sheet(sheet.name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for text, number in zip(sheet.to_polars(), numbers, strict=True):
        # Text such as '1.50', '007' or a long code is left as it was typed.
        rounded = text.str.contains(_READERS_NUMBER) & number.is_not_null()
        exact = number.cast(pl.String).str.strip_suffix(".0")
        column = exact.zip_with(rounded.fill_null(False), text)
        # A time of day comes on Excel's day zero.
        columns.append(column.str.strip_prefix("1899-12-31 ").alias(text.name))
    return pl.DataFrame(columns)
