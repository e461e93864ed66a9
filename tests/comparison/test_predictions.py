import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import special, stats
from sklearn import metrics
from statsmodels.stats import contingency_tables

from nofluke import InputError, NoflukeWarning, compare_predictions
from nofluke.cli.app import run

pytestmark = pytest.mark.filterwarnings("error")
RNG = np.random.default_rng(0)
Y = (RNG.random(400) < 0.35).astype(int)
SCORES = {
    name: special.expit(skill * (2 * Y - 1) + RNG.normal(size=400)).round(2)
    for name, skill in [("a", 1.0), ("b", 0.8), ("c", 0.4)]
}
LABELS = {name: (scores > 0.5).astype(int) for name, scores in SCORES.items()}


def test_mcnemar_and_cochran_match_statsmodels():
    result = compare_predictions(LABELS, Y, scoring="accuracy")
    right = pd.DataFrame(LABELS).eq(Y, axis=0)
    expected = contingency_tables.mcnemar(pd.crosstab(right.a, right.b).to_numpy())
    assert result.test == "mcnemar"
    assert result.pair("b", "a").p_value == pytest.approx(expected.pvalue)
    assert result.pair("b", "a").difference == pytest.approx(right.b.mean() - right.a.mean())
    assert result.cochran_q.p_value == pytest.approx(contingency_tables.cochrans_q(right).pvalue)
    assert "these fitted models" in repr(result)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_delong_matches_the_papers_sums_over_all_pairs_of_rows():
    def wins(scores):
        return (np.sign(scores[Y == 1, None] - scores[Y == 0]) + 1) / 2

    gaps = wins(SCORES["a"]) - wins(SCORES["b"])
    variance = sum(gaps.mean(axis).var(ddof=1) / gaps.shape[1 - axis] for axis in (0, 1))
    z = gaps.mean() / np.sqrt(variance)
    result = compare_predictions(SCORES, Y)
    pair = result.pair("a", "b")
    assert (result.scoring, result.test) == ("roc_auc", "delong")
    assert (pair.statistic, pair.p_value) == pytest.approx((z, 2 * stats.norm.sf(abs(z))))


@pytest.mark.parametrize("test", ["bootstrap", "influence"])
def test_the_bootstrap_matches_scipys(test):
    def f1(y, predicted):
        return 2 * (y * predicted).sum(axis=-1) / (y + predicted).sum(axis=-1)

    expected = stats.bootstrap(
        (Y, LABELS["a"], LABELS["b"]), lambda y, a, b, axis: f1(y, a) - f1(y, b), paired=True, rng=0
    )
    pair = compare_predictions(LABELS, Y, scoring="f1", test=test).pair("a", "b")
    assert pair.difference / pair.statistic == pytest.approx(expected.standard_error, rel=0.06)


@pytest.mark.parametrize("test", ["bootstrap", "influence"])
def test_copies_of_a_row_in_one_group_add_no_evidence(test):
    options = {"scoring": "accuracy", "test": test}
    once = compare_predictions(LABELS, Y, **options)
    copies = {name: np.repeat(labels, 5) for name, labels in LABELS.items()}
    grouped = compare_predictions(copies, Y.repeat(5), groups=np.arange(400).repeat(5), **options)
    assert grouped.pair("a", "b").ci == pytest.approx(once.pair("a", "b").ci)


def test_false_alarms_stay_near_alpha_with_few_groups():
    rng, groups, alarms = np.random.default_rng(1), np.arange(8).repeat(25), 0
    for _ in range(200):
        y = rng.normal(size=200)
        models = {name: y + rng.normal(size=200) * rng.uniform(0.3, 1, 8)[groups] for name in "ab"}
        with pytest.warns(NoflukeWarning):
            result = compare_predictions(models, y, scoring="mae", groups=groups, n_resamples=100)
        alarms += result.pairs[0].verdict != "inconclusive"
    assert 3 <= alarms <= 17


@pytest.mark.parametrize(
    ("scoring", "reference", "outputs"),
    [("average_precision", metrics.average_precision_score, SCORES),
     ("neg_brier_score", lambda y, p: -metrics.brier_score_loss(y, p), SCORES),
     ("f1", lambda y, p: metrics.f1_score(y, p > 0.5), SCORES),
     (metrics.cohen_kappa_score, metrics.cohen_kappa_score, LABELS)],
)  # fmt: skip
def test_scores_match_scikit_learn(scoring, reference, outputs):
    for model in compare_predictions(outputs, Y, scoring=scoring, n_resamples=100).models:
        assert model.score == pytest.approx(reference(Y, outputs[model.name]))
        assert model.ci[0] < model.score < model.ci[1]


def test_every_form_of_the_same_outputs_gives_the_same_pairs():
    expected = compare_predictions(SCORES, Y).pairs
    both = {name: np.c_[1 - p, p] for name, p in SCORES.items()}
    lists = {name: SCORES[name].tolist() for name in "cba"}
    for form in (both, lists, pd.DataFrame(SCORES), pl.DataFrame(SCORES)):
        assert compare_predictions(form, Y.astype(bool)).pairs == expected


