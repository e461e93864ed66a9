"""Split CSV and its relatives into cells.

polars splits a regular file. Python's csv module, slower but exact about lines, takes the rest.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice, takewhile

import polars as pl

from nofluke.errors import InputError
from nofluke.tables.grid import PADDING, Grid, build_grid, counted
from nofluke.tables.layout import HEAD_ROWS, drop_footers, find_header
from nofluke.tables.options import Limits

# On a tie the earlier wins, as commas also occur in numbers and prose.
_SEPARATORS = ("\t", ";", "|", ",", "，")
_LINE = re.compile(r"[^\n]*\n")
_HEAD_CHARACTERS = 4_000_000
_CHUNK_CELLS = 200_000

Record = tuple[int, list[str]]


class _BrokenQuotesError(InputError):
    """The quotes do not follow the dialect that was tried."""


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoted: bool = True
    escape: str | None = None


def read_delimited(
    text: str, separator: str | None, header_row: int | None, limits: Limits
) -> Grid:
    """The table in `text`, with its separator found if none is given."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if not text.endswith("\n"):
        text += "\n"
    if declared := re.match(r'(?i)"?sep=(.)"?[,;\t ]*(?=\n)', text):
        text, separator = text[declared.end() :], separator or declared[1]
    with _cell_limit(limits.cell_length):
        dialect = _Dialect(separator or _find_separator(text))
        if dialect.separator == " ":
            text = re.sub(r"(?m)(?<! ) +$", "", text)
        try:
            return _read(text, dialect, header_row, limits)
        except _BrokenQuotesError:
            for mended, other in _other_quotings(text, dialect):
                try:
                    return _read(mended, other, header_row, limits)
                except InputError:
                    continue
            raise


@contextmanager
def _cell_limit(length: int) -> Iterator[None]:
    before = csv.field_size_limit(min(int(length), 2**31 - 1))
    try:
        yield
    finally:
        csv.field_size_limit(before)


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
        widths: list[int] = []
        try:
            rows = csv.reader(map(str.strip, head) if separator == " " else head,
                              delimiter=separator, skipinitialspace=True)  # fmt: skip
            widths.extend(map(len, rows))
        except csv.Error:
            pass  # A very long cell: the rows before it will do.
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


def _records(text: str, dialect: _Dialect, limits: Limits) -> Iterator[Record]:
    """Each row with the line on which it starts."""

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
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.long_cell(f"line {line}") from None
        raise _BrokenQuotesError(
            f"Line {line} has a quote that is not closed at the end of its cell, or the file is "
            'cut off there. Close it, and write a quote inside quotes twice ("").'
        ) from None


def _read(text: str, dialect: _Dialect, header_row: int | None, limits: Limits) -> Grid:
    records = (r for r in _records(text, dialect, limits) if r[1] and r[0] >= (header_row or 0))
    head: list[Record] = []
    for record in islice(records, HEAD_ROWS):
        limits.check_shape(1, len(record[1]))
        head.append(record)
    spaced = _with_gaps(head)
    header = find_header([row for _, row in spaced], [n for n, _ in spaced], "line", header_row)
    names, notes = spaced[header.names][1], list(header.notes)
    body = [record for record in spaced[header.data :] if record[1]]
    if dialect.separator != "," and _has_row_names(names, body):
        names = ["", *names]
    start = spaced[header.data][0] if header.data < len(spaced) else text.count("\n") + 1
    rest = text[sum(map(len, islice(_lines(text), start - 1))) :]
    split = _split_regular(rest, dialect, len(names), start, limits)
    if split is None:
        rows = (record for record in _records(text, dialect, limits) if record[0] >= start)
        split = _split_irregular(rows, len(names), limits)
    cells, lines, short = split
    if '"' in rest and (line := _swallowing_line(rest, cells, lines, dialect.separator)):
        notes.append(
            f"A quoted cell on line {line} runs over several lines that each look like a row. "
            "If they are rows, remove the stray quote."
        )
    grid = drop_footers(
        build_grid(
            names, cells, lines, limits, unit="line", separator=dialect.separator, notes=notes
        )
    )
    if short := list(takewhile(lambda line: line <= grid.lines[-1], short)):
        note = (
            f"{counted(len(short), 'row')} had fewer cells than the header, first on line "
            f"{short[0]}. The last columns are missing there; check that the file is not cut off."
        )
        return replace(grid, notes=(*grid.notes, note))
    return grid


