"""Every entry point treats the same input in the same way."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import StackingClassifier
from sklearn.feature_selection import RFECV, SequentialFeatureSelector
from sklearn.linear_model import Ridge, RidgeClassifier, RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nofluke
from nofluke import InputError

pytestmark = pytest.mark.filterwarnings("ignore::nofluke.NoflukeWarning")

ROWS = 120
RNG = np.random.default_rng(0)
X = RNG.normal(size=(ROWS, 3))
Y = X[:, 0] + RNG.normal(size=ROWS)
GROUPS = np.arange(ROWS) // 4


def intercepts(model):
    name = next(name for name in model.get_params() if name.endswith("fit_intercept"))
    return {"parameter": name, "values": [True, False]}


def last_column(X):
    return [X.columns[-1] if hasattr(X, "columns") else 2]


FITTING = {
    "compare": lambda m, X, y, **o: nofluke.compare({"a": m, "b": Ridge(99)}, X, y, **o),
    "ablate": lambda m, X, y, **o: nofluke.ablate(m, X, y, without=last_column(X), **o),
    "select": lambda m, X, y, **o: nofluke.select(m, X, y, k=2, **o),
    "diagnose": nofluke.diagnose,
    "learning_curve": nofluke.learning_curve,
    "validation_curve": lambda m, X, y, **o: nofluke.validation_curve(
        m, X, y, **intercepts(m), **o
    ),
}


@pytest.fixture(params=FITTING)
def analyse(request):
    def call(model=None, X=X, y=Y, **options):
        options = {"cv": 3, "repeats": 1, "n_jobs": 1} | options
        result = FITTING[request.param](model or Ridge(), X, y, **options)
        assert not getattr(result, "failures", None)
        return result

    return call


def scores(result):
    return [one.score for one in getattr(result, "models", None) or result.points]


def said(result, words):
    return sum(words in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"y": Y[:-1]}, "X has 120 rows but y has 119"),
        ({"y": None}, "y is None"),
        ({"y": np.ones(ROWS)}, "only one value"),
        ({"y": np.c_[Y, Y]}, "one value a row"),
        ({"X": X[:5], "y": Y[:5]}, "Too few rows"),
        ({"X": "table.csv"}, "X must be an array"),
        ({"groups": GROUPS[1:]}, "groups has 119"),
        ({"groups": GROUPS % 2}, "Too few groups"),
        ({"time": ["3/1/2024"] * ROWS}, "dates or numbers"),
        ({"gap": 2}, "Pass time"),
        ({"scoring": "acuracy"}, "Did you mean 'accuracy'"),
        ({"scoring": "accuracy"}, "does not score regression"),
        ({"pos_label": 1}, "no meaning in regression"),
        ({"cv": 1}, "at least 2 folds"),
        ({"repeats": 0}, "repeats must be a whole number"),
        ({"alpha": 5}, "alpha must be between"),
        ({"margin": -1}, "margin must be a positive"),
        ({"random_state": 0.5}, "random_state must be a whole number"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_bad_input_gets_one_message(analyse, change, words):
    with pytest.raises(InputError, match=words):
        analyse(**change)


def test_a_clean_table_gets_no_warning(analyse):
    assert analyse().warnings == ()


def test_a_leak_is_warned_of_once(analyse):
    with pytest.warns(nofluke.NoflukeWarning, match="gives the target away: 'x3'"):
        assert said(analyse(X=np.c_[X, Y]), "gives the target away") == 1


def test_incomplete_rows_are_left_out_and_counted(analyse):
    result = analyse(y=np.r_[np.nan, Y[1:]], groups=np.r_[GROUPS[:-2], np.nan, np.nan])
    assert said(result, "3 of 120 rows: 1 lack a target, 2 lack a group") == 1
    assert scores(result) == scores(analyse(X=X[1:-2], y=Y[1:-2], groups=GROUPS[1:-2]))


class Auditor(RegressorMixin, BaseEstimator):
    """Fails if `is_leak` holds of the first column's training and test values."""

    def __init__(self, is_leak, fit_intercept=True):
        self.is_leak = is_leak
        self.fit_intercept = fit_intercept

    def fit(self, X, y):
        self.seen_, self.mean_ = X[:, 0], y.mean()
        return self

    def predict(self, X):
        is_training = set(X[:, 0]) == set(self.seen_)
        assert is_training or not self.is_leak(self.seen_, X[:, 0])
        return np.full(len(X), self.mean_)


