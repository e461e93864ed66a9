"""Preparation as a scikit-learn transformer."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import clone, config_context
from sklearn.utils import estimator_checks

from nofluke import InputError, NoflukeWarning
from nofluke.presets import Preparation, build_models

STYLES = ["linear", "distances", "trees", "counts"]
FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame}


@estimator_checks.parametrize_with_checks(
    [Preparation(style, classify=classify) for style in STYLES for classify in (None, True)],
    expected_failed_checks=lambda _: {
        "check_fit1d": "It demands a refusal, but a 1-D array is a table of one column here."
    },
)
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Without it, one check skips itself.
    check(estimator)


@pytest.mark.filterwarnings("ignore::nofluke.NoflukeWarning")
# These checks cannot build their expected frame from the sparse matrix of "counts".
@pytest.mark.parametrize("style", ["linear", "distances", "trees"])
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_global_set_output_transform_polars,
    ],
)
def test_output_checks(style, check):
    check("Preparation", Preparation(style))


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("container", FRAMES)
def test_a_frame_holds_the_same_features(raw, style, container):
    prepare = Preparation(style, classify=False, random_state=0)
    expected = sparse.csr_matrix(prepare.fit_transform(*raw)).toarray()
    asked = clone(clone(prepare).set_output(transform=container)).fit_transform(*raw)
    with config_context(transform_output=container):
        by_default = clone(prepare).fit_transform(*raw)
        assert not hasattr(prepare.set_output(transform="default").transform(raw[0]), "columns")
    for frame in (asked, by_default):
        assert isinstance(frame, FRAMES[container])
        assert list(frame.columns) == prepare.get_feature_names_out().tolist()
        np.testing.assert_array_equal(frame.to_numpy(), expected)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", ["linear", "naive-bayes", "svm", "boosting"])
@pytest.mark.parametrize("container", FRAMES)
def test_the_global_setting_changes_no_preset(raw, name, container):
    X, y = raw[0], raw[1] > 2
    model = build_models(name, X, y).models[name]
    model.set_params(**{key: 0 for key in model.get_params() if key.endswith("random_state")})
    expected = clone(model).fit(X, y).predict_proba(X)
    with config_context(transform_output=container):
        np.testing.assert_allclose(model.fit(X, y).predict_proba(X), expected, atol=1e-3)


def test_the_global_setting_leaves_a_huge_matrix_sparse():
    X = pl.DataFrame({"code": [f"k{row // 2}" for row in range(12_000)]})
    with config_context(transform_output="pandas"):
        assert sparse.issparse(Preparation("counts").fit_transform(X))


def test_an_array_is_matched_by_position():
    X = pl.DataFrame({"a": [1.0, 2.0], "b": [3.0, 5.0]})
    prepare = Preparation("trees").fit(X)
    with pytest.warns(NoflukeWarning, match="by position"):
        assert prepare.transform(X.to_numpy()).tolist() == [[1, 3], [2, 5]]
    with pytest.raises(InputError, match="has 3 features"):
        prepare.transform(np.ones((2, 3)))


def test_a_numpy_integer_is_a_seed(raw):
    plain, typed = (Preparation("trees", classify=False, random_state=s) for s in (3, np.int64(3)))
    np.testing.assert_array_equal(typed.fit_transform(*raw), plain.fit_transform(*raw))


def test_a_1d_array_is_one_column():
    assert Preparation("trees").fit_transform(np.array([1, 2])).tolist() == [[1], [2]]
