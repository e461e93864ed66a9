"""A scikit-learn classifier that predicts by a threshold."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from nofluke.core.prediction import pool
from nofluke.core.target import describe_target
from nofluke.diagnosis.dependence import Dependence
from nofluke.diagnosis.thresholds.analysis import choose_threshold, two_classes
from nofluke.diagnosis.thresholds.goals import make_goal
from nofluke.diagnosis.thresholds.result import ThresholdChoice
from nofluke.errors import InputError, require_choice, require_share, unknown_name
from nofluke.fitting.dataset import prepare
from nofluke.fitting.run import Execution, run_fits
from nofluke.splitting.choice import CrossValidation, make_plan
from nofluke.stats.arrays import Floats

_METHODS = ("predict_proba", "decision_function")


class ThresholdClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Predict the positive class where a model's score is at least a threshold.

    Without `threshold`, `fit` tunes one on out-of-fold scores, so the whole procedure can be
    judged by `compare` or `ablate`.

    Parameters
    ----------
    estimator : classifier
        If it is fitted, and `threshold` and `pos_label` are given, no `fit` is needed.
    threshold : float, optional
        A fixed threshold.
    scoring, beta, costs, min_precision, max_fpr, cautious, pos_label, alpha, random_state
        As in `tune_threshold`.
    response_method : {"auto", "predict_proba", "decision_function"}
        Where the scores come from. "auto" takes probabilities if the model has them.
    cv : int or splitter
        The splits that give the out-of-fold scores.

    Attributes
    ----------
    estimator_ : classifier
        A copy, fitted on all the rows.
    threshold_ : float
    positive_ : label
    choice_ : ThresholdChoice or None
        What tuning found, with the score to expect.
    """

    def __init__(
        self,
        estimator: Any,
        *,
        threshold: float | None = None,
        scoring: str | None = None,
        beta: float | None = None,
        costs: tuple[float, float] | None = None,
        min_precision: float | None = None,
        max_fpr: float | None = None,
        cautious: bool = False,
        pos_label: object = None,
        response_method: str = "auto",
        cv: CrossValidation = 5,
        alpha: float = 0.05,
        random_state: int = 0,
    ) -> None:
        self.estimator = estimator
        self.threshold = threshold
        self.scoring = scoring
        self.beta = beta
        self.costs = costs
        self.min_precision = min_precision
        self.max_fpr = max_fpr
        self.cautious = cautious
        self.pos_label = pos_label
        self.response_method = response_method
        self.cv = cv
        self.alpha = alpha
        self.random_state = random_state

    def fit(self, X: Any, y: Any, *, groups: object = None, time: object = None) -> Self:
        """Fit a copy of the estimator, after tuning the threshold if none is fixed."""
        positive = two_classes(y, self.pos_label).positive_label
        self._method()
        choice = None
        if self.threshold is None:
            choice = self._tune(X, y, groups, time, positive)._warn()
        threshold = self._fixed() if choice is None else choice.threshold
        self.estimator_ = clone(self.estimator).fit(X, y)
        self.choice_, self.threshold_, self.positive_ = choice, threshold, positive
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        fitted = hasattr(self, "estimator_")
        threshold = self.threshold_ if fitted else self._fixed()
        positive, classes = self.positive_ if fitted else self.pos_label, self.classes_
        if len(classes) != 2:
            raise InputError(f"A threshold parts two classes, but the model has {len(classes)}.")
        if positive not in classes.tolist():
            raise unknown_name("class", positive, classes)
        column = classes.tolist().index(positive)
        output = np.asarray(getattr(self._model, self._method())(X), dtype=float)
        scores = output[:, column] if output.ndim == 2 else output if column else -output
        return np.asarray(classes[np.where(scores >= threshold, column, 1 - column)])

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> Floats:
        """The model's own probabilities. The threshold does not change them."""
        check_is_fitted(self)
        return np.asarray(self._model.predict_proba(X))

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> Floats:
        """The model's own decision values. The threshold does not change them."""
        check_is_fitted(self)
        return np.asarray(self._model.decision_function(X))

    @property
    def classes_(self) -> NDArray[Any]:
        return np.asarray(self._model.classes_)

    @property
    def n_features_in_(self) -> int:
        return int(self._model.n_features_in_)

    @property
    def _model(self) -> Any:
        return getattr(self, "estimator_", self.estimator)

    def __sklearn_is_fitted__(self) -> bool:
        if hasattr(self, "estimator_"):
            return True
        try:
            check_is_fitted(self.estimator)
        except NotFittedError:
            return False
        return self.threshold is not None and self.pos_label is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _fixed(self) -> float:
        goals = (self.scoring, self.beta, self.costs, self.min_precision, self.max_fpr)
        if any(goal is not None for goal in goals):
            raise InputError(
                "A fixed threshold is not tuned. Give a threshold or a goal, not both."
            )
        if isinstance(self.threshold, str | None) or np.isnan(self.threshold):
            raise InputError(f"threshold must be a number; got {self.threshold!r}.")
        return float(self.threshold)

    def _method(self) -> str:
        require_choice("response_method", self.response_method, ("auto", *_METHODS))
        wanted = _METHODS if self.response_method == "auto" else (self.response_method,)
        for method in wanted:
            if hasattr(self.estimator, method):
                return method
        raise InputError(
            f"{type(self.estimator).__name__} has no {' or '.join(wanted)}, so it gives no such "
            "scores to threshold. Choose another response_method or another model."
        )

    def _tune(
        self, X: Any, y: Any, groups: object, time: object, positive: object
    ) -> ThresholdChoice:
        require_share("alpha", self.alpha)
        limits = (self.min_precision, self.max_fpr, self.cautious, self.alpha)
        goal = make_goal(self.scoring, self.beta, self.costs, *limits)
        data = prepare(X, y, groups=groups, time=time, pos_label=positive)
        repeats = 1 if isinstance(self.cv, int | None) else None
        plan = make_plan(data, self.cv, repeats=repeats, random_state=self.random_state)
        models = {type(self.estimator).__name__: self.estimator}
        fits = run_fits(models, data, plan.splits, Execution(n_jobs=1, progress=False))
        (folds,) = fits.require_all().records.values()
        held_out = pool(folds)
        # A row that the splitter tests twice counts once.
        held_out = held_out.take(np.unique(held_out.rows, return_index=True)[1])
        table = held_out.probabilities if self._method() == _METHODS[0] else held_out.decisions
        labels = data.target.labels[held_out.rows]
        return choose_threshold(
            describe_target(labels, classify=True, pos_label=positive),
            np.asarray(table),
            goal,
            Dependence(data.groups, data.time).take(held_out.rows),
            self.alpha,
            self.random_state,
        )
