import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_wine

from nofluke.core.rows import read_rows
from nofluke.experiment.leakage import find_leakage

ROWS = 300
RNG = np.random.default_rng(0)
Y = RNG.integers(0, 2, ROWS)
CLEAN = {"size": RNG.normal(size=ROWS) + Y, "colour": RNG.choice(list("rgb"), ROWS)}


def warnings_of(X, y=Y, **options):
    return [notice.sentence for notice in find_leakage(X, read_rows(y, X=X, **options))]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("name", "values", "words"),
    [
        ("n", np.arange(ROWS), "row number"),
        ("code", [f"c{i}" for i in RNG.permutation(ROWS)], "row number"),
        ("outcome", np.array(["no", "yes"])[Y], "gives the target away"),
        ("refund", Y * RNG.uniform(1, 9, ROWS), "gives the target away"),
        ("closed", np.where(Y, RNG.random(ROWS), np.nan), "gives the target away"),
        ("patient_id", RNG.integers(0, 40, ROWS), "repeated id"),
        ("visit", np.arange(ROWS) // 5, "repeated id"),
    ],
)
def test_a_suspect_column_is_named(frame, name, values, words):
    (warning,) = warnings_of(frame({**CLEAN, name: values}))
    assert words in warning and repr(name) in warning


def test_a_leak_in_regression():
    y = RNG.normal(size=ROWS)
    assert "'x1'" in warnings_of(np.c_[CLEAN["size"], np.exp(y)], y)[0]


@pytest.mark.parametrize("load", [load_breast_cancer, load_diabetes, load_digits, load_wine])
def test_clean_tables_get_no_warning(load):
    assert warnings_of(*load(return_X_y=True)) == []


def test_the_time_and_groups_that_were_given_are_no_leak():
    order = np.arange(ROWS)
    assert warnings_of(pl.DataFrame({**CLEAN, "day": order}), time=order) == []
    assert warnings_of(pl.DataFrame({**CLEAN, "user": order // 5}), groups=order // 5) == []


@pytest.mark.parametrize(
    "form", [np.asarray, sparse.csr_array, lambda X: [f"a b c {a} {b}" for a, b in X]]
)
def test_duplicates_are_counted_unless_groups_keep_them_together(form):
    source = np.r_[np.arange(ROWS - 30), np.arange(30)]
    X = form(RNG.normal(size=(ROWS, 2))[source])
    assert warnings_of(X)[0].startswith("30 of 300 rows duplicate")
    assert warnings_of(X, groups=source) == []


def test_coarse_columns_repeat_by_chance():
    assert warnings_of(RNG.integers(0, 3, (ROWS, 4))) == []


def test_a_large_table_is_searched_too():
    X = RNG.normal(size=(6000, 3))[np.r_[0:6000, 0:600]]
    leak, copies = warnings_of(X, np.exp(X[:, 2]))
    assert "'x2'" in leak and copies.startswith("600 of 6,600 rows")
