"""Split CSV and its relatives into cells.

polars does the splitting. Python's csv module, which knows more dialects and reports line numbers,
reads the first rows, and rewrites as standard CSV a file that polars would refuse or misread.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import polars as pl

from nofluke.errors import InputError
from nofluke.report.cells import count
from nofluke.tables.footers import drop_footers
from nofluke.tables.layout import HEAD_ROWS, find_header
from nofluke.tables.options import Limits
from nofluke.tables.raw import PADDING, RawTable, build_raw_table

# On a tie the earlier wins, as commas also occur in numbers and prose.
_SEPARATORS = ("\t", ";", "|", ",", "，")
_LINE = re.compile(r"[^\n]*\n")
_HEAD_CHARACTERS = 4_000_000


class _CsvRow(NamedTuple):
    """A row's cells, and the line on which it starts."""

    line: int
    cells: list[str]


class _BrokenQuotesError(InputError):
    """The quotes do not follow the dialect that was tried."""


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoted: bool = True
    escape: str | None = None


def read_delimited(
    text: str, separator: str | None, header_row: int | None, limits: Limits
) -> RawTable:
    """The table in `text`, with its separator found if none is given."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if not text.endswith("\n"):
        text += "\n"
    if declared := re.match(r'(?i)"?sep=(.)"?[,;\t ]*(?=\n)', text):
        text, separator = text[declared.end() :], separator or declared[1]
    # The csv module's limit on a cell holds for the whole process; `limits` has our own.
    csv_limit = csv.field_size_limit(2**31 - 1)
    try:
        return _read_any_quoting(text, separator or _find_separator(text), header_row, limits)
    finally:
        csv.field_size_limit(csv_limit)


def _read_any_quoting(
    text: str, separator: str, header_row: int | None, limits: Limits
) -> RawTable:
    dialect = _Dialect(separator)
    if separator == " ":
        text = re.sub(r"(?m)(?<! ) +$", "", text)
    try:
        return _read(text, dialect, header_row, limits)
    except _BrokenQuotesError:
        for mended, other in _other_quotings(text, dialect):
            with suppress(InputError):
                return _read(mended, other, header_row, limits)
        raise


def _other_quotings(text: str, dialect: _Dialect) -> Iterator[tuple[str, _Dialect]]:
    """Padding after a closing quote, backslashes before quotes, and quotes that are plain text."""
    if '\\"' in text:
        yield re.sub(r'\\(?!["\\])', r"\\\\", text), replace(dialect, escape="\\")
    end = re.escape(dialect.separator) + r"\n"
    yield re.sub(rf'" +(?=[{end}])', '"', text), dialect
    opening_quotation = rf'(?<![^{end}])"[^"{end}]+" +[^ "{end}][^{end}]*'
    yield re.sub(opening_quotation, lambda m: '"' + m[0].replace('"', '""') + '"', text), dialect
    if dialect.separator == "\t" and '"' not in text[: text.index("\n")]:
        yield text, replace(dialect, quoted=False)


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in _LINE.finditer(text))


def _find_separator(text: str) -> str:
    """The separator that gives the most rows one number of cells."""
    start = text[: text.rfind("\n", 0, _HEAD_CHARACTERS) + 1 or _HEAD_CHARACTERS] + "\n"
    head = list(islice((line for line in _lines(start) if line.strip()), HEAD_ROWS))
    best, best_share = ",", 0.0
    for separator in (*_SEPARATORS, " "):
        lines = map(str.strip, head) if separator == " " else head
        widths = [len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)]
        split = [width for width in widths if width > 1]
        if not split or (len(split) <= len(widths) / 2 and widths[0] == 1 == widths[-1]):
            continue
        share = Counter(split).most_common(1)[0][1] / len(widths)
        # Prose is full of spaces, so they separate only when nothing else does.
        if separator == " " and (
            best_share or max(widths) - min(widths) > 1 or len(split) < len(widths)
        ):
            continue
        if share > best_share:
            best, best_share = separator, share
    return best


def _rows(text: str, dialect: _Dialect, limits: Limits) -> Iterator[_CsvRow]:
    def checked(line: str) -> str:
        # Count the cells of a huge line before building them.
        if len(line) > limits.columns + limits.cell_length and '"' not in line:
            limits.check_shape(1, line.count(dialect.separator) + 1)
        return line

    reader = csv.reader(
        map(checked, _lines(text)),
        delimiter=dialect.separator,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        escapechar=dialect.escape,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for row in reader:
            yield _CsvRow(line, row)
            line = reader.line_num + 1
    except csv.Error:
        raise _BrokenQuotesError(
            f"Line {line} has a quote that is not closed at the end of its cell, or the file is "
            'cut off there. Close it, and write a quote inside quotes twice ("").'
        ) from None


def _read(text: str, dialect: _Dialect, header_row: int | None, limits: Limits) -> RawTable:
    filled = (r for r in _rows(text, dialect, limits) if r.cells and r.line >= (header_row or 0))
    head = _head(filled, limits)
    header = find_header([r.cells for r in head], [r.line for r in head], "line", header_row)
    names, notes = list(header.names), list(header.notes)
    separator = dialect.separator
    first_rows = [row.cells for row in head[header.data :] if row.cells]
    start = head[header.data].line if header.data < len(head) else text.count("\n") + 1
    body = text[sum(map(len, islice(_lines(text), start - 1))) :]
    # Unquoted, the extra cell may come from a decimal comma.
    if (separator != "," or body.startswith('"')) and _has_row_names(names, first_rows):
        names = ["", *names]

    widths = _row_widths(body, separator) if _is_standard(body, dialect) else None
    if widths is not None and (widths <= len(names)).all():
        cells = _split(body, separator, len(widths), len(names), limits)
    else:
        rows = (row for row in _rows(text, dialect, limits) if row.line >= start)
        standard = _as_standard_csv(rows, len(names))
        widths = _row_widths(standard, ",")
        cells = _split(standard, ",", len(widths), len(names), limits)
    lines = pl.int_range(start, start + cells.height, eager=True)
    if body.rstrip("\n").count("\n") >= cells.height:
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        lines += cells.select(breaks.cum_sum().shift(fill_value=0)).to_series()
        if line := _swallowing_line(body, cells, lines, separator):
            notes.append(
                f"A quoted cell on line {line} runs over several lines that each look like a row. "
                "If they are rows, remove the stray quote."
            )

    raw = build_raw_table(
        names, cells, lines, limits, unit="line", separator=separator, notes=notes
    )
    raw = drop_footers(replace(raw, captions=header.captions))
    short = raw.lines.filter(raw.lines.is_in(lines.filter(widths < len(names)).implode()))
    if short.is_empty():
        return raw
    note = (
        f"{count(len(short), 'row')} had fewer cells than the header, first on line "
        f"{short[0]}. The last columns are missing there; check that the file is not cut off."
    )
    return replace(raw, notes=(*raw.notes, note))


def _swallowing_line(
    text: str, cells: pl.DataFrame, lines: pl.Series, separator: str
) -> int | None:
    """Where two stray quotes may have made one cell of the rows between them."""
    narrow = (line.count(separator) < cells.width - 1 for line in _lines(text) if line.strip())
    if cells.width < 2 or any(narrow):
        return None
    broken = cells.select(pl.any_horizontal(pl.all().str.contains("\n", literal=True))).to_series()
    return lines.filter(broken)[0] if broken.any() else None


def _head(filled: Iterable[_CsvRow], limits: Limits) -> list[_CsvRow]:
    """The first rows, with one empty row for each run of empty lines: a gap sets a title apart."""
    head: list[_CsvRow] = []
    for row in islice(filled, HEAD_ROWS):
        limits.check_shape(1, len(row.cells))
        if head:
            after = head[-1].line + 1 + sum(cell.count("\n") for cell in head[-1].cells)
            if row.line > after:
                head.append(_CsvRow(after, []))
        head.append(row)
    return head


def _has_row_names(names: list[str], body: list[list[str]]) -> bool:
    """R's write.table gives the column of row names no cell in the header."""
    longer = all(len(row) == len(names) + 1 for row in body)
    distinct = len({row[0] for row in body}) == len(body) > 1
    return longer and distinct and any(row[-1].strip() for row in body)


