"""What every renderer needs to know of a table: its cells as text, and each column's kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

from nofluke.report.blocks import Cell, Grid, Number, Span
from nofluke.report.cells import number
from nofluke.report.text import visible

_TONES = {"better": "good", "worse": "bad", "equivalent": "level", "inconclusive": "unsure"}


@dataclass(frozen=True)
class Column:
    """`numeric` columns align right and are never broken across lines."""

    name: str
    texts: Sequence[str]
    numeric: bool

    def tone(self, row: int) -> str:
        """How to colour a verdict; empty for any other cell."""
        return _TONES.get(self.texts[row].rstrip("*"), "") if self.name.lower() == "verdict" else ""


def columns_of(grid: Grid) -> list[Column]:
    cells = zip(*grid.rows, strict=True) if grid.rows else [()] * len(grid.columns)
    return [
        Column(
            visible(str(name)),
            [_text_of(cell) for cell in column],
            any(isinstance(cell, Number | Span | Real) for cell in column),
        )
        for name, column in zip(grid.columns, cells, strict=True)
    ]


def _text_of(cell: Cell | float) -> str:
    if cell is None:
        return ""
    if isinstance(cell, Number | Span):
        return visible(cell.text)
    if isinstance(cell, Integral):
        return f"{cell:,}"
    return number(cell).text if isinstance(cell, float) else visible(str(cell))
