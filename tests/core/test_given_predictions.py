import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from nofluke import assess, compare_predictions, find_mistakes, tune_threshold
from nofluke.core.given_predictions import read_predictions

pytestmark = pytest.mark.filterwarnings("ignore::nofluke.NoflukeWarning")
RNG = np.random.default_rng(0)


def test_a_model_that_is_worse_than_chance_is_not_turned_round():
    y = np.arange(300) % 3 == 0
    chance = np.clip(0.6 - 0.3 * y + RNG.normal(0, 0.2, 300), 0, 1)
    result = assess(y, chance > 0.5, scores=chance)
    assert result.metrics["roc_auc"].score == pytest.approx(roc_auc_score(y, chance))


def test_scores_that_are_below_chance_by_luck_keep_their_usual_meaning():
    y = np.arange(300) % 3 == 0
    noise = np.linspace(0, 1, 300)
    assert 0.49 < roc_auc_score(y, noise) < 0.5
    assert read_predictions(y, {"a": noise}).scored_class == 1
    doubtful = read_predictions(~y, {"a": noise})
    assert [notice.code for notice in doubtful.rows.notices] == ["unclear_scores"]


@pytest.mark.parametrize("other", ["noise", "constant"])
@pytest.mark.parametrize("labels", [[0, 1], ["ok", "fraud"]])
@pytest.mark.parametrize("scored", [0, 1])
def test_a_useless_column_does_not_decide_the_class(other, labels, scored):
    y = (np.arange(600) % 4 == 0).astype(int)
    chance = np.clip(0.3 + 0.4 * y + RNG.normal(0, 0.2, 600), 0, 1)
    useless = np.linspace(1, 0, 600) if other == "noise" else np.full(600, 0.25)
    outputs = {"good": chance if scored else 1 - chance, "useless": useless}
    best = compare_predictions(outputs, np.array(labels)[y], scoring="roc_auc").models[0]
    assert (best.name, best.score) == ("good", pytest.approx(roc_auc_score(y, chance)))


def test_labels_that_flag_almost_nothing_leave_the_class_to_the_truth():
    y = (np.arange(600) % 10 == 0).astype(int)
    chance = np.clip(0.1 + 0.2 * y + RNG.normal(0, 0.08, 600), 0, 1)
    result = assess(y, (chance == chance.max()).astype(int), scores=1 - chance)
    assert result.metrics["roc_auc"].score == pytest.approx(roc_auc_score(y, chance))


@pytest.mark.parametrize("noise", [np.linspace(0, 1, 300), np.linspace(1, 0, 300)])
def test_noise_does_not_move_a_threshold_to_the_commoner_class(noise):
    assert tune_threshold(np.where(np.arange(300) % 3, "ok", "fraud"), noise).positive == "fraud"


@pytest.mark.parametrize(
    ("rows_a_value", "task", "metric"),
    [(2, "regression", "r2"), (5, "regression", "accuracy"), (10, "multiclass", "accuracy")],
)
def test_whole_numbers_are_classes_if_they_repeat_enough(rows_a_value, task, metric):
    y = np.repeat(np.arange(60), rows_a_value)
    outputs = {"exact": y, "near": np.roll(y, 1)}
    assert assess(y, outputs["near"]).task == task
    assert compare_predictions(outputs, y, n_resamples=100).scoring == metric


def test_amounts_may_be_spelled_as_text():
    y = [1.5, 2.5, 3.5, 5.5]
    assert assess(y, [str(value) for value in y]).metrics["r2"].score == 1


def test_a_class_that_is_only_predicted_counts_as_wrong(tmp_path):
    y = np.array(list("abc") * 20)
    result = assess(y, np.r_[["d"], y[1:]], scores=np.eye(3)[np.arange(60) % 3])
    assert result.confusion[0] == (19, 0, 0, 1) and "'d'" in result.warnings[0]
    assert "weakest class is 'a'" in result.answer
    result.save(tmp_path / "report.html")


def test_mistakes_keep_their_positions_when_rows_are_left_out():
    found = find_mistakes(
        {"name": list("abcde")}, [None, 1.5, 2.5, 3.5, 4.5], [0, 1.5, 2.5, 9, 4.5]
    )
    assert [mistake.row for mistake in found.worst] == [3]


def test_a_threshold_applies_to_the_callers_own_column():
    y = np.arange(200) % 4 == 0
    logits = np.c_[RNG.normal(size=200), 10 + 9 * y + RNG.normal(size=200)]
    assert np.array_equal(logits[:, 1] >= tune_threshold(y, logits).threshold, y)
