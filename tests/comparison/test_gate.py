"""Challengers against a champion, overall and in segments."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import f1_score, make_scorer, mean_absolute_error, r2_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from statsmodels.stats.multitest import multipletests

import nofluke
from nofluke import InputError
from nofluke.comparison.gating.gate import judge_gate
from nofluke.comparison.gating.segments import Segment
from nofluke.inference.verdicts import Rules, judge
from nofluke.stats.evidence import t_evidence

pytestmark = pytest.mark.filterwarnings("ignore::nofluke.NoflukeWarning")

RNG = np.random.default_rng(0)
REGION = np.repeat(["east", "north", "west"], [250, 100, 50])
X = np.c_[RNG.normal(size=(400, 2)), REGION == "west"]
Y = 2 * X[:, 0] + X[:, 1] + 0.3 * RNG.normal(size=400)


def pairs(difference, margin):
    return judge({("new", "main"): t_evidence(difference, 0.01, 1000)}, Rules(margin=margin))


@pytest.mark.parametrize(
    ("overall", "inside", "margin", "status", "reason"),
    [
        (0.05, 0.0, None, "pass", "better"),
        (0.015, 0.0, None, "undecided", "inconclusive"),
        (-0.05, 0.0, None, "fail", "worse"),
        (0.05, -0.03, None, "fail", "worse_in_segment"),
        (0.0, 0.0, 0.017, "pass", "within_margin"),
        (0.0, 0.0, 0.016, "undecided", "inconclusive"),
        (-0.03, 0.0, 0.05, "pass", "within_margin"),
        (-0.03, 0.0, 0.04, "fail", "worse"),
        (0.1, -0.03, 0.02, "pass", "better"),
        (0.1, -0.04, 0.02, "fail", "worse_in_segment"),
        (-0.01, -0.03, 0.02, "fail", "worse_in_segment"),
    ],
)
def test_the_rule(overall, inside, margin, status, reason):
    """The standard error is 0.01, so a one-sided bound lies 0.01646 from the difference."""
    segments = [Segment("west", 50, pairs(inside, margin))]
    gate = judge_gate("main", pairs(overall, margin), segments, margin)
    assert (gate.status, gate.challengers[0].reason) == (status, reason)


def outputs(rng, truth, **accuracies):
    return {
        k: np.where(rng.random(len(truth)) < a, truth, 1 - truth) for k, a in accuracies.items()
    }


def test_a_challenger_that_is_worse_by_the_margin_seldom_passes():
    rng, truth = np.random.default_rng(0), np.arange(1000) % 2

    def passes(accuracy):
        both = outputs(rng, truth, main=0.8, new=accuracy)
        return nofluke.compare_predictions(both, truth, champion="main", margin=0.04).gate.status

    assert np.mean([passes(0.76) == "pass" for _ in range(300)]) <= 0.06
    assert np.mean([passes(0.82) == "pass" for _ in range(50)]) >= 0.85


@pytest.mark.parametrize(
    ("scoring", "spread", "slips"),
    [("accuracy", 1.0, (0.01, 0.01)), ("balanced_accuracy", 0, (0, 0.02))],
)
def test_a_loss_on_few_rows_seldom_passes(scoring, spread, slips):
    """The challenger is the champion, but for slips that cost just the margin."""
    rng, truth, passed = np.random.default_rng(0), (np.arange(1000) < 100).astype(int), []
    for _ in range(200):
        given = {"main": truth, "new": truth ^ (rng.random(1000) < np.array(slips)[truth])}
        options = {"scoring": scoring, "sample_weight": rng.lognormal(0, spread, 1000)}
        result = nofluke.compare_predictions(
            given, truth, test="influence", champion="main", margin=0.01, **options
        )
        passed.append(result.gate.status == "pass")
    assert np.mean(passed) <= 0.06


def test_bounds_on_a_count_of_slips_are_those_of_poissons_score_test():
    low, _ = t_evidence(-4.0, 2.0, np.inf, step=1.0).bounds(0.05)
    assert (-low - 4) / np.sqrt(-low) == pytest.approx(stats.norm.isf(0.05))


def test_a_rare_class_does_not_excuse_a_clear_loss_or_blur_a_clear_win():
    rng, north = np.random.default_rng(0), np.arange(3000) < 300
    truth = np.where(north, np.arange(3000) < 4, rng.random(3000) < 0.2).astype(int)
    given = outputs(rng, truth, main=0.8, new=np.where(north, 0.2, 0.97))
    given["main"][:4] = given["new"][:4] = 1
    options = {"scoring": "balanced_accuracy", "test": "influence", "margin": 0.01}
    result = nofluke.compare_predictions(given, truth, champion="main", by=north, **options)
    assert result.gate.challengers[0].reason == "worse_in_segment"
    assert 0 < result.pairs[0].ci[0] < result.pairs[0].bounds[0]


def test_a_challenger_may_not_skip_rows():
    truth = np.arange(40) % 2
    gaps = np.where(np.arange(40) < 3, np.nan, truth)
    with pytest.raises(InputError, match="no prediction for 3 rows"):
        nofluke.compare_predictions({"main": truth, "new": gaps}, truth, champion="main")
    assert (
        nofluke.compare_predictions({"main": gaps, "new": gaps}, truth, champion="main").rows == 37
    )


def test_segments_of_predictions_are_mcnemars_tests_corrected_together():
    rng, truth, region = np.random.default_rng(0), np.arange(1200) % 2, np.repeat([3, 1, 2], 400)
    given = outputs(rng, truth, main=0.8, new=np.where(region == 2, 0.6, 0.97), other=0.8)
    result = nofluke.compare_predictions(given, truth, champion="main", by=region)
    assert [(s.name, s.rows) for s in result.segments] == [("1", 400), ("2", 400), ("3", 400)]
    found, expected = [p for s in result.segments for p in s.pairs], []
    for segment in result.segments:
        for pair in segment.pairs:
            own, main = ((given[n] == truth)[region == int(segment.name)] for n in (pair.a, "main"))
            assert pair.b == "main" and pair.difference == pytest.approx(own.mean() - main.mean())
            expected.append(stats.binomtest((own & ~main).sum(), (own != main).sum()).pvalue)
    assert [p.p_adjusted for p in found] == pytest.approx(multipletests(expected, method="holm")[1])
    assert result.pair("new", "main").verdict == "better" and result.gate.status == "fail"
    assert result.gate.challengers[0].segments == ("2",) and "the segment '2'" in result.answer


@pytest.mark.parametrize("scoring", ["roc_auc", "f1", make_scorer(f1_score)])
def test_a_segment_that_cannot_be_tested_is_named(scoring):
    rng = np.random.default_rng(0)
    y, by = np.r_[np.arange(100) % 2, np.zeros(21, int)], ["a"] * 100 + ["b"] * 20 + [None]
    given = {name: y + rng.normal(size=121) - 0.5 for name in ("main", "new")}
    options = {"scoring": scoring, "by": by, "champion": "main", "pos_label": 1}
    models = {"main": GaussianNB(), "new": LogisticRegression()}
    for result in (
        nofluke.compare_predictions(given, y, n_resamples=100, **options),
        nofluke.compare(models, np.c_[given["main"]], y, repeats=1, n_jobs=1, **options),
    ):
        assert [s.name for s in result.segments] == ["a", "b", "(missing)"]
        assert result.segments[0].pairs[0].p_value <= 1
        assert {s.pairs[0].verdict for s in result.segments[1:]} == {"inconclusive"}
        assert any("unseen in the segments" in w and "'(missing)'" in w for w in result.warnings)
        assert "(missing)" in repr(result) and "<svg" in result._repr_html_()


class Partial(RegressorMixin, BaseEstimator):
    """Uses the first `columns`, and is off by `shift` in the west."""

    def __init__(self, columns=2, shift=0.0):
        self.columns, self.shift = columns, shift

    def fit(self, X, y):
        self.model_ = LinearRegression().fit(X[:, : self.columns], y)
        return self

    def predict(self, X):
        return self.model_.predict(X[:, : self.columns]) + self.shift * X[:, 2]


MODELS = {"main": Partial(1), "new": Partial(2, shift=2.0)}


def compare(models=MODELS, **options):
    return nofluke.compare(models, X, Y, **{"n_jobs": 1, "scoring": "mae", **options})


@pytest.mark.parametrize(("scoring", "score"), [("mae", mean_absolute_error), ("r2", r2_score)])
def test_a_segments_difference_is_that_of_its_held_out_predictions(scoring, score):
    cv, sign = KFold(5, shuffle=True, random_state=0), -1 if scoring == "mae" else 1
    result = compare(cv=cv, scoring=scoring, by=REGION, champion="main")
    held_out = {name: cross_val_predict(model, X, Y, cv=cv) for name, model in MODELS.items()}
    for segment in result.segments:
        inside = segment.name == REGION
        new, main = (score(Y[inside], held_out[name][inside]) for name in ("new", "main"))
        assert segment.pair("new", "main").difference == pytest.approx(sign * (new - main))


def test_one_segment_of_all_the_rows_repeats_the_overall_test():
    result = compare(by=np.zeros(400), groups=np.arange(400) // 4)
    assert result.segments[0].pairs == result.pairs


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"groups": np.arange(400) // 5},
        {"time": RNG.permutation(400)},
        {"test": "5x2cv-f"},
        {"scoring": "neg_median_absolute_error"},
    ],
)
def test_a_win_overall_and_a_loss_in_one_region_fail_the_gate(options):
    result = compare(by=pd.Series(REGION, name="region"), champion="main", margin=0.05, **options)
    assert result.pair("new", "main").verdict == "better" and result.best == "new"
    assert (result.gate.status, result.recommended) == ("fail", "main")
    assert "in the segment 'west'" in result.answer and "By region" in repr(result)


def test_without_a_champion_the_answer_still_names_the_segment():
    result = compare(by=REGION)
    assert result.gate is None and result.recommended == "new"
    assert result.answer.endswith("But new is worse than main in the segment 'west'.")


def test_only_pairs_with_the_champion_are_tested_and_the_worst_gives_the_status():
    models = {"good": Partial(), "main": Partial(1), "poor": DummyRegressor()}
    result = compare(models, champion="main")
    assert [(pair.a, pair.b) for pair in result.pairs] == [("good", "main"), ("poor", "main")]
    assert max(p.p_adjusted / p.p_value for p in result.pairs) == pytest.approx(2)
    assert [one.status for one in result.gate.challengers] == ["pass", "fail"]
    assert (result.gate.status, result.recommended, result.contenders) == (
        "fail",
        "good",
        ("good",),
    )
    assert [(pair.a, pair.b) for pair in result.stability(3).pairs][1] == ("poor", "main")
    with pytest.raises(InputError, match="only the pairs with 'main'"):
        result.pair("good", "poor")


def test_a_pass_names_a_segment_that_is_worse():
    loss = compare(by=REGION, champion="main").segments[2].pairs[0].difference
    result = compare(by=REGION, champion="main", margin=-loss)
    assert result.gate.status == "pass" and "worse in the segment 'west'" in result.answer


def test_challengers_that_are_far_apart_are_told_apart_through_the_champion():
    models = {"main": DummyRegressor(), "fair": Partial(1), "good": Partial(2)}
    result = compare(models, champion="main", prefer=["fair"], scoring="r2")
    assert result.recommended == "good" and result.answer.startswith("The gate passes: good is")


def test_a_challenger_that_is_the_champion_again_is_called_out():
    result = compare({"main": Ridge(), "new": Ridge()}, champion="main", margin=0.1)
    assert "No change was tested in new" in result.answer


def test_a_segment_counts_only_the_rows_that_were_tested():
    result = compare(by=np.arange(400) // 100, time=np.arange(400))
    assert [segment.rows for segment in result.segments] == [0, 40, 100, 100]


def test_the_champion_stays_until_a_challenger_passes():
    result = compare({"main": Ridge(3), "new": Ridge(0.1)}, champion="main")
    assert (result.best, result.gate.status, result.recommended) == ("new", "undecided", "main")
    assert result.rescore(margin=0.1).recommended == "new"
    assert "give a margin" in result.advice and result.worst_case_loss == result.pairs[0].bounds[1]
    assert "80% chance of a pass" in result.rescore(margin=1e-6).advice


def test_a_crash_or_a_broken_limit_fails_the_gate():
    result = compare({"main": Partial(1), "new": Ridge(-1)}, champion="main", by=REGION)
    assert (result.gate.status, result.gate.challengers[0].reason) == ("fail", "crashed")
    assert result.recommended == "main" and "The gate fails" in repr(result)
    models = {"main": DummyRegressor(), "new": Partial()}
    size = compare(models, repeats=1).model("main").size_bytes
    assert (
        compare(models, champion="main", max_size=size).gate.challengers[0].reason == "over_limit"
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"champion": "mian"}, "Did you mean 'main'"),
        ({"champion": "main", "models": {"main": Ridge(-1), "new": Ridge()}}, "The champion"),
        ({"by": REGION[1:]}, "400 rows but by has 399"),
        ({"by": [None] * 400}, "by has no values"),
        ({"by": Y}, "limit is 200"),
        ({"by": REGION, "scoring": lambda model, X, y: model.score(X, y)}, "not segments"),
    ],
)
def test_bad_input_gets_one_clear_error(options, words):
    with pytest.raises(InputError, match=words):
        compare(**options)
