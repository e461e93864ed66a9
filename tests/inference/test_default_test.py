"""The default test against a slow version of its formula, and by seeded simulation."""

import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

import nofluke
from nofluke.fitting.dataset import prepare
from nofluke.fitting.plans import make_plan
from nofluke.stats.cross_validated import components, standard_error


@pytest.fixture(scope="module")
def simulation():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
        import calibration

        yield calibration
    del sys.modules["calibration"]


def test_compare_gives_the_documented_formula():
    rng = np.random.default_rng(0)
    X, rows = rng.normal(size=(100, 2)), 100
    y = X[:, 0] + rng.normal(size=rows)
    models = {"a": LinearRegression(), "b": KNeighborsRegressor()}
    pair = nofluke.compare(models, X, y, scoring="mae", n_jobs=1).pair("a", "b")
    d = np.empty((6, rows))
    for number, split in enumerate(make_plan(prepare(X, y)).splits):
        a, b = (
            m.fit(X[split.train], y[split.train]).predict(X[split.test]) for m in models.values()
        )
        d[number // 5, split.test] = abs(y[split.test] - b) - abs(y[split.test] - a)
    s2, w = d.mean(axis=0).var(ddof=1), d.var(axis=0, ddof=1).mean()
    tails = max(stats.kurtosis(d.mean(axis=0)), 0)
    error = np.sqrt((s2 + min(2 * s2, 3 * w)) * (1 + 4 * tails / rows) / rows)
    assert pair.difference == pytest.approx(d.mean())
    assert pair.ci == pytest.approx(stats.t.interval(0.95, rows - 1, d.mean(), error))
    assert pair.p_value == pytest.approx(2 * stats.t.sf(abs(d.mean()) / error, rows - 1))


def test_copying_rows_within_their_group_adds_no_evidence():
    values = np.random.default_rng(0).normal(size=(4, 30))
    once = components(values, np.arange(30))
    copied = components(np.repeat(values, 7, axis=1), np.repeat(np.arange(30), 7))
    assert standard_error(copied, 5) == pytest.approx(standard_error(once, 5))


def test_the_training_term_bounds_a_symmetric_interaction():
    """Each row's value is a sum of kernel(row, training row), whose variance is known exactly."""
    rng, rows = np.random.default_rng(0), 200
    means, between, within = [], [], []
    for _ in range(300):
        kernel, values = rng.normal(size=(rows, rows)), np.empty((6, rows))
        kernel += kernel.T
        for line in values:
            fold = rng.permutation(rows) % 5
            line[:] = (kernel * (fold[:, None] != fold)).sum(axis=1)
        parts = components(values, np.arange(rows))
        means.append(values.mean())
        between.append(parts.between)
        within.append(parts.within)
    assert np.var(means) * rows == pytest.approx(np.mean(between) + 4 * np.mean(within), rel=0.2)


@pytest.mark.parametrize(
    "name", ["stump", "1-nn, 16 groups", "centroid, F1, 12 positives", "time, memory 0.9"]
)
def test_false_alarms_stay_near_five_percent(simulation, name):
    scenario = (simulation.DEVELOPMENT | simulation.HELD_OUT)[name]
    assert simulation.rates(scenario, 1.0, 200, 0, [0])["auto"][0] <= 0.085


def test_it_finds_more_real_gaps_than_5x2cv_and_covers_them(simulation):
    scenario = simulation.DEVELOPMENT["centroid"]
    trials = [simulation.trial(scenario, 1.45, ["auto", "5x2cv-t"], [0, i]) for i in range(120)]
    ours, theirs = (np.array([found[name] for found in trials]) for name in ("auto", "5x2cv-t"))
    assert ours[:, 0].mean() >= 1.25 * theirs[:, 0].mean()
    assert np.mean((ours[:, 2] <= ours[:, 1].mean()) & (ours[:, 1].mean() <= ours[:, 3])) >= 0.91
