import inspect

import numpy as np
import pandas as pd
import pytest
from mlxtend import evaluate
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_wine
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

from nofluke import InputError, NoflukeWarning, compat

pytestmark = pytest.mark.filterwarnings("ignore:This test treats overlapping")
WINE = load_wine(return_X_y=True)
TESTS = {
    "paired_ttest_5x2cv": {},
    "combined_ftest_5x2cv": {},
    "paired_ttest_kfold_cv": {"cv": 5, "shuffle": True},
    "paired_ttest_resampled": {"num_rounds": 6, "test_size": 40},
}


@pytest.mark.parametrize("name", compat.__all__)
def test_signatures_are_mlxtends(name):
    def shape(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    assert shape(getattr(compat, name)) == shape(getattr(evaluate, name))


@pytest.mark.parametrize("name", TESTS)
@pytest.mark.parametrize(
    ("models", "data", "scoring"),
    [
        ((GaussianNB(), DecisionTreeClassifier(random_state=0)), WINE, "f1_macro"),
        ((Ridge(), DecisionTreeRegressor(random_state=0)), load_diabetes(return_X_y=True), None),
    ],
)
def test_same_numbers_and_the_models_stay_unfitted(name, models, data, scoring):
    options = {"scoring": scoring, "random_seed": 7, **TESTS[name]}
    X, y = data
    shuffled_index = np.arange(len(y))[::-1]
    frames = pd.DataFrame(X, shuffled_index), pd.Series(y, shuffled_index)
    expected = getattr(evaluate, name)(*clone(models), X, y, **options)
    assert getattr(compat, name)(*models, *frames, **options) == pytest.approx(expected, rel=1e-9)
    assert not any(hasattr(model, "n_features_in_") for model in models)


@pytest.mark.parametrize("name", TESTS)
def test_identical_models_give_one_even_without_a_seed(name):
    assert getattr(compat, name)(ExtraTreeClassifier(), ExtraTreeClassifier(), *WINE) == (0, 1)


@pytest.mark.parametrize("name", ["paired_ttest_kfold_cv", "paired_ttest_resampled"])
def test_the_plain_tests_warn(name):
    with pytest.warns(NoflukeWarning, match="overstates"):
        getattr(compat, name)(GaussianNB(), DummyClassifier(), *WINE, **TESTS[name])


def test_a_constant_difference_is_not_certainty():
    def by_kind(model, X, y):
        return float(isinstance(model, GaussianNB))

    with pytest.warns(NoflukeWarning, match="no spread"):
        assert compat.paired_ttest_5x2cv(GaussianNB(), DummyClassifier(), *WINE, by_kind)[1] == 1


def test_tests_on_predictions():
    y, *models = np.random.default_rng(0).choice(["a", "b", "c"], (4, 90))
    table = compat.mcnemar_table(y.tolist(), *models[:2])
    np.testing.assert_array_equal(table, evaluate.mcnemar_table(y, *models[:2]))
    for options in ({}, {"corrected": False}, {"exact": True}):
        assert compat.mcnemar(table, **options) == pytest.approx(evaluate.mcnemar(table, **options))
    assert compat.cochrans_q(y, *models) == pytest.approx(evaluate.cochrans_q(y, *models))
    assert compat.cochrans_q(y, y, y) == compat.mcnemar([[5, 0], [0, 5]]) == (0, 1)


@pytest.mark.parametrize(
    "call",
    [
        lambda: compat.mcnemar([1, 2, 3]),
        lambda: compat.mcnemar([[1, -2], [3, 4]]),
        lambda: compat.mcnemar_table([0, 1], [0, 1], [0]),
        lambda: compat.cochrans_q([0, 1], [0, 1]),
        lambda: compat.paired_ttest_5x2cv(GaussianNB(), GaussianNB(), *WINE, scoring="acuracy"),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(InputError):
        call()
