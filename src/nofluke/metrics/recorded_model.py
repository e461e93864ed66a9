"""A stand-in for a fitted model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.metaestimators import available_if

from nofluke.core.prediction import Prediction
from nofluke.core.target import Target


class RecordedModel(BaseEstimator):
    """Gives the predictions of `fold` whatever it is asked, so that a scorer can read them."""

    def __init__(self, target: Target, fold: Prediction) -> None:
        self.target = target
        self.fold = fold
        self.classes_ = target.classes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.target.is_regression else "classifier"
        return tags

    def predict(self, _: object) -> NDArray[Any]:
        predicted = self.fold.predicted
        return predicted if self.target.is_regression else self.classes_[predicted]

    @available_if(lambda self: self.fold.probabilities is not None)
    def predict_proba(self, _: object) -> NDArray[Any]:
        return np.array(self.fold.probabilities)

    @available_if(lambda self: self.fold.decisions is not None)
    def decision_function(self, _: object) -> NDArray[Any]:
        decisions = np.array(self.fold.decisions)
        return decisions[:, 1] if self.target.task == "binary" else decisions

    def score(self, X: object, y: object) -> float:
        measure = r2_score if self.target.is_regression else accuracy_score
        return float(measure(y, self.predict(X)))
