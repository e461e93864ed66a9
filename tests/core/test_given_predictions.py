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
    assert [notice.code for notice in doubtful.rows.notices] == ["scored_class"]


def test_near_misses_tell_rounded_amounts_from_many_classes():
    y = np.arange(300) % 60
    rounded = y + RNG.integers(-4, 5, 300)
    weak_classifier = np.where(RNG.random(300) < 0.3, y, RNG.integers(0, 60, 300))
    for predicted, task, metric in [
        (rounded, "regression", "r2"),
        (weak_classifier, "multiclass", "accuracy"),
    ]:
        assert assess(y, predicted).task == task
        assert (
            compare_predictions({"a": predicted, "b": predicted}, y, n_resamples=100).scoring
            == metric
        )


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
