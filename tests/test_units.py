"""No verdict depends on the target's units, and rounding noise breaks no tie."""

import numpy as np
import polars as pl
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nofluke
from nofluke import compat
from nofluke.inference.registry import FOLD_TESTS, SEED_TESTS
from nofluke.inference.scores import best_first
from nofluke.presets import build_models
from nofluke.stats.rounding import differences, merge_ties

pytestmark = pytest.mark.filterwarnings("ignore::nofluke.NoflukeWarning")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 3))
EXACT, NOISE = X @ [1, 0.5, 0.3], RNG.normal(size=(2, 120))
Y = EXACT + 0.5 * RNG.normal(size=120)
# Each is a scale, and an offset in the new units.
UNITS = [(1e-8, 0), (1e-30, 0), (1e12, 0), (1, 1e8), *zip(*10 ** RNG.uniform(-3, 3, (2, 2)))]  # noqa: B905
METRICS = ["r2", "mse", "rmse", "mae", "neg_median_absolute_error", "explained_variance"]
CASES = [*((name, "auto") for name in METRICS), *(("rmse", test) for test in FOLD_TESTS)]
SCORE_TESTS = [
    *({"test": test, "folds": 10} for test in ("corrected-t", "bayesian", "wilcoxon", "kfold-t")),
    *({"test": test} for test in ("5x2cv-t", "5x2cv-f")),
    *({"test": test, "from_seeds": True} for test in SEED_TESTS),
]


def compare(models, y, scoring, test="auto", X=X):
    quick = {} if "x2cv" in test else {"cv": 6, "repeats": 1}
    return nofluke.compare(models, X, y, scoring=scoring, test=test, n_jobs=1, **quick)


def assert_alike(pairs):
    first, *others = pairs
    assert 0 < first.p_value < 0.9
    for pair in others:
        assert (pair.verdict, pair.p_value) == (first.verdict, pytest.approx(first.p_value, 1e-3))


def in_all_units(values):
    return [values * scale + offset for scale, offset in [(1, 0), *UNITS]]


def test_only_rounding_is_merged():
    merged = merge_ties([[0.1 + 0.2, 1e-20, 0.3, 2e-20], [np.nan, 1, 1 + 1e-12, -1]])
    np.testing.assert_array_equal(merged, [[0.3, 1e-20, 0.3, 2e-20], [np.nan, 1, 1 + 1e-12, -1]])
    gaps = differences(np.array([900.9, 900.7, 0.3, 2e-20]), np.array([900.8, 900.8, 0.1 * 3, 0]))
    assert gaps[0] == -gaps[1] == pytest.approx(0.1) and gaps[2:].tolist() == [0, 2e-20]
    assert best_first({"low": 0.2, "a": 0.3, "b": 0.1 + 0.2}) == ["a", "b", "low"]


@pytest.mark.parametrize(("scoring", "test"), CASES)
def test_a_comparison_ignores_units(scoring, test):
    models = [Ridge(), KNeighborsRegressor(3)]
    assert_alike([compare(models, y, scoring, test).pairs[0] for y in in_all_units(Y)])


@pytest.mark.parametrize("scoring", METRICS)
def test_given_predictions_ignore_units(scoring):
    assert_alike(
        nofluke.compare_predictions({"a": a, "b": b}, y, scoring=scoring, n_resamples=100).pairs[0]
        for y, a, b in in_all_units(np.array([Y, Y + NOISE[0], Y + 1.3 * NOISE[1]]))
    )


@pytest.mark.parametrize("options", SCORE_TESTS, ids=str)
@pytest.mark.parametrize("constant", [False, True])
def test_given_scores_ignore_units(options, constant):
    """Scores of two digits have many ties, which other units turn into near ties."""
    a = np.random.default_rng(1).integers(70, 76, 10)
    b = a + (1 if constant else np.array([3, 1, -1, 2, 0, 1, 2, -2, 1, 3]))
    assert_alike(
        nofluke.compare_scores({"a": a, "b": b}, **options).pair("a", "b")
        for a, b in in_all_units(np.array([a, b]) / 100)
    )


def test_ranks_ignore_units():
    scores = np.random.default_rng(2).integers(70, 76, (2, 14)) / 100
    assert_alike(nofluke.rank({"a": a, "b": b}).pair("a", "b") for a, b in in_all_units(scores))
    sizes = np.geomspace(1e-9, 1e9, 12)
    assert nofluke.rank({"a": 2 * sizes, "b": sizes}).pairs[0].p_value == 2 / 2**12


def test_mlxtends_tests_ignore_units_and_rounding():
    def p_values(other):
        test, scoring = compat.paired_ttest_kfold_cv, "neg_mean_absolute_error"
        return [test(Ridge(), other, X, y, 4, scoring)[1] for y in in_all_units(Y)]

    first, *others = p_values(KNeighborsRegressor())
    assert others == pytest.approx([first] * len(UNITS), 1e-3)
    assert p_values(Ridge(solver="svd"))[:4] == [1] * 4


