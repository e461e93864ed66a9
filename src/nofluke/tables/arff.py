"""Read ARFF, the format of Weka and OpenML."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl

from nofluke.errors import InputError
from nofluke.tables.options import Limits
from nofluke.tables.raw import Declared, RawTable, build_raw_table, column_name, shortened

_START = re.compile(r"(?i)(?:\s|%[^\r\n]*+)*+@relation\s")
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|\w+)(.*)")
_CELL = re.compile(rf"\s*+((?:[0-9]+\s+)?(?:{_QUOTED})\s*+|[^,%'\"][^,%]*+|)(,|%.*|$)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# Dates are left to be found, as in any other file.
_TYPES: dict[str, Declared | None] = {
    "numeric": "number",
    "real": "number",
    "integer": "number",
    "string": "text",
    "{": "category",
    "date": None,
}
_CHUNK_ROWS = 20_000

_Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class _Attribute:
    """`omitted` is the value that a sparse row leaves out: 0, or the first of the categories."""

    name: str
    declared: Declared | None
    omitted: str | None


def looks_like_arff(text: str) -> bool:
    return bool(_START.match(text))


def read_arff(text: str, limits: Limits) -> RawTable:
    """Dense or sparse rows, in columns that keep the types of their attributes."""
    stripped = (match[1].strip() for match in re.finditer(r"([^\r\n]*)(?:\r*\n|\r|\Z)", text))
    filled = ((line, row) for line, row in enumerate(stripped, start=1) if row and row[0] != "%")
    attributes = list(_attributes(filled))
    schema = {str(i): pl.String for i in range(len(attributes))}
    chunks, lines = [pl.DataFrame(schema=schema)], []
    while chunk := list(islice(filled, _CHUNK_ROWS)):
        lines += [line for line, _ in chunk]
        limits.check_shape(len(lines), len(attributes))
        rows = [_row(row, line, attributes) for line, row in chunk]
        chunks.append(pl.DataFrame(rows, schema=schema, orient="row"))
    names = [attribute.name for attribute in attributes]
    cells = pl.concat(chunks, rechunk=True)
    raw = build_raw_table(names, cells, pl.Series(lines), limits, unit="line")
    declared = {column_name(a.name, i): a.declared for i, a in enumerate(attributes) if a.declared}
    return replace(raw, declared=declared)


def _attributes(lines: _Lines) -> Iterator[_Attribute]:
    for line, row in islice(lines, 1, None):
        if row.lower().startswith("@data"):
            return
        found = _ATTRIBUTE.match(row)
        if found is None or found[2].lower() not in _TYPES:
            raise InputError(
                f"Line {line} of the ARFF file has {shortened(row)}. Before @data, each line must "
                "be an @attribute that is numeric, nominal, a string or a date."
            )
        declared = _TYPES[found[2].lower()]
        omitted = "0" if declared == "number" else None
        if declared == "category":
            omitted = _value(_split(found[3].rpartition("}")[0], line)[0])
        yield _Attribute(_value(found[1]) or "", declared, omitted)


def _row(row: str, line: int, attributes: Sequence[_Attribute]) -> list[str | None]:
    if row[0] == "{":
        return _sparse_row(row, line, attributes)
    cells = _split(row, line)
    if len(cells) == 1 < len(attributes):
        cells = re.findall(rf"{_QUOTED}|\S+", cells[0])
    if len(cells) == len(attributes) + 1 and not cells[-1]:
        cells.pop()
    if len(cells) != len(attributes):
        raise InputError(
            f"Line {line} has {len(cells)} values, but there are {len(attributes)} attributes. "
            "Put quotes around a value that holds a comma, and remove any weight of the row."
        )
    return list(map(_value, cells))


def _sparse_row(row: str, line: int, attributes: Sequence[_Attribute]) -> list[str | None]:
    values = [attribute.omitted for attribute in attributes]
    inside, closed, _ = row[1:].rpartition("}")
    for cell in filter(None, _split(inside, line)) if closed else [row]:
        found = re.fullmatch(r"([0-9]{1,9})\s+(.*[^}])", cell)
        if found is None or int(found[1]) >= len(values):
            raise InputError(
                f"Line {line} has {shortened(cell)}. Write a sparse row as {{0 value, 3 value}}, "
                f"with positions from 0 to {len(values) - 1} and no weight."
            )
        values[int(found[1])] = _value(found[2])
    return values


def _split(row: str, line: int) -> list[str]:
    if not re.search("['\"%]", row):
        return [cell.strip() for cell in row.split(",")]
    cells, start = [], 0
    while found := _CELL.match(row, start):
        cells.append(found[1].strip())
        if found[2] != ",":
            return cells
        start = found.end()
    raise InputError(f"Line {line} has a quote that is not closed at the end of its value.")


def _value(cell: str) -> str | None:
    if cell[:1] in ("'", '"'):
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), cell[1:-1])
    return None if cell == "?" else cell
