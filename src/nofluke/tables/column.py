"""A column before and after it gets its type."""

from dataclasses import dataclass, replace

import polars as pl

from nofluke.errors import InputError
from nofluke.tables.raw import shortened

_MOST_SHOWN = 5


@dataclass(frozen=True)
class TypedColumn:
    """A column's values, and notes on how they were read.

    In a note, '{}' stands for the column's name, so that equal notes can be joined. `digits` holds
    numbers as decimal text, with the digits that a float would lose.
    """

    values: pl.Series
    notes: tuple[str, ...] = ()
    digits: pl.Series | None = None


@dataclass(frozen=True)
class TextColumn:
    """A column's text, and the line or row of the file that each cell is on."""

    text: pl.Series
    lines: pl.Series
    unit: str

    @property
    def name(self) -> str:
        return self.text.name

    def without(self, marks: tuple[str, ...]) -> "TextColumn":
        """The same cells with these lower-case `marks` made missing."""
        is_mark = self.text.str.to_lowercase().is_in(list(marks)).fill_null(False)
        return replace(self, text=self.text.set(is_mark, None)) if is_mark.any() else self

    def show(self, where: pl.Series, most: int = _MOST_SHOWN) -> str:
        """The first cells at `where` with their places, such as "'abc' (line 7)"."""
        rows = where.arg_true()
        shown = [
            f"{shortened(str(self.text[row]))} ({self.unit} {self.lines[row]})"
            for row in rows.head(most)
        ]
        rest = f" and {len(rows) - most:,} more" if len(rows) > most > 1 else ""
        return ", ".join(shown) + rest

    def mixed_type_error(self, where: pl.Series, kind: str) -> InputError:
        """The error for a column of `kind` whose cells at `where` are something else."""
        return InputError(
            f"Column {self.name!r} holds {kind}, except for {self.show(where)}. Correct them, "
            "name a mark for a missing value with --missing, or read the column as labels with "
            "--categorical."
        )
