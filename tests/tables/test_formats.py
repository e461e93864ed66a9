import bz2
import gzip
import io
import lzma
import random
import sys
import zipfile
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import polars as pl
import pytest

from nofluke import InputError, read_table

CSV = b"g,y\n" + b"a,1.5\nb,2\n" * 50


def zipped(**files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def parquet(frame):
    content = io.BytesIO()
    frame.write_parquet(content)
    return content.getvalue()


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, lambda d: zipped(t=d)]
)
def test_compressed(read, pack):
    assert read(pack(CSV)).frame.equals(read(CSV).frame)
    with pytest.raises(InputError, match="cut off"):
        read(pack(CSV)[:-12])


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CSV))))
    assert len(read_table("-")) == 100


def test_paths(tmp_path):
    (tmp_path / "birds [1].csv").write_bytes(CSV)
    assert len(read_table(tmp_path / "birds [1].csv")) == 100
    with pytest.raises(InputError, match=r"Did you mean .*birds \[1\]\.csv"):
        read_table(tmp_path / "bird [1].csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)


def test_workbook_values_are_exact(read):
    rows = [
        ("x", "when", "ok", "code", "three"),
        (1 / 3, datetime(2024, 1, 2), True, "007", 1.234),
        (1e-12, datetime(2024, 1, 2, 3, 4, 5), False, "120", 950),
        (1000000000000.4, None, None, "#N/A", 5.678),
        (-1e-12, None, None, "1", None),
        (2.0000000001, None, None, "2", None),
    ]
    table = read(workbook(data=[["Title"], [], *rows]), decimal=",")
    assert table.frame.rows()[:2] == rows[1:3]
    assert table.frame["x"].to_list() == [row[0] for row in rows[1:]]
    assert table.frame["code"][2] is None
    assert table.lines.to_list() == [4, 5, 6, 7, 8]


def test_sheets(read):
    rows = [["a", "b"], [1, 2]]
    data = workbook(cover=[["Report"]], hidden=rows, first=rows, second=[["c", "d"], [3, 4]])
    assert "Read sheet 'first'" in read(data).notes[0]
    assert read(data, sheet="SECOND").columns == read(data, sheet="4").columns == ("c", "d")
    with pytest.raises(InputError, match="Did you mean 'second'"):
        read(data, sheet="secnd")


def test_parquet_keeps_its_types(read):
    frame = pl.DataFrame(
        {
            "x": [1.5, float("nan")],
            "day": [date(2024, 1, 2), None],
            "class": pl.Series(["1", "2"], dtype=pl.Categorical),
            "price": [Decimal("1000000000000.40"), Decimal("2.00")],
            "far": [1.0, float("inf")],
        }
    )
    table = read(parquet(frame))
    assert table.select(["x", "day", "class"]).rows() == [
        (1.5, date(2024, 1, 2), "1"),
        (None, None, "2"),
    ]
    assert table.decimal_text("price")[0] == "1000000000000.40"
    with pytest.raises(InputError, match=r"infinite values: 'inf' \(row 2\)"):
        table.select(["far"])
    assert read(parquet(frame), missing=["inf"]).frame["far"].to_list() == [1, None]


def test_json_cut_inside_an_emoji(read):
    row = read(r'{"a": "\ud83d\udc27 \ud83d", "b": "\\ud83d"}').frame.row(0)
    assert row == ("🐧 \ufffd", r"\ud83d")


def test_json(read):
    lines = '{"a": 1, "u": {"b": true}}\n\n{"a": 2.5, "c": "007", "u": {"b": null}}\n'
    expected = [(1.0, True, None), (2.5, None, "007")]
    assert read(lines).frame.rows() == expected
    assert read(lines).columns == ("a", "u.b", "c")
    assert read("[" + lines.replace("\n\n", ",") + "]").frame.rows() == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (random.Random(0).randbytes(5_000), "binary"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01", "binary"),
        (bytes(1_000), "binary"),
        (workbook(s=[["a"], [1]])[:-100], "cut off"),
        (workbook(s=[]), "empty"),
        (workbook(s=[["a", "b"]]), "no rows"),
        (workbook(s=[["a", "a"], [1, 2]]), "duplicate"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "workbook"),
        (parquet(pl.DataFrame({"a": [1, 2]}))[:-20], "cut off"),
        (parquet(pl.DataFrame(schema={"a": pl.Int64})), "no rows"),
        (zipped(a=CSV, b=CSV), "2 files"),
        (b'{"a": 1}\n{"a": ', "Line 2 is not valid JSON"),
        (b'{"a": 1}\n[1]', "Line 2 is not a JSON object"),
        (b'{"a": 1, "a": 2}', "duplicate"),
        (b"[]", "no rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(read, data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


@pytest.mark.parametrize(
    ("data", "option", "low"),
    [
        (gzip.compress(CSV * 100), "max_megabytes", 0.01),
        (zipped(t=CSV * 100), "max_megabytes", 0.01),
        (parquet(pl.DataFrame({"a": [1] * 10_000})), "max_megabytes", 0.01),
        (b"a,b,c\n1,2,3\n", "max_columns", 2),
        (b'{"a": 1, "b": 2, "c": 3}', "max_columns", 2),
        (b"a,b\n1," + b"x" * 200_000, "max_cell_length", 100),
        (CSV * 3 + b"a," + b"x" * 200, "max_cell_length", 100),
        (workbook(s=[["a", "b"], [1, "x" * 200]]), "max_cell_length", 100),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits(read, data, option, low):
    with pytest.raises(InputError, match="--" + option.replace("_", "-")):
        read(data, **{option: low})
    assert len(read(data)) > 0


@pytest.mark.parametrize(
    "options",
    [{"separator": ",,"}, {"decimal": "x"}, {"max_columns": 0}, {"header_row": -1}, {"sheet": "a"}],
)
def test_bad_options_name_their_flag(read, options):
    with pytest.raises(InputError, match="--" + next(iter(options)).replace("_", "-")):
        read(CSV, **options)


def test_numpy_numbers_are_options(read):
    limits = {"max_columns": np.int8(100), "max_cell_length": np.int8(100)}
    for megabytes in (np.uint8(1), np.float32(0.5)):
        table = read("p,q\na,b\n1,2\n", header_row=np.int64(2), max_megabytes=megabytes, **limits)
        assert table.frame.to_dicts() == [{"a": 1, "b": 2}]
