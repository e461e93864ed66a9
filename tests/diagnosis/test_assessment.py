import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm
from sklearn import metrics

from nofluke import InputError, assess


def test_high_accuracy_on_rare_positives_is_called_out():
    y, predicted = np.arange(10_000) < 50, np.zeros(10_000, dtype=bool)
    predicted[40:90] = True
    result = assess(y, predicted)
    assert result.verdict == "worse"
    assert "99.2%, worse than doing nothing" in result.answer and "99.5%" in result.answer


def test_predicting_only_the_majority_is_no_tie_for_certain():
    result = assess(np.arange(40) < 4, np.zeros(40, dtype=bool))
    assert result.difference.ci[0] < 0 < result.difference.ci[1]
    assert "never predicts True" in result.answer
    assert result.to_dict()["classes"][1]["precision"]["value"] is None


def test_classes_match_scikit_learn(tmp_path):
    rng = np.random.default_rng(0)
    codes = rng.choice(3, 400, p=[0.6, 0.3, 0.1])
    scores = rng.dirichlet([1, 1, 1], 400) * 0.7 + 0.3 * np.eye(3)[codes]
    y, predicted = (np.array(list("abc"))[c] for c in (codes, scores.argmax(axis=1)))
    result = assess(y, predicted, scores=scores)
    assert np.array_equal(result.confusion, metrics.confusion_matrix(y, predicted))
    got = [(c.precision.value, c.recall.value, c.f1.value, c.rows) for c in result.classes]
    want = metrics.precision_recall_fscore_support(y, predicted, average=None)
    assert np.allclose(np.transpose(got), want)
    expected = metrics.roc_auc_score(y, scores, multi_class="ovr")
    assert result.metrics["roc_auc"].score == pytest.approx(expected)
    result.save(tmp_path / "report.html")
    assert "ROC curve" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("copies", [1, 5])
def test_intervals_cover_even_when_groups_are_copies(copies):
    recall, alarms = norm.sf(1.2 - 2), norm.sf(1.2)
    f1 = 2 * 0.15 * recall / (0.15 * recall + 0.15 + 0.85 * alarms)
    rng, rows, covered = np.random.default_rng(0), np.repeat(np.arange(200), copies), []
    for _ in range(80):
        y = rng.random(200) < 0.15
        y, scores = y[rows], (rng.normal(size=200) + 2 * y)[rows]
        result = assess(y, scores > 1.2, scores=scores, groups=rows if copies > 1 else None)
        own = result.classes[1]
        truths = [(own.recall, recall), (own.f1, f1), (result.metrics["roc_auc"], norm.cdf(2**0.5))]
        covered.append([one.ci[0] <= truth <= one.ci[1] for one, truth in truths])
    assert (np.mean(covered, axis=0) >= 0.88).all()


def test_a_perfect_ranking_of_few_rows_is_not_certain():
    y = np.arange(30) < 5
    assert assess(y, y, scores=y * 1.0).metrics["roc_auc"].ci[0] < 0.8


def test_only_real_miscalibration_is_reported():
    rng, off = np.random.default_rng(0), []
    for _ in range(20):
        logit = rng.normal(-1, 1.5, 1500)
        y = rng.random(1500) < expit(logit)
        off.append([assess(y, logit > 0, scores=expit(k * logit)).calibration.off for k in (1, 3)])
    honest, overconfident = np.sum(off, axis=0)
    assert honest <= 2 and overconfident == 20


def test_residuals_show_a_funnel_and_a_bend(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 10, 1000)
    y = x + rng.normal(size=1000)
    plain = assess(y, x)
    assert plain.metrics["r2"].score == pytest.approx(metrics.r2_score(y, x))
    assert plain.spread_ratio.ci[0] < 1 < plain.spread_ratio.ci[1] and not plain.calibration.off
    assert "logarithm" in repr(assess(x * rng.lognormal(0, 0.2, 1000), x))
    bent = assess(y + (x - 5.5) ** 2 / 5, x, time=x)
    assert bent.calibration.off
    bent.save(tmp_path / "report.html")
    assert "Residuals in time" in (tmp_path / "report.html").read_text()


def test_the_task_is_worked_out_or_given():
    many = np.arange(400) % 20
    assert assess(many, many[::-1]).task == "multiclass"
    assert assess(many, many + 0.5).task == "regression"
    assert assess(many, many[::-1], task="regression").task == "regression"
    with pytest.raises(InputError, match="probabilities as scores"):
        assess(many % 2, many / 20)
    with pytest.raises(InputError, match="target's own labels"):
        assess(["a", "b"] * 5, ["a", "c"] * 5)
    with pytest.raises(InputError, match="column for each class"):
        assess(many, many, scores=many)


@pytest.mark.parametrize(
    ("rows", "wrong", "text", "cell"), [(400, 71, "82.3%", "0.823"), (5000, 2, "99.96%", "0.9996")]
)
def test_text_and_table_round_accuracy_alike(rows, wrong, text, cell):
    y = np.arange(rows) % 2 == 0
    result = assess(y, y ^ (np.arange(rows) < wrong))
    assert f"Accuracy is {text}" in result.answer and cell in repr(result)
    assert set(result.to_dict()["classes"][0]["f1"]) == {"value", "ci", "baseline"}
