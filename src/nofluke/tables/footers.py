"""Leave out the totals, means and footnotes that people put below their data."""

import re
from dataclasses import replace

import polars as pl

from nofluke.hints import TOTAL_WORDS
from nofluke.report.cells import count
from nofluke.tables.layout import is_word
from nofluke.tables.raw import RawTable, shortened
from nofluke.tables.summaries import find_summaries

_MOST_FOOTERS = 10
_TOTAL = re.compile(rf"(?i)({TOTAL_WORDS})\s*[:：]?")
_FOOTNOTE = re.compile(r"(?i)```|\(\d+ rows?|(sources?|notes?|[备備]?[注註]|.{0,2}[来來]源)[:：]")


def drop_footers(raw: RawTable) -> RawTable:
    """Leave out totals, means and footnotes below the data, and say so."""
    height, notes = raw.cells.height, list(raw.notes)
    for row in range(height - 1, max(height - 1 - _MOST_FOOTERS, 0), -1):
        if row >= height:
            continue
        first = _footer_start(raw, row)
        if first is None:
            break
        text = " ".join(cell for cell in raw.cells.row(first) if cell)
        notes.append(
            f"Skipped {count(height - first, 'row')} of totals or notes below the data, "
            f"from {raw.unit} {raw.lines[first]}: {shortened(text)}."
        )
        height = first
    cells, lines = raw.cells.head(height), raw.lines.head(height)
    return drop_summaries(replace(raw, cells=cells, lines=lines, notes=tuple(notes)))


def drop_summaries(raw: RawTable) -> RawTable:
    """Leave out the rows that hold statistics of other rows, and say so."""

    def shown(row: int) -> str:
        text = " ".join(str(cell) for cell in raw.cells.row(row) if cell is not None)
        return f"{raw.unit} {raw.lines[row]}: {shortened(text)}"

    found = find_summaries(raw.cells)
    notes = [
        f"The mean on {shown(row)} is not that of the rows above. If it is no data, delete it."
        for row in found.misnamed
    ]
    if not found.rows:
        return replace(raw, notes=(*raw.notes, *notes))
    notes.append(
        f"Skipped {count(len(found.rows), 'row')} of means or other summaries of the data, "
        f"from {shown(found.rows[0])}."
    )
    kept = ~pl.int_range(raw.cells.height, eager=True).is_in(found.rows)
    cells, lines = raw.cells.filter(kept), raw.lines.filter(kept)
    return replace(raw, cells=cells, lines=lines, notes=(*raw.notes, *notes))


def _footer_start(raw: RawTable, row: int) -> int | None:
    cells = [(c, cell) for c, cell in enumerate(raw.cells.row(row)) if cell]
    if not cells:
        return None
    position, label = cells[0]
    if (raw.cells.to_series(position) == label).sum() > 1:
        return None
    if _TOTAL.fullmatch(label):
        return row
    if len(cells) == 1 and _FOOTNOTE.match(label) and raw.cells.width > 1:
        return row
    # Lone remarks in the first column, set off from the data by an empty row.
    for first in range(row, max(row - _MOST_FOOTERS, 0), -1):
        remark, *rest = raw.cells.row(first)
        if len(rest) < 2 or any(rest) or not is_word(remark or ""):
            break
        if raw.lines[first] - raw.lines[first - 1] > 1:
            return first
    return None
