from datetime import date, datetime

import pytest

from nofluke import InputError


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "2024.01.31", "31/01/2024", "1/31/2024", "1/31/24"),
        *("31.01.2024", "31.01.24", "31-01-2024", "31 Jan 2024", "31-JAN-24", "31JAN2024"),
        *("January 31st, 2024", "Wed, 31 Jan 2024", "31. Januar 2024", "31 de enero de 2024"),
        *("2024年1月31日", "2024-01-31 00:00:00", "2024-01-31T00:00:00Z"),
    ],
)
def test_dates(column, cell):
    assert column(cell, "NA", cell).frame["v"].to_list() == [
        date(2024, 1, 31),
        None,
        date(2024, 1, 31),
    ]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31T15:04:00", "2024-01-31 15:04", "1/31/2024 3:04 PM", "2024/1/31 下午3:04"),
        *("2024-01-31T23:04:00+08:00", "2024-01-31 10:04:00-0500", "31.01.2024, 15:04:00.000"),
    ],
)
def test_times(column, cell):
    assert column(cell).frame["v"][0] == datetime(2024, 1, 31, 15, 4)


def test_noon_midnight_and_fractions(column):
    table = column("1/31/2024 12:00 AM", "1/31/2024 12:00:01.25 PM")
    assert table.frame["v"].to_list() == [
        datetime(2024, 1, 31),
        datetime(2024, 1, 31, 12, 0, 1, 250_000),
    ]


def test_the_end_of_a_day_and_an_offset_in_minutes(column):
    table = column("2024-01-31 24:00", "2024-02-01 05:45+05:45")
    assert table.frame["v"].to_list() == [date(2024, 2, 1)] * 2


def test_months_are_dates_but_seasons_are_not(column):
    assert column("2024-01", "2024-02").frame["v"][1] == date(2024, 2, 1)
    assert column("2010-11", "2011-12", "2012-13").frame["v"][0] == "2010-11"


def test_an_ambiguous_order_is_refused_until_it_is_settled(column):
    cells = ("01/01/2024", "01/02/2024")
    with pytest.raises(InputError, match=r"'01/02/2024' \(line 3\).*--date-format"):
        column(*cells).select(["v"])
    assert column(*cells).select(["row"]).height == 2
    assert column(*cells, date_format="%d/%m/%Y").frame["v"][1] == date(2024, 2, 1)
    assert column(*cells, date_format="%m/%d/%Y").frame["v"][1] == date(2024, 1, 2)


def test_the_format_settles_the_order_of_other_spellings(column):
    table = column("01/02/24 10:30", date_format="%d/%m/%Y")
    assert table.frame["v"][0] == datetime(2024, 2, 1, 10, 30)


def test_another_column_settles_the_order(read):
    table = read("a,b\n01/02/2024,13/02/2024\n03/04/2024,14/04/2024\n")
    assert table.frame["a"][0] == date(2024, 2, 1)
    assert "day first" in table.notes[0]


def test_a_format_reads_digits_and_leaves_other_numbers(read):
    frame = read("a,b\n20240131,12\n20240201,199912\n", date_format="%Y%m%d").frame
    assert frame.row(0) == (date(2024, 1, 31), 12)


@pytest.mark.parametrize(
    ("cells", "options", "cause"),
    [
        (["13/01/2024", "01/13/2024"], {}, "mixes day-first"),
        (["2024-01-31"] * 9 + ["2024-02-30"], {}, r"'2024-02-30' \(line 11\)"),
        (["01/13/2024", "01/14/2024"], {"date_format": "%d/%m/%Y"}, "does not fit"),
        (["2024-01-31"], {"date_format": "dd/mm/yyyy"}, "--date-format must be"),
        (["2024-01-31"], {"date_format": "%Y %Q"}, "--date-format must be"),
    ],
)
def test_refusals(column, cells, options, cause):
    with pytest.raises(InputError, match=cause):
        column(*cells, **options).select(["v"])
