"""Worker processes, and what we rely on in loky."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from joblib.externals import loky
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB

import nofluke
from nofluke.fitting.executors import pools, processes

X, Y = make_classification(80, 4, random_state=0)


def survives_growth(pool):
    """Whether a pool's worker is still there after it has grown by 400 MB."""

    def grow():
        sys.ballast = np.ones(50_000_000)
        time.sleep(1.1)  # loky looks for leaks at most once a second.

    with pool:
        before = pool.submit(os.getpid).result()
        pool.submit(grow).result()
        return pool.submit(os.getpid).result() == before


@pytest.mark.filterwarnings("ignore:A worker stopped")
def test_the_private_leak_limit_of_loky_is_still_needed_and_still_works():
    assert not survives_growth(loky.ProcessPoolExecutor(1))
    assert survives_growth(pools.new_pool())


def test_a_crash_is_noticed_in_a_worker_that_was_restarted_after_idling(monkeypatch):
    class Dies(GaussianNB):
        def fit(self, X, y):
            os._exit(1)

    idle = [loky.ProcessPoolExecutor(1, timeout=0.5) for _ in range(2)]
    for pid in [pool.submit(os.getpid).result() for pool in idle]:
        while psutil.pid_exists(pid):
            time.sleep(0.05)
    monkeypatch.setattr(processes, "take_pool", lambda run: idle.pop())
    models = {"dies": Dies(), "a": GaussianNB(), "b": GaussianNB(var_smoothing=0.5)}
    with pytest.warns(nofluke.NoflukeWarning, match="dies failed"):
        result = nofluke.compare(models, X, Y, cv=2, repeats=1, n_jobs=2)
    assert list(result.failures) == ["dies"]


def run_script(script, folder=None):
    line = [sys.executable, "-c", script]
    done = subprocess.run(line, capture_output=True, text=True, cwd=folder, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_ctrl_c_cannot_reach_the_first_worker_while_it_starts():
    blocked = run_script("""
import signal
from nofluke.fitting.executors.pools import new_pool
from nofluke.fitting.interrupts import sigint_blocked
pool = new_pool()
with sigint_blocked():
    print(*pool.submit(signal.pthread_sigmask, signal.SIG_BLOCK, []).result())
""")
    assert int(blocked) == signal.SIGINT


def test_a_stopped_pool_leaves_no_thread_for_the_exit_to_cut_short():
    threads = run_script("""
import threading, time
from joblib.externals.loky.backend.queues import Queue
from nofluke.fitting.executors.pools import new_pool, stop_pool
feed = Queue._feed
Queue._feed = staticmethod(lambda *arguments: (feed(*arguments), time.sleep(0.02)))
pool = new_pool()
pool.submit(int).result()
stop_pool(pool)
print(threading.active_count())
""")
    assert int(threads) == 1


def test_ctrl_c_right_after_a_fit_is_submitted_prints_no_traceback():
    printed = run_script("""
import sys
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB
import nofluke
from nofluke.fitting.executors import processes

def interrupt(*args, **kwargs):
    raise KeyboardInterrupt

models = {"a": GaussianNB(), "b": GaussianNB(var_smoothing=0.5)}
nofluke.compare(models, *load_wine(return_X_y=True), repeats=1, n_jobs=2)
processes.wait = interrupt
sys.setswitchinterval(10)  # As on a busy machine, loky's threads do not get their turn.
try:
    nofluke.compare(models, *load_wine(return_X_y=True), repeats=1, n_jobs=2)
except KeyboardInterrupt:
    print("stopped")
""")
    assert printed == "stopped\n"


SCORING = """
import importlib, os, signal, sys, threading, time, warnings
from pathlib import Path
import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
import nofluke

# Python warns of any fork beside a thread.
warnings.simplefilter("ignore")
y = np.arange(120) % 2
X = np.random.default_rng(0).normal(size=(120, 2)) + np.outer(y, [3, 0])

def score(model, X=X, **options):
    models = {"m": model, "d": DummyClassifier()}
    return nofluke.compare(models, X, y, cv=3, repeats=1, **options).model("m").score
"""
RELOADING = """
sys.path.insert(0, FOLDER)
os.makedirs(FOLDER, exist_ok=True)
Path(FOLDER, "columns.py").write_text("CHOSEN = 0")
import columns

def pick(X):
    import columns
    return X[:, [columns.CHOSEN]]

model = make_pipeline(FunctionTransformer(pick), GaussianNB())
print(score(model, n_jobs=2, store="fits"))
Path(FOLDER, "columns.py").write_text("CHOSEN = 1  # noise")
importlib.reload(columns)
print(score(model, n_jobs=2, store="fits"), score(model, n_jobs=1))
"""


@pytest.mark.parametrize("folder", ["project", "site-packages"])
def test_workers_and_the_store_follow_a_reloaded_module(folder, tmp_path):
    script = f"FOLDER = {str(tmp_path / folder)!r}" + SCORING + RELOADING
    before, after, here = map(float, run_script(script, tmp_path).split())
    assert before > 0.9 > after == here


def test_workers_stay_for_the_next_run(tmp_path):
    class Signs(GaussianNB):
        def fit(self, X, y):
            (tmp_path / str(os.getpid())).touch()
            return super().fit(X, y)

    for _ in range(3):
        nofluke.compare({"a": Signs(), "b": Signs(var_smoothing=0.5)}, X, Y, repeats=1, n_jobs=2)
    assert len(list(tmp_path.iterdir())) == 2


def test_a_forked_child_can_compare_and_leaves_the_parents_workers_alone():
    printed = run_script(f"""{SCORING}
import multiprocessing
import pandas as pd

def show(n_jobs):
    print(score(GaussianNB(), pd.DataFrame(X), n_jobs=n_jobs), flush=True)

def in_a_child(n_jobs):
    child = multiprocessing.get_context("fork").Process(target=show, args=[n_jobs])
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0

class Waits(GaussianNB):
    def fit(self, X, y):
        fitting.set()
        forked.wait(200)
        return super().fit(X, y)

show(2)
in_a_child(2)
show(2)
fitting, forked = threading.Event(), threading.Event()
thread = threading.Thread(target=score, args=[Waits()], kwargs=dict(n_jobs=1))
thread.start()
fitting.wait(120)
in_a_child(1)
forked.set()
thread.join()
""")
    assert len(printed.split()) == 4 and len(set(printed.split())) == 1


def test_a_fit_that_swallows_ctrl_c_stops_the_run_and_is_not_stored(tmp_path):
    script = f"""{SCORING}
from sklearn.neural_network import MLPClassifier

class Interrupted(MLPClassifier):
    def _update_no_improvement_count(self, *args, **kwargs):
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
print(Interrupted().fit(X, y).n_iter_)
try:
    score(Interrupted(), n_jobs=1, store="store")
except KeyboardInterrupt:
    print("stopped")
"""
    assert run_script(script, tmp_path).split() == ["1", "stopped"]
    assert not list(tmp_path.glob("store/fits/*"))
