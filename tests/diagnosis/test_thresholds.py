import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn import metrics
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from nofluke import InputError, NoflukeWarning, ThresholdClassifier, compare, tune_threshold


def draw(seed, positives=60, rows=600, gap=2.0):
    y = (np.arange(rows) < positives).astype(int)
    return y, np.random.default_rng(seed).normal(size=rows) + gap * y


def recall_if(allowed):
    return lambda y, said: metrics.recall_score(y, said) if allowed(y, said) else -1


GOALS = [
    ({}, metrics.f1_score),
    ({"beta": 2}, lambda y, said: metrics.fbeta_score(y, said, beta=2)),
    ({"scoring": "mcc"}, metrics.matthews_corrcoef),
    ({"scoring": "balanced_accuracy"}, metrics.balanced_accuracy_score),
    ({"costs": (1, 7)}, lambda y, said: -np.mean(np.where(y, 7 * ~said, said))),
    ({"max_fpr": 0.05}, recall_if(lambda y, said: said[y == 0].mean() <= 0.05)),
    ({"min_precision": 0.7}, recall_if(lambda y, said: y[said].mean() >= 0.7)),
]


@pytest.mark.parametrize(("options", "reference"), GOALS)
@pytest.mark.parametrize("seed", range(2))
def test_the_sweep_matches_trying_every_tied_score(options, reference, seed):
    y, scores = draw(seed)
    scores = np.round(3 * scores)
    best = max(reference(y, scores >= value) for value in np.unique(scores))
    choice = tune_threshold(y, scores, **options)
    assert choice.apparent_score == pytest.approx(best)
    assert reference(y, scores >= choice.threshold) == pytest.approx(best)


def test_neighbouring_floats_are_parted():
    y = np.arange(40) < 12
    scores = np.where(y, np.nextafter(1.0, 2), 1.0)
    assert ((scores >= tune_threshold(y, scores).threshold) == y).all()


def test_the_promise_is_honest_and_the_apparent_score_is_not():
    found = []
    for seed in range(150):
        choice = tune_threshold(*draw(seed, 20, 1000, 2.0), random_state=seed)
        hits = 20 * norm.sf(choice.threshold - 2)
        true = 2 * hits / (hits + 20 + 980 * norm.sf(choice.threshold))
        covered = choice.ci[0] <= true <= choice.ci[1]
        found.append((choice.score - true, choice.apparent_score - true, covered))
    promised, apparent, covered = np.mean(found, axis=0)
    assert abs(promised) < 0.03 < 0.05 < apparent
    assert covered > 0.9


def test_a_cautious_limit_holds_on_new_rows():
    def broken(cautious):
        choices = (
            tune_threshold(*draw(seed, 300, 1300), max_fpr=0.02, cautious=cautious)
            for seed in range(60)
        )
        return np.mean([norm.sf(choice.threshold) > 0.02 for choice in choices])

    assert broken(True) <= 0.1 < 0.3 < broken(False)


def test_limits_that_the_data_cannot_support_are_named():
    with pytest.warns(NoflukeWarning, match="540 negative rows cannot show.*2,995"):
        assert not tune_threshold(*draw(0, gap=4), max_fpr=0.001).supported
    y, scores = draw(0, gap=1)
    choice = tune_threshold(y, scores > 0, min_precision=0.9)
    assert not choice.supported and "No threshold reaches" in choice.warnings[0]
    assert tune_threshold(*draw(0), max_fpr=0.05).supported


def test_the_positive_class_is_the_rarer_and_reversed_scores_are_noticed():
    y, scores = draw(0)
    labels, chance = np.array(["well", "ill"])[y], norm.cdf(scores)
    choice = tune_threshold(labels, chance)
    assert choice.positive == "ill" and not choice.warnings
    assert tune_threshold(labels, np.c_[chance, 1 - chance]).threshold == choice.threshold
    assert "pos_label" in tune_threshold(labels, 1 - chance).warnings[0]


def test_copies_within_groups_do_not_narrow_the_interval():
    y, scores = draw(1, 30, 200)
    copies = np.repeat(np.arange(200), 10)
    plain, naive = tune_threshold(y, scores), tune_threshold(y[copies], scores[copies])
    grouped = tune_threshold(y[copies], scores[copies], groups=copies)
    assert np.ptp(grouped.ci) > 0.85 * np.ptp(plain.ci) > 2 * np.ptp(naive.ci)


