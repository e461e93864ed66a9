"""Choose a decision threshold, and estimate what it will score on new rows."""

import math

import numpy as np

from nofluke.core.estimate import Estimate
from nofluke.core.target import Target, describe_target
from nofluke.diagnosis import confusion
from nofluke.diagnosis.confusion import Cells, Confusion, Rate
from nofluke.diagnosis.dependence import Dependence
from nofluke.diagnosis.inputs import are_probabilities, class_scores, reversed_scores
from nofluke.diagnosis.thresholds import view
from nofluke.diagnosis.thresholds.goals import Goal, Limit, make_goal
from nofluke.diagnosis.thresholds.held_out import held_out_flags
from nofluke.diagnosis.thresholds.result import ThresholdChoice, Trace
from nofluke.diagnosis.thresholds.sweep import Sweep
from nofluke.errors import InputError, require_share
from nofluke.report.cells import count
from nofluke.stats.arrays import Bools, Floats

_FEW_OF_A_CLASS = 10
_TRACE_POINTS = 200
_RATES = (confusion.precision, confusion.recall, confusion.false_positive_rate)


def tune_threshold(
    y: object,
    scores: object,
    *,
    scoring: str | None = None,
    beta: float | None = None,
    costs: tuple[float, float] | None = None,
    min_precision: float | None = None,
    max_fpr: float | None = None,
    cautious: bool = False,
    pos_label: object = None,
    groups: object = None,
    time: object = None,
    gap: int = 0,
    alpha: float = 0.05,
    random_state: int = 0,
) -> ThresholdChoice:
    """Find the best threshold for one goal, and the score to expect from it on new rows.

    Parameters
    ----------
    y : array-like
        The true labels, of two classes.
    scores : array-like
        Higher for the positive class, from a model that was not trained on these rows. Both
        columns of ``predict_proba`` are accepted too.
    scoring : {"f1", "mcc", "balanced_accuracy", "accuracy"}, optional
        The metric to maximise. With no goal named, it is F1.
    beta : float, optional
        Maximise F-beta instead.
    costs : (float, float), optional
        Minimise the cost instead: that of a false positive, and that of a false negative.
    min_precision, max_fpr : float, optional
        Maximise recall instead, at this least precision or most false-positive rate.
    cautious : bool
        Keep that limit with confidence ``1 - alpha``, not just on these rows.
    pos_label : label, optional
        The positive class. By default the rarer one.
    groups, time, gap : optional
        As in `compare`: groups are held out whole, and time runs forward.
    alpha : float
        Intervals cover ``1 - alpha``.
    random_state : int
        Seed of the folds and the intervals. The threshold does not depend on it.

    Returns
    -------
    ThresholdChoice
    """
    require_share("alpha", alpha)
    goal = make_goal(scoring, beta, costs, min_precision, max_fpr, cautious, alpha)
    target = two_classes(y, pos_label)
    dependence = Dependence.of(len(target.values), groups, time, gap)
    table = class_scores(scores, target)
    return choose_threshold(target, table, goal, dependence, alpha, random_state)._warn()


def two_classes(y: object, pos_label: object) -> Target:
    target = describe_target(y, classify=True, pos_label=pos_label)
    if target.task != "binary":
        raise InputError(
            f"A threshold parts two classes, but the target has {len(target.classes)}. "
            "Tune one class against the rest, as in y == 'a'."
        )
    return target


def choose_threshold(
    target: Target, table: Floats, goal: Goal, dependence: Dependence, alpha: float, seed: int
) -> ThresholdChoice:
    """`table` has a column of scores for each of the two classes."""
    rng = np.random.default_rng(seed)
    actual, scores = target.values == target.positive, table[:, target.positive]
    sweep = Sweep(actual, scores)
    threshold = sweep.best(goal)
    seen = _cells(actual, scores >= threshold)
    flags = held_out_flags(actual, scores, goal, dependence, rng)
    score, precision, recall, fpr = _expected(
        actual, flags, scores >= threshold, goal, dependence, alpha, rng
    )
    doubts = []
    if goal.limit is not None:
        limited = precision if goal.limit.on_precision else fpr
        doubts = _doubts(goal.limit, seen, limited, alpha)
    return ThresholdChoice(
        answer=view.answer(threshold, target.positive_label, goal, score, bool(doubts)),
        threshold=threshold,
        positive=target.positive_label,
        scoring=goal.scoring,
        score=score.value,
        ci=score.ci,
        apparent_score=float(goal.rate(seen)),
        precision=precision,
        recall=recall,
        false_positive_rate=fpr,
        supported=not doubts,
        rows=len(actual),
        positives=int(actual.sum()),
        alpha=alpha,
        warnings=(
            *reversed_scores(target, scores),
            *doubts,
            *_cautions(target, threshold, score, bool(doubts)),
        ),
        _goal=goal,
        _apparent=(float(_RATES[0](seen)), float(_RATES[1](seen)), float(_RATES[2](seen))),
        _trace=_trace(sweep, goal),
        _flags=flags,
        _method=view.method(dependence),
        _response="predict_proba" if are_probabilities(table) else "decision_function",
    )


