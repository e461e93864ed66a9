"""Turn findings into a short ranked list of steps."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from nofluke.diagnosis.advice.findings import Findings, slice_bias, threshold_gain
from nofluke.diagnosis.advice.result import Step
from nofluke.diagnosis.curves.answer import ROWS_AND_BIAS, target_sentence
from nofluke.diagnosis.slices.result import Slice
from nofluke.diagnosis.slices.view import ERROR_RATE, contrast
from nofluke.diagnosis.thresholds.view import spell
from nofluke.experiment.leakage import TARGET_LEAK
from nofluke.report.cells import count, number, with_interval
from nofluke.tables.kinds import kind_of

_MOST_STEPS = 5
_MOST_SLICES = 2
_READ_IN_AN_HOUR = 100
# A step must be able to remove this share of the error that is left.
_WORTHWHILE = 0.02
# A ceiling is seldom reached, so it must be higher.
_WORTHWHILE_CEILING = 0.05
# A slice with more of the rows than this points nowhere.
_LARGEST_SLICE = 1 / 3
# What must be settled first; what was shown on held-out rows; what points at certain rows; and
# what is only a direction to try. A ceiling would outrank every real gain if all were mixed.
_FIRST, _SHOWN, _POINTED, _DIRECTION, _LAST = range(5)


@dataclass(frozen=True)
class _Ranked:
    """`worth` is the share of the remaining error at stake, which compares across measures."""

    tier: int
    worth: float
    step: Step


# A step, or a sentence on what showed no clear gain.
_Advice = Iterator[_Ranked | str]


def advise(found: Findings) -> tuple[tuple[Step, ...], tuple[str, ...]]:
    """The steps, best first, and what was set aside."""
    sources: tuple[Callable[[Findings], _Advice], ...]
    sources = (_checks, _model, _threshold, _more_data, _slices, _labels, _fit, _calibration)
    sources += (_inspect,)
    advice = [item for source in sources for item in source(found)]
    ranked = sorted(
        (item for item in advice if isinstance(item, _Ranked)), key=lambda r: (r.tier, -r.worth)
    )
    steps = [item.step for item in ranked[:_MOST_STEPS]]
    return tuple(steps), tuple(item for item in advice if isinstance(item, str))


def _share(gain: float, score: float, perfect: float) -> float:
    left = perfect - score if math.isfinite(perfect) else abs(score)
    return gain / left if left > 0 else 0.0


def _loss_name(found: Findings) -> str:
    return "mean error" if found.held_out.target.is_regression else ERROR_RATE


def _checks(found: Findings) -> _Advice:
    curve = found.curve
    for notice in found.notices:
        if notice.code == TARGET_LEAK:
            action = "Check for a leak before anything else."
            yield _Ranked(_FIRST, 2, Step("leak", action, notice.sentence, "check", curve.scoring))
    if not found.has_signal:
        evidence = (
            f"{curve.model} is not shown to beat the baseline's "
            f"{number(curve.baseline.score).text}: "
            "it has found no pattern that these rows can confirm."
        )
        action = "Look for features that carry a signal, or try another kind of model."
        most = found.perfect - curve.score
        yield _Ranked(_FIRST, 1, Step("signal", action, evidence, "ceiling", curve.scoring, most))


def _model(found: Findings) -> _Advice:
    pair, curve = found.lead, found.curve
    if pair is None:
        return
    change = with_interval(pair.difference, pair.ci, signed=True)
    if pair.verdict != "better":
        verdict = "is worse" if pair.verdict == "worse" else "is not shown to be better"
        yield f"Another model: {pair.a} {verdict}, at {change} in {curve.scoring}."
        return
    step = Step(
        "model",
        f"Use {pair.a} rather than {pair.b}.",
        f"It gains {change} in {curve.scoring}. The other steps are for {pair.a}.",
        "measured",
        curve.scoring,
        pair.ci[1],
        pair.difference,
    )
    yield _Ranked(_FIRST, 0, step)


def _threshold(found: Findings) -> _Advice:
    choice = found.threshold
    if choice is None or math.isnan(choice.score):
        return
    goal, (before, gain) = choice._goal, threshold_gain(found.held_out, choice)
    worth = _share(gain.value, before, 0.0 if goal.scoring == "neg_cost" else 1.0)
    change = with_interval(gain.value, gain.ci, signed=True)
    if goal.limit is not None and not choice.supported:
        yield f"A threshold for {goal.limit.phrase}: these rows cannot support one."
    elif not found.has_signal or math.isinf(choice.threshold):
        # Flagging everything raises F1 too, and is no use.
        return
    elif goal.limit is None and (gain.ci[0] <= 0 or worth < _WORTHWHILE):
        yield f"Another threshold: no clear gain, at {change} in {goal.label}."
    else:
        kind = "score" if found.held_out.probabilities is None else "probability"
        action = (
            f"Predict {choice.positive!r} where its {kind} is at least {spell(choice.threshold)}"
        )
        action += "." if goal.limit is None else f", for {goal.limit.phrase}."
        start, end = (abs(v) if goal.scoring == "neg_cost" else v for v in (before, choice.score))
        evidence = (
            f"On held-out rows {goal.label} goes from {number(start).text} to {number(end).text}, "
            f"with precision {choice.precision.value:.0%} and recall {choice.recall.value:.0%}."
        )
        step = Step("threshold", action, evidence, "measured", goal.label, gain.ci[1], gain.value)
        yield _Ranked(_SHOWN, math.inf if found.goal_was_asked else worth, step)


def _more_data(found: Findings) -> _Advice:
    curve, gain = found.curve, found.curve.gain
    change = f"{with_interval(gain.value, gain.ci, signed=True)} in {curve.scoring}"
    target = "" if curve.target_score is None else f" {target_sentence(curve.target_score)}"
    worth = _share(gain.value, curve.score, found.perfect)
    # Near a perfect score, a gain under the margin can still be much of the error that is left.
    relative = gain.ci[0] > 0 and worth >= 5 * _WORTHWHILE
    if curve.more_data != "helps":
        left = f", which is {worth:.0%} of the error left" if relative else ""
        if curve.more_data == "unclear":
            forecast = "it is unclear whether they would help. Twice as many might bring"
        else:
            forecast = "twice as many should bring only"
        yield f"More rows: {forecast} {change}{left}.{target}"
        return
    action = "Get more rows."
    evidence = f"Twice the {curve.rows:,} rows should bring {change}.{target}"
    if curve.fit in ("high_bias", "both"):
        evidence += f" {ROWS_AND_BIAS}"
    step = Step("more_data", action, evidence, "forecast", curve.scoring, gain.ci[1], gain.value)
    yield _Ranked(_SHOWN, worth, step)


def _slices(found: Findings) -> _Advice:
    result = found.slices
    if result is None or not result.searched:
        return
    if not result.slices:
        yield f"Mending one kind of row: none of {result.searched:,} rules has unusual errors."
    if not found.has_signal:
        return
    least = _WORTHWHILE_CEILING * result.loss
    useful = [one for one in result.slices if one.share <= _LARGEST_SLICE and one.gain >= least]
    for one in useful[:_MOST_SLICES]:
        action, reading = _slice_action(found, one)
        evidence = f"The {contrast(one, result._loss_name)}.{reading}"
        step = Step("slice", action, evidence, "ceiling", _loss_name(found), one.gain)
        yield _Ranked(_POINTED, one.gain / result.loss, step)


def _slice_action(found: Findings, one: Slice) -> tuple[str, str]:
    target, off = found.held_out.target, slice_bias(found.held_out, one, found.curve.alpha)
    if math.isnan(off):
        return f"Study the rows where {one.rule}.", ""
    if not off:
        action = f"Find a feature that tells apart the rows where {one.rule}."
        return action, " Predictions there run neither high nor low, so the rows are hard."
    what = (
        "Predictions there are"
        if target.is_regression
        else (f"The probability of {target.positive_label!r} there is")
    )
    reading = f" {what} too {'low' if off > 0 else 'high'}, by {number(abs(off)).text} on average."
    return f"Let the model treat {one.rule} as a case of its own.", reading


def _labels(found: Findings) -> _Advice:
    source, losses = found.mistakes._source, found.held_out.losses
    most = float(losses[source.suspects].sum() / len(losses))
    if most > 0 and most >= _WORTHWHILE_CEILING * losses.mean():
        suspects = len(found.mistakes.suspects)
        looks = "look like typical rows of another class"
        if found.held_out.target.is_regression:
            looks = "miss by over ten times the usual error"
        evidence = (
            f"These rows {looks}: either they are mislabelled, or the cause is in no column. The "
            "exported mistakes mark them."
        )
        action = f"Check {count(suspects, 'label')} that may be wrong."
        step = Step("labels", action, evidence, "ceiling", _loss_name(found), most)
        yield _Ranked(_POINTED, most / losses.mean(), step)


def _fit(found: Findings) -> _Advice:
    curve, last = found.curve, found.curve.points[-1]
    seen = number(last.training_score).text
    if curve.fit in ("high_bias", "both") and found.has_signal:
        aim = found.perfect if curve.target_score is None else curve.target_score.score
        evidence = f"High bias: even on its training rows {curve.model} reaches only {seen}."
        if curve.target_score is None:
            evidence += " Some of what is left may be noise."
        tried = found.lead is not None and found.lead.verdict != "better"
        action = "Find more telling features" + ("." if tried else ", or a more flexible model.")
        most = aim - last.training_score
        step = Step("capacity", action, evidence, "ceiling", curve.scoring, most)
        yield _Ranked(_DIRECTION, most, step)
    if curve.fit in ("high_variance", "both"):
        evidence = (
            f"High variance: {seen} on the training rows against {number(last.score).text} on "
            "others. Only part of such a gap can be won back; validation_curve shows how much."
        )
        action = "Try stronger regularisation."
        step = Step("regularise", action, evidence, "ceiling", curve.scoring, curve.gap.value)
        yield _Ranked(_DIRECTION, curve.gap.value, step)


def _calibration(found: Findings) -> _Advice:
    calibration = found.assessment.calibration
    if calibration is None or not calibration.off or found.held_out.target.is_regression:
        return
    scored = found.curve.scoring in ("neg_log_loss", "neg_brier_score")
    action = "Calibrate the probabilities" + ("." if scored else ", if anyone reads them.")
    evidence = "They differ from the observed shares; CalibratedClassifierCV mends that."
    step = Step("calibrate", action, evidence, "ceiling", "calibration error", calibration.error)
    yield _Ranked(_SHOWN, 1, step) if scored else _Ranked(_LAST, 0, step)


def _inspect(found: Findings) -> _Advice:
    if not found.mistakes.count or not found.has_signal:
        return
    action = "Export the worst mistakes, tag them by cause, and tally the tags."
    has_text = any(kind_of(column) == "text" for column in found.mistakes._source.frame)
    evidence = "A reader can see causes that no search does"
    evidence += f", and there are only {found.mistakes.count:,}." if _are_few(found) else "."
    most = float(found.held_out.losses.mean())
    step = Step("inspect", action, evidence, "ceiling", _loss_name(found), most)
    # Reading pays off most with text, where the cause is often plain to see.
    yield _Ranked(_POINTED, 1, step) if has_text else _Ranked(_LAST, 0, step)


def _are_few(found: Findings) -> bool:
    return not found.held_out.target.is_regression and found.mistakes.count <= _READ_IN_AN_HOUR
