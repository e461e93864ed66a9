from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.metrics import r2_score, roc_auc_score
from threadpoolctl import threadpool_limits

from nofluke import InputError
from nofluke.fitting.models import ready_copy
from nofluke.presets import Preparation, build_models, preparation
from nofluke.presets.catalogue import ONLY_FOR_CLASSES, PRESETS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(autouse=True)
def _one_thread():
    with threadpool_limits(1):
        yield


def fitted(spec, X, y, **options):
    (model,) = build_models(spec, X, y, **options).models.values()
    return ready_copy(model, 0).fit(X, y)


@pytest.mark.parametrize("name", PRESETS)
def test_classifiers_learn_a_raw_table(raw, name):
    X, amount = raw
    y = np.where(amount > np.median(amount), "high", "low")
    chances = fitted(name, X[:400], y[:400]).predict_proba(X[400:])
    assert roc_auc_score(y[400:] == "high", chances[:, 0]) > 0.8


@pytest.mark.parametrize("name", [name for name in PRESETS if name not in ONLY_FOR_CLASSES])
def test_regressors_learn_whatever_the_targets_scale(raw, name):
    X, y = raw[0], 1e6 + 1e4 * raw[1]
    assert r2_score(y[400:], fitted(name, X[:400], y[:400]).predict(X[400:])) > 0.45


@pytest.mark.parametrize("name", ["linear", "naive-bayes", "tree", "knn"])
def test_any_one_column_will_do(raw, name):
    X, y = raw[0], raw[1] > 2
    (model,) = build_models(name, X, y).models.values()
    for column in X.columns:
        part = X.select(column)
        assert np.isfinite(clone(model).fit(part[:100], y[:100]).predict_proba(part[100:101])).all()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("rows", [8, 200])
def test_a_class_of_one_row(raw, name, rows):
    X, y = raw[0].drop("review")[:rows], np.r_[2, np.arange(rows - 1) % 2]
    assert fitted(name, X, y, scoring="accuracy").predict_proba(X).shape == (rows, 3)


def test_no_row_is_encoded_with_its_own_target():
    rng = np.random.default_rng(0)
    words = [
        " ".join(f"w{chr(97 + a)}{chr(97 + b)}" for a, b in rng.integers(0, 26, (6, 2)))
        for _ in range(600)
    ]
    X = pl.DataFrame({"pair": [f"k{row // 2}" for row in range(600)], "text": words})
    y = rng.integers(0, 2, 600)
    features = Preparation("trees", classify=True, random_state=0).fit_transform(X, y)
    assert max(abs(roc_auc_score(y, column) - 0.5) for column in features.T) < 0.1


def test_a_linear_model_carries_a_trend_forward_but_not_a_season_seen_once():
    days = np.arange(260)
    X = pl.DataFrame({"day": [date(2024, 1, 1) + timedelta(int(day)) for day in days]})
    y = 0.1 * days + 3 * (days % 7 == 5) + np.random.default_rng(0).normal(0, 0.3, len(days))
    model = fitted("linear", X[:200], y[:200], time=X["day"])
    assert r2_score(y[200:], model.predict(X[200:])) > 0.9
    assert not any("month" in name for name in model[0].get_feature_names_out())


def test_boosting_finds_its_rounds_unless_it_is_told():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 3))
    on_noise = fitted("boosting", X, rng.normal(size=500))[-1]
    assert on_noise.n_iter_ < 40 < fitted("boosting", X, X[:, 0] * X[:, 1])[-1].n_iter_
    assert on_noise.get_params()["max_iter"] == 500
    assert fitted("boosting:max_iter=7", X, X[:, 0])[-1].n_iter_ == 7


def test_the_preparation_alone_names_its_features(raw):
    prepare = preparation()
    features = prepare.fit_transform(raw[0])
    names = prepare.get_feature_names_out().tolist()
    assert features.shape[1] == len(names) == len(prepare.sources_)
    assert {"size", "size is missing", "shop=s1", "day weekday=6", "review: 美 味"} <= set(names)
    assert "id" not in prepare.sources_
    np.testing.assert_allclose(features.toarray(), prepare.transform(raw[0]).toarray(), atol=1e-12)
    with pytest.raises(InputError, match="lack the columns 'shop'"):
        prepare.transform(raw[0].drop("shop"))


