"""Find the metric that `scoring` names, or choose one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from nofluke.core.target import Target
from nofluke.errors import InputError, unknown_name
from nofluke.metrics import confusion, probability, ranking, regression
from nofluke.metrics.costs import COST, cost_metric
from nofluke.metrics.metric import Costs, Metric, Scoring

METRICS: dict[str, Metric] = {
    metric.name: metric
    for family in (confusion, ranking, probability, regression)
    for metric in family.METRICS
}
_SHORT_NAMES = {
    "auc": "roc_auc",
    "brier": "neg_brier_score",
    "cost": COST,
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
_ROUNDING = 1e-12
UNSAVED_FUNCTION = (
    "This comparison was scored by a function, which a saved file does not hold. Name the metric "
    "again, with rescore(scoring) or --scoring."
)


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
    if name in METRICS or name == COST:
        return name
    from sklearn.metrics import get_scorer_names

    others = [other for other in get_scorer_names() if other not in METRICS]
    if name not in others:
        raise unknown_name("metric", scoring, ["auto", *METRICS, *others])
    return name


def with_costs(scorings: Sequence[Scoring], costs: Costs | None) -> list[Scoring]:
    """With `costs`, "auto" stands for their mean."""
    if costs is None:
        return list(scorings)
    named = [COST if one in ("auto", "cost") else one for one in scorings]
    if COST not in named:
        raise InputError(
            "costs make the mean cost the metric, but scoring names another. Leave one of them out."
        )
    return named


def find_metric(
    scoring: Scoring, target: Target, X: object = None, costs: Costs | None = None
) -> Metric:
    """The metric for a name, a scorer or a function, checked against the task.

    A function of (estimator, X, y) is tried on `X`.
    """
    from nofluke.metrics.custom import from_callable, from_name
    from nofluke.metrics.direction import refuse_a_loss

    if callable(scoring):
        return replace(refuse_a_loss(from_callable(scoring, target), target, X), is_custom=True)
    if not isinstance(scoring, str):
        raise InputError(
            f"scoring must be one metric's name, a scorer or a function; got {scoring!r}. Ask for "
            "one metric at a time; with a store, the fits are reused."
        )
    if (name := _full_name(scoring)) == COST:
        return cost_metric(costs, target)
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
    scoring: Scoring,
    target: Target,
    X: object = None,
    *,
    costs: Costs | None = None,
    ranks: bool = True,
    timed: bool = False,
) -> Metric:
    """As `find_metric`, but 'auto' picks a metric and gives it its `reason`.

    `ranks` says that every model gives scores, and `timed` that the splits follow time.
    """
    if scoring != "auto":
        return find_metric(scoring, target, X, costs)
    name, reason = _suited(target, ranks, timed)
    return replace(METRICS[name], reason=reason)


def as_one_list(metrics: Iterable[Metric]) -> tuple[Metric, ...]:
    """Metrics that are reported side by side, each under a name of its own."""
    found: list[Metric] = []
    for position, metric in enumerate(metrics, 1):
        if any(metric.name == other.name for other in found):
            metric = replace(metric, name=f"{metric.name} #{position}", is_custom=True)
        found.append(metric)
    if sum(bool(metric.probes) for metric in found) > 1:
        raise InputError("Only one metric may be a function of (estimator, X, y).")
    return tuple(found)


def _suited(target: Target, ranks: bool, timed: bool) -> tuple[str, str]:
    if target.is_regression:
        if timed or len(target.values) < _FEWEST_ROWS_FOR_R2:
            span = "short periods" if timed else "small folds"
            return "neg_root_mean_squared_error", f"the target is a number; R² is erratic on {span}"
        return "r2", "the target is a number"
    shares = target.shares
    if shares.max() <= _EVEN_RATIO * shares.min() + _ROUNDING:
        return "accuracy", "the classes are about equally common"
    share, part = shares.min(), "the weight is on" if target.is_weighted else "rows are"
    reason = f"only {share:.1%} of {part} {target.label(int(shares.argmin()))!r}"
    reason += ", so accuracy would mislead"
    if target.task == "multiclass" or not ranks:
        return "balanced_accuracy", reason
    rare_positives = share < _RARE_SHARE and shares.argmin() == target.positive
    return "average_precision" if rare_positives else "roc_auc", reason
