"""A random table, saved in a random dialect, reads back equal."""

import csv
import gzip
import io
import json
import random
from datetime import date, timedelta

import openpyxl
import polars as pl
import pytest

WORDS = {
    "cp1252": ["Rêve", "Größe", "São Paulo", "naïve"],
    "gbk": ["对照组", "有机肥", "北京", "产量"],
    "big5": ["對照組", "有機肥", "台北", "產量"],
    "shift_jis": ["東京", "はい", "データ", "表示"],
    "utf-8": ["对照组", "Rêve", "Москва", "🐧"],
}
AWKWARD = ["None", "NA", "a, b", "x;y", 'say "hi"', "two\nlines", "a|b", "=1+1", "tab\there"]
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%b %d, %Y"]


def random_table(rng, words):
    makers = {
        "whole": lambda: rng.randint(-(10**7), 10**7),
        "amount": lambda: rng.randint(-(10**7), 10**7) / 100,
        "label": lambda: rng.choice(words + AWKWARD),
        "code": lambda: f"{rng.randint(0, 99_999):05}",
        "day": lambda: date(2020, 1, 1) + timedelta(rng.randint(0, 2_000)),
    }
    # A first row that no convention can read in two ways.
    first = {"whole": 1234567, "amount": 0.25, "label": words[0], "code": "00123"}
    first["day"] = date(2024, 1, 31)
    rows, table = rng.randint(3, 40), {}
    for number, kind in enumerate(["label", *rng.choices(list(makers), k=rng.randint(1, 6))]):
        gaps = 0 if number == 0 else rng.choice([0, 0.2])
        cells = [None if rng.random() < gaps else makers[kind]() for _ in range(rows)]
        table[f"{kind} {rng.choice(words)} {number}"] = [first[kind], *cells]
    names = rng.sample(list(table), len(table))
    return pl.DataFrame({name: table[name] for name in names})


def as_csv(rng, frame, encoding):
    separator = rng.choice(",;\t|")
    decimal, grouping = rng.choice([(".", ""), (".", ","), (",", ""), (",", "."), (",", " ")])
    marks = str.maketrans({",": grouping, ".": decimal})
    date_format, sign = rng.choice(DATE_FORMATS), rng.choice(["{}", "${}", "{}%"])
    mark, padding = rng.choice(["", "NA", "?", "#N/A", "-"]), rng.choice(["", " "])

    def spell(value, dtype):
        if value is None:
            return mark if dtype != pl.String or mark in "?#N/A" else ""
        if dtype == pl.Date:
            return value.strftime(date_format)
        if dtype == pl.String:
            return value
        digits = f"{value:,}".translate(marks)
        return sign.format(digits) if dtype == pl.Float64 else digits

    rows = [frame.columns, *(list(map(spell, row, frame.dtypes)) for row in frame.rows())]
    rows = [[padding + cell + padding for cell in row] for row in rows]
    if rng.random() < 0.3:
        rows = [[i - 1 if i else "", *row] for i, row in enumerate(rows)]
    if rng.random() < 0.3:
        rows = [[*row, ""] for row in rows]
    if rng.random() < 0.3:
        rows.insert(rng.randint(1, len(rows)), rng.choice([[], [""] * len(rows[0])]))
    rows = rng.choice([[], [[]], [["A survey"], []], [["A survey"]]]) + rows
    text = io.StringIO()
    if rng.random() < 0.2:
        text.write(f"sep={separator}\n")
    csv.writer(
        text,
        delimiter=separator,
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows(rows)
    return text.getvalue().encode(rng.choice([encoding, encoding, "utf-8-sig", "utf-16"]))


def as_workbook(rng, frame, encoding):
    book, margin = openpyxl.Workbook(), [None] * rng.randint(0, 2)
    for row in [*rng.choice([[], [["A survey"], []]]), frame.columns, *frame.rows()]:
        book.active.append([*margin, *row])
    for row in book.active.iter_rows():
        for cell in row:
            if cell.data_type == "f":
                cell.data_type = "s"
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def as_json_lines(rng, frame, encoding):
    escaped = rng.random() < 0.5
    lines = [json.dumps(row, default=str, ensure_ascii=escaped) for row in frame.to_dicts()]
    return "\n".join(lines).encode()


def as_parquet(rng, frame, encoding):
    content = io.BytesIO()
    frame.write_parquet(content)
    return content.getvalue()


@pytest.mark.parametrize("seed", range(200))
def test_round_trip(read, seed):
    rng = random.Random(seed)
    encoding = rng.choice(list(WORDS))
    frame = random_table(rng, WORDS[encoding])
    (save,) = rng.choices([as_csv, as_workbook, as_json_lines, as_parquet], [12, 1, 1, 1])
    data = save(rng, frame, encoding)
    data = gzip.compress(data) if rng.random() < 0.2 else data
    table = read(data)
    if table.columns != tuple(frame.columns) and encoding != "utf-8":
        # A few words can fit another legacy encoding. The note must then name the remedy.
        assert "--encoding" in table.notes[0]
        table = read(data, encoding=encoding)
    found = table.frame
    assert found.schema == frame.schema
    assert found.rows() == frame.rows()