def test_in_time_order_a_drift_lowers_the_promise():
    rng, time = np.random.default_rng(0), np.arange(3000)
    y = rng.random(3000) < 0.2
    scores = rng.normal(size=3000) + 3 * y + time / 700
    assert tune_threshold(y, scores, time=time).score < tune_threshold(y, scores).score - 0.02


def test_no_held_out_rows_give_no_promise():
    y, scores = draw(0)
    choice = tune_threshold(y, scores, time=np.arange(600))
    assert json.loads(json.dumps(choice.to_dict(), allow_nan=False))["score"] is None
    assert "unknown" in choice.warnings[0] and "too few rows" in repr(choice)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scoring": "f1", "max_fpr": 0.1}, "one goal"),
        ({"scoring": "auc"}, "threshold scoring"),
        ({"costs": (1, -1)}, "two positive"),
        ({"beta": 0}, "positive number"),
        ({"min_precision": 90}, "between 0 and 1"),
        ({"cautious": True}, "needs a limit"),
        ({"scores": [0.5] * 5}, "600 rows but .scores. has 5"),
        ({"scores": [np.nan] * 600}, "600 lack a prediction"),
        ({"y": np.arange(600) % 3}, "two classes"),
        ({"groups": [1, 2]}, "groups has 2"),
        ({"gap": 2}, "time order"),
    ],
)
def test_bad_input(change, message):
    y, scores = draw(0)
    with pytest.raises(InputError, match=message):
        tune_threshold(**{"y": y, "scores": scores, **change})


@pytest.fixture
def skewed():
    y, scores = draw(0, gap=1.5)
    return scores[:, None], np.array(["well", "ill"])[y]


@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
def test_the_classifier_applies_the_threshold_to_the_same_scores(skewed, method):
    X, y = skewed
    model = LogisticRegression().fit(X, y)
    output = getattr(model, method)(X)
    scores = output[:, 0] if output.ndim == 2 else -output
    choice = tune_threshold(y, scores)
    ready = choice.classifier(model)
    for classifier in (ready, clone(ready).fit(X, y), pickle.loads(pickle.dumps(ready))):
        assert ((classifier.predict(X) == "ill") == (scores >= choice.threshold)).all()


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()])
def test_a_tuning_classifier_beats_the_default_threshold(skewed, model):
    tuned = ThresholdClassifier(model, scoring="balanced_accuracy")
    plain, better = (
        cross_val_score(one, *skewed, scoring="balanced_accuracy").mean() for one in (model, tuned)
    )
    assert better > plain + 0.08
    assert tuned.fit(*skewed).choice_.threshold == tuned.threshold_
    assert not hasattr(model, "classes_")


def test_the_classifier_refuses_misuse(skewed):
    with pytest.raises(NotFittedError):
        ThresholdClassifier(LogisticRegression(), threshold=0.3).predict(skewed[0])
    with pytest.raises(InputError, match="not both"):
        ThresholdClassifier(LogisticRegression(), threshold=0.3, beta=2).fit(*skewed)
    with pytest.raises(InputError, match="no predict_proba"):
        ThresholdClassifier(LinearSVC(), response_method="predict_proba").fit(*skewed)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("threshold", [0.5, None])
def test_the_classifier_passes_scikit_learns_checks(threshold):
    model = ThresholdClassifier(LogisticRegression(), threshold=threshold)
    outcomes = check_estimator(model, on_fail=None)
    failed = {one["check_name"] for one in outcomes if one["status"] == "failed"}
    # This check wants `predict` to cut at 0.5. scikit-learn's own tuned classifier is exempt too.
    assert len(outcomes) > 40 and failed == (set() if threshold else {"check_classifiers_train"})


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_the_classifier_honours_set_output(library):
    y, scores = draw(0)
    inner = make_pipeline(StandardScaler(), LogisticRegression())
    model = ThresholdClassifier(inner).set_output(transform=library)
    model = clone(model).fit(pd.DataFrame({"score": scores}), y)
    assert (
        list(model.feature_names_in_) == list(model.estimator_[-1].feature_names_in_) == ["score"]
    )


def test_groups_reach_the_classifiers_folds_and_its_models():
    y, scores = draw(0)
    search = GridSearchCV(LogisticRegression(), {"C": [1, 9]}, cv=GroupKFold(2))
    models = {name: ThresholdClassifier(search, cv=GroupKFold(2), beta=name) for name in (1, 2)}
    options = {"groups": np.arange(len(y)) // 3, "cv": 2, "repeats": 1, "n_jobs": 1}
    assert not compare(models, scores[:, None], y, **options).failures
