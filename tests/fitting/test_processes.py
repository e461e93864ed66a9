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
from nofluke.fitting.executors import processes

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
    assert survives_growth(processes._new_pool())


def test_a_crash_is_noticed_in_a_worker_that_was_restarted_after_idling(monkeypatch):
    class Dies(GaussianNB):
        def fit(self, X, y):
            os._exit(1)

    pools = [loky.ProcessPoolExecutor(1, timeout=0.5) for _ in range(2)]
    for pid in [pool.submit(os.getpid).result() for pool in pools]:
        while psutil.pid_exists(pid):
            time.sleep(0.05)
    monkeypatch.setattr(processes, "_idle_pools", pools)
    models = {"dies": Dies(), "a": GaussianNB(), "b": GaussianNB(var_smoothing=0.5)}
    with pytest.warns(nofluke.NoflukeWarning, match="dies failed"):
        result = nofluke.compare(models, X, Y, cv=2, repeats=1, n_jobs=2)
    assert list(result.failures) == ["dies"]


def run_script(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_ctrl_c_cannot_reach_the_first_worker_while_it_starts():
    blocked = run_script("""
import signal
from nofluke.fitting.executors import processes
pool = processes._new_pool()
with processes._sigint_blocked():
    print(*pool.submit(signal.pthread_sigmask, signal.SIG_BLOCK, []).result())
""")
    assert int(blocked) == signal.SIGINT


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