def _is_standard(text: str, dialect: _Dialect) -> bool:
    """Whether the separator is a usual one, and quotes only ever enclose whole cells."""
    separator = dialect.separator
    if separator not in ",;\t|" or dialect != _Dialect(separator):
        return False
    cell = rf'(?:"(?:[^"]|"")*"|[^"{separator}\n]*)'
    whole = rf"\A(?:{cell}[{separator}\n])*\z"
    return '"' not in text or pl.Series([text]).str.contains(whole).item()


def _as_standard_csv(rows: Iterable[_CsvRow], width: int) -> str:
    """The rows on as many lines as before, without empty cells past `width`."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for line, cells in rows:
        if "".join(cells[width:]).strip(PADDING):
            raise InputError(
                f"Line {line} has {len(cells)} cells, but the header has {width}. Put quotes "
                "around a value that holds the separator, add a name for a column of row names, "
                "or give --separator or --header-row."
            )
        writer.writerow(cells[:width])
    return text.getvalue()


def _row_widths(text: str, separator: str) -> pl.Series:
    """The number of cells in each row of standard CSV. polars pads a short row in silence."""
    unquoted = pl.Series([text.rstrip("\n")]).str.replace_all(r'"[^"]*"', "")
    widths: pl.Series = unquoted.str.split("\n").item().str.count_matches(separator, literal=True)
    return widths + 1


def _split(text: str, separator: str, rows: int, width: int, limits: Limits) -> pl.DataFrame:
    limits.check_shape(rows, width)
    # The added header keeps polars from skipping a first row that is empty.
    header = separator.join(map(str, range(width)))
    content = "\n".join([header, text.rstrip("\n"), ""]).encode()
    return pl.read_csv(content, separator=separator, infer_schema=False)
