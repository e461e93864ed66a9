"""Read a table from a file in any of the formats."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

from nofluke.errors import InputError, NoflukeWarning, require_count
from nofluke.tables.arff import looks_like_arff, read_arff
from nofluke.tables.dates import check_date_format
from nofluke.tables.delimited import read_delimited
from nofluke.tables.encoding import decode
from nofluke.tables.footers import drop_summaries
from nofluke.tables.options import (
    MAX_CELL_LENGTH,
    MAX_COLUMNS,
    MAX_MEGABYTES,
    Limits,
    decimal_named,
    separator_named,
)
from nofluke.tables.parquet import PARQUET, read_parquet
from nofluke.tables.records import looks_like_json, read_records
from nofluke.tables.source import ZIP, Source, load
from nofluke.tables.table import Table
from nofluke.tables.workbook import OLD_EXCEL, read_workbook


def read_table(
    source: Source,
    *,
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    categorical: Sequence[str] = (),
    missing: Sequence[str] = (),
    sheet: str | int | None = None,
    header_row: int | None = None,
    max_megabytes: float = MAX_MEGABYTES,
    max_columns: int = MAX_COLUMNS,
    max_cell_length: int = MAX_CELL_LENGTH,
) -> Table:
    r"""Read a table as people really save them, and never guess in silence.

    Parameters
    ----------
    source
        A path, an open file, or "-" for standard input. CSV with any usual separator, Excel,
        Parquet, ARFF or JSON Lines, which may be compressed. The content tells the format.
    separator
        The character between cells, or its name, such as "tab". Found if not given.
    encoding
        Such as "gbk" or "windows-1252". Found if not given.
    decimal
        "." or ",": settles numbers such as 1,234.
    date_format
        Such as "%d/%m/%Y": settles dates such as 01/02/2024, or describes an unusual spelling.
    categorical
        Columns to keep as labels, exactly as written.
    missing
        More marks for a missing value, in any column, such as "unknown" or "-999".
    sheet
        A workbook's sheet, by name or by position from 1. By default the first with a table.
    header_row
        The line or row, counted from 1, that holds the column names; 0 if there are none. Found
        if not given.
    max_megabytes, max_columns, max_cell_length
        Limits on the unpacked size, the number of columns, and the characters in a cell.

    Returns
    -------
    Table
        `frame` is the whole table as a polars frame, and `select(names)` some of its columns.

    Raises
    ------
    InputError
        If the file cannot be read. A fault in one column is raised when that column is used.

    Examples
    --------
    >>> import io
    >>> import nofluke
    >>> saved = io.StringIO("shop;day;revenue\n007;31.01.2024;1.234,50\n012;01.02.2024;NA\n")
    >>> table = nofluke.read_table(saved)
    >>> table.columns
    ('shop', 'day', 'revenue')
    >>> table.frame.row(0)
    ('007', datetime.date(2024, 1, 31), 1234.5)
    """
    limits = Limits.checked(max_megabytes, max_columns, max_cell_length)
    separator, decimal = separator_named(separator), decimal_named(decimal)
    check_date_format(date_format)
    header_row = None if header_row is None else require_count("--header-row", header_row, 0)
    categorical = [categorical] if isinstance(categorical, str) else list(categorical)
    marks = [missing] if isinstance(missing, str) else [str(mark) for mark in missing]

    data = load(source, limits)
    if data.startswith((ZIP, OLD_EXCEL)):
        raw = read_workbook(data, sheet, header_row, limits)
    elif sheet is not None:
        raise InputError("--sheet is for workbooks, and this file is not one. Leave it out.")
    elif data.startswith(PARQUET):
        raw = drop_summaries(read_parquet(data, limits))
    else:
        text, notes = decode(data, encoding)
        del data
        if looks_like_json(text):
            raw = drop_summaries(read_records(text, limits))
        elif looks_like_arff(text):
            raw = read_arff(text, limits)
        else:
            raw = read_delimited(text, separator, header_row, limits)
        raw = replace(raw, notes=(*notes, *raw.notes))
    for note in raw.notes:
        warnings.warn(note, NoflukeWarning, stacklevel=2)
    return Table(
        raw, decimal=decimal, date_format=date_format, categorical=categorical, missing=marks
    )