def test_groups_stay_whole(analyse):
    model = Auditor(lambda seen, new: np.isin(new, seen).any())
    data = {"X": np.c_[GROUPS, X[:, :2]], "y": Y + GROUPS}
    analyse(model, **data, groups=GROUPS)
    with pytest.raises((InputError, AssertionError)):
        analyse(model, **data)


def test_models_train_on_the_past_with_a_gap(analyse):
    time = RNG.permutation(ROWS)
    model = Auditor(lambda seen, new: new.min() - seen.max() <= 2)
    data = {"X": np.c_[time, X[:, :2]], "y": Y + time, "time": time}
    assert said(analyse(model, **data, gap=2), "In time order") == 1
    with pytest.raises((InputError, AssertionError)):
        analyse(model, **data)


@pytest.mark.parametrize(
    ("options", "metric"),
    [
        ({}, "r2"),
        ({"time": np.arange(ROWS)}, "neg_root_mean_squared_error"),
        ({"cv": TimeSeriesSplit(4)}, "neg_root_mean_squared_error"),
        ({"cv": list(TimeSeriesSplit(4).split(X))}, "neg_root_mean_squared_error"),
    ],
)
def test_one_metric_is_chosen(analyse, options, metric):
    assert analyse(**options).scoring == metric


INNER = GroupKFold(2)
SEARCH = GridSearchCV(Ridge(), {"alpha": [1, 10]}, cv=INNER)
ELIMINATING = make_pipeline(RFECV(Ridge(), cv=INNER), Ridge())
WITH_INNER_FOLDS = {
    "search": make_pipeline(StandardScaler(), SEARCH),
    "own folds": RidgeCV(cv=INNER),
    "leading step": ELIMINATING,
    "routed leading step": make_pipeline(SequentialFeatureSelector(Ridge(), cv=INNER), Ridge()),
    "search of a pipeline": GridSearchCV(ELIMINATING, {"ridge__alpha": [1]}, cv=INNER),
}


@pytest.mark.parametrize("model", WITH_INNER_FOLDS.values(), ids=WITH_INNER_FOLDS)
def test_groups_reach_inner_folds(analyse, model):
    """GroupKFold fails without them."""
    assert np.isfinite(scores(analyse(model, groups=GROUPS, cv=2))).all()


def thresholded(**options):
    return nofluke.ThresholdClassifier(GaussianNB(), **options)


@pytest.mark.parametrize(
    "model",
    [
        StackingClassifier([("tuned", thresholded(cv=2))], cv=2),
        StackingClassifier([("fixed", thresholded(threshold=0.4))], cv=2),
        thresholded(cv=StratifiedKFold(2, shuffle=True, random_state=0)),
        GridSearchCV(thresholded(cv=2), {"beta": [1]}, cv=INNER),
        GridSearchCV(thresholded(cv=INNER), {"beta": [1]}, cv=INNER),
        nofluke.ThresholdClassifier(RFECV(RidgeClassifier(), cv=INNER), threshold=0.0),
    ],
)
def test_a_threshold_takes_groups_only_where_it_can_use_them(model):
    models = {"a": model, "b": GaussianNB()}
    assert not nofluke.compare(models, X, Y > 0, groups=GROUPS, cv=2, repeats=1, n_jobs=1).failures


class Stranger(GaussianNB):
    """Fails when it is asked about a group, in the first column, that it was trained on."""

    def fit(self, X, y):
        self.seen_ = X[:, 0]
        return super().fit(X, y)

    def predict_proba(self, X):
        assert not np.isin(X[:, 0], self.seen_).any()
        return super().predict_proba(X)