def _cells(actual: Bools, flagged: Bools) -> Cells:
    return Cells(*np.bincount(2 * ~flagged + ~actual, minlength=4).astype(float))


def _expected(
    actual: Bools,
    flags: Floats,
    flagged: Bools,
    goal: Goal,
    dependence: Dependence,
    alpha: float,
    rng: np.random.Generator,
) -> list[Estimate]:
    """The goal's rate, then precision, recall and the false-positive rate, on new rows."""
    tested = ~np.isnan(flags)
    if len(np.unique(actual[tested])) < 2:
        return [Estimate(math.nan, (math.nan, math.nan))] * 4
    units = dependence.units
    pooled = Confusion(actual[tested], flags[tested], None if units is None else units[tested], rng)
    chosen = Confusion(actual, flagged.astype(float), units, rng)

    def widened(rate: Rate) -> Estimate:
        # The folds' thresholds scatter around the chosen one. That hardly moves the goal's rate,
        # which is at its peak, but it does move these.
        ends = np.array([*pooled.interval(rate, alpha), *chosen.interval(rate, alpha)])
        return Estimate(
            pooled.value(rate), (np.fmin.reduce(ends).item(), np.fmax.reduce(ends).item())
        )

    precision, recall, fpr = map(widened, _RATES)
    peak = Estimate(pooled.value(goal.rate), pooled.interval(goal.rate, alpha))
    return [recall if goal.limit else peak, precision, recall, fpr]


def _doubts(limit: Limit, seen: Cells, expected: Estimate, alpha: float) -> list[str]:
    """Why the data cannot support the limit, if they cannot."""
    # With no false positive at all, this many trials put the exact upper bound at the limit.
    needed = math.ceil(math.log(alpha) / math.log1p(-limit.error_share))
    trials = int(limit.trials(seen))
    missed = limit.excess(Cells(*(np.atleast_1d(cell) for cell in vars(seen).values())))[0] > 0
    if missed and (limit.on_precision or trials >= needed):
        sure = " with confidence" if limit.alpha else ""
        return [
            f"No threshold reaches {limit.phrase}{sure} on these rows, so this is the nearest "
            "one. Loosen the limit or improve the model."
        ]
    if not seen.tp:
        return [f"Only flagging nothing keeps {limit.phrase}. Loosen it or improve the model."]
    if trials < needed:
        rows = count(trials, "flagged row" if limit.on_precision else "negative row")
        return [
            f"{rows} cannot show {limit.phrase}: that takes at least {needed:,}, even with no "
            "false positive. Get more rows or loosen the limit."
        ]
    low, high = expected.ci
    if high < limit.value if limit.on_precision else low > limit.value:
        return [
            f"The limit held on the tuning rows only: on held-out rows the {limit.label} was "
            f"{expected.value:.2%}, against the {limit.percent} asked for. Ask for a stricter one."
        ]
    return []


def _cautions(target: Target, threshold: float, score: Estimate, doubted: bool) -> list[str]:
    cautions, rarer = [], int(target.counts.argmin())
    if math.isnan(score.value):
        cautions.append(
            "The score on new rows is unknown, since no split leaves both classes to tune on and "
            "to test on. It needs more rows, groups or periods of the rarer class."
        )
    elif target.counts[rarer] < _FEW_OF_A_CLASS:
        rows = count(int(target.counts[rarer]), "row")
        cautions.append(f"The threshold rests on only {rows} of {target.label(rarer)!r}.")
    if math.isinf(threshold) and not doubted:
        rows = "no row" if threshold > 0 else "every row"
        cautions.append(f"The best choice flags {rows}: the scores do not help with this goal.")
    return cautions


def _trace(sweep: Sweep, goal: Goal) -> Trace:
    distinct, cells = sweep.cells()
    # Even steps in rank would skip the few top scores, where the positives are.
    steps = (space(1, len(distinct), _TRACE_POINTS) for space in (np.linspace, np.geomspace))
    kept = np.unique(np.concatenate(list(steps)).round().astype(int))
    rates = (confusion.precision, confusion.recall, goal.rate)
    return Trace(distinct[kept - 1], *(rate(cells)[kept] for rate in rates))
