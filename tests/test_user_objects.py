"""A user's object means what it means in its own library."""

import time
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import (
    average_precision_score,
    f1_score,
    get_scorer,
    jaccard_score,
    make_scorer,
    recall_score,
)
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import nofluke

pytestmark = pytest.mark.filterwarnings("ignore::nofluke.NoflukeWarning")

# Class 1 is the majority, so the rarer class and scikit-learn's positive class differ.
X, Y = make_classification(200, 5, weights=[0.25], class_sep=0.6, random_state=0)
AMOUNT = X[:, :3] @ [1, 0.5, 0.3] + 0.3 * np.random.default_rng(0).normal(size=200)
CV, PLAIN_CV = StratifiedKFold(3, shuffle=True, random_state=0), KFold(3)


def compare(model, X=X, y=Y, cv=CV, **options):
    other = DummyClassifier() if cv is CV else DummyRegressor()
    return nofluke.compare({"m": model, "other": other}, X, y, cv=cv, n_jobs=1, **options)


def assert_as_in_scikit_learn(model, X=X, y=Y, cv=CV, *, scoring, theirs=None):
    result = compare(model, X, y, cv, scoring=scoring)
    # scikit-learn 1.7 cannot print the scorer of a partial, which cross_val_score tries to do.
    expected = cross_val_score(
        model, X if theirs is None else theirs, y, cv=cv, scoring=lambda *a: get_scorer(scoring)(*a)
    )
    assert result.model("m").split_scores == pytest.approx(expected)
    return result


def said(result, words):
    return sum(words in warning for warning in result.warnings)


SHUFFLED = pd.Series(Y).sample(frac=1, random_state=0)
FRAME, SERIES = pd.DataFrame(X), pd.Series(Y)
WITH_TWO_INDEXES = {
    "compare": lambda y: compare(GaussianNB(), FRAME, y),
    "groups": lambda y: compare(GaussianNB(), FRAME, groups=pd.Series(range(200), y.index)),
    "assess": lambda y: nofluke.assess(SERIES, y),
    "predictions": lambda y: nofluke.compare_predictions({"a": Y, "b": y}, SERIES),
    "two predictions": lambda y: nofluke.compare_predictions({"a": SERIES, "b": y}, Y),
    "threshold": lambda y: nofluke.tune_threshold(SERIES, 0.1 + y / 2, pos_label=1),
    "slices": lambda y: nofluke.find_slices(FRAME, y),
    "mistakes": lambda y: nofluke.find_mistakes(FRAME, y, Y),
    "anova": lambda y: nofluke.anova(pd.Series(AMOUNT), factors=y),
    "anova of columns": lambda y: nofluke.anova({"v": pd.Series(AMOUNT), "g": y}, "v", "g"),
    "test set": lambda y: nofluke.ablate(
        GaussianNB(), FRAME, Y, without=[0], X_test=FRAME, y_test=y, cv=CV, n_jobs=1
    ),
}


@pytest.mark.parametrize("call", WITH_TWO_INDEXES.values(), ids=WITH_TWO_INDEXES)
def test_an_index_in_another_order_is_called_out_once(call):
    assert (said(call(SHUFFLED), "index"), said(call(SERIES), "index")) == (1, 0)


def test_other_rows_are_called_out_but_a_new_series_is_not():
    truth = pd.Series(Y, range(500, 700))
    assert said(nofluke.assess(truth, pd.Series(Y, range(501, 701))), "different indexes")
    assert not said(nofluke.assess(truth, pd.Series(Y)), "index")


SHOPS = pl.DataFrame({"x": X[:, 0], "shop": [None, "a", "b", "c"] * 50})


def by_type(final):
    words = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
    numbers = (StandardScaler(), make_column_selector(dtype_include="number"))
    others = (words, make_column_selector(dtype_exclude="number"))
    return make_pipeline(make_column_transformer(numbers, others), final)


