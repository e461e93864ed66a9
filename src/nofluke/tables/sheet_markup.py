"""What a sheet's markup says and the reader of its cells does not.

That is how far the sheet reaches, which cells are merged, and which formulas have no value.
"""

import io
import posixpath
import re
import struct
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree import ElementTree

from nofluke.tables.durations import as_clock
from nofluke.tables.marks import UNSAVED

_FILLED = rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})([0-9]+)"[^>]*(?<!/)>(?!</)'
_FORMULA = _FILLED + rb"\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[^>]*>)\s*(<(?:\w+:)?v\b[^>]*>([^<]*))?"
_MERGED = rb'mergeCell ref="([A-Z]{1,3})([0-9]+):([A-Z]{1,3})([0-9]+)"'
_ISO_DURATION = re.compile(r"(-?)P(?:([0-9]+)D)?T(?:([0-9]+)H)?(?:([0-9]+)M)?(?:([0-9.]+)S)?")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
# Numbers of the records in an .xlsb file.
_ROW, _VALUES, _SHEET, _MERGE = 0, range(2, 12), 156, 176
_WAYS = ("rows", "columns")
_MOST_REPEATED = 10_000


class Cell(NamedTuple):
    """A place in a sheet, counted from 0."""

    row: int
    column: int

    def __str__(self) -> str:
        letters, rest = "", self.column + 1
        while rest:
            rest, letter = divmod(rest - 1, 26)
            letters = chr(ord("A") + letter) + letters
        return f"{letters}{self.row + 1}"


@dataclass
class Markup:
    """`rows` and `columns` count the values in each. `merged` gives a merged cell's last part.

    `text` is what to put in the cells that the reader gets wrong, and `part` is the sheet's name
    in the archive if it is one that `without_cells_past` can edit.
    """

    rows: Counter[int] = field(default_factory=Counter)
    columns: Counter[int] = field(default_factory=Counter)
    merged: dict[Cell, Cell] = field(default_factory=dict)
    text: dict[Cell, str] = field(default_factory=dict)
    part: str | None = None

    @property
    def last(self) -> Cell:
        return Cell(max(self.rows, default=0), max(self.columns, default=0))


def read_markup(data: bytes, position: int) -> Markup:
    """The markup of the sheet at `position`, from 0, of an .xlsx or .xlsb file."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        book = next(n for n in names if re.fullmatch(r"(?i)[^/]*/?workbook\.(xml|bin)", n))
        content = archive.read(book)
        if book.endswith("bin"):
            sheets = [body for kind, body in _records(content) if kind == _SHEET]
            (length,) = struct.unpack_from("<I", sheets[position], 8)
            link = sheets[position][12 : 12 + 2 * length].decode("utf-16-le")
            return _binary(archive.read(_linked_part(archive, book, link)))
        root = ElementTree.fromstring(content)
        attributes = root.findall(".//{*}sheet")[position].items()
        link = next(value for name, value in attributes if name.endswith("}id"))
        stale = any(found.get("fullCalcOnLoad") in ("1", "true") for found in root)
        return _office_xml(archive, _linked_part(archive, book, link), stale)


def without_cells_past(data: bytes, part: str, end: Cell) -> bytes:
    """The .xlsx file without the values below or to the right of `end`."""

    def kept(found: re.Match[bytes]) -> bytes:
        cell = _cell(found[1], found[2])
        return found[0] if cell.row <= end.row and cell.column <= end.column else b""

    edited = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(edited, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == part:
                content = re.sub(_FILLED + rb"(?s:.*?)</(?:\w+:)?c>", kept, content)
            new.writestr(name, content)
    return edited.getvalue()


def _linked_part(archive: zipfile.ZipFile, book: str, link: str) -> str:
    folder, name = posixpath.split(book)
    links = ElementTree.fromstring(archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
    target = next(found.attrib["Target"] for found in links if found.get("Id") == link)
    wanted = posixpath.normpath(posixpath.join(folder, target)).lstrip("/").lower()
    return next(part for part in archive.namelist() if part.lower() == wanted)


def _cell(letters: bytes, row: bytes) -> Cell:
    places = enumerate(letters[::-1])
    return Cell(int(row) - 1, sum((letter - ord("A") + 1) * 26**at for at, letter in places) - 1)


def _office_xml(archive: zipfile.ZipFile, part: str, stale: bool) -> Markup:
    """`stale` says that the writer asked for the formulas to be calculated on opening."""
    markup, zeros = Markup(part=part), []
    for chunk in _whole_cells(archive, part):
        filled = re.findall(_FILLED, chunk)
        markup.rows.update(int(row) - 1 for _, row in filled)
        for letters, times in Counter(letters for letters, _ in filled).items():
            markup.columns[_cell(letters, b"1").column] += times
        for left, top, right, bottom in re.findall(_MERGED, chunk):
            markup.merged[_cell(left, top)] = _cell(right, bottom)
        for found in re.finditer(_FORMULA, chunk) if re.search(rb"[<:]f\b", chunk) else ():
            if found[4] == b"0":
                zeros.append(_cell(found[1], found[2]))
            elif found[4] or (found[3] and b't="str"' in found[0]):
                stale = False
            else:
                markup.text[_cell(found[1], found[2])] = UNSAVED
    if stale:  # XlsxWriter, which cannot calculate, saves 0 for every formula.
        markup.text.update(dict.fromkeys(zeros, UNSAVED))
    return markup


def _whole_cells(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    with archive.open(part) as stream:
        rest = b""
        while chunk := stream.read(1 << 22):
            cells, end, after = (rest + chunk).rpartition(b"c>")
            rest = after if end else b""
            yield cells + end if end else after
        yield rest


def _records(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record starts with its number and its length, in seven bits a byte."""
    at = 0
    while at < len(content):
        head = []
        for _ in range(2):
            value = shift = 0
            while content[at] & 0x80:
                value, shift, at = value | (content[at] & 0x7F) << shift, shift + 7, at + 1
            head.append(value | content[at] << shift)
            at += 1
        kind, length = head
        yield kind, content[at : at + length]
        at += length


