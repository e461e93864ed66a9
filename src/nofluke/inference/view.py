"""Blocks for any list of pairs, so that every analysis shows verdicts alike."""

import math
from collections.abc import Sequence
from dataclasses import replace

from nofluke.inference.verdicts import Pair, Rules
from nofluke.report import cells
from nofluke.report.blocks import Cell, Chart, Grid, Number
from nofluke.report.palette import VERDICT_COLOURS
from nofluke.report.plots import IntervalRow, draw_intervals, rows_height

_MOST_CHARTED = 45


def passes_only_alone(pair: Pair, alpha: float) -> bool:
    return pair.verdict == "inconclusive" and pair.p_value < alpha <= pair.p_adjusted


def gap_phrase(pair: Pair, alpha: float) -> str:
    """'0.031 (95% interval 0.020 to 0.042, p < 0.001)'."""
    interval = f"{cells.interval_header(alpha)} {cells.span(pair.ci).text}"
    p = cells.p_phrase(pair.p_adjusted)
    p = p if pair.p_adjusted == pair.p_value else f"adjusted {p}"
    return f"{cells.number(pair.difference).text} ({interval}, {p})"


def margin_text(pair: Pair) -> str:
    """The smallest margin that would pass, rounded up so that it does."""
    if not 0 < pair.smallest_margin < math.inf:
        return cells.number(pair.smallest_margin).text
    step = 10.0 ** (math.floor(math.log10(pair.smallest_margin)) - 1)
    return f"{(math.floor(pair.smallest_margin / step) + 1) * step:.10g}"


def pairs_grid(title: str, pairs: Sequence[Pair], rules: Rules, *, detail: bool = False) -> Grid:
    """A `detail` table adds the unadjusted p and the smallest margin."""
    header = cells.interval_header(rules.alpha)
    extra = ["p", "Equivalent within"] if detail else []
    rows: list[list[Cell]] = [
        [
            f"{pair.a} − {pair.b}",
            cells.number(pair.difference, signed=True),
            cells.span(pair.ci, signed=True),
            *([cells.p_value(pair.p_value), _margin_cell(pair)] if detail else []),
            cells.p_value(pair.p_adjusted),
            f"{pair.verdict}*" if passes_only_alone(pair, rules.alpha) else pair.verdict,
        ]
        for pair in pairs
    ]
    columns = ["Pair", "Difference", header, *extra, "Adj. p", "Verdict"]
    alone = any(passes_only_alone(pair, rules.alpha) for pair in pairs)
    note = "* Passes alone, but not after correcting for the number of pairs." if alone else ""
    return Grid(title, columns, rows, note, detail=detail)


def against_one_grid(title: str, column: str, pairs: Sequence[Pair], rules: Rules) -> Grid:
    """For pairs that all have the same b, which the title names."""
    grid = pairs_grid(title, pairs, rules)
    rows = [[pair.a, *row[1:]] for pair, row in zip(pairs, grid.rows, strict=True)]
    return replace(grid, columns=[column, *grid.columns[1:]], rows=rows)


def _margin_cell(pair: Pair) -> Number:
    return Number(pair.smallest_margin, margin_text(pair))


def pairs_chart(pairs: Sequence[Pair], rules: Rules, scoring: str) -> Chart:
    rows = [
        IntervalRow(
            f"{pair.a} − {pair.b}" + (" *" if passes_only_alone(pair, rules.alpha) else ""),
            pair.difference,
            pair.ci,
            emphasis=pair.verdict != "inconclusive",
            colour=VERDICT_COLOURS[pair.verdict],
        )
        for pair in pairs[:_MOST_CHARTED]
    ]
    caption = (
        f"Each line is a {cells.interval_header(rules.alpha)}. A hollow point is inconclusive."
    )
    if any(passes_only_alone(pair, rules.alpha) for pair in pairs):
        caption += " A starred pair misses zero alone, but not after correcting for all the pairs."
    if rules.margin is not None:
        caption += f" The band is the margin of {rules.margin:g}."
    if len(pairs) > len(rows):
        caption += f" These are the first {len(rows)} of {len(pairs):,} pairs."
    label = f"difference in {scoring}"
    return Chart(
        "Differences",
        lambda axes: draw_intervals(axes, rows, label=label, margin=rules.margin),
        caption,
        rows_height(len(rows)),
    )


def posterior_grid(pairs: Sequence[Pair], rules: Rules) -> list[Grid]:
    """Empty unless the test was a Bayesian one."""
    rows: list[list[Cell]] = [
        [f"{pair.a} − {pair.b}", *map(cells.percent, (odds.better, odds.equivalent, odds.worse))]
        for pair in pairs
        if (odds := pair.posterior) is not None
    ]
    note = "Give a margin to get a probability of equivalence." if rules.margin is None else ""
    columns = ["Pair", "Better", "Equivalent", "Worse"]
    return [Grid("Probabilities", columns, rows, note)] if rows else []
