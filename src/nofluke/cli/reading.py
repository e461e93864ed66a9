"""The flags that every command which reads a table shares."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

if TYPE_CHECKING:
    from nofluke.tables import Table

# The type of a command's file argument, which lets '-' through.
TableFile = Annotated[Path, Parameter(allow_leading_hyphen=True)]
# The type of a flag that takes several names.
Names = Annotated[tuple[str, ...], Parameter(show_default=False)]


@Parameter(name="*", group="Reading the file")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How the file is read.

    Parameters
    ----------
    separator
        Character between cells, or tab or space. Found if not given.
    encoding
        Such as utf-8, gbk, big5 or windows-1252. Found if not given.
    decimal
        point or comma: settles numbers such as 1,234.
    date_format
        Such as %d/%m/%Y: settles dates such as 01/02/2024.
    categorical
        Columns to keep as labels, as written; comma-separated or repeated.
    missing
        Another mark for a missing value, such as unknown; may be repeated.
    sheet
        Sheet of a workbook, by name or by position from 1.
    header_row
        Line that holds the column names; 0 if there are none. Found if not given.
    max_megabytes
        Largest file to read, unpacked.
    max_columns
        Most columns to read.
    max_cell_length
        Most characters in a cell.
    """

    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    categorical: Names = ()
    missing: Annotated[
        tuple[str, ...], Parameter(show_default=False, allow_leading_hyphen=True)
    ] = ()
    sheet: str | None = None
    header_row: int | None = None
    # Repeated from nofluke.tables, which --help must not load; a test keeps them equal.
    max_megabytes: float = 2_000
    max_columns: int = 100_000
    max_cell_length: int = 1_000_000

    def read(self, file: str | Path) -> "Table":
        """The table in `file`, or on standard input if that is '-'."""
        from nofluke.tables import read_table

        return read_table(file, **asdict(self))