def test_a_threshold_is_tuned_on_whole_groups():
    models = {"a": nofluke.ThresholdClassifier(Stranger(), cv=2), "b": GaussianNB()}
    options = {"groups": GROUPS, "cv": 2, "repeats": 1, "n_jobs": 1}
    assert not nofluke.compare(models, np.c_[GROUPS, X], Y > 0, **options).failures
    with pytest.raises(InputError, match="AssertionError"):
        models["a"].fit(np.c_[GROUPS, X], Y > 0)


def test_group_ids_may_mix_numbers_and_words(analyse):
    mixed = np.array([f"A{g:02}" if g >= 10 else g for g in GROUPS.tolist()], dtype=object)
    assert scores(analyse(groups=mixed)) == scores(analyse(groups=GROUPS))


class Positional(Ridge):
    def fit(self, X, y):
        return super().fit(np.asarray(X), y)

    def predict(self, X):
        return super().predict(np.asarray(X))


def test_pandas_columns_may_share_a_name(tmp_path):
    frame, models = pd.DataFrame(X, columns=list("aab")), {"a": Positional(), "b": Positional(99)}
    found, plain = (
        nofluke.compare(models, data, Y, n_jobs=1, store=tmp_path) for data in (frame, X)
    )
    assert scores(found) == pytest.approx(scores(plain))


def test_groups_reach_the_fit_for_a_test_set():
    held_out = {"X_test": X[:30] + 0.1, "y_test": Y[:30], "cv": 2, "repeats": 1, "n_jobs": 1}
    result = nofluke.ablate(SEARCH, X, Y, without=[1], groups=GROUPS, **held_out)
    by_hand = SEARCH.fit(X, Y, groups=GROUPS).score(X[:30] + 0.1, Y[:30])
    assert result.models[0].test_score == pytest.approx(by_hand)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_gives_the_numbers_of_an_array(analyse, library):
    frame = library.DataFrame(dict(zip("abc", X.T, strict=True)))
    result = analyse(X=frame, y=library.Series(Y), groups=library.Series(GROUPS))
    assert scores(result) == pytest.approx(scores(analyse(groups=GROUPS)))


def test_pandas_rows_in_another_order_are_called_out(analyse):
    result = analyse(X=pd.DataFrame(X), y=pd.Series(Y)[::-1])
    assert said(result, "same index in a different order") == 1


@pytest.mark.parametrize("in_time", [False, True])
def test_numpy_numbers_serve_as_options(analyse, in_time):
    whole = {"cv": 3, "random_state": 1, "n_jobs": 1} | ({"gap": 1} if in_time else {})
    rest = {"repeats": None, "time": np.arange(ROWS) if in_time else None}
    plain = analyse(**whole, **rest)
    result = analyse(**{k: np.int64(v) for k, v in whole.items()}, **rest, alpha=np.float32(0.05))
    assert scores(result) == scores(plain) and json.dumps(result.to_dict())


def test_the_fits_of_a_diagnosis_serve_every_analysis(analyse, tmp_path):
    nofluke.diagnose(Ridge(), X, Y, cv=3, repeats=1, n_jobs=1, store=tmp_path)
    result = analyse(store=tmp_path)
    assert result.fits.reused >= 3 and scores(result) == scores(analyse())


def test_every_analysis_leaves_its_fits_for_a_comparison(analyse, tmp_path):
    analyse(store=tmp_path)
    models = {"a": Ridge(), "b": Ridge(7)}
    result = nofluke.compare(models, X, Y, cv=3, repeats=1, n_jobs=1, store=tmp_path)
    assert (result.fits.run, result.fits.reused) == (3, 3)