def test_scores_for_the_common_class_are_not_read_backwards():
    flipped = {name: 1 - scores for name, scores in SCORES.items()}
    expected = compare_predictions(SCORES, Y).pair("a", "b").ci
    assert compare_predictions(flipped, 1 - Y).pair("a", "b").ci == pytest.approx(expected)
    with pytest.warns(NoflukeWarning, match="to be for the class 0"):
        assert compare_predictions(flipped, Y).pair("a", "b").ci == pytest.approx(expected)
    with pytest.raises(InputError, match="other class"):
        compare_predictions(flipped, Y, pos_label=1)
    with pytest.warns(NoflukeWarning, match="'b' rank 1 worse than chance"):
        compare_predictions({"a": SCORES["a"], "b": flipped["b"]}, Y)


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc", "f1"])
def test_agreement_gives_a_bound_that_shrinks_with_rows(scoring):
    same = {"a": SCORES["a"], "b": SCORES["a"]}
    options = {"scoring": scoring, "margin": 0.03, "n_resamples": 100}
    few = compare_predictions({n: s[:70] for n, s in same.items()}, Y[:70], **options).pairs[0]
    many = compare_predictions(same, Y, **options).pairs[0]
    assert (few.p_value, few.verdict, many.verdict) == (1, "inconclusive", "equivalent")
    assert few.ci[0] < many.ci[0] < 0 < many.ci[1] < few.ci[1]


def test_the_predictions_tell_classes_from_amounts():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 30, 600)
    guesses = {n: np.where(rng.random(600) < 0.8, y, rng.integers(0, 31, 600)) for n in "ab"}
    with pytest.warns(NoflukeWarning) as caught:
        result = compare_predictions(guesses, y, n_resamples=100)
    assert ["for classes" in str(caught[0].message), "'30'" in str(caught[1].message)] == [1, 1]
    recalls = [np.mean(guesses[result.best][y == label] == label) for label in range(30)]
    assert result.models[0].score == pytest.approx(np.mean(recalls))
    stars = y % 5
    amounts = {name: stars + rng.normal(size=600) / 3 for name in "ab"}
    assert compare_predictions(amounts, stars, n_resamples=100).scoring == "r2"


def test_missing_rows_are_counted():
    with pytest.warns(NoflukeWarning, match="2 of 400 rows: 1 lack a target, 1 lack a prediction"):
        result = compare_predictions(
            {**SCORES, "b": [0.5, None, *SCORES["b"][2:]]}, [None, *Y[1:].tolist()]
        )
    assert result.rows == 398


def test_shuffled_predictions_and_a_copy_of_the_target_are_noticed():
    with pytest.warns(NoflukeWarning, match="same order"):
        compare_predictions(LABELS, np.roll(Y, 1), scoring="accuracy")
    with pytest.warns(NoflukeWarning, match="copy of the target"):
        compare_predictions({**LABELS, "d": Y}, Y, scoring="accuracy")


@pytest.mark.parametrize(
    ("outputs", "options", "cause"),
    [({"a": Y}, {}, "at least two"), ({"a": Y, "b": Y[1:]}, {}, "'b' has 399"),
     (LABELS, {"scoring": "roc_auc"}, "gave labels"), ({"a": Y, "b": Y + 1}, {}, "holds '2'"),
     (SCORES, {"test": "delong", "groups": np.arange(400) % 9}, "cannot use groups"),
     (SCORES, {"test": "mcnemar", "scoring": "f1"}, "compares accuracy"),
     ({"a": Y, "b": 100 * SCORES["b"]}, {}, "no natural threshold"),
     ({n: s - 0.5 for n, s in SCORES.items()}, {"scoring": "log_loss"}, "needs probabilities"),
     ({"a": Y, "b": np.ones((400, 3))}, {}, r"\(400, 3\), but y has 2 classes"),
     (SCORES, {"groups": [1] * 400}, "one group"),
     (SCORES, {"test": "delon"}, "Did you mean 'delong'")],
)  # fmt: skip
def test_bad_input_is_refused(outputs, options, cause):
    with pytest.raises(InputError, match=cause):
        compare_predictions(outputs, Y, **options)


def test_the_command(tmp_path, capsys):
    file, report = tmp_path / "predictions.csv", tmp_path / "report.html"
    columns = {"id": range(400), "truth": np.where(Y, "yes", "no"), "a": SCORES["a"]}
    columns["remarks"] = ["checked", *[None] * 399]
    pd.DataFrame({**columns, "b_yes": SCORES["b"], "b_no": 1 - SCORES["b"]}).to_csv(
        file, index=False
    )
    assert (
        run(["predictions", str(file), "--target", "truth", "--json", "--report", str(report)]) == 0
    )
    shown = json.loads(capsys.readouterr().out)
    expected = compare_predictions(SCORES, Y).pair("a", "b")
    assert [pair["ci"] for pair in shown["pairs"]] == [pytest.approx(expected.ci)]
    assert "'id', 'remarks'" in shown["warnings"][0]
    assert "<svg" in report.read_text(encoding="utf-8")
