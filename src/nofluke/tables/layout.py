"""Find the table among the titles, units, totals and footnotes that people put around it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from nofluke.errors import InputError
from nofluke.report.cells import count
from nofluke.tables.marks import MISSING_NUMBER
from nofluke.tables.raw import PADDING, RawTable, shortened

HEAD_ROWS = 200
_MOST_DETAILS = 10
_MOST_FOOTERS = 10
_VALUE = re.compile(r"[-+−(]?\s?[$€£¥￥]?\s{0,9}[-+−]?[.,]?\d[-\d.,:/'\seET+Z]*[%€$)]?")
_TOTAL = re.compile(
    r"(?i)((grand )?totals?|totale|sum|summe|gesamt|合\s*[计計]|[总總]\s*[计計和]|総計)\s*[:：]?"
)
_MEAN = re.compile(r"(?i)(mean|average|avg\.?|mittelwert|平均值?|均值)\s*[:：]?")
_FOOTNOTE = re.compile(r"(?i)```|\(\d+ rows?|(sources?|notes?|[备備]?[注註]|.{0,2}[来來]源)[:：]")

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    """Positions, among the first rows, of the column names and of the first row of data."""

    names: int
    data: int
    notes: tuple[str, ...]


def find_header(
    head: Sequence[Row], lines: Sequence[int], unit: str, header_row: int | None
) -> Header:
    """Where the names are among the rows `head`, which start on `lines` of the file."""
    rows = [[cell.strip(PADDING) for cell in row] for row in head]
    filled = [i for i, row in enumerate(rows) if any(row)]
    if header_row is not None:
        chosen = [i for i in filled if lines[i] == header_row]
        if not chosen:
            raise InputError(f"There are no names on {unit} {header_row}. Check --header-row.")
        return Header(chosen[0], chosen[0] + 1, ())
    if not filled:
        raise InputError("The file is empty. Check that the export finished.")
    body = _Body([rows[i] for i in filled[len(filled) // 2 :]])
    at = _names_row(rows, filled, body)
    notes, data = [], at + 1
    if above := [i for i in filled if i < at]:
        notes.append(
            f"Took the column names from {unit} {lines[at]} and skipped "
            f"{count(len(above), unit)} of text above. If that is wrong, give --header-row."
        )
    if data < filled[-1] and body.is_units(rows[data]):
        units = shortened(" ".join(filter(None, rows[data])))
        notes.append(f"Skipped {unit} {lines[data]}, which holds units, not values: {units}.")
        data += 1
    if len(filled) > 1 and body.is_record(rows[at]):
        notes.append(f"The names on {unit} {lines[at]} look like values. Is the header missing?")
    return Header(at, data, tuple(notes))


def _cell(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def _is_word(cell: str) -> bool:
    return bool(cell) and cell.lower() not in MISSING_NUMBER and not _VALUE.fullmatch(cell)


class _Body:
    """What rows well below any title look like, to tell the header from its neighbours."""

    def __init__(self, rows: list[list[str]]) -> None:
        # Wide tables are judged on their first columns.
        width = min(sorted(map(len, rows))[(len(rows) - 1) // 2], 200)
        self.seen = {c: [row[c] for row in rows if _cell(row, c)] for c in range(width)}
        self.used = [c for c, cells in self.seen.items() if len(cells) > len(rows) / 10]
        self.numeric = [
            c
            for c in self.used
            if sum(bool(_VALUE.fullmatch(cell)) for cell in self.seen[c])
            > 4 * sum(map(_is_word, self.seen[c]))
        ]

    def spans(self, row: Row) -> bool:
        """Whether every column has a cell, except perhaps an index."""
        return all(_cell(row, c) for c in self.used[1:] or self.used)

    def is_names(self, row: Row) -> bool:
        """Whether the row is as wide as the table, with words where the numbers will be."""
        words = self.words_for_numbers(row)
        return self.spans(row) and words > len(self.numeric) / 2 and not self.repeats_a_label(row)

    def has_gappy_names(self, row: Row, *, above: Row) -> bool:
        named = sum(bool(_cell(row, c)) for c in self.used)
        if named < 2 or self.is_data(row):
            return False
        if _cell(row, self.used[-1]) or self.is_record(above):
            return True
        # A header that is too short must be refused, not passed over as a title.
        return named >= len(self.used) / 2 and self.is_data(above)

    def words_for_numbers(self, row: Row) -> int:
        return sum(_is_word(_cell(row, c)) for c in self.numeric)

    def repeats_a_label(self, row: Row) -> bool:
        cells = (_cell(row, c) in self.seen[c] for c in self.used if c not in self.numeric)
        return any(cells)

    def is_data(self, row: Row) -> bool:
        values = sum(bool(_VALUE.fullmatch(_cell(row, c))) for c in self.numeric)
        return values > self.words_for_numbers(row) or self.repeats_a_label(row)

    def is_record(self, row: Row) -> bool:
        """Stricter than `is_data`, since years and counters make good column names."""
        if self.words_for_numbers(row) or not self.numeric:
            return False
        fractions = len(self.numeric) == len(self.used) and any("." in cell for cell in row)
        return fractions or self.repeats_a_label(row)

    def is_units(self, row: Row) -> bool:
        cells = [cell for cell in row if cell]
        bracketed = all(cell[0] in "([（" or cell == "-" for cell in cells)
        words = self.words_for_numbers(row)
        values = any(_VALUE.fullmatch(cell) for cell in cells)
        enough = words >= (1 if bracketed else 2) or set(cells) == {"-"}
        return enough and not values and not self.repeats_a_label(row)


def _names_row(rows: list[list[str]], filled: list[int], body: _Body) -> int:
    """The first row with a cell in every column, unless a neighbour is clearly the header."""
    at = next((i for i in filled if body.spans(rows[i])), filled[0])
    if not body.is_names(rows[at]):
        # The header may be above, with some names left blank.
        for i in reversed(filled[: filled.index(at)]):
            if body.has_gappy_names(rows[i], above=rows[at]):
                return i
    # A title or export details that happen to be as wide as the table are set off by a gap.
    for i in filled[filled.index(at) + 1 :][:_MOST_DETAILS]:
        if not any(rows[i - 1]) and body.is_names(rows[i]) and rows[i] != rows[at]:
            between = [rows[j] for j in filled if at < j < i]
            if sum(map(body.is_data, between)) < 3 and not any(map(body.repeats_a_label, between)):
                at = i
                break
    while at < filled[-1] - 1 and _is_preamble(rows[at]) and body.is_names(rows[at + 1]):
        at += 1
    return at


def _is_preamble(row: Row) -> bool:
    """Names of groups of columns, which repeat, or a detail such as 'Source:, a survey'."""
    cells = [cell for cell in row if cell]
    return len(set(cells)) < len(cells) or cells[0].endswith((":", "：")) or cells[0][:2] == "# "


def drop_footers(raw: RawTable) -> RawTable:
    """Leave out totals and footnotes below the data, and say so."""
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
    return replace(
        raw, cells=raw.cells.head(height), lines=raw.lines.head(height), notes=tuple(notes)
    )


def _footer_start(raw: RawTable, row: int) -> int | None:
    cells = [(c, cell) for c, cell in enumerate(raw.cells.row(row)) if cell]
    if not cells:
        return None
    position, label = cells[0]
    if (raw.cells.to_series(position) == label).sum() > 1:
        return None
    if _TOTAL.fullmatch(label) or (_MEAN.fullmatch(label) and _holds_means(raw.cells, row)):
        return row
    if len(cells) == 1 and _FOOTNOTE.match(label) and raw.cells.width > 1:
        return row
    # Lone remarks in the first column, set off from the data by an empty row.
    for first in range(row, max(row - _MOST_FOOTERS, 0), -1):
        remark, *rest = raw.cells.row(first)
        if len(rest) < 2 or any(rest) or not _is_word(remark or ""):
            break
        if raw.lines[first] - raw.lines[first - 1] > 1:
            return first
    return None


def _holds_means(cells: pl.DataFrame, row: int) -> bool:
    numbers = cells.select(pl.all().str.replace(",", ".").cast(pl.Float64, strict=False))
    gaps = numbers.select((pl.all().get(row) / pl.all().head(row).mean() - 1).abs()).row(0)
    known = [gap for gap in gaps if gap is not None]
    return bool(known) and all(gap < 0.01 for gap in known)