def _binary(content: bytes) -> Markup:
    markup, row = Markup(), 0
    for kind, body in _records(content):
        if kind == _ROW:
            row = int.from_bytes(body[:4], "little")
        elif kind in _VALUES:
            markup.rows[row] += 1
            markup.columns[int.from_bytes(body[:4], "little")] += 1
        elif kind == _MERGE:
            top, bottom, left, right = struct.unpack_from("<4I", body)
            markup.merged[Cell(top, left)] = Cell(bottom, right)
    return markup


def open_document_markup(data: bytes) -> list[Markup]:
    """The markup of each sheet of an .ods file, and nothing for another archive."""
    sheets, markup, row = list[Markup](), Markup(), 0
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "content.xml" not in archive.namelist():
            return []
        with archive.open("content.xml") as stream:
            for _, element in ElementTree.iterparse(stream):
                if element.tag == f"{_TABLE}table":
                    sheets.append(markup)
                    markup, row = Markup(), 0
                elif element.tag == f"{_TABLE}table-row":
                    rows = range(row, row + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
                    _add_open_rows(markup, element, rows)
                    row = rows.stop
                    element.clear()
    return sheets


def _add_open_rows(markup: Markup, cells: ElementTree.Element, rows: range) -> None:
    """OpenDocument writes equal rows, and equal cells in a row, once."""
    columns = range(0)
    for cell in cells:
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        columns, text = range(columns.stop, columns.stop + repeats), None
        if duration := _ISO_DURATION.fullmatch(cell.get(f"{_OFFICE}time-value", "")):
            days, hours, minutes, seconds = (float(part or 0) for part in duration.groups()[1:])
            text = duration[1] + as_clock(((days * 24 + hours) * 60 + minutes) * 60 + seconds)
        elif not cell.get(f"{_OFFICE}value-type"):
            if len(cell) or not cell.get(f"{_TABLE}formula"):
                continue
            text = UNSAVED
        # The ends of a run are enough to tell how far the sheet reaches.
        markup.rows[rows[-1]] += len(rows) * repeats
        markup.columns[columns[-1]] += len(rows) * repeats
        down, across = (int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) - 1 for way in _WAYS)
        if down or across:
            markup.merged[Cell(rows[0], columns[0])] = Cell(rows[0] + down, columns[0] + across)
        if text and len(rows) * repeats <= _MOST_REPEATED:
            markup.text.update({Cell(row, column): text for row in rows for column in columns})
