"""Any other scikit-learn scorer, or a user's function, as a metric."""

import copy
import inspect
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.metrics import make_scorer
from sklearn.utils.metaestimators import available_if

from nofluke.errors import InputError
from nofluke.metrics.metric import Metric, Needs
from nofluke.metrics.record import Prediction
from nofluke.metrics.target import Target

_PROBE = "scorer"


class _Replay(BaseEstimator):
    """Stands in for the fitted model, so that a scorer reads kept predictions."""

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


def from_callable(function: Callable[..., float], target: Target, name: str = "") -> Metric:
    """Accepts a scorer object, `function(y_true, y_pred)` or `function(estimator, X, y)`."""
    if hasattr(function, "_score_func"):
        return _from_scorer(function, target, name)
    name = getattr(function, "__name__", type(function).__name__).strip("<>")
    if not _takes_predictions(function):
        return Metric(
            name,
            lambda _, fold: float(fold.probes[_PROBE].item()),
            needs="model",
            tasks=(target.task,),
            probes={_PROBE: function},
        )
    if name.endswith(("_error", "_loss", "_deviance")) and not name.startswith("neg"):
        raise InputError(
            f"{name} looks like a loss, but higher scores count as better. Pass "
            f"make_scorer({name}, greater_is_better=False)."
        )
    wants_scores = "y_score" in inspect.signature(function).parameters
    method = ("decision_function", "predict_proba") if wants_scores else "predict"
    return _from_scorer(make_scorer(function, response_method=method), target, name)


def _takes_predictions(function: Callable[..., float]) -> bool:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        return False
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        return False
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    required = [p for p in positional if p.default is p.empty]
    return len(required) == 2 and (len(positional) == 2 or positional[2].name != "y")


def _from_scorer(scorer: Any, target: Target, name: str) -> Metric:
    function = scorer._score_func
    if not name:
        name = "neg_" * (scorer._sign < 0) + getattr(function, "__name__", "score").strip("<>")
    takes_positive = "pos_label" in inspect.signature(function).parameters
    if target.task == "binary" and takes_positive and "pos_label" not in scorer._kwargs:
        scorer = copy.copy(scorer)
        scorer._kwargs = {**scorer._kwargs, "pos_label": target.positive_label}

    def score(target: Target, fold: Prediction) -> float:
        try:
            with warnings.catch_warnings(action="ignore"):
                return float(scorer(_Replay(target, fold), fold.rows, target.labels[fold.rows]))
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(
                f"{name} cannot score these predictions: {error} Choose another metric."
            ) from error

    return Metric(name, score, needs=_needs(scorer._response_method), tasks=(target.task,))


def _needs(methods: str | tuple[str, ...]) -> Needs:
    names = {methods} if isinstance(methods, str) else set(methods)
    if "predict" in names:
        return "labels"
    return "probabilities" if names == {"predict_proba"} else "ranking"
