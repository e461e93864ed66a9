"""What a user can settle about a file, and the limits on its size."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Self

from nofluke.errors import InputError

MAX_MEGABYTES = 2_000
MAX_COLUMNS = 100_000
MAX_CELL_LENGTH = 1_000_000
_SEPARATOR_NAMES = {
    "tab": "\t",
    "\\t": "\t",
    "comma": ",",
    "semicolon": ";",
    "space": " ",
    "pipe": "|",
}
_DECIMAL_NAMES = {".": ".", "point": ".", "dot": ".", ",": ",", "comma": ","}


def check_size(what: str, megabytes: float, size: int) -> None:
    if not size <= megabytes * 1_000_000:
        raise InputError(
            f"{what} is larger than {megabytes:,g} MB unpacked. If that is right, raise "
            "--max-megabytes."
        )


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Sizes past which a file is refused, each with the option that raises it."""

    megabytes: float
    columns: int
    cell_length: int

    @classmethod
    def checked(cls, megabytes: float, columns: int, cell_length: int) -> Self:
        """The user's limits as Python numbers, which cannot overflow as NumPy's do."""
        given = {"megabytes": megabytes, "columns": columns, "cell-length": cell_length}
        for name, value in given.items():
            if not isinstance(value, Real) or not 0 < value < math.inf:
                raise InputError(f"--max-{name} must be a positive number; got {value!r}.")
        return cls(megabytes=float(megabytes), columns=int(columns), cell_length=int(cell_length))

    def check_bytes(self, size: int) -> None:
        check_size("The table", self.megabytes, size)

    def check_shape(self, rows: int, columns: int) -> None:
        if columns > self.columns:
            raise InputError(
                f"The table has {columns:,} columns, more than the limit of {self.columns:,}. "
                "If that is right, raise --max-columns."
            )
        # A full table spends two bytes a cell or more; a sparse one must not unfold past that.
        self.check_bytes(2 * rows * columns)

    def long_cell(self, place: str) -> InputError:
        return InputError(
            f"A cell on {place} is longer than {self.cell_length:,} characters. Look for a quote "
            "that is never closed or, if the cell is right, raise --max-cell-length."
        )


def separator_named(separator: str | None) -> str | None:
    """The character that a user's --separator stands for."""
    if separator is None:
        return None
    character = _SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(character) != 1 or character in '"\r\n':
        raise InputError(
            "--separator must be one character, or tab, comma, semicolon, pipe or space; "
            f"got {separator!r}."
        )
    return character


def decimal_named(decimal: str | None) -> str | None:
    """The character that a user's --decimal stands for."""
    if decimal is not None and decimal.lower() not in _DECIMAL_NAMES:
        raise InputError(f"--decimal must be point (.) or comma (,); got {decimal!r}.")
    return None if decimal is None else _DECIMAL_NAMES[decimal.lower()]
