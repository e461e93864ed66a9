import functools
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from nofluke.fitting.store.fingerprint import fingerprint, fingerprints

SOURCE = """
import functools, numpy as np
from dataclasses import dataclass
from sklearn.base import BaseEstimator
SCALE = 2
@dataclass
class Settings:
    depth: int = 3
@functools.cache
def helper(x, power=2):
    return np.abs(x) ** power
class Mine(BaseEstimator):
    floor = 0.5
    def fit(self, X, y, sample_weight=None):
        return super().set_params()
    @property
    def scale(self):
        return SCALE * Settings().depth
    @staticmethod
    def predict(X):
        return [helper(x) + 1 for x in X if x in {"a", "b"}]
model = Mine()
"""


def of_source(source):
    namespace = {"__name__": "a_users_file"}
    exec(source.replace("@dataclass\n", ""), namespace)
    return fingerprint(namespace["model"])


def test_comments_and_blank_lines_do_not_matter():
    assert of_source(SOURCE) == of_source("# A note.\n\n" + SOURCE) is not None


@pytest.mark.parametrize(
    "edit",
    [
        ("SCALE = 2", "SCALE = 3"),
        ("power=2", "power=3"),
        ("np.abs", "np.exp"),
        ("+ 1", "- 1"),
        ("+ 1", "+ 1.0"),
        ("floor = 0.5", "floor = 0.6"),
        ("int = 3", "int = 4"),
        ('"b"', '"c"'),
    ],
)
def test_any_edit_to_the_code_changes_it(edit):
    assert of_source(SOURCE.replace(*edit)) not in (of_source(SOURCE), None)


@pytest.mark.parametrize(
    "body", ["open('weights').read()", "np.load('w.npy')", "__import__('os').environ['X']"]
)
def test_code_that_reads_the_outside_cannot_be_identified(body):
    assert of_source(SOURCE.replace("np.abs(x) ** power", body)) is None


def test_an_opaque_object_cannot_be_identified():
    assert fingerprint(Ridge(alpha=threading.Lock())) is None


def adder(amount):
    return lambda x: x + amount


def test_different_things_differ():
    long = np.zeros(5000)
    changed = long.copy()
    changed[2500] = 1
    things = [
        *(1, 1.0, True, "1", [1], (1,), {1}, {1: 1}, None, ["a", "b"], ["ab"]),
        *(long, changed, long.astype("f4"), long.reshape(50, 100), np.float64(1)),
        *(sparse.csr_array(changed[None]), sparse.csr_array(long[None])),
        *(adder(1), adder(2), functools.partial(max, 1), functools.partial(min, 1)),
        *(np.log1p, np.log, Ridge(), Ridge(2), np.random.RandomState(0), np.random.RandomState(1)),
        *(pd.DataFrame({"a": [1, 2]}), pd.DataFrame({"b": [1, 2]})),
        *(pd.DataFrame({"a": [1, 2]}, index=[5, 6]), pd.Series(["x", "y"]), pd.Series(["x", None])),
        *(pd.Series(pd.Categorical(["x"], list(order))) for order in ("xy", "yx")),
        *(pl.DataFrame({"a": [v, 1.0]}) for v in (None, np.nan, 2.0)),
        *(pl.Series([v, None]) for v in (2**60, 2**60 + 1)),
        *(pl.Series(["x"] * 200 + [v]) for v in ("y", "z", None)),
    ]
    found = [fingerprint(thing) for thing in things]
    assert None not in found and len(set(found)) == len(things)


def test_a_setting_that_names_a_file_follows_its_content(tmp_path):
    path = tmp_path / "words.txt"
    found = set()
    for content in ("a", "b"):
        path.write_text(content)
        found |= {fingerprint(Ridge(solver=str(path))), fingerprint(Ridge(solver=path))}
    assert len(found - {None}) == 4


def test_it_is_the_same_in_another_process():
    script = (
        "from sklearn.feature_extraction.text import TfidfVectorizer as T\n"
        "from nofluke.fitting.store.fingerprint import fingerprint\n"
        "print(fingerprint(T(stop_words={'a', 'b', 'c', 'd'})))"
    )
    there = subprocess.check_output([sys.executable, "-c", script], text=True).strip()
    assert there == fingerprint(TfidfVectorizer(stop_words={"d", "c", "b", "a"}))


def test_fingerprints_that_share_a_start_are_those_of_the_whole():
    shared = Ridge
    start, endings = (np.arange(5), shared), [(1, shared), (2, {"a": shared}), (3, lambda: open)]
    found = fingerprints(start, endings)
    assert found == [fingerprint(start + ending) for ending in endings]
    assert [digest is None for digest in found] == [False, False, True]
