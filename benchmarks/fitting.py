"""The speed of `compare`, as ratios within one run. Keep the machine idle.

python benchmarks/fitting.py mlxtend TABLE.csv TARGET
python benchmarks/fitting.py shared TABLE.csv TEXT TARGET
python benchmarks/fitting.py overhead
python benchmarks/fitting.py scaling
"""

import itertools
import statistics
import subprocess
import sys
import threading
import time
import warnings

import numpy as np
import pandas as pd
import psutil
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import nofluke


def seconds(function, runs=3):
    """The median after a warm-up, which also starts the workers on both sides."""
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def mlxtend(path, target):
    """Four models, all pairs, by the same 5x2cv t-test."""
    from mlxtend.evaluate import paired_ttest_5x2cv

    X = pd.read_csv(path)
    y = X.pop(target).astype("category").cat.codes
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    others = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_selector(dtype_include="number")
    prepare = make_column_transformer((numbers, columns), remainder=others)
    kinds = LogisticRegression, LinearDiscriminantAnalysis
    kinds += RandomForestClassifier, HistGradientBoostingClassifier
    models = [make_pipeline(prepare, kind()) for kind in kinds]
    pairs = list(itertools.combinations(models, 2))
    theirs = seconds(lambda: [paired_ttest_5x2cv(*p, X, y, scoring="roc_auc") for p in pairs], 1)
    ours = seconds(lambda: nofluke.compare(models, X, y, scoring="roc_auc", test="5x2cv-t"))
    print(f"{theirs / ours:.1f} times mlxtend's speed")


def shared(path, text, target):
    """Five settings behind one vectoriser."""
    table = pd.read_csv(path)
    X, y = table[text], table[target]
    options = {"cv": RepeatedStratifiedKFold(n_splits=5, n_repeats=4), "scoring": "roc_auc"}
    vectoriser = TfidfVectorizer(ngram_range=(1, 2))
    models = [make_pipeline(vectoriser, LinearSVC(C=C)) for C in (0.1, 0.3, 1, 3, 10)]
    theirs = seconds(lambda: [cross_validate(m, X, y, n_jobs=-1, **options) for m in models], 1)
    ours = seconds(lambda: nofluke.compare(models, X, y, **options))
    print(f"{theirs / ours:.1f} times the speed of cross_validate(n_jobs=-1)")


class Idle(RegressorMixin, BaseEstimator):
    """Takes a known time and predicts one column, so that all other cost is the library's."""

    def __init__(self, column, wait=0.0):
        self.column = column
        self.wait = wait

    def fit(self, X, y):
        time.sleep(self.wait)
        return self

    def predict(self, X):
        return X[:, self.column]


def numeric_table(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns))
    return X, X[:, 0] + rng.standard_normal(rows)


def overhead():
    """Forty fits of one second on two workers, on 10,000 rows by 20 columns."""
    X, y = numeric_table(10_000, 20)
    for workers in ("starting", "already running"):
        start = time.perf_counter()
        nofluke.compare([Idle(0, 1.0), Idle(1, 1.0)], X, y, n_jobs=2)
        print(f"{(time.perf_counter() - start) / 20 - 1:.1%} overhead, workers {workers}")


def scaling():
    """Each size runs in a process of its own, so that its peak memory is its own."""
    print("rows       seconds  copying rows alone  caller's peak/table  a worker's own/table")
    for rows in (100_000, 300_000, 1_000_000):
        subprocess.run([sys.executable, __file__, "one_size", str(rows)], check=True)


def one_size(rows):
    models, me = [Idle(0), Idle(1)], psutil.Process()
    nofluke.compare(models, *numeric_table(1_000, 50), n_jobs=2)
    X, y = numeric_table(int(rows), 50)
    before, peaks, done = me.memory_info().rss, [0], threading.Event()

    def watch():
        while not done.wait(0.02):
            peaks.append(me.memory_info().rss)

    threading.Thread(target=watch).start()
    start = time.perf_counter()
    nofluke.compare(models, X, y, n_jobs=2)
    took = time.perf_counter() - start
    done.set()
    # What any cross-validation pays: 20 copies of the table on each of two cores.
    copying = 20 * seconds(lambda: X[np.arange(len(X))])

    def anonymous_memory(*_):
        """What a worker holds apart from mapped files. Linux only."""
        memory = psutil.Process().memory_info()
        return memory.rss - memory.shared

    small, large = (
        nofluke.compare(models, X[:n], y[:n], n_jobs=2, cv=10, repeats=1, scoring=anonymous_memory)
        for n in (1_000, len(X))
    )
    # A fit's own copy of its rows, and the scorer's of the test rows, come to 1.1 tables here.
    # A private copy of the table would add another 1.
    held = (large.models[0].score - small.models[0].score) / X.nbytes
    peak = (max(peaks) - before) / X.nbytes
    print(f"{len(X):<10,} {took:7.2f}  {copying:18.2f}  {peak:19.2f}  {held:20.2f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (mlxtend, shared, overhead, scaling, one_size)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[1]](*sys.argv[2:])
