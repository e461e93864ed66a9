import math

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from nofluke import InputError, compare, learning_curve, validation_curve
from nofluke.core.rows import read_rows
from nofluke.diagnosis.curves.extrapolation import Extrapolation
from nofluke.diagnosis.curves.subsets import _order


def checkerboard(rows, seed=0):
    X = np.random.default_rng(seed).uniform(0, 6, (rows, 2))
    return X, X.astype(int).sum(axis=1) % 2


def blobs(rows, signal, seed=0):
    y = np.arange(rows) % 2
    return np.random.default_rng(seed).normal(size=(rows, 2)) + signal * (2 * y[:, None] - 1), y


@pytest.fixture(scope="module")
def rising():
    return learning_curve(KNeighborsClassifier(), *checkerboard(500), target_score=0.87, n_jobs=1)


def test_a_rising_curve_foresees_the_score_on_more_rows(rising):
    truth = KNeighborsClassifier().fit(*checkerboard(2000, 1)).score(*checkerboard(5000, 2))
    low, high = rising.forecast(2000).ci
    assert rising.more_data == "helps" and rising.score < low < truth < high
    assert np.ptp(rising.forecast(4000).ci) > np.ptp(rising.forecast(500).ci)


def test_rows_needed_agree_with_the_forecast(rising):
    needed = rising.target_score
    assert needed.reach == "within_reach" and needed.ci[0] <= needed.rows <= needed.ci[1]
    assert rising.forecast(needed.rows).score == pytest.approx(0.87, abs=0.005)
    assert rising.rows_needed(0.6).reach == "reached"


def test_the_last_point_is_the_score_that_compare_gives(rising):
    models = {"knn": KNeighborsClassifier(), "other": GaussianNB()}
    result = compare(models, *checkerboard(500), repeats=3, n_jobs=1)
    same = next(model for model in result.models if model.name == "knn")
    assert (rising.score, rising.ci) == (same.score, same.ci)
    assert [point.rows for point in rising.points] == [25, 50, 100, 200, 400]


@pytest.mark.parametrize(
    ("model", "signal", "target", "fit"),
    [
        (GaussianNB(), 0.5, 0.9, "high_bias"),
        (GaussianNB(), 0.5, 0.7, "neither"),
        (GaussianNB(), 1.8, None, "neither"),
        (DecisionTreeClassifier(), 0.5, None, "high_variance"),
        (KNeighborsClassifier(3), 0.5, 0.95, "both"),
    ],
)
def test_bias_and_variance(model, signal, target, fit):
    curve = learning_curve(model, *blobs(2000, signal), target_score=target, n_jobs=1)
    assert curve.fit == fit and curve.more_data != "helps"
    if fit == "high_bias":
        assert curve.more_data == "does_not_help"
        assert curve.target_score.reach == "out_of_reach" and math.isinf(curve.target_score.rows)


@pytest.mark.parametrize("exponent", [0.2, 0.5, 1.0])
def test_the_forecast_covers_power_laws(exponent):
    sizes, rng, covered = 400 / 2.0 ** np.arange(4, -1, -1), np.random.default_rng(0), 0
    for _ in range(40):
        scores = 0.9 - 0.08 * (sizes / 400) ** -exponent + rng.normal(0, 0.02, (15, 5))
        draws = Extrapolation(sizes, scores, np.zeros(5), 0.25, (0, 1), rng).scores(1600)
        low, high = np.quantile(draws, [0.025, 0.975])
        covered += low < 0.9 - 0.08 * 4**-exponent < high
    assert covered >= 37


def test_the_verdict_does_not_depend_on_the_unit_of_the_target():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 20))
    y = X.sum(axis=1) + 3 * rng.normal(size=150)
    small, large = (
        learning_curve(Ridge(), X, y * k, scoring="rmse", n_jobs=1) for k in (1e-3, 1e3)
    )
    assert small.more_data == large.more_data == "helps"
    assert large.margin == pytest.approx(1e6 * small.margin)