def _swallowing_line(
    text: str, cells: pl.DataFrame, lines: pl.Series, separator: str
) -> int | None:
    """Where two stray quotes may have made one cell of the rows between them."""
    if cells.width < 2 or text.count("\n") <= cells.height:
        return None
    if any(line.count(separator) < cells.width - 1 for line in _lines(text) if line.strip()):
        return None
    broken = cells.select(pl.any_horizontal(pl.all().str.contains("\n", literal=True))).to_series()
    return lines.filter(broken)[0] if broken.any() else None


def _with_gaps(head: list[Record]) -> list[Record]:
    """Put back one empty row for each run of empty lines, since gaps set a title apart."""
    spaced: list[Record] = []
    for line, row in head:
        if spaced:
            after = spaced[-1][0] + 1 + sum(cell.count("\n") for cell in spaced[-1][1])
            if line > after:
                spaced.append((after, []))
        spaced.append((line, row))
    return spaced


def _has_row_names(names: list[str], body: list[Record]) -> bool:
    """R's write.table gives the column of row names no cell in the header."""
    longer = all(len(row) == len(names) + 1 for _, row in body)
    distinct = len({row[0] for _, row in body}) == len(body) > 1
    return longer and distinct and any(row[-1].strip() for _, row in body)


def _split_regular(
    text: str, dialect: _Dialect, width: int, start: int, limits: Limits
) -> tuple[pl.DataFrame, pl.Series, list[int]] | None:
    """Split with polars if every row has `width` cells and every quote is where it belongs."""
    separator = dialect.separator
    if not text or separator not in ",;\t|" or dialect != _Dialect(separator):
        return None
    whole = pl.Series([text.rstrip("\n") + "\n"])
    if '"' in text:
        cell = rf'(?:"(?:[^"]|"")*"|[^"{separator}\n]*)'
        if not whole.str.contains(rf"\A(?:{cell}[{separator}\n])*\z").item():
            return None
    bare = whole.str.replace_all(r'"[^"]*"', "") if '"' in text else whole
    rows = bare.str.split("\n").item().head(-1)
    if (rows.str.count_matches(separator, literal=True) != width - 1).any():
        return None
    limits.check_shape(len(rows), width)
    del bare
    # The added header keeps polars from skipping a first row that is empty.
    header = separator.join(map(str, range(width))) + "\n"
    cells = pl.read_csv((header + whole.item()).encode(), separator=separator, infer_schema=False)
    lines = pl.int_range(start, start + cells.height, eager=True)
    if whole.str.count_matches("\n", literal=True).item() > cells.height:
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        lines += cells.select(breaks.cum_sum().shift(fill_value=0)).to_series()
    return cells, lines, []


def _split_irregular(
    records: Iterator[Record], width: int, limits: Limits
) -> tuple[pl.DataFrame, pl.Series, list[int]]:
    schema = {str(position): pl.String for position in range(width)}
    chunks, lines, short = [], [], []
    rows: list[list[str]] = []
    was_empty = False
    for line, row in records:
        if len(row) != width:
            is_empty = not "".join(row).strip(PADDING)
            if len(row) > width and "".join(row[width:]).strip(PADDING):
                raise InputError(
                    f"Line {line} has {len(row)} cells, but the header has {width}. Put quotes "
                    "around a value that holds the separator, or give --separator or --header-row."
                )
            if is_empty and was_empty:
                continue
            if len(row) < width and not is_empty:
                short.append(line)
            row, was_empty = row[:width] + [""] * (width - len(row)), is_empty
        else:
            was_empty = False
        rows.append(row)
        lines.append(line)
        if len(rows) * width >= _CHUNK_CELLS and len(rows) >= 100:
            limits.check_shape(len(lines), width)
            chunks.append(pl.DataFrame(rows, schema=schema, orient="row"))
            rows = []
    chunks.append(pl.DataFrame(rows, schema=schema, orient="row"))
    return pl.concat(chunks, rechunk=True), pl.Series(lines, dtype=pl.Int64), short