@pytest.mark.parametrize("name", ["compare", "ablate", "select"])
def test_a_loose_test_is_warned_of(name):
    options = {"n_jobs": 1, "repeats": np.int64(5)}
    assert said(FITTING[name](Ridge(), X, Y, test="resampled-t", **options), "overstates") == 1
    halves = FITTING[name](Ridge(), X, Y, test="5x2cv-t", cv=np.int64(2), n_jobs=1)
    assert said(halves, "first fold alone") == 1


# The entry points that are given predictions, each with one column of probabilities.
GIVEN = {
    "compare_predictions": lambda y, p, **o: nofluke.compare_predictions(
        {"scores": p, "again": p}, y, scoring="roc_auc", **o
    ),
    "assess": lambda y, p, **o: nofluke.assess(y, labels_from(y, p), scores=p, **o),
    "find_mistakes": lambda y, p, **o: nofluke.find_mistakes(
        np.zeros((len(y), 1)), y, labels_from(y, p), scores=p, **o
    ),
    "tune_threshold": nofluke.tune_threshold,
}


def labels_from(y, chance):
    high = np.asarray(chance, dtype=float) > 0.5
    return (high if len(y) != len(high) or np.mean(high == np.asarray(y)) > 0.5 else ~high).astype(
        int
    )


def draw(share_of_ones):
    rng = np.random.default_rng(1)
    y = (rng.random(400) < share_of_ones).astype(int)
    return y, 1 / (1 + np.exp(1 - 2 * y - rng.normal(size=400)))


@pytest.mark.parametrize("share_of_ones", [0.3, 0.7])
@pytest.mark.parametrize("scored", [0, 1])
@pytest.mark.parametrize("named", [False, True])
def test_a_column_of_probabilities_has_one_meaning(share_of_ones, scored, named):
    y, chance = draw(share_of_ones)
    column, options = chance if scored else 1 - chance, {"pos_label": scored} if named else {}
    results = {name: call(y, column, **options) for name, call in GIVEN.items()}
    compared, assessed = results["compare_predictions"].models[0], results["assess"]
    assert compared.score == pytest.approx(roc_auc_score(y, chance))
    assert (assessed.metrics["roc_auc"].score, assessed.metrics["roc_auc"].ci) == (
        compared.score,
        compared.ci,
    )
    assert min(mistake.severity for mistake in results["find_mistakes"].worst) > 0
    choice = results["tune_threshold"]
    assert choice.positive == scored
    assert np.mean((column >= choice.threshold) == (y == scored)) > 0.8


@pytest.mark.parametrize("call", GIVEN.values(), ids=GIVEN)
def test_given_predictions_are_read_alike(call):
    y, chance = draw(0.3)
    assert call(pl.Series(y), pd.Series(chance)).warnings == ()
    result = call(y, np.r_[np.nan, chance[1:]], groups=np.r_[np.arange(399) // 3, np.nan])
    assert result.rows == 398 and said(result, "1 lack a group, 1 lack a prediction") == 1
    assert said(call(pd.Series(y), pd.Series(chance, index=range(399, -1, -1))), "same index")
    with pytest.raises(InputError, match=r"y has 400 rows but .* has 399"):
        call(y, chance[1:])
    with pytest.raises(InputError, match="infinite"):
        call(y, np.r_[np.inf, chance[1:]])


@pytest.mark.parametrize("library", [pd, pl])
def test_slices_and_thresholds_read_frames_and_groups_like_the_rest(library):
    frame = library.DataFrame(dict(zip(["x0", "x1", "x2"], X.T, strict=True)))
    calls = [
        lambda X, y, **o: nofluke.find_slices(X, y, **o).to_dict(),
        lambda X, y, **o: thresholded(cv=np.int64(3)).fit(X, y, **o).threshold_,
    ]
    y = (Y > 0).astype(int)
    for call in calls:
        assert call(frame, library.Series(y), groups=library.Series(GROUPS)) == call(
            X, y, groups=GROUPS
        )
        with pytest.raises(InputError, match="groups has 119"):
            call(X, y, groups=GROUPS[1:])