def test_subsets_grow_by_class_by_group_and_back_in_time():
    y, rows, rng = np.arange(200) < 40, np.arange(200), np.random.default_rng(0)
    assert y[_order(read_rows(y), rows, rng)[:50]].sum() == 10
    amounts = rng.normal(size=200)
    assert len(set(_order(read_rows(amounts, groups=rows // 10), rows, rng)[:50] // 10)) == 5
    assert set(_order(read_rows(amounts, time=rows), rows, rng)[:50]) == set(rows[150:])


def test_sorted_rare_labels_groups_and_time_give_whole_curves():
    X, y = blobs(200, 1)
    cases = [(np.arange(200) >= 195, {}), (y, {"groups": np.arange(200) // 8})]
    for labels, options in [*cases, (y, {"time": np.arange(200), "gap": 3})]:
        curve = learning_curve(GaussianNB(), X, labels, scoring="roc_auc", n_jobs=1, **options)
        assert len(curve.points) == 5 and np.isfinite(curve.forecast(400).ci).all()


def test_a_size_too_small_for_the_model_is_left_out():
    curve = learning_curve(KNeighborsClassifier(15), *blobs(200, 1), n_jobs=1)
    assert curve.points[0].rows == 20 and "Left out sizes up to 10 rows" in curve.warnings[0]


def test_several_models_show_what_matters_and_reuse_a_store(tmp_path):
    models = {"nb": GaussianNB(), "knn": KNeighborsClassifier()}
    options = {"cv": "low-budget", "store": tmp_path, "n_jobs": 1}
    result = learning_curve(models, *checkerboard(800), **options)
    assert result.matters_more == "algorithm" and result.curves[0].model == "knn"
    alone = learning_curve(models["knn"], *checkerboard(800), **options)
    assert alone.fits.run == 0 and alone.points == result.curve("knn").points
    result.save(tmp_path / "curves.html")
    assert (tmp_path / "curves.html").read_text().count("<svg") >= 3


def test_a_scorer_of_the_fitted_model_has_no_training_score():
    curve = learning_curve(
        GaussianNB(), *blobs(100, 1), scoring=lambda m, X, y: m.score(X, y), n_jobs=1
    )
    assert curve.fit == "unknown" and "no training score" in repr(curve)


def test_a_validation_curve_tells_values_apart(tmp_path):
    model = make_pipeline(StandardScaler(), KNeighborsClassifier())
    values = np.array([1, 30, 100])
    curve = validation_curve(
        model, *checkerboard(500), parameter="n_neighbors", values=values, n_jobs=1
    )
    assert curve.best == 1 and 100 not in curve.contenders
    assert curve.points[0].training_score == 1 and "end of the range" in curve.answer
    assert model[-1].n_neighbors == 5
    curve.save(tmp_path / "curve.html")


def test_bad_input(rising):
    X, y = blobs(100, 1)
    for options, message in [
        ({"target_score": 90}, "cannot reach 90"),
        ({"sizes": [10, 50]}, "shares"),
        ({"sizes": [0.5]}, "3 different sizes"),
        ({"margin": -1}, "margin"),
        ({"repeats": 0}, "repeats"),
    ]:
        with pytest.raises(InputError, match=message):
            learning_curve(GaussianNB(), X, y, **options)
    with pytest.raises(InputError, match="smallest size"):
        rising.forecast(3)
    with pytest.raises(InputError, match="Did you mean 'alpha'"):
        validation_curve(Ridge(), X, y, parameter="alpah", values=[1, 2])
    with pytest.raises(InputError, match="each once"):
        validation_curve(Ridge(), X, y, parameter="alpha", values=[1, 1])


def test_a_perfect_score_on_few_rows_is_not_forecast_as_certain():
    y = np.repeat([0, 1, 2], [31, 24, 13])
    X = np.random.default_rng(0).normal(size=(68, 1)) + 100 * y[:, None]
    curve = learning_curve(GaussianNB(), X, y, scoring="balanced_accuracy", n_jobs=1)
    assert curve.score == 1 and curve.forecast(272).ci[0] < 0.99


def test_an_error_to_reach_needs_no_minus_sign_and_repeats_are_obeyed():
    X, _ = blobs(60, 1)
    options = {"scoring": "rmse", "target_score": 5, "repeats": 1, "n_jobs": 1}
    curve = learning_curve(LinearRegression(), X[:, :1], X[:, 1], **options)
    assert curve.target_score.score == -5 and curve.fits.run == 5 * len(curve.points)
    assert curve.target_score == curve.rows_needed(5) == curve.rows_needed(-5)
    assert set(curve.to_dict()["baseline"]) == {"name", "score", "ci"}


def test_a_validation_curve_gives_a_pair_by_value_or_by_name():
    X, _ = blobs(60, 1)
    options = {"parameter": "alpha", "values": [1.0, 1e4], "repeats": 1, "n_jobs": 1}
    curve = validation_curve(Ridge(), X, X[:, 0], **options)
    assert curve.fits.run == 10 and curve.pair(1, np.float64(1e4)).verdict == "better"
    assert curve.pair("alpha=10000.0", 1.0).verdict == "worse"
    with pytest.raises(InputError, match="alpha=7"):
        curve.pair(1, 7)
