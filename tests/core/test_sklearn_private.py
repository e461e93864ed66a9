"""These fail when scikit-learn changes a private part that we use."""

import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, get_scorer, log_loss, make_scorer
from sklearn.naive_bayes import GaussianNB

from nofluke.core.sklearn_private import (
    ScorerParts,
    scorer_parts,
    validate_parameters,
    with_arguments,
)


def test_a_scorer_is_taken_apart():
    loss = make_scorer(
        log_loss, greater_is_better=False, response_method="predict_proba", labels=[1]
    )
    assert scorer_parts(loss) == ScorerParts(log_loss, False, ("predict_proba",), {"labels": [1]})
    assert "decision_function" in scorer_parts(get_scorer("roc_auc")).response_methods
    assert scorer_parts(f1_score) is None


def test_a_scorer_takes_more_arguments_and_the_original_stays():
    X, y, scorer = [[0], [0], [1], [1], [1]], [0, 0, 1, 1, 0], make_scorer(f1_score)
    model = GaussianNB().fit(X[:4], [0, 0, 1, 1])
    assert with_arguments(scorer, {"pos_label": 0})(model, X[1:], y[1:]) == pytest.approx(2 / 3)
    assert scorer(model, X[1:], y[1:]) == pytest.approx(4 / 5)


def test_a_bad_setting_is_found_without_a_fit():
    validate_parameters(Ridge(alpha=1))
    with pytest.raises(ValueError, match="alpha"):
        validate_parameters(Ridge(alpha=-1))
