"""Keep the regression presets from depending on the target's units."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from nofluke.presets.encoders import Matrix
from nofluke.presets.preparing import Preparation
from nofluke.stats.arrays import Floats

_LEAST_SPREAD = 1e-5


def scaled_target(estimator: Any) -> Any:
    return TransformedTargetRegressor(estimator, transformer=StandardScaler(), check_inverse=False)


class ScaledTargetPreparation(Preparation, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Target means in tiny units would be lost to a tree as features."""

    def fit_transform(self, X: object, y: object = None) -> Matrix:
        amounts = np.asarray(y, dtype=float)
        return super().fit_transform(X, (amounts - amounts.mean()) / (amounts.std() or 1))


def in_safe_units(pipeline: Pipeline, amounts: Floats, settings: Mapping[str, object]) -> Pipeline:
    """The pipeline of a tree preset, on a standardised target if the target needs that.

    scikit-learn's trees take a variance under 2e-16 for none, and lose it to cancellation beside
    a large mean. The steps stay apart, so that each gets the seed that it gets in other units.
    """
    low, middle, high = np.quantile(np.unique(amounts), [0.25, 0.5, 0.75])
    if high - low >= _LEAST_SPREAD * max(abs(middle), 1):
        return pipeline
    must_be_positive = {settings.get("criterion"), settings.get("loss")} & {"poisson", "gamma"}
    model = scaled_target(pipeline["model"]).set_params(transformer__with_mean=not must_be_positive)
    prepare = ScaledTargetPreparation(**pipeline["prepare"].get_params())
    return pipeline.set_params(prepare=prepare, model=model)
