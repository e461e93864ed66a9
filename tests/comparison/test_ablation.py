import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score

import nofluke

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 3))
Y = 2 * X[:, 0] + X[:, 1] + RNG.normal(size=400)
NAMES = ["strong", "weak", "junk"]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_dropping_columns_agrees_with_comparing_by_hand(frame):
    table = frame(dict(zip(NAMES, X.T, strict=True)))
    drop = {"signal": ["strong", "weak"], "junk": "junk"}
    found = nofluke.ablate(Ridge(), table, Y, without=drop, margin=0.02, n_jobs=1)
    assert [pair.verdict for pair in found.pairs] == ["worse", "equivalent"]
    assert found.recommended == "base" and found.answer.startswith("Keep the base")
    by_hand = nofluke.compare([Ridge(), Ridge(2)], X[:, :2], Y, n_jobs=1)
    assert found.models[2].score == pytest.approx(by_hand.models[0].score)
    assert found.pair("without signal").p_adjusted == 2 * found.pair("without signal").p_value


def test_the_test_set_is_shown_and_plays_no_part_in_the_choice(tmp_path):
    base, variants = Ridge(1000), {"light": {"alpha": 1}, "heavy": Ridge(5000)}
    # On this test set the relation is reversed, so the heaviest penalty scores best.
    found = nofluke.ablate(
        base, X[:300], Y[:300], variants=variants, X_test=X[300:], y_test=-Y[300:], n_jobs=1
    )
    assert found.recommended == "light" and base.alpha == 1000
    assert max(found.models, key=lambda model: model.test_score).name == "heavy"
    expected = r2_score(-Y[300:], Ridge(1).fit(X[:300], Y[:300]).predict(X[300:]))
    assert found.models[1].test_score == pytest.approx(expected)
    found.save(tmp_path / "report.html")
    assert "100 test rows" in repr(found)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "nothing to try"),
        ({"without": ["stronk"]}, "Did you mean 'strong'"),
        ({"without": {"all": NAMES}}, "not all"),
        ({"variants": {"base": Ridge()}}, "is taken"),
        ({"variants": {"v": {"alfa": 1}}}, "bad setting"),
        ({"without": "junk", "X_test": X}, "both X_test and y_test"),
        ({"without": "junk", "X_test": pd.DataFrame(X), "y_test": Y}, "columns differ"),
    ],
)
def test_bad_input_gets_one_clear_error(options, words):
    with pytest.raises(nofluke.InputError, match=words):
        nofluke.ablate(Ridge(), pd.DataFrame(X, columns=NAMES), Y, n_jobs=1, **options)
