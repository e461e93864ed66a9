"""A stored fit is used only while the files that it read are unchanged."""

import contextlib
import functools
import io
import json
import os
import sqlite3
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat, savemat
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import nofluke

Y = np.arange(60) % 2
X = np.random.default_rng(0).normal(size=(60, 2)) + np.outer(Y, [4, 0])
# The name is put together as the fit runs, so no text in a model names the file.
STEM = "column"

pytestmark = pytest.mark.filterwarnings("ignore::nofluke.NoflukeWarning")


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compare(model, other=None, X=X, store="store", n_jobs=1):
    models = {"m": model, "other": DummyClassifier() if other is None else other}
    return nofluke.compare(models, X, Y, cv=3, repeats=1, store=store, n_jobs=n_jobs)


def counts(result):
    return result.fits.run, result.fits.reused


def choosing(read, **settings):
    return make_pipeline(FunctionTransformer(lambda X: X[:, [read()]]), GaussianNB(**settings))


def write_mat(column):
    savemat(f"{STEM}.mat", {"c": column})


def from_mat():
    return loadmat(f"{STEM}.mat")["c"].item()


def from_mat_on_a_thread():
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(from_mat).result()


def write_folder(column):
    Path(STEM, str(column)).mkdir(parents=True)


def from_folder():
    return max(int(entry.name) for entry in Path(STEM).iterdir())


def write_if_set(column):
    if column:
        write_mat(column)


def from_mat_if_present():
    with contextlib.suppress(OSError):
        return from_mat()
    return 0


def write_database(column):
    with contextlib.closing(sqlite3.connect(f"{STEM}.db")) as database:
        database.execute(f"pragma user_version = {column}")


def from_database():
    with contextlib.closing(sqlite3.Connection(f"{STEM}.db")) as database:
        return database.execute("pragma user_version").fetchone()[0]


@pytest.mark.parametrize(
    ("write", "read", "n_jobs"),
    [
        (write_mat, from_mat, 1),
        (write_mat, from_mat, 2),
        (write_mat, from_mat_on_a_thread, 1),
        (write_folder, from_folder, 1),
        (write_if_set, from_mat_if_present, 1),
        (write_database, from_database, 1),
    ],
)
def test_a_change_to_what_a_fit_read_refits_that_model_alone(write, read, n_jobs):
    write(0)
    first = compare(choosing(read), n_jobs=n_jobs)
    assert counts(compare(choosing(read))) == (0, 6)
    write(1)
    edited = compare(choosing(read), n_jobs=n_jobs)
    assert counts(edited) == (3, 3)
    assert first.model("m").score > 0.9 > edited.model("m").score
    assert edited.pairs == compare(choosing(read), store=None).pairs
    assert counts(compare(choosing(read))) == (0, 6)


@pytest.mark.parametrize("suffix", ["", ".txt"])
def test_one_edited_file_in_an_array_of_paths_is_seen(suffix):
    paths = np.array([f"{row}{suffix}" for row in range(len(Y))])
    for path, label in zip(paths, Y, strict=True):
        Path(path).write_text(["apple", "melon"][label])
    model = make_pipeline(CountVectorizer(input="filename"), MultinomialNB())
    assert compare(model, X=paths).model("m").score == 1
    before = Path(paths[7]).stat()
    Path(paths[7]).write_text("apple")
    os.utime(paths[7], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert compare(model, X=paths).model("m").score < 1


def test_a_file_that_a_shared_step_read_counts_for_every_model():
    models = choosing(from_mat), choosing(from_mat, var_smoothing=0.5)
    write_mat(0)
    compare(*models)
    write_mat(1)
    assert counts(compare(*models)) == (6, 0)


def test_a_file_counts_for_the_model_that_gets_it_from_anothers_cache():
    remembered = functools.cache(from_mat)
    other = make_pipeline(FunctionTransformer(lambda X: -X[:, [remembered()]]), GaussianNB())
    write_mat(0)
    compare(choosing(remembered), other)
    write_mat(1)
    remembered.cache_clear()
    assert counts(compare(choosing(remembered), other)) == (6, 0)
    assert counts(compare(choosing(remembered), other)) == (0, 6)


def test_the_same_code_in_another_folder_reads_that_folders_file(tmp_path, monkeypatch):
    for column in (0, 1):
        (tmp_path / str(column)).mkdir()
        monkeypatch.chdir(tmp_path / str(column))
        write_mat(column)
        result = compare(choosing(from_mat), store=tmp_path / "store")
    assert counts(result) == (3, 3) and result.model("m").score < 0.9


def test_what_a_model_remembers_of_an_old_file_is_not_stored_as_new():
    remembered = functools.cache(from_mat)
    write_mat(0)
    compare(choosing(remembered))
    write_mat(1)
    assert any("'m' are not stored" in text for text in compare(choosing(remembered)).warnings)
    remembered.cache_clear()
    result = compare(choosing(remembered))
    assert counts(result) == (3, 3) and result.model("m").score < 0.9


def test_a_file_that_changes_during_a_fit_keeps_it_out_of_the_store():
    def read_and_change():
        with io.FileIO(f"{STEM}.txt", "r+") as file:
            file.write(file.readall() + b"more")
        return 0

    Path(f"{STEM}.txt").touch()
    result = compare(choosing(read_and_change))
    assert any("'m' are not stored" in text for text in result.warnings)
    assert len(list(Path("store/fits").iterdir())) == 3


def test_scratch_files_logs_and_the_system_do_not_count(tmp_path, monkeypatch):
    def busy():
        with tempfile.NamedTemporaryFile(suffix=".mat") as scratch:
            savemat(scratch.name, {"c": 0})
            with io.FileIO(f"{STEM}.log", "a") as log:
                log.write(b"fitted\n")
            return loadmat(scratch.name)["c"].item()

    models = choosing(busy), HistGradientBoostingClassifier(max_iter=2)
    compare(*models)
    monkeypatch.chdir(tmp_path / "store")
    assert counts(compare(*models, store=tmp_path / "store")) == (0, 6)


def as_release_0_1_wrote_them():
    for path in Path("store/fits").iterdir():
        with np.load(path) as archive:
            arrays = dict(archive)
        header = json.loads(arrays.pop("header").tobytes())
        del header["files"]
        np.savez(path, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def test_one_new_fit_vouches_for_the_old_records_of_a_users_own_code():
    model = choosing(lambda: 0)
    compare(model)
    as_release_0_1_wrote_them()
    assert [counts(compare(model)) for _ in range(2)] == [(1, 5), (0, 6)]


def test_the_old_records_of_a_model_that_reads_files_are_refitted():
    write_mat(0)
    compare(choosing(from_mat))
    as_release_0_1_wrote_them()
    write_mat(1)
    result = compare(choosing(from_mat))
    assert counts(result) == (3, 3) and result.model("m").score < 0.9