def test_a_diagnosis_ignores_units():
    def findings(y):
        found = nofluke.diagnose(Ridge(), X, y, scoring="rmse", cv=3, repeats=1, n_jobs=1)
        verdicts = (found.curve.more_data, found.curve.fit, found.assessment.verdict)
        return verdicts, len(found.steps), len(found.slices.slices), found.warnings

    assert len(set(map(findings, in_all_units(Y)))) == 1


def test_a_selection_ignores_units():
    options = {"k": 1, "cv": 3, "repeats": 1, "n_jobs": 1}
    assert_alike(nofluke.select(Ridge(), X, y, **options).pairs[0] for y in in_all_units(Y))


class Column(RegressorMixin, BaseEstimator):
    def __init__(self, position):
        self.position = position

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, self.position]


@pytest.mark.parametrize("scoring", METRICS)
def test_very_accurate_models_are_told_apart(scoring):
    pairs = []
    for error in [1e-3, 1e-6] + ([] if scoring in ("r2", "explained_variance") else [1e-10]):
        outputs = {"a": Y + error * NOISE[0], "b": Y + 4 * error * NOISE[1]}
        fitted = compare([Column(0), Column(1)], Y, scoring, X=np.c_[*outputs.values()])
        given = nofluke.compare_predictions(outputs, Y, scoring=scoring, n_resamples=100)
        pairs.append(fitted.pairs[0])
        assert given.pairs[0].verdict == "better"
        for found in (fitted, given):
            assert np.ptp(found.models[0].ci) < found.pairs[0].difference
    assert_alike(pairs)


def test_r2_says_when_it_has_run_out_of_digits():
    found = compare([Column(0), Column(1)], Y, "r2", X=Y[:, None] + 1e-9 * NOISE.T)
    assert found.pairs[0].p_value == 1 and "Use rmse" in found.warnings[-1]


@pytest.mark.parametrize(("scoring", "test"), CASES)
@pytest.mark.parametrize("y", [Y, EXACT], ids=["noisy", "exact"])
def test_one_model_computed_in_two_ways_ties(scoring, test, y):
    models = [LinearRegression(), make_pipeline(StandardScaler(), LinearRegression())]
    for target in in_all_units(y):
        pair = compare(models, target, scoring, test).pairs[0]
        assert (pair.difference, pair.p_value) == (0, 1) and pair.ci[0] < 0 < pair.ci[1]


@pytest.mark.parametrize("scoring", METRICS)
def test_predictions_that_differ_in_the_last_bit_tie(scoring):
    for y, a in in_all_units(np.array([Y, Y + NOISE[0]])):
        outputs = {"a": a, "nearer": np.nextafter(a, y)}
        pair = nofluke.compare_predictions(outputs, y, scoring=scoring, n_resamples=100).pairs[0]
        assert (pair.difference, pair.p_value) == (0, 1)


def test_the_last_bit_does_not_order_tied_probabilities():
    y, chance = Y > 0, np.where(EXACT > 0, 0.7, 0.3)
    outputs = {"a": chance, "b": np.nextafter(chance, y)}
    assert nofluke.compare_predictions(outputs, y, scoring="roc_auc").pairs[0].p_value == 1


@pytest.mark.parametrize("options", SCORE_TESTS, ids=str)
@pytest.mark.parametrize("scores", [np.full(10, 0.3), np.linspace(0.7, 0.9, 10)])
def test_scores_that_differ_in_the_last_bit_tie(options, scores):
    for a in in_all_units(scores):
        outputs = {"a": a, "b": np.nextafter(a, np.inf)}
        assert nofluke.compare_scores(outputs, **options).pairs[0].p_value == 1
        assert nofluke.rank(outputs).pairs[0].ties == 10


def test_rounding_is_no_mistake_and_makes_no_slice():
    assert nofluke.find_mistakes(X, Y, np.nextafter(Y, 9)).count == 0
    assert not nofluke.find_slices(X, np.where(X[:, 0] > 0, 0.1 + 0.2, 0.3)).slices


@pytest.mark.parametrize(
    "name", ["linear", "tree", "knn", "svm", "forest:n_estimators=20", "boosting", "mlp"]
)
def test_presets_ignore_units(name):
    """Half of the signal is in a category that gets target means."""
    shop = np.arange(120) % 15
    table = pl.DataFrame({"x": X[:, 0], "shop": [f"s{number}" for number in shop]})

    def score(y):
        models = build_models(name, table, y).models | {"other": DummyRegressor()}
        return nofluke.compare(models, table, y, cv=2, repeats=1, n_jobs=1).models[0].score

    first, *others = map(score, in_all_units(X[:, 0] + shop / 4))
    # Rounding may still choose between a tree's equally good splits.
    tolerance = 0.02 if name.startswith(("tree", "forest")) else 1e-3
    assert first > 0.4 and others == pytest.approx([first] * len(UNITS), abs=tolerance)


def test_a_tiny_target_stays_positive_for_a_poisson_loss():
    y = 1e-9 * np.exp(EXACT)
    (model,) = build_models("tree:criterion=poisson", X, y).models.values()
    assert model.fit(X, y).score(X, y) > 0.5
