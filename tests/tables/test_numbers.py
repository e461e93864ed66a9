import polars as pl
import pytest

from nofluke import InputError


def values(table):
    return table.select(["v"])["v"].to_list()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "-2,25", ",5"], [1.5, -2.25, 0.5]),
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1 234,5", "1\xa0000", "2\u202f000"], [1234.5, 1000, 2000]),
        (["1'234.5", "1’000"], [1234.5, 1000]),
        (["12,34,567.5", "1"], [1234567.5, 1]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["$1,200.50", "-$3", "$-4", "($5)", "$(6)"], [1200.5, -3, -4, -5, -6]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["￥12", "¥3.5"], [12, 3.5]),
        (["12元", "3.5元"], [12, 3.5]),
        (["12.5%", "3 %", "0"], [12.5, 3, 0]),
        (["−1.5", "2.5-", "(3.5)", "+4"], [-1.5, -2.5, -3.5, 4]),
        (["１２．５", "3"], [12.5, 3]),
        (["1,5E-3", "2e2"], [0.0015, 200]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
    ],
)
def test_spellings(column, cells, expected):
    assert values(column(*cells)) == expected


@pytest.mark.parametrize("mark", ["", "NA", "n/a", "?", "#N/A", "-", "NaN", "NULL", "#DIV/0!", "."])
def test_missing_marks(column, mark):
    assert values(column("1.5", "2", mark)) == [1.5, 2, None]


def test_whole_numbers_are_integers_however_they_are_written(column):
    assert column("1.0", "2", "3e2").frame["v"].dtype == pl.Int64


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "120", "013"],
        ["12345678901234567890123", "12345678901234567890124"],
        ["1", "2", "more", "1", "2", "more"],
        ["None", "10", "20", "None", "10", "20"],
        ["10²", "10³"],
        ["1.2.3", "1.2.10"],
        ["10.0.0.1", "10.0.0.2"],
        ["18-25", "26-35"],
    ],
)
def test_codes_and_labels_stay_text(column, cells):
    assert values(column(*cells)) == cells


def test_an_ambiguous_comma_is_refused_until_it_is_settled(column):
    with pytest.raises(InputError, match=r"'1,234' \(line 3\).*--decimal"):
        values(column("12", "1,234"))
    assert values(column("12", "1,234", decimal=".")) == [12, 1234]
    assert values(column("12", "1,234", decimal="comma")) == [12, 1.234]


@pytest.mark.parametrize(
    ("cells", "separator"), [(["1.234", "5.678"], ";"), (["950", "3.750"], ",")]
)
def test_a_point_that_may_mark_thousands_is_refused(column, cells, separator):
    with pytest.raises(InputError, match="--decimal"):
        values(column(*cells, separator=separator))


def test_other_columns_settle_the_mark_with_a_note(read):
    table = read("v;w\n1.234;0,5\n950;1,25\n")
    assert values(table) == [1234, 950]
    assert "as in other columns" in table.notes[0]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1.5", "2,5"], "mixes decimal"),
        (["$1", "€2"], "mixes the units"),
        (["12%", "0.12"], "another scale"),
        (["1", "inf"], "infinite"),
        (["1", "-Infinity", "NA"], "infinite"),
        (["1", "1e999"], "infinite"),
        (["1,5", "2,5", "3,5", "inf"], "infinite"),
    ],
)
def test_refusals(column, cells, cause):
    with pytest.raises(InputError, match=cause):
        values(column(*cells))


def test_a_late_decimal_and_a_late_word_are_seen(read):
    start = "g,v\n" + "a,1\nb,2\n" * 15_000
    assert values(read(start + "a,1.5\n"))[-1] == 1.5
    table = read(start + "a,oops\n")
    with pytest.raises(InputError, match=r"'oops' \(line 30002\).*--missing.*--categorical"):
        values(table)
    assert table.select(["g"]).height == 30_001
    assert table.labels("v")[-1] == "oops"


def test_a_frequent_word_among_measurements_is_reported(column):
    cells = [f"{i}.5" for i in range(40)] + ["unknown"] * 60
    with pytest.raises(InputError, match="and 55 more"):
        values(column(*cells))
    assert values(column(*cells, missing=["Unknown"])).count(None) == 60


def test_a_users_marks_apply_to_numbers(column):
    assert values(column("1", "-999", "-999.0", "-inf", missing=["-999", "inf"])) == [
        1,
        *[None] * 3,
    ]


def test_none_among_measurements_is_missing_with_a_note(column):
    table = column("1.5", "2.5", "3.5", "4.5", "None")
    assert values(table)[-1] is None
    assert "'None'" in table.notes[0]


def test_decimal_text_keeps_every_digit(column):
    table = column("1.000.000.000.000,40", "NA", "(0,1)", separator=";")
    assert table.decimal_text("V").to_list() == ["1000000000000.40", None, "-0.1"]
    with pytest.raises(InputError, match="must hold numbers"):
        table.decimal_text("row")


def test_amounts_that_become_labels_are_reported(column):
    (note,) = column(*(f"{i}.5 kg" for i in range(39)), "300 g").notes
    assert "40 labels, because of '0.5 kg' (line 2)" in note
    assert column(*(f"{i:04}" for i in range(40))).notes == ()


def test_codes_that_are_equal_as_numbers_are_reported(column):
    assert "--categorical" in column(*["1.1", "1.2", "1.10"] * 4).notes[0]
    assert column(*["1.10", "1.20", "2", "2.0"] * 4).notes == ()


def test_one_unit_throughout_is_dropped_with_a_note(column):
    table = column(*(f"{i},5 kg" for i in range(40)), "NA", separator=";")
    assert values(table)[-2:] == [39.5, None]
    assert "'kg'" in table.notes[0]
    assert values(column(*(f"{i}.5 mm" for i in range(8))))[0] == 0.5
    assert values(column(*["5mg", "10mg"] * 20))[0] == "5mg"
