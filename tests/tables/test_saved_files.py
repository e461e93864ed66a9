"""Files that other programs saved. saved/README.md says which."""

from datetime import date, datetime
from pathlib import Path

import polars as pl
import pytest

from nofluke import InputError, anova, read_table

SAVED = Path(__file__).parent / "saved"
YIELDS = [4.1, 4.6, 5.2, 6.3, 5.9, 6.8]


@pytest.mark.parametrize("ending", ["xlsx", "ods", "xls"])
def test_a_workbook(ending):
    table = read_table(SAVED / f"trial.{ending}")
    assert table.select(["Yield", "Time", "Double", "Sown"]).rows() == [
        (value, 9 * 3600 * i + 30, 2 * value, date(2024, 3, i + 1))
        for i, value in enumerate(YIELDS)
    ]
    if ending == "xls":
        with pytest.raises(InputError, match="merged"):
            anova(table, "Yield", "Treatment")
    else:
        assert [group.rows for group in anova(table, "Yield", "Treatment").groups] == [3, 3]


def test_a_far_cell_in_an_open_document_is_named():
    with pytest.raises(InputError, match=r"as far as AMJ1048576\. Delete the stray cells past E11"):
        read_table(SAVED / "far.ods")


# The F values are those of R's aov.
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("r-foreign.arff", 4.846088),
        ("r-write-table.csv", 4.846088),
        ("r-row-names.csv", 4.693222),
        ("r-wide-means.csv", 4.846088),
        ("r-wide-subset.csv", 3.022943),
    ],
)
def test_what_r_saves(name, expected):
    result = anova(read_table(SAVED / name), *(() if "wide" in name else ("weight", "group")))
    assert result.table[0].statistic == pytest.approx(expected)


def test_what_pandas_saves():
    assert read_table(SAVED / "pandas.parquet").frame.to_dict(as_series=False) == {
        "price": [12.5, 1.25, None],
        "month": [datetime(2024, 1, 1), datetime(1969, 12, 1), None],
        "quarter": [datetime(2023, 4, 1), datetime(2024, 1, 1), None],
        "week": [datetime(2024, 1, 1), datetime(2024, 1, 8), None],
        "year": [datetime(2020, 1, 1), datetime(1950, 1, 1), None],
        "local": [datetime(2024, 1, 1), datetime(2024, 6, 1, 1), None],
        "dose": ["10", "5", "10"],
        "size": ["1.0", "01", "?"],
        "text": ["1,5", "NA", "2,5"],
        "digits": ["1", "2", "3"],
        "took": [90, 1.5, None],
        "old": [datetime(1500, 1, 2), datetime(9999, 12, 31), None],
    }


def test_stored_text_is_parsed_on_request():
    table = read_table(SAVED / "pandas.parquet", decimal=",")
    assert table.frame["text"].to_list() == [1.5, None, 2.5]


def test_sparks_time_stamps_reach_past_nanoseconds():
    if pl.__version__.startswith("1."):
        with pytest.raises(InputError, match="Install polars 2"):
            read_table(SAVED / "int96.parquet")
    else:
        found = read_table(SAVED / "int96.parquet").frame["old"].to_list()
        assert found == [datetime(1500, 1, 2), datetime(9999, 12, 31)]
