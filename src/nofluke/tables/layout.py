"""Find the header among the titles, units and descriptions that people put around it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from nofluke.errors import InputError
from nofluke.report.cells import count
from nofluke.tables.marks import MISSING_NUMBER, UNSAVED
from nofluke.tables.raw import PADDING, shortened

HEAD_ROWS = 200
_MOST_DETAILS = 10
_MOST_DESCRIPTIONS = 3
_VALUE = re.compile(r"[-+−(]?\s?[$€£¥￥]?\s{0,9}[-+−]?[.,]?\d[-\d.,:/'\seET+Z]*[%€$)]?")
_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+)?")

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    """The column names, and the position among the first rows of the first row of data.

    `captions` are the titles and units that were skipped.
    """

    names: Row
    data: int
    notes: tuple[str, ...] = ()
    captions: tuple[str, ...] = ()


def find_header(
    head: Sequence[Row], lines: Sequence[int], unit: str, header_row: int | None
) -> Header:
    """Where the names are among the rows `head`, which start on `lines` of the file."""
    rows = [[cell.strip(PADDING) for cell in row] for row in head]
    filled = [i for i, row in enumerate(rows) if any(row)]
    if header_row:
        chosen = [i for i in filled if lines[i] == header_row]
        if not chosen:
            raise InputError(f"There are no names on {unit} {header_row}. Check --header-row.")
        return Header(head[chosen[0]], chosen[0] + 1)
    if not filled:
        raise InputError("The file is empty. Check that the export finished.")
    if header_row == 0:
        columns = range(max(map(len, rows)))
        used = [any(_cell(row, c) for row in rows) for c in columns]
        return Header([f"column {c + 1}" if used[c] else "" for c in columns], filled[0])
    body = _Body([rows[i] for i in filled[len(filled) // 2 :]])
    at = _names_row(rows, filled, body)
    notes, data = [], at + 1
    if above := [i for i in filled if i < at]:
        notes.append(
            f"Took the column names from {unit} {lines[at]} and skipped "
            f"{count(len(above), unit)} of text above. If that is wrong, give --header-row."
        )
    while data < min(filled[-1], at + 1 + _MOST_DESCRIPTIONS):
        if not body.describes_columns(rows[data], below=rows[data + 1 :]):
            break
        notes.append(
            f"Skipped {unit} {lines[data]}, which holds units or descriptions, not values: "
            f"{shortened(' '.join(filter(None, rows[data])))}."
        )
        data += 1
    below = [rows[i] for i in filled if i >= data and rows[i] != rows[at]]
    if below and body.is_one_of(rows[at], below):
        raise InputError(
            f"The header seems to be missing: {unit} {lines[at]} looks like the rows below it. If "
            "it is data, give --header-row 0, and the columns are called 'column 1', 'column 2' "
            f"and so on. If it holds the names, give --header-row {lines[at]}."
        )
    if below and (body.is_record(rows[at]) or body.has_likely_numbers(rows[at], below)):
        notes.append(
            f"The names on {unit} {lines[at]} look like values. Is the header missing? "
            "If so, give --header-row 0."
        )
    titles = [text for i in above if ":" not in (text := " ".join(filter(None, rows[i])))]
    units = [" ".join(dict.fromkeys(filter(None, row))) for row in rows[at + 1 : data]]
    return Header(head[at], data, tuple(notes), (*titles, *units))


def _cell(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def is_word(cell: str) -> bool:
    """Whether the cell is neither a number or date nor a gap."""
    return cell.lower() not in ("", UNSAVED, *MISSING_NUMBER) and not _VALUE.fullmatch(cell)


def _is_prose(cell: str) -> bool:
    return len(cell.split()) > 2 or bool(re.search("[.!…。！，]", cell) and len(cell.split()) > 1)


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
            > 4 * sum(map(is_word, self.seen[c]))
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
        return sum(is_word(_cell(row, c)) for c in self.numeric)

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

    def has_likely_numbers(self, row: Row, below: Sequence[Row]) -> bool:
        """Whether each number lies among those of its column, and they make no series of names."""
        numbers = []
        for c in self.numeric:
            cells = [_cell(each, c).replace(",", ".") for each in (row, *below)]
            first, *rest = (float(cell) if _PLAIN.fullmatch(cell) else math.nan for cell in cells)
            rest = [number for number in rest if not math.isnan(number)]
            if not rest or not 2 * min(rest) - max(rest) <= first <= 2 * max(rest) - min(rest):
                return False
            numbers.append(first)
        steps = {round(b - a, 9) for a, b in pairwise(numbers)}
        is_series = steps == {1} or (len(numbers) > 2 and len(steps) == 1 and min(steps) > 0)
        return bool(numbers) and not is_series

    def is_one_of(self, row: Row, below: Sequence[Row]) -> bool:
        """Whether the row is data beyond reasonable doubt."""

        def decimals(each: Row) -> int:
            return max(len(re.sub("^[^.,]*.?", "", _cell(each, c))) for c in self.numeric)

        if self.words_for_numbers(row) or len(self.used) < 2:
            return False
        worded = [c for c in self.used if c not in self.numeric]
        labels = [c for c in worded if sum(_cell(b, c) == _cell(row, c) != "" for b in below) > 1]
        # A name is a word or two. One that is also a label, such as 'spam', proves little.
        prose = [c for c in worded if _is_prose(_cell(row, c))]
        if not self.numeric:
            return bool(labels) and {*labels, *prose} == {*worded}
        if labels or (prose == worded != [] and self.has_likely_numbers(row, below)):
            return True
        as_precise = decimals(row) == max(map(decimals, below)) > 0
        return as_precise and self.has_likely_numbers(row, below)

    def describes_columns(self, row: Row, *, below: Sequence[Row]) -> bool:
        """Units, or a survey's questions and import codes: words that fit none of the columns."""
        cells = [cell for cell in row if cell]
        if not cells or any(map(_VALUE.fullmatch, cells)) or self.repeats_a_label(row):
            return False
        in_brackets = all(cell[0] in "([{（" or cell == "-" for cell in cells)
        words = self.words_for_numbers(row)
        if words >= (1 if in_brackets else 2) or set(cells) == {"-"}:
            return True
        strangers = sum(
            len(set(self.seen[c])) <= len(self.seen[c]) / 2
            and is_word(_cell(row, c))
            and all(_cell(other, c) != row[c] for other in below)
            for c in self.used
            if c not in self.numeric
        )
        return bool(self.numeric) and words + strangers >= 2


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
