import pickle
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import make_scorer
from sklearn.naive_bayes import GaussianNB

import nofluke
from nofluke.thread_warnings import caught_warnings

X, Y = make_classification(80, 4, random_state=0)
PATIENCE = 120


class Warns(GaussianNB):
    def fit(self, X, y):
        warnings.warn("from the model", stacklevel=1)
        return super().fit(X, y)


def compare(model, **options):
    models = {"m": model, "other": GaussianNB(var_smoothing=0.5)}
    return nofluke.compare(models, X, Y, cv=2, repeats=1, n_jobs=1, **options)


@pytest.mark.parametrize("stage", ["fit", "score"])
def test_a_call_takes_no_warning_from_another_thread(stage):
    reached, warned = threading.Event(), threading.Event()

    def pause_at(now):
        if now == stage:
            reached.set()
            assert warned.wait(PATIENCE)

    class Pauses(Warns):
        def fit(self, X, y):
            pause_at("fit")
            return super().fit(X, y)

    def accuracy(truth, predicted):
        pause_at("score")
        return (truth == predicted).mean()

    with (
        warnings.catch_warnings(record=True, action="always") as shown,
        ThreadPoolExecutor() as pool,
    ):
        call = pool.submit(compare, Pauses(), scoring=make_scorer(accuracy))
        assert reached.wait(PATIENCE)
        warnings.warn("from the caller", stacklevel=1)
        warned.set()
        result = call.result(PATIENCE)
    assert [str(one.message) for one in shown] == ["from the caller", *result.warnings]
    assert "m warned in 2 of 2 fits: UserWarning: from the model" in result.warnings
    assert not any("caller" in text for text in result.warnings)


def test_catchers_that_end_out_of_order_leave_warnings_working():
    entered, may_leave = threading.Event(), threading.Event()

    def catch():
        with caught_warnings():
            entered.set()
            may_leave.wait(PATIENCE)

    with pytest.warns(UserWarning, match="afterwards"), ThreadPoolExecutor() as pool:
        with caught_warnings():
            other = pool.submit(catch)
            assert entered.wait(PATIENCE)
        may_leave.set()
        other.result(PATIENCE)
        warnings.warn("afterwards", stacklevel=1)


def test_the_callers_filters_hold_outside_a_catcher_and_for_other_categories():
    with warnings.catch_warnings(action="error"):
        with caught_warnings(UserWarning) as caught:
            warnings.warn("caught", stacklevel=1)
            with pytest.raises(RuntimeWarning):
                warnings.warn("raised", RuntimeWarning, stacklevel=1)
            warnings.simplefilter("ignore")
        with pytest.raises(UserWarning):
            warnings.warn("raised", stacklevel=1)
    assert list(map(str, caught)) == ["caught"]


def test_the_filter_can_be_sent_to_a_process_without_nofluke():
    with caught_warnings():
        sent = pickle.dumps(warnings.filters[0])
    assert b"nofluke" not in sent and not issubclass(UserWarning, pickle.loads(sent)[2])
