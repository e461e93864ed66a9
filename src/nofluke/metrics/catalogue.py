"""Find the metric that `scoring` names, or choose one."""

from dataclasses import replace

from nofluke.core.target import Target
from nofluke.errors import InputError, unknown_name
from nofluke.metrics import confusion, probability, ranking, regression
from nofluke.metrics.metric import Metric, Scoring

METRICS: dict[str, Metric] = {
    metric.name: metric
    for family in (confusion, ranking, probability, regression)
    for metric in family.METRICS
}
_SHORT_NAMES = {
    "auc": "roc_auc",
    "brier": "neg_brier_score",
    "log_loss": "neg_log_loss",
    "mae": "neg_mean_absolute_error",
    "mcc": "matthews_corrcoef",
    "mse": "neg_mean_squared_error",
    "rmse": "neg_root_mean_squared_error",
}
_REGRESSION_WORDS = ("_error", "_deviance", "explained_variance")
# Classes count as skewed when the commonest outnumbers the rarest by more than this.
_EVEN_RATIO = 1.5
_RARE_SHARE = 0.1
_FEWEST_ROWS_FOR_R2 = 100


def scores_classes(scoring: Scoring) -> bool | None:
    """Whether a named metric is one of classification; None if `scoring` does not tell."""
    if not isinstance(scoring, str) or scoring == "auto":
        return None
    name = _full_name(scoring)
    if name in METRICS:
        return "regression" not in METRICS[name].tasks
    return not any(word in name for word in _REGRESSION_WORDS)


def _full_name(scoring: str) -> str:
    name = _SHORT_NAMES.get(scoring.lower(), scoring.lower())
    if name in METRICS:
        return name
    from sklearn.metrics import get_scorer_names

    others = [other for other in get_scorer_names() if other not in METRICS]
    if name not in others:
        raise unknown_name("metric", scoring, ["auto", *METRICS, *others])
    return name


def find_metric(scoring: Scoring, target: Target, X: object = None) -> Metric:
    """The metric for a name, a scorer or a function, checked against the task.

    A function of (estimator, X, y) is tried on `X`.
    """
    from nofluke.metrics.custom import from_callable, from_name
    from nofluke.metrics.direction import refuse_a_loss

    if callable(scoring):
        return refuse_a_loss(from_callable(scoring, target), target, X)
    if not isinstance(scoring, str):
        raise InputError(
            f"scoring must be one metric's name, a scorer or a function; got {scoring!r}. To read "
            "more metrics from the same fits, call rescore on the result."
        )
    name = _full_name(scoring)
    if scores_classes(name) == target.is_regression:
        task, fitting = ("regression", "r2") if target.is_regression else ("classes", "accuracy")
        raise InputError(f"{name} does not score {task}. Use a metric such as {fitting}.")
    if name not in METRICS:
        return from_name(name, target)
    if target.task not in METRICS[name].tasks:
        raise InputError(
            f"{name} needs two classes, but the target has {len(target.classes)}. "
            f"Use {name}_macro or {name}_weighted."
        )
    return METRICS[name]


def choose_metric(
    scoring: Scoring, target: Target, X: object = None, *, ranks: bool = True, timed: bool = False
) -> Metric:
    """As `find_metric`, but 'auto' picks a metric and gives it its `reason`.

    `ranks` says that every model gives scores, and `timed` that the splits follow time.
    """
    if scoring != "auto":
        return find_metric(scoring, target, X)
    name, reason = _suited(target, ranks, timed)
    return replace(METRICS[name], reason=reason)


def _suited(target: Target, ranks: bool, timed: bool) -> tuple[str, str]:
    if target.is_regression:
        if timed or len(target.values) < _FEWEST_ROWS_FOR_R2:
            span = "short periods" if timed else "small folds"
            return "neg_root_mean_squared_error", f"the target is a number; R² is erratic on {span}"
        return "r2", "the target is a number"
    counts = target.counts
    if counts.max() <= _EVEN_RATIO * counts.min():
        return "accuracy", "the classes are about equally common"
    share = counts.min() / counts.sum()
    reason = f"only {share:.1%} of rows are {target.label(int(counts.argmin()))!r}"
    reason += ", so accuracy would mislead"
    if target.task == "multiclass" or not ranks:
        return "balanced_accuracy", reason
    rare_positives = share < _RARE_SHARE and counts.argmin() == target.positive
    return "average_precision" if rare_positives else "roc_auc", reason
