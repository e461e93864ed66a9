"""A comparison of evaluations as blocks."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from nofluke import __version__
from nofluke.comparison import leaderboard
from nofluke.comparison.evals.result import EvalComparison
from nofluke.comparison.evals.scoring import item_means
from nofluke.comparison.evals.standings import Flips, RankedModel
from nofluke.comparison.gating.view import gate_grid, segment_blocks
from nofluke.comparison.shortlist import shortened, these_of, where_to_find
from nofluke.inference.sample_size import POWER, amount
from nofluke.inference.verdicts import Rules
from nofluke.metrics.display import Display
from nofluke.report import cells
from nofluke.report.blocks import Answer, Block, Cell, Chart, Facts, Grid, Span, Text, Warnings
from nofluke.report.palette import BLUE, INK
from nofluke.report.plots import IntervalRow, draw_intervals, label_rows, rows_height

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_FLIPS_SHOWN = 8
_MOST_CHARTED = 50


def lone_answer(model: RankedModel, display: Display, rules: Rules) -> str:
    score, span = display.number(model.score).text, display.span(model.ci).text
    return (
        f"The {display.name} of {model.name} is {score} ({cells.interval_header(rules.alpha)} "
        f"{span}). To compare it, give another model's scores too."
    )


def blocks(result: EvalComparison) -> list[Block]:
    rules, display = result._question.rules, result._question.display(result._evals)
    names, by = [model.name for model in result.models], result._evals.segments
    hidden = leaderboard.hidden_models(names, rules.champion, *result.contenders)
    method = [
        ("Test", result.method),
        ("Verdicts", rules.describe(len(result.pairs))),
        ("Versions", f"nofluke {__version__}"),
    ]
    return [
        Answer(result.answer),
        Warnings(result.warnings),
        *_needed(result),
        Text(result.reading),
        Text(_design(result)),
        *gate_grid(result.gate, names, hidden, rules),
        *_models(result, hidden, rules, display),
        *leaderboard.pair_blocks(result.pairs, names, hidden, rules, display),
        *segment_blocks(result.segments, by, rules.champion or names[0], hidden, rules, display),
        *_flips(result, hidden, display),
        Text(_scope(result)),
        Facts("Method", method, detail=True),
    ]


def _repeat(result: EvalComparison) -> str:
    return "seed" if result._question.from_seeds else "sample"


def _design(result: EvalComparison) -> str:
    items = cells.count(result.rows, "item")
    if result.n_groups is not None:
        items += f" in {result.n_groups:,} groups"
    fewest, most = min(result.repeats.values()), max(result.repeats.values())
    if most > 1:
        items += f", with {'' if fewest == most else f'{fewest} to '}{most} {_repeat(result)}s each"
    weighting = {
        "items": "",
        "tasks": " Every task counts alike, whatever its size.",
        "iqm": " The score is the mean of the middle half of all runs on all items; "
        "--average items takes the plain mean.",
    }[result.average]
    if result._question.sequential and result.n_groups is not None:
        weighting = " Every group counts alike, whatever its size."
    elif result.average == "items" and result._evals.segments is not None:
        weighting = (
            " Every item counts alike, so a larger task weighs more; --average tasks gives the "
            "tasks equal weight."
        )
    test = f" Test: {result.method}." if result.pairs else ""
    return f"The scores are from {items}.{weighting}{test}"


def _scope(result: EvalComparison) -> str:
    if result.average == "iqm":
        return "This judges new seeds on these same items. For new items, give --average items."
    if result._question.sequential:
        return (
            "This judges these systems on new items like these. It holds however often you look, "
            "provided that the items were run in random order."
        )
    if result._question.from_seeds:
        return "This judges these systems with new seeds, on new items like these."
    return (
        "This judges these systems on new items like these, in one look. To stop a run as soon as "
        "it is settled, give --sequential."
    )


def _needed(result: EvalComparison) -> list[Text]:
    if (needed := result.needed) is None:
        return []
    gated = result.gate is not None and result.margin is not None
    if needed.gap <= 0:
        behind = f"{needed.a} is behind by more than the margin, so it is unlikely to pass."
        level = "Their scores tie. To learn how many items would show them close, give a margin."
        return [Text(behind if gated else level)]
    noun, ways = _repeat(result), []
    if needed.items is not None:
        new_groups = "" if result.n_groups is None else ", in new groups"
        ways.append(amount(needed.items, result.rows, "items") + new_groups)
    if needed.repeats is not None:
        ways.append(amount(needed.repeats, max(result.repeats.values()), f"{noun}s an item"))
    aim = f"showing a true gap of {cells.number(needed.gap).text} between {needed.a} and {needed.b}"
    aim = f"a pass for {needed.a}, if the difference holds" if gated else aim
    takes = ", or else ".join(ways) or f"both more items and more {noun}s"
    text = f"For an {POWER:.0%} chance of {aim}, it would take {takes}."
    if len(ways) == 1 and result.average != "iqm" and max(result.repeats.values()) > 1:
        if needed.items is None:
            text += " More items alone would not do."
        elif result._question.pass_at in (None, 1):
            text += f" More {noun}s alone would not do."
    return [Text(text)]


def _models(
    result: EvalComparison, hidden: Collection[str], rules: Rules, display: Display
) -> list[Block]:
    models = result.models
    grid = leaderboard.models_grid(models, result.contenders, hidden, rules, display)
    if len(models) == 1:
        line = IntervalRow(
            result.best, display.value(models[0].score), display.interval(models[0].ci)
        )
        return [
            grid,
            Chart(
                "Score",
                partial(draw_intervals, rows=[line], label=display.axis_label),
                height=rows_height(1),
            ),
        ]
    if len(models) == 2:
        return [grid]
    rows = [
        [*row, model.rank, Span(*model.rank_ci, "{} to {}".format(*model.rank_ci))]
        for row, model in zip(grid.rows, models, strict=True)
    ]
    note = (
        f"{grid.note} Plausible ranks are a {cells.interval_header(rules.alpha)} for one model at "
        "a time, so they are a little bolder than the verdicts on pairs."
    ).strip()
    charted = models[:_MOST_CHARTED]
    caption = (
        "A point is a model's rank, and its line the plausible ranks. Shading marks the places of "
        f"the models that it cannot be told from.{these_of(len(charted), len(models), 'models')}"
    )
    return [
        Grid(grid.title, [*grid.columns, "Rank", "Plausible ranks"], rows, note, grid.hidden),
        Chart("Ranks", partial(_draw_ranks, charted, models), caption, 1 + 0.3 * len(charted)),
    ]


def _draw_ranks(shown: Sequence[RankedModel], models: Sequence[RankedModel], axes: "Axes") -> None:
    from matplotlib.ticker import MaxNLocator

    places = {model.name: place for place, model in enumerate(models, start=1)}
    for row, model in enumerate(shown):
        edges = [places[name] - 0.45 for name in (model.name, *model.peers)]
        axes.barh(row, 0.9, 0.7, edges, color=BLUE, alpha=0.2, lw=0)
        axes.plot(model.rank_ci, [row, row], color=BLUE, lw=1.6)
        axes.plot(model.rank, row, "o", color=INK, ms=5)
    label_rows(axes, [model.name for model in shown])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlim(0.4, len(models) + 0.6)
    axes.set_xlabel("rank (1 is best)")


def _flips(result: EvalComparison, hidden: Collection[str], display: Display) -> list[Block]:
    if len(result.flips) < 2:
        return [_flipped_items(result, one, display) for one in result.flips]
    rows: list[list[Cell]] = [
        [one.a, len(one.gained), len(one.lost), ", ".join(one.lost[:2])] for one in result.flips
    ]
    title = f"Items that flipped against {result.flips[0].b}"
    note = "" if hidden else where_to_find("flips")
    grid = Grid(title, ["Model", "Gained", "Lost", "First lost"], rows, note)
    return [shortened(grid, hidden, "flips")]


def _flipped_items(result: EvalComparison, flips: Flips, display: Display) -> Block:
    if not (items := [*flips.lost, *flips.gained]):
        return Text("No item flipped: the two score the same on every one.")
    evals = result._evals
    place = {item: row for row, item in enumerate(evals.items.astype(str).tolist())}
    at = np.array([place[item] for item in items])
    b, a = (item_means(evals.scores[name][at], result._question) for name in (flips.b, flips.a))
    lost = len(flips.lost)
    rows: list[list[Cell]] = [
        [item, "lost" if n < lost else "gained", display.number(b[n]), display.number(a[n])]
        for n, item in enumerate(items)
    ]
    hidden = {*range(_MOST_FLIPS_SHOWN, lost), *range(lost + _MOST_FLIPS_SHOWN, len(items))}
    note = f"{flips.a} lost {cells.count(lost, 'item')} and gained {len(flips.gained):,}."
    if hidden:
        note += " These are the largest changes; the JSON and a .csv report have them all."
    columns = ["Item", "Change", flips.b, flips.a]
    return Grid("Items that flipped", columns, rows, note, frozenset(hidden))
