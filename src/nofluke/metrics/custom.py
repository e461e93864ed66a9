"""Any other scikit-learn scorer, or a user's function, as a metric."""

import inspect
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.utils.metaestimators import available_if

from nofluke.core.prediction import Prediction, constant_prediction
from nofluke.core.sklearn_private import ScorerParts, scorer_parts, with_arguments
from nofluke.core.target import Target
from nofluke.errors import InputError
from nofluke.metrics.metric import Metric, Needs
from nofluke.thread_warnings import caught_warnings

_PROBE = "scorer"
_MOST_TRIAL_ROWS = 5_000


class _RecordedModel(BaseEstimator):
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
    if (parts := scorer_parts(function)) is not None:
        return _from_scorer(function, parts, target, name)
    name = getattr(function, "__name__", type(function).__name__).strip("<>")
    if (method := _response_method(function)) is not None:
        return from_callable(make_scorer(function, response_method=method), target, name)
    return Metric(
        name,
        lambda _, fold: float(fold.probes[_PROBE].item()),
        needs="model",
        tasks=(target.task,),
        probes={_PROBE: function},
        takes_positive=False,
    )


def _response_method(function: Callable[..., float]) -> str | tuple[str, ...] | None:
    """What a function of predictions asks for, by its second parameter's name; None otherwise."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        return None
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    wants_third = any(p.default is p.empty or p.name == "y" for p in positional[2:3])
    if len(positional) < 2 or wants_third:
        return None
    name = positional[1].name.lower()
    if "prob" in name:
        return "predict_proba"
    return (
        ("decision_function", "predict_proba") if re.search("score|decision", name) else "predict"
    )


def _from_scorer(scorer: Any, parts: ScorerParts, target: Target, name: str) -> Metric:
    if not name:
        name = getattr(parts.function, "__name__", "score").strip("<>")
        name = name if parts.greater_is_better else f"neg_{name}"
    positive = _positive_arguments(parts, target)
    scorer = with_arguments(scorer, positive)

    def score(target: Target, fold: Prediction) -> float:
        try:
            with caught_warnings():
                return float(
                    scorer(_RecordedModel(target, fold), fold.rows, target.labels[fold.rows])
                )
        except Exception as error:
            raise InputError(
                f"{name} cannot score these predictions ({type(error).__name__}: {error}). "
                "Choose another metric."
            ) from error

    metric = Metric(
        name,
        score,
        needs=_needs(parts.response_methods),
        tasks=(target.task,),
        negated=not parts.greater_is_better,
        chance_level=0.5 if parts.function is roc_auc_score else None,
        takes_positive=bool(positive),
    )
    _refuse_a_loss(metric, target)
    return metric


def _positive_arguments(scorer: ScorerParts, target: Target) -> dict[str, object]:
    if target.positive is None:
        return {}
    function, label = scorer.function, target.positive_label
    if (own := scorer.arguments.get("pos_label")) is not None and own != label:
        raise InputError(
            f"The scorer's pos_label is {own!r}, but the positive class is {label!r}. "
            f"Pass pos_label={own!r} here too."
        )
    return {"pos_label": label} if "pos_label" in inspect.signature(function).parameters else {}


def _refuse_a_loss(metric: Metric, target: Target) -> None:
    """A loss taken for a score would crown the worst model."""
    rows = np.arange(0, len(target.values), 1 + len(target.values) // _MOST_TRIAL_ROWS)
    truth, sure = target.values[rows], None
    if not target.is_regression:
        sure = (truth[:, None] == np.arange(len(target.classes))).astype(float)
    right = Prediction(rows, truth, sure, None if sure is None else 2 * sure - 1)
    try:
        wrong = constant_prediction(target, rows, rows)
        is_loss = metric.score(target, right) < metric.score(target, wrong)
    except InputError:
        return
    if is_loss:
        raise InputError(
            f"{metric.name} is a loss: perfect predictions get a lower value than constant ones, "
            "but higher counts as better. Pass make_scorer(..., greater_is_better=False)."
        )


def _needs(methods: tuple[str, ...]) -> Needs:
    if "predict" in methods:
        return "labels"
    return "probabilities" if methods == ("predict_proba",) else "ranking"
