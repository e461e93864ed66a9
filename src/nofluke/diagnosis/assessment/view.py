"""An assessment in words and tables."""

import numpy as np

from nofluke.diagnosis.assessment.charts import charts
from nofluke.diagnosis.assessment.result import Assessment, ClassMeasure, Measure
from nofluke.report.blocks import Answer, Block, Cell, Grid, Text, Warnings
from nofluke.report.cells import interval_header, number, span, with_interval

_MOST_IN_A_MATRIX = 10
_MOST_CONFUSIONS = 10
_UNEVEN = 2.0


def _percent(share: float, other: float) -> str:
    """Rounded as in the tables, with more digits if it would look like `other`."""
    digits = next((n for n in (3, 4, 5) if round(share, n) != round(other, n)), 3)
    if round(share, digits) == 1:
        digits = max(digits, len(number(share).text) - len("0."))
    # Multiplying by 100 first would send a tie such as 0.8225 the other way.
    return f"{round(float(share), digits):.{digits - 2}%}"


def answer(result: Assessment) -> str:
    if result.task == "regression":
        r2, error = result.metrics["r2"], result.metrics["neg_mean_absolute_error"]
        return (
            f"R² is {with_interval(r2.score, r2.ci)}, {_standing(result)}. Predictions miss by "
            f"{number(-error.score).text} on average; always predicting the mean misses by "
            f"{number(-error.baseline).text}."
        )
    accuracy, target = result.metrics["accuracy"], result._held_out.target
    majority = target.label(int(target.counts.argmax()))
    text = (
        f"Accuracy is {_percent(accuracy.score, accuracy.baseline)}, {_standing(result)}: always "
        f"predicting {majority!r} gives {_percent(accuracy.baseline, accuracy.score)}."
    )
    if target.positive is None:
        weakest = min((one for one in result.classes if one.rows), key=lambda one: one.recall.value)
        return (
            f"{text} The weakest class is {weakest.label!r}, with {weakest.recall.value:.0%} found."
        )
    own = result.classes[target.positive]
    if np.isnan(own.precision.value):
        return f"{text} The model never predicts {own.label!r}."
    return (
        f"{text} It finds {own.recall.value:.0%} of the {own.label!r} rows, and is right "
        f"{own.precision.value:.0%} of the time that it says so."
    )


def _standing(result: Assessment) -> str:
    if result.verdict != "inconclusive":
        return f"{result.verdict} than doing nothing"
    if result.difference.value < 0:
        return "worse than doing nothing on these rows"
    return f"{'not shown to be' if result.difference.value else 'no'} better than doing nothing"


def remarks(result: Assessment) -> list[str]:
    found = []
    calibration, ratio = result.calibration, result.spread_ratio
    if calibration is not None and calibration.off:
        gap = number(calibration.error).text
        found.append(
            f"Residuals bend with the prediction, by {gap} on average: a pattern is missed."
            if result.task == "regression"
            else f"The probabilities are off by {gap} on average, more than chance would give."
        )
    if ratio is not None and ratio.value >= _UNEVEN and ratio.ci[0] > 1:
        found.append(
            f"Errors are {ratio.value:.1f} times as large for high predictions as for low ones. "
            "If relative error is what counts, predict the logarithm."
        )
    return found


def blocks(result: Assessment) -> list[Block]:
    found: list[Block] = [Answer(result.answer)]
    if (scored := result._held_out.scored_class) is not None:
        found.append(Text(f"Scores are for the class {result._held_out.target.label(scored)!r}."))
    return [*found, *evidence(result), Warnings(result.warnings)]


def _cells(measure: Measure | ClassMeasure) -> list[Cell]:
    value = measure.score if isinstance(measure, Measure) else measure.value
    return [number(value), span(measure.ci), number(measure.baseline)]


def evidence(result: Assessment, *, detail: bool = False) -> list[Block]:
    """`detail` keeps all but the confusion matrix and the remarks out of the terminal."""
    columns = ["Score", interval_header(result.alpha), "Baseline"]
    overall: list[list[Cell]] = [[name, *_cells(one)] for name, one in result.metrics.items()]
    found: list[Block] = [Text(remark) for remark in remarks(result)]
    found.append(Grid("Overall", ["Metric", *columns], overall, detail=detail))
    if result.classes:
        rows: list[list[Cell]] = [
            [str(one.label), one.rows, name, *_cells(measure)]
            for one in result.classes
            for name, measure in (
                ("precision", one.precision),
                ("recall", one.recall),
                ("F1", one.f1),
            )
        ]
        many = len(result.classes) > _MOST_IN_A_MATRIX
        found.append(_commonest_confusions(result) if many else _matrix(result))
        found.append(
            Grid("By class", ["Class", "Rows", "Metric", *columns], rows, detail=detail or many)
        )
    return [*found, *charts(result)]


def _matrix(result: Assessment) -> Grid:
    names = [str(one.label) for one in result.classes]
    rows: list[list[Cell]] = [
        [name, *row] for name, row in zip(names, result.confusion, strict=True)
    ]
    return Grid("Confusion matrix", ["Actual \\ predicted", *names], rows)


def _commonest_confusions(result: Assessment) -> Grid:
    counts = np.array(result.confusion)
    np.fill_diagonal(counts, 0)
    top = np.unravel_index(np.argsort(-counts, axis=None)[:_MOST_CONFUSIONS], counts.shape)
    rows: list[list[Cell]] = [
        [
            str(result.classes[actual].label),
            str(result.classes[said].label),
            int(counts[actual, said]),
        ]
        for actual, said in zip(*top, strict=True)
        if counts[actual, said]
    ]
    return Grid("The commonest confusions", ["Actual", "Predicted", "Rows"], rows)
