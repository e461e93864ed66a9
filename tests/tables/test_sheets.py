"""What a sheet holds besides plain values."""

import io
import struct
import zipfile
from datetime import datetime, time, timedelta

import openpyxl
import pytest
import xlsxwriter

from nofluke import InputError, anova

ROWS = [["g", "y"], ["a", 1.5], [None, 2.5], ["b", 4.5], [None, 6.5]]
FILLED = [("a", 1.5), ("a", 2.5), ("b", 4.5), ("b", 6.5)]


def xlsx(rows, merged=(), **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, value in cells.items():
        book.active[cell] = value
    for area in merged:
        book.active.merge_cells(area)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def xlsb(rows, merged=()):
    """No free program writes this format, so this follows Microsoft's [MS-XLSB]."""

    def record(kind, body=b""):
        number = [kind] if kind < 128 else [kind & 127 | 128, kind >> 7]
        return bytes([*number, len(body)]) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    sheet = record(129) + record(148, bytes(16)) + record(145)
    for r, row in rows.items():
        sheet += record(0, struct.pack("<I", r) + bytes(13))
        for c, value in row.items():
            place = struct.pack("<2I", c, 0)
            if isinstance(value, str):
                sheet += record(6, place + text(value))
            elif value is not None:
                sheet += record(5, place + struct.pack("<d", value))
    sheet += record(146) + b"".join(record(176, struct.pack("<4I", *area)) for area in merged)
    link = '<Relationships><Relationship Id="r" Target="worksheets/s.bin"/></Relationships>'
    book = record(156, bytes(8) + text("r") + text("data")) + record(144) + record(132)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("xl/workbook.bin", book)
        archive.writestr("xl/_rels/workbook.bin.rels", link)
        archive.writestr("xl/worksheets/s.bin", sheet + record(130))
    return content.getvalue()


def test_a_binary_workbook(read):
    rows = {r: dict(enumerate(row)) for r, row in enumerate(ROWS)}
    assert read(xlsb(rows, [(1, 2, 0, 0), (3, 4, 0, 0)])).frame.rows() == FILLED
    with pytest.raises(InputError, match="Delete the stray cells past B5"):
        read(xlsb(rows | {1_000_000: {60: 1}}))


def test_a_merged_label_covers_its_rows(read):
    assert read(xlsx(ROWS, ["A2:A3", "A4:A5"])).frame.rows() == FILLED
    with pytest.raises(InputError, match="as if they had been merged"):
        anova(read(xlsx(ROWS)), "y", "g")


def test_merging_makes_no_new_measurement(read):
    tall = [["g", "y"], ["a", 1.5], [], ["b", 4.5], [], ["b", 6.5]]
    assert len(read(xlsx(tall, ["A2:A3", "B2:B3", "A4:A5", "B4:B5"]))) == 3
    with pytest.raises(InputError, match="one measurement stands for several rows"):
        anova(read(xlsx([["g", "y"], *FILLED], ["B2:B3"])), "y", "g")


def test_a_name_merged_over_columns(read):
    values = [[1.5, 2.5, 3.5, 4.5], [1.1, 2.1, 3.1, 4.1], [1.7, 2.2, 3.9, 4.0]]
    groups, areas = ["control", None, "drug", None], ["A1:B1", "C1:D1"]
    with pytest.raises(InputError, match="'control' in A1 is merged over several columns"):
        read(xlsx([groups, *values], areas))
    assert read(xlsx([groups, list("abcd"), *values], areas)).columns == tuple("abcd")


@pytest.mark.parametrize("far", ["XFD1048576", "BH1000000", "C900000"])
def test_a_far_cell_is_left_out(read, far):
    table = read(xlsx([["g", "y"], *FILLED], **{far: 1}), max_megabytes=1)
    assert table.frame.rows() == FILLED and far in table.notes[0]


def test_a_remark_beside_the_table_is_no_column(read):
    table = read(xlsx([["g", "y"], *FILLED], E3="check this"))
    assert table.frame.rows() == FILLED and "check this" in table.notes[0]


def test_durations_are_seconds_and_dates_stay_dates(read):
    rows = [
        ["took", "clock", "old"],
        [timedelta(hours=25, seconds=1.5), time(1, 2, 3), datetime(1900, 3, 5)],
        [-timedelta(minutes=3), time(0), datetime(1900, 3, 6)],
    ]
    table = read(xlsx(rows))
    assert table.select(["took", "clock"]).rows() == [(90_001.5, 3723), (-180, 0)]
    assert table.labels("clock").to_list() == ["01:02:03", "00:00:00"]
    assert table.frame["old"].dt.year().to_list() == [1900, 1900]


def test_formulas_with_no_saved_value_refuse_their_column_only(read):
    rows = [["x", "twice"], [1.5, "=2*A2"], [2.5, "=2*A3"]]
    with_zeros = io.BytesIO()
    with xlsxwriter.Workbook(with_zeros) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    for table in (read(xlsx(rows)), read(with_zeros.getvalue())):
        assert table.select(["x"]).rows() == [(1.5,), (2.5,)]
        with pytest.raises(InputError, match="no saved value, first on row 2"):
            table.select(["twice"])
