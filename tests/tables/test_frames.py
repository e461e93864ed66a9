from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from nofluke import InputError
from nofluke.tables.frames import as_frame
from nofluke.tables.kinds import kind_of


def test_pandas_columns_of_every_kind():
    frame = pd.DataFrame(
        {
            "float": [1.5, np.nan],
            "int": pd.array([1, None], dtype="Int64"),
            "bool": pd.array([True, None], dtype="boolean"),
            "text": ["a", None],
            "category": pd.Categorical([3, None]),
            "when": pd.to_datetime(["2024-01-31 08:00+08:00", None]),
            "day": [date(2024, 1, 31), None],
            "span": pd.to_timedelta(["90s", None]),
            7: pd.Series([1, np.nan], dtype=object),
        }
    )
    first, second = as_frame(frame).rows()
    assert first == (1.5, 1, True, "a", "3", datetime(2024, 1, 31), date(2024, 1, 31), 90, 1)
    assert second == (None,) * 9


@pytest.mark.parametrize(
    "X",
    [
        np.array([[1.0, 2], [3, 4]]),
        sparse.csr_matrix([[1, 2], [3, 4]]),
        [[1, 2], [3, 4]],
        {"x0": [1, 3], "x1": np.array([2, 4])},
        [{"x0": 1, "x1": 2}, {"x0": 3, "x1": 4}],
        pl.LazyFrame({"x0": [1, 3], "x1": [2, 4]}),
    ],
)
def test_containers(X):
    assert as_frame(X).to_dict(as_series=False) == {"x0": [1, 3], "x1": [2, 4]}


def test_mixed_rows_keep_each_columns_type():
    assert as_frame([[1, "a", 1], [2.5, None, "b"]]).rows() == [(1, "a", "1"), (2.5, None, "b")]
    assert as_frame(["one text", "another"]).shape == (2, 1)


@pytest.mark.parametrize(
    "X", [{"a": [1], "b": [1, 2]}, [[1], [1, 2]], np.zeros((2, 2, 2)), "a.csv", {1: [1], "1": [2]}]
)
def test_refusals(X):
    with pytest.raises(InputError):
        as_frame(X)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([1, 2], "number"),
        ([True, False], "category"),
        ([date(2024, 1, 1)], "date"),
        (["neither agree nor disagree", "strongly agree with it"] * 20, "category"),
        ([f"user_{i}" for i in range(100)], "category"),
        ([f"Port Town{i}" for i in range(100)] * 5, "category"),
        ([f"message number {i} is here" for i in range(100)], "text"),
        ([f"这家店的菜很好吃{chr(0x4E00 + i)}" for i in range(100)], "text"),
        ([f"北{chr(0x4E00 + i)}市" for i in range(100)] * 5, "category"),
    ],
)
def test_kinds(values, kind):
    assert kind_of(pl.Series(values)) == kind