class MeanOfShop(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        self.means_ = y.groupby(X.shop.fillna("")).mean()
        return self

    def transform(self, X):
        return X.assign(shop=X.shop.fillna("").map(self.means_))


@pytest.mark.parametrize(
    "model", [by_type(LogisticRegression()), make_pipeline(MeanOfShop(), LogisticRegression())]
)
def test_a_pipeline_that_needs_pandas_gets_it(model, tmp_path):
    SHOPS.write_csv(tmp_path / "t.csv")
    frame = pd.read_csv(tmp_path / "t.csv")
    for table in (SHOPS, frame):
        assert_as_in_scikit_learn(model, table, SERIES, scoring="roc_auc", theirs=frame)
    assert not compare(model, SHOPS, pl.Series(Y)).failures


def test_a_pipeline_that_needs_polars_keeps_it_and_a_failure_names_both_errors():
    select = FunctionTransformer(lambda frame: frame.select("x"))
    assert not compare(make_pipeline(select, GaussianNB()), SHOPS).failures
    typo = FunctionTransformer(lambda frame: frame.assign(z=frame["z"]))
    failure = compare(make_pipeline(typo, GaussianNB()), SHOPS).failures["m"]
    assert "assign" in failure and "On a pandas frame: KeyError: 'z'" in failure


SCORERS = [
    make_scorer(f1_score),
    get_scorer("precision"),
    make_scorer(partial(recall_score, pos_label=1)),
    make_scorer(partial(recall_score, pos_label=0)),
    make_scorer(jaccard_score, pos_label=0),
    make_scorer(average_precision_score, response_method="predict_proba"),
]


@pytest.mark.parametrize("scorer", SCORERS, ids=range(len(SCORERS)))
@pytest.mark.parametrize("y", [Y, 1 - Y, Y == 1], ids=["1 common", "1 rare", "booleans"])
def test_a_scorer_keeps_its_positive_class(scorer, y):
    result = assert_as_in_scikit_learn(GaussianNB(), y=y, scoring=scorer)
    assert result.positive == int(scorer not in SCORERS[3:5]) and not said(result, "pos_label")
    again = compare(GaussianNB(), y=y, scoring=SCORERS[4]).rescore(scorer)
    assert (again.positive, again.model("m").score) == (result.positive, result.model("m").score)


def test_given_predictions_are_scored_as_by_the_function_itself():
    guess = np.where(X[:, 0] > 0, Y, 1)
    result = nofluke.compare_predictions({"a": guess, "b": 1 - guess}, Y, scoring=f1_score)
    assert (result.positive, result.models[0].score) == (1, pytest.approx(f1_score(Y, guess)))


def test_a_scorer_with_no_class_of_its_own_takes_ours():
    of_zero = compare(GaussianNB(), scoring="f1").model("m").split_scores
    told = compare(GaussianNB(), scoring=SCORERS[0], pos_label=0)
    words = compare(GaussianNB(), y=np.array(["a", "b"])[Y], scoring=SCORERS[0])
    assert told.model("m").split_scores == words.model("m").split_scores == pytest.approx(of_zero)
    with pytest.raises(nofluke.InputError, match="pos_label is 1"):
        compare(GaussianNB(), scoring=SCORERS[2], pos_label=0)


BY_POSITIVE_CLASS = [
    lambda y, **given: compare(GaussianNB(), y=y, scoring="f1", **given),
    lambda y, **given: compare(GaussianNB(), y=y, scoring="jaccard", **given),
    lambda y, **given: nofluke.compare_predictions({"a": y, "b": y}, y, scoring="recall", **given),
    lambda y, **given: nofluke.assess(y, y, scores=np.eye(2)[y], **given),
    lambda y, **given: nofluke.tune_threshold(y, np.eye(2)[y], **given),
    lambda y, **given: nofluke.diagnose(GaussianNB(), X, y, cv=CV, n_jobs=1, **given),
]


@pytest.mark.parametrize("call", BY_POSITIVE_CLASS, ids=range(len(BY_POSITIVE_CLASS)))
def test_our_choice_of_class_0_is_said(call):
    results = (call(Y), call(Y, pos_label=0), call(1 - Y))
    assert [said(result, "scikit-learn would take 1") for result in results] == [1, 0, 0]


def test_a_metric_of_both_classes_says_nothing_of_the_positive_one():
    assert not said(compare(GaussianNB(), scoring="roc_auc"), "pos_label")


def cost_of_coefficients(model, X, y):
    return np.abs(X @ model.coef_ + model.intercept_ - y).mean()


def log_likelihood(model, X, y):
    chance = model.predict_proba(X)[:, 1]
    return np.mean(y * np.log(chance) + (1 - y) * np.log(1 - chance))


COSTS = [
    (lambda model, X, y: np.abs(model.predict(X) - y).mean(), AMOUNT),
    (lambda model, X, y: np.maximum(y - model.predict(X), 0).sum(), AMOUNT),
    (lambda model, X, y: 1 - model.score(X, y), AMOUNT),
    (cost_of_coefficients, AMOUNT),
    (lambda model, X, y: -log_likelihood(model, X, y), Y),
    (lambda y, predicted: np.sum((y == 1) & (predicted == 0)), Y),
]


@pytest.mark.parametrize(("cost", "y"), COSTS, ids=range(len(COSTS)))
def test_a_cost_is_refused_and_its_negative_is_not(cost, y):
    model, cv = (LogisticRegression(), CV) if y is Y else (LinearRegression(), PLAIN_CV)
    models = {"a": model, "b": model}
    with pytest.raises(nofluke.InputError, match="is a loss"):
        nofluke.compare(models, X, y, scoring=cost, cv=cv, n_jobs=1)
    if cost.__code__.co_argcount == 3:
        assert_as_in_scikit_learn(model, X, y, cv, scoring=lambda m, X, y: -cost(m, X, y))


def test_fairness_and_speed_are_no_costs():
    def parity(model, X, y):
        predicted = model.predict(X)
        return -abs(predicted[X[:, 0] > 0].mean() - predicted[X[:, 0] <= 0].mean())

    assert_as_in_scikit_learn(GaussianNB(), scoring=parity)
    assert not compare(GaussianNB(), scoring=lambda model, X, y: time.perf_counter()).failures


class Broadcasts(LinearRegression):
    """Like a network with one output, it learns nothing from a flat y."""

    def fit(self, X, y):
        return super().fit(X, y if np.ndim(y) == 2 else np.zeros(len(y)))


class WantsFlat(LinearRegression):
    def fit(self, X, y):
        return super().fit(X, np.array(y).reshape(y.shape[-1]))


@pytest.mark.parametrize("y", [AMOUNT[:, None], pd.DataFrame({"y": AMOUNT})])
def test_y_keeps_its_shape(y, tmp_path):
    assert compare(Broadcasts(), X, AMOUNT, PLAIN_CV, store=tmp_path).model("m").score < 0.1
    assert compare(Broadcasts(), X, y, PLAIN_CV, store=tmp_path).model("m").score > 0.8
    assert compare(WantsFlat(), X, y, PLAIN_CV).model("m").score > 0.8
    assert not compare(RandomForestRegressor(3), X, y, PLAIN_CV).warnings


@pytest.mark.torch
def test_a_skorch_regressor_gets_its_column():
    skorch, torch = pytest.importorskip("skorch"), pytest.importorskip("torch")
    net = skorch.NeuralNetRegressor(
        torch.nn.Linear(5, 1), lr=0.1, max_epochs=30, train_split=None, verbose=0
    )
    X32, y = X.astype("float32"), AMOUNT.astype("float32")[:, None]
    result = compare(net, X32, y, PLAIN_CV)
    assert result.model("m").score > 0.8 and not result.warnings
    assert said(compare(net.fit(X32, y), X32, y, PLAIN_CV), "arrived fitted")


class Faulty(GaussianNB):
    def __init__(self, fault):
        super().__init__()
        self.fault = fault

    def predict_proba(self, X):
        return self.fault(super().predict_proba(X))


FAULTS = {
    "sums to 1.02": lambda p: 1.02 * p,
    "not 1": lambda p: np.log(p + 1e-9),
    "below 0": lambda p: 3 * p - 1,
    "predictions for": lambda p: p[:-1],
    "the shape": lambda p: p.T,
}


@pytest.mark.parametrize("scoring", ["neg_log_loss", "roc_auc", get_scorer("neg_brier_score")])
def test_faulty_probabilities_fail_their_model_alone(scoring):
    models = {name: Faulty(fault) for name, fault in FAULTS.items()}
    models |= {"half precision": Faulty(np.float16), "sound": GaussianNB()}
    failures = nofluke.compare(models, X, Y, scoring=scoring, cv=CV, n_jobs=1).failures
    assert sorted(failures) == sorted(FAULTS) and all(name in failures[name] for name in FAULTS)


def test_a_function_of_the_model_is_warned_of_faulty_probabilities():
    def likelihood(model, X, y):
        return model.predict_proba(X)[:, 1].mean()

    result = compare(Faulty(FAULTS["sums to 1.02"]), X, Y, scoring=likelihood)
    assert said(result, "m has faulty probabilities")


def test_labels_are_still_judged_and_the_probabilities_are_not():
    model = Faulty(lambda p: 2 * p)
    found = nofluke.diagnose(model, X, Y, scoring="accuracy", cv=CV, n_jobs=1)
    assert found.threshold is None and said(found, "probabilities are not used")


class ByHand:
    def __init__(self):
        self.label_ = None

    def fit(self, X, y):
        self.label_ = y[0]
        return self

    def predict(self, X):
        return np.full(len(X), self.label_)


@pytest.mark.parametrize(
    "make",
    [
        GaussianNB,
        ByHand,
        lambda: make_pipeline(StandardScaler(), GaussianNB()),
        lambda: LGBMClassifier(n_estimators=2, verbose=-1),
    ],
)
def test_a_fitted_model_is_said_to_be_refitted(make):
    results = (compare(make().fit(X, Y)), compare(make()))
    assert [said(result, "compare_predictions") for result in results] == [1, 0]


def test_a_stray_class_is_named_but_a_long_tail_is_not():
    def warnings(*extra):
        truth = ["cat", "dog"] * 30 + [*extra]
        guess = ["cat", "dog"] * 30 + ["dog"] * len(extra)
        return nofluke.compare_predictions({"a": guess, "b": guess[::-1]}, truth)

    assert said(warnings("**dog**", "dgo"), "'**dog**', 'dgo' in only 2 rows")
    assert not said(warnings(*["fox"] * 6, "owl", "owl"), "slip")