def test_the_default_set(raw):
    X, y = raw
    built = build_models(None, X, y)
    assert list(built.models) == ["linear", "tree", "forest", "boosting"]
    assert "naive-bayes" in build_models((), X, y > 2).models
    assert all(model[0].random_state is None for model in built.models.values())


def test_the_metric_settles_the_task():
    X, y = np.arange(60.0)[:, None], np.arange(60) % 3
    assert hasattr(build_models("tree", X, y).models["tree"], "predict_proba")
    assert not hasattr(build_models("tree", X, y, scoring="r2").models["tree"], "predict_proba")


def test_a_preset_that_cannot_scale_is_left_out():
    X, y = np.zeros((30_000, 1)), np.arange(30_000) % 2
    built = build_models("linear,svm,svm:C=2", X, y)
    assert list(built.models) == ["linear", "svm:C=2"]
    assert "Left out svm" in built.notes[0]
    with pytest.raises(InputError, match="too slow"):
        build_models("svm", X, y)


def test_settings(raw):
    specs = [
        "linear:C=0.1, class_weight=balanced,mlp:hidden_layer_sizes=(8,4):shuffle=false",
        "Tree",
    ]
    models = build_models(specs, raw[0], raw[1] > 2).models
    linear, mlp, _ = (model[-1] for model in models.values())
    assert next(iter(models)) == "linear:C=0.1,class_weight=balanced"
    assert linear.class_weight == "balanced"
    assert (mlp.hidden_layer_sizes, mlp.shuffle) == ((8, 4), False)


@pytest.mark.filterwarnings("error:.*'C' was deprecated")
@pytest.mark.parametrize(
    ("settings", "C", "l1_ratio"),
    [
        ("C=0.1", 0.1, 0),
        ("C=inf", np.inf, 0),
        ("penalty=none", np.inf, 0),
        ("penalty=l2,C=3", 3, 0),
        ("penalty=l1,C=0.1", 0.1, 1),
        ("l1_ratio=1,C=0.1", 0.1, 1),
        ("penalty=elasticnet,l1_ratio=0.5,C=0.1", 0.1, 0.5),
    ],
)
def test_a_penalty_means_the_same_on_every_scikit_learn(settings, C, l1_ratio):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    y = X.sum(axis=1) + rng.normal(size=200) > 0
    model = fitted(f"linear:{settings},tol=1e-9", X, y)
    # At the optimum, the gradient of the log loss balances that of the penalty.
    gradient = model[0].transform(X).T @ (model.predict_proba(X)[:, 1] - y)
    weights = model[-1].coef_[0]
    penalty = (l1_ratio * np.sign(weights) + (1 - l1_ratio) * weights) / C
    np.testing.assert_allclose(gradient, -penalty, atol=1e-3)


@pytest.mark.parametrize("setting", ["C=0", "C=much", "penalty=l3", "C=1,alpha=2"])
def test_a_bad_penalty_is_refused(raw, setting):
    with pytest.raises(InputError, match=setting.partition("=")[0]):
        build_models(f"linear:{setting}", raw[0], raw[1] > 2)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("forrest", "Did you mean 'forest'"),
        ("linear:alpa=1", "Did you mean 'alpha'"),
        ("linear:alpha=-1", "must be a float"),
        ("linear:alpha", "name=value"),
        ("linear:alpha=1,alpha=2", "name the model twice"),
        ("alpha=1", "needs a model"),
        ("mlp:hidden_layer_sizes=(8,4", "brackets"),
        ("linear,linear", "named twice"),
        ("lda", "--categorical"),
    ],
)
def test_refusals(raw, spec, cause):
    with pytest.raises(InputError, match=cause):
        build_models(spec, *raw)
