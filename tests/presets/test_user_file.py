import os
import subprocess
import sys

import cloudpickle
import numpy as np
import pytest
from sklearn.base import clone

from nofluke import InputError
from nofluke.presets import build_models

SOURCE = """
from dataclasses import dataclass
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
import neighbour

print("loading")

@dataclass
class Offset:
    value: float = 1

class Constant(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.fitted_ = True
        return self
    def predict(self, X):
        return X[:, 0] * 0 + neighbour.level() + Offset().value

ridge = Ridge()
models = {"own": make_pipeline(FunctionTransformer(lambda X: X * 2), Constant()), "made": Ridge}
words = make_pipeline(TfidfVectorizer(analyzer="char"), Ridge())
columns = make_pipeline(make_column_transformer((OneHotEncoder(), ["shop"])), Ridge())
number = 3

def factory():
    return [Ridge(1), Ridge(2)]

def broken():
    return 1 / 0
"""
X, Y = np.arange(20.0)[:, None], np.arange(20.0)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "neighbour.py").write_text("def level(): return 10")
    (tmp_path / "models.py").write_text(SOURCE)
    return tmp_path / "models.py"


def test_estimators_dicts_and_factories(file, capsys):
    built = build_models(f"{file}:ridge:alpha=3,{file},{file}:factory,{file}:Constant,tree", X, Y)
    names = ["ridge:alpha=3", "own", "made", "factory 1", "factory 2", "Constant", "tree"]
    assert list(built.models) == names
    assert built.models["ridge:alpha=3"].alpha == 3
    assert capsys.readouterr() == ("", "loading\n")


def test_code_travels_by_value(file):
    packed = cloudpickle.dumps(clone(build_models(f"{file}:models", X, Y).models["own"]))
    file.unlink()
    file.with_name("neighbour.py").unlink()
    code = (
        "import pickle, sys, numpy; X = numpy.ones((1, 1));"
        "print(pickle.load(sys.stdin.buffer).fit(X, [0]).predict(X)[0])"
    )
    done = subprocess.run([sys.executable, "-c", code], input=packed, capture_output=True)
    assert done.stdout.strip() == b"11.0", done.stderr


def test_an_edit_of_the_same_size_and_time_is_seen(file, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)

    def prediction():
        return build_models(f"{file}:Constant", X, Y).models["Constant"].fit(X, Y).predict(X)[0]

    assert prediction() == 11
    for path, old, new in ((file, "= 1", "= 2"), (file.with_name("neighbour.py"), "10", "20")):
        before = path.stat()
        path.write_text(path.read_text().replace(old, new))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert prediction() == 22


def test_only_models_that_need_it_are_prepared(file, raw):
    built = build_models(f"{file}:ridge,{file}:columns", *raw)
    assert "'ridge'" in built.notes[0]
    assert "'columns'" not in built.notes[0]
    assert all(model.fit(*raw).score(*raw) > 0.2 for model in built.models.values())


def test_a_text_pipeline_gets_documents(file, raw):
    text, y = raw[0].select("review"), raw[1]
    assert build_models(f"{file}:words", text, y).models["words"].fit(text, y).score(text, y) > 0.2
    with pytest.raises(InputError, match="--features"):
        build_models(f"{file}:words", *raw)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("ridg", "Did you mean 'ridge'"), ("number", "no fit"), ("broken", "line 34: ZeroDivision")],
)
def test_refusals(file, name, cause):
    with pytest.raises(InputError, match=cause):
        build_models(f"{file}:{name}", X, Y)


def test_a_file_that_is_absent_or_broken(file):
    with pytest.raises(InputError, match="no file"):
        build_models(f"{file.with_name('other.py')}:a", X, Y)
    file.write_text("def (")
    with pytest.raises(InputError, match="SyntaxError"):
        build_models(f"{file}:a", X, Y)
