"""A comparison as blocks."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from nofluke.comparison.models.recommendation import PREFERENCES
from nofluke.comparison.models.result import Comparison
from nofluke.comparison.models.summary import ModelSummary
from nofluke.experiment.method import method_facts
from nofluke.inference import view
from nofluke.report import cells
from nofluke.report.blocks import Answer, Block, Cell, Chart, Grid, Number, Text, Warnings
from nofluke.report.palette import BLUE, GREEN
from nofluke.report.plots import draw_strips, rows_height, short_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MANY_MODELS = 3
_COST_LABELS = {
    "size_bytes": "model size, bytes",
    "fit_seconds": "seconds to fit",
    "latency_seconds": "seconds to predict one row",
}


def blocks(result: Comparison) -> list[Block]:
    ranked = sorted(result.models, key=lambda model: -model.score)
    found: list[Block] = [Answer(result.answer), Warnings(result.warnings), Text(_setting(result))]
    found += [_models_grid(result, ranked), *_other_scores(ranked), *_pairs(result, ranked)]
    found += [Text(result.advice)] if result.advice else []
    found += [_splits_chart(result, ranked), _cost_chart(result, ranked), _costs_grid(ranked)]
    decision = ("Verdicts", result._evaluation.rules.describe(len(result.pairs)))
    fits = ("Fits", f"{result.fits.run:,} run, {result.fits.reused:,} reused")
    return [*found, method_facts(result.method, decision, fits)]


def _setting(result: Comparison) -> str:
    target = "" if result.target is None else f", predicting {result.target}"
    positive = "" if result.positive is None else f" (positive class: {result.positive})"
    metric = result._evaluation.metric.description
    return (
        f"{cells.count(result.rows, 'row')}{target}{positive}. Scored by {metric}; "
        f"higher is better. Tested on {result.method.splits}: {result.method.test}."
    )


def _models_grid(result: Comparison, ranked: Sequence[ModelSummary]) -> Grid:
    rows: list[list[Cell]] = [
        [
            model.name,
            cells.number(model.score),
            cells.span(model.ci),
            *map(_duration, (model.fit_seconds, model.latency_seconds)),
            _size(model.size_bytes),
        ]
        for model in ranked
    ]
    base = result.baseline
    rows.append(
        [f"baseline ({base.name})", cells.number(base.score), cells.span(base.ci), "", "", ""]
    )
    columns = ["Model", "Score", cells.interval_header(result.alpha), "Fit", "One row", "Size"]
    return Grid("Models", columns, rows, " ".join(_model_notes(result)))


def _model_notes(result: Comparison) -> Iterator[str]:
    weak = [model.name for model in result.models if model.beats_baseline is False]
    if 0 < len(weak) < len(result.models):
        yield f"Not shown to beat the baseline: {cells.joined(weak)}."
    for name, limits in result._recommendation.ruled_out.items():
        yield f"{name} is ruled out by {cells.joined(limits)}."
    if len(result.models) >= _MANY_MODELS and len(result._recommendation.contenders) > 1:
        yield "The top score is a little optimistic, since it was picked as the highest."


def _other_scores(ranked: Sequence[ModelSummary]) -> list[Grid]:
    names = list(dict.fromkeys(name for model in ranked for name in model.other_scores))
    rows = [
        [model.name, *(cell for name in names for cell in _other_cells(model, name))]
        for model in ranked
    ]
    columns = ["Model", *(title for name in names for title in (name, "Interval"))]
    return [Grid("Other metrics", columns, rows)] if names else []


def _other_cells(model: ModelSummary, metric: str) -> tuple[Cell, Cell]:
    found = model.other_scores.get(metric)
    return (cells.number(found.score), cells.span(found.ci)) if found else (None, None)


def _pairs(result: Comparison, ranked: Sequence[ModelSummary]) -> Iterator[Block]:
    if not result.pairs:
        return
    rules, names = result._evaluation.rules, [model.name for model in ranked]
    ordered = [result.pair(a, b) for i, a in enumerate(names) for b in names[i + 1 :]]
    leading = ordered[: len(names) - 1]
    behind = [result.pair(name, names[0]) for name in names[1:]]
    yield view.against_one_grid(f"Compared with {names[0]}", "Model", behind, rules)
    yield from view.posterior_grid(leading, rules)
    yield view.pairs_chart(ordered, rules, result.scoring)
    yield view.pairs_grid("Every pair", ordered, rules, detail=True)


def _splits_chart(result: Comparison, ranked: Sequence[ModelSummary]) -> Chart:
    names, scores = [model.name for model in ranked], [model.split_scores for model in ranked]
    caption = (
        "A dot is one split and the bar is their mean. Models share their splits, so a difference "
        "can be certain even where the dots overlap."
    )

    def in_time(axes: "Axes") -> None:
        for name, line in zip(names, scores, strict=True):
            axes.plot(range(1, len(line) + 1), line, "o-", label=short_label(name), markersize=4)
        axes.set(xlabel="test period", ylabel=result.scoring)
        axes.legend()

    if result._evaluation.run.plan.layout == "forward":
        return Chart(
            "Scores by split", in_time, "Each period is predicted from the ones before it."
        )
    return Chart(
        "Scores by split",
        lambda axes: draw_strips(axes, names, scores, label=result.scoring),
        caption,
        rows_height(len(names)),
    )


def _cost_chart(result: Comparison, ranked: Sequence[ModelSummary]) -> Chart:
    cost = PREFERENCES[result._recommendation.preference].field
    cost = cost if cost in _COST_LABELS else "fit_seconds"

    def draw(axes: "Axes") -> None:
        shown = [model for model in ranked if getattr(model, cost)]
        for model, marker in zip(shown, "os^Dv<>phX" * len(shown), strict=False):
            x, chosen = getattr(model, cost), model.name == result.recommended
            colour = GREEN if chosen else BLUE
            axes.plot([x, x], model.ci, color=colour, alpha=0.4, linewidth=1.5)
            axes.plot(x, model.score, marker, color=colour, label=short_label(model.name, 18))
        if shown:
            axes.set(xscale="log", xlabel=_COST_LABELS[cost], ylabel=result.scoring)
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    caption = "Higher and further left is better. Green is the recommended model."
    return Chart("Score against cost", draw, caption)


def _costs_grid(ranked: Sequence[ModelSummary]) -> Grid:
    rows: list[list[Cell]] = [
        [model.name, _duration(model.batch_seconds_per_row), cells.number(model.spread)]
        for model in ranked
    ]
    columns = ["Model", "A row in a batch", "Spread over splits"]
    return Grid("Throughput and steadiness", columns, rows, "Times are on one core.", detail=True)


def _duration(seconds: float | None) -> Number:
    return _scaled(seconds, (("s", 1), ("ms", 1e-3), ("µs", 1e-6)))


def _size(size: int | None) -> Number:
    return _scaled(size, (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)))


def _scaled(value: float | None, units: Sequence[tuple[str, float]]) -> Number:
    if value is None:
        return cells.number(None)
    name, size = next((unit for unit in units if value >= unit[1]), units[-1])
    return Number(value, f"{value / size:.{int(value < 9.95 * size)}f} {name}")
