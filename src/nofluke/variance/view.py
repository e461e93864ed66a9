"""An ANOVA as blocks."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from nofluke import __version__
from nofluke.report.blocks import (
    Answer,
    Block,
    Cell,
    Chart,
    Facts,
    Grid,
    Heading,
    Items,
    Span,
    Text,
    Warnings,
)
from nofluke.report.cells import interval_header, number, p_value, percent
from nofluke.report.plots import rows_height
from nofluke.stats.outcome import Outcome
from nofluke.variance import charts
from nofluke.variance.answer import TEST_NAMES
from nofluke.variance.response_format import ResponseFormat
from nofluke.variance.result import AnovaResult, AnovaRow, Assumption, Correction, GroupPair

_TERMINAL_ROWS = 15
_CHART_ROWS = 40
_REPORT_PAIRS = 500
_STANDING = {True: "looks fine", False: "in doubt", None: "not testable"}


def blocks(result: AnovaResult) -> list[Block]:
    values = ResponseFormat(result)
    return [
        Answer(result.answer),
        Text(result.reason),
        *_transform(result),
        Warnings(result.warnings),
        *_groups(result, values),
        *_table(result),
        *_assumptions(result),
        *_other_tests(result),
        *_pairs(result, values),
        _method(result),
    ]


def _transform(result: AnovaResult) -> Iterator[Block]:
    if result.transform is None:
        return
    if result.transform.name == "none":
        yield Text("No transform was applied, since none was needed or clearly fitted better.")
    else:
        yield Text(
            f"Every figure is on the scale of {result.response}. Groups can differ there and "
            "still have equal means on the original scale."
        )


def _groups(result: AnovaResult, values: ResponseFormat) -> Iterator[Block]:
    label = ", ".join(result.factors)
    columns = [label, "Rows", "Mean", interval_header(result.alpha), "SD", "Shapiro p"]
    rows: list[Sequence[Cell]] = [
        (
            group.name,
            group.rows,
            values.number(group.mean),
            values.span(group.ci),
            values.number(group.sd),
            p_value(group.shapiro.p_value),
        )
        for group in result.groups
    ]
    yield Grid("Groups", columns, rows, detail=len(rows) > _TERMINAL_ROWS)
    shown = min(len(rows), _CHART_ROWS)
    caption = "Dots are rows, and bars are intervals for each mean."
    if shown < len(rows):
        caption += f" These are the first {shown} of {len(rows):,} groups."
    draw = partial(charts.draw_groups, result=result, shown=shown)
    yield Chart(f"{result.response} by {label}", draw, caption, rows_height(shown) + 0.4)


def _table(result: AnovaResult) -> Iterator[Block]:
    tested = result.table[: len(result.conclusions)]
    one_way = len(result.table) == 2

    def row(source: AnovaRow) -> Sequence[Cell]:
        name = source.term
        if one_way and source is not result.total:
            name = "Within" if source.statistic is None else "Between"
        sums = (name, number(source.ss), source.df, number(source.ms))
        if source.statistic is None:
            return (*sums, None, None, None)
        return (*sums, number(source.statistic), p_value(source.p_value), number(source.f_critical))

    note = "" if len(tested) == 1 else f"Type {result.ss_type} sums of squares."
    columns = ["Source", "SS", "df", "MS", "F", "p", "Critical F"]
    yield Grid("ANOVA table", columns, [row(s) for s in (*result.table, result.total)], note)
    shares = [
        (source.term, percent(source.eta_squared), percent(source.omega_squared), _shares(source))
        for source in tested
    ]
    note = "" if one_way else "Partial: each term against itself and its error."
    columns = ["Term", "Eta squared", "Omega squared", interval_header(result.alpha)]
    yield Grid("Variance explained", columns, shares, note)
    for source, error_df in list(zip(tested, result._chart_data.error_df, strict=True))[:7]:
        yield Chart(
            f"The classic F test of {source.term}",
            partial(charts.draw_f_density, source=source, error_df=error_df),
            f"How F would fall by chance. The shaded tail holds {result.alpha:g} of it.",
            height=2.2,
        )


def _shares(source: AnovaRow) -> Span | None:
    if source.ci is None or math.isnan(source.ci[0]):
        return None
    return Span(*source.ci, " to ".join(percent(end).text for end in source.ci))


def _readings(assumptions: Sequence[Assumption]) -> Items:
    return Items(
        [f"{a.name[0].upper()}{a.name[1:]}, {_STANDING[a.holds]}. {a.reading}" for a in assumptions]
    )


def _assumptions(result: AnovaResult) -> Iterator[Block]:
    if result.transform is not None and result.transform.name != "none":
        yield Heading("Assumptions before the transform")
        yield _readings(result.transform.before[:-1])
        yield Heading("Assumptions after the transform")
    else:
        yield Heading("Assumptions")
    yield _readings(result.assumptions)
    tests = [
        ("Shapiro-Wilk W, residuals", result.shapiro),
        ("Levene F, about the median", result.levene),
        ("Bartlett chi-square", result.bartlett),
        ("Mauchly W", result.mauchly),
        ("Serial correlation", result.serial_correlation),
    ]
    yield _tests_grid("Tests of the assumptions", tests, detail=True)
    if result._chart_data.residuals.any():
        yield Chart(
            "Normal Q-Q plot of the residuals",
            partial(charts.draw_quantiles, data=result._chart_data),
            "Normal residuals follow the line. A bow means skew; an S means odd tails.",
        )
        yield Chart(
            "Residuals against fitted values",
            partial(charts.draw_residuals, data=result._chart_data),
            "Equal variances give an even band. A funnel calls for a transform.",
        )


def _degrees(df: float | tuple[float, float] | None) -> str | None:
    if df is None:
        return None
    return ", ".join(f"{round(part, 1):.10g}" for part in (df if isinstance(df, tuple) else [df]))


def _tests_grid(
    title: str,
    tests: Sequence[tuple[str, Outcome | Correction | None]],
    note: str = "",
    *,
    detail: bool = False,
) -> Grid:
    rows = [
        (name, number(test.statistic), _degrees(test.df), p_value(test.p_value))
        for name, test in tests
        if test is not None
    ]
    return Grid(title, ["Test", "Statistic", "df", "p"], rows, note, detail=detail)


def _other_tests(result: AnovaResult) -> Iterator[Block]:
    if len(result.conclusions) > 1:
        rows = [
            (
                c.term,
                number(c.statistic),
                _degrees(c.df),
                p_value(c.p_value),
                p_value(c.p_adjusted),
                c.verdict,
            )
            for c in result.conclusions
        ]
        used = "; ".join(dict.fromkeys(TEST_NAMES[c.test] for c in result.conclusions))
        columns = ["Term", "F", "df", "p", "Holm p", "Verdict"]
        yield Grid("The tests that decide", columns, rows, f"By {used}.")
        return
    (found,) = result.conclusions
    deciding = (
        None if found.test == "classic" else Outcome(found.statistic, found.p_value, found.df)
    )
    tests = [
        (TEST_NAMES[found.test], deciding),
        ("Welch's ANOVA", result.welch),
        ("Permutation test", result.permutation),
        ("Kruskal-Wallis", result.kruskal),
        ("Friedman", result.friedman),
    ]
    ranks = "Friedman" if result.friedman else "Kruskal-Wallis"
    yield _tests_grid("Other tests", tests, f"{ranks} compares ranks, not means.")


def _pairs_grid(
    result: AnovaResult,
    method: str,
    pairs: Sequence[GroupPair],
    values: ResponseFormat,
    *,
    detail: bool,
) -> Grid:
    ranked = pairs is result.dunn  # Dunn's differences are of mean ranks.
    most, several = _REPORT_PAIRS if detail else _TERMINAL_ROWS, len(result.factors) > 1
    notes = ["p is adjusted for the number of pairs."]
    if len(pairs) > most:
        clear = sum(pair.verdict == "differ" for pair in pairs)
        notes.append(f"{clear:,} of {len(pairs):,} pairs differ; these are the {most} clearest.")
        pairs = sorted(pairs, key=lambda p: (math.isnan(p.p_value), p.p_value))[:most]
    if several:
        notes.append("Levels are averaged over the other factors.")
    if any(pair.ci and pair.p_value < result.alpha <= pair.p_adjusted for pair in pairs):
        notes.append("Intervals are not adjusted: some pairs pass alone, but not among so many.")
    rows = [
        (
            f"{pair.factor + ': ' if several else ''}{pair.a} − {pair.b}",
            (number if ranked else values.number)(pair.difference, signed=True),
            *([] if ranked else [values.span(pair.ci, signed=True)]),
            p_value(pair.p_adjusted),
            pair.verdict,
        )
        for pair in pairs
    ]
    sizes = ["Gap in mean rank"] if ranked else ["Difference", interval_header(result.alpha)]
    columns = ["Pair", *sizes, "p", "Verdict"]
    return Grid(f"Pairs ({method})", columns, rows, " ".join(notes), detail=detail)


def _pairs(result: AnovaResult, values: ResponseFormat) -> Iterator[Block]:
    for method, pairs in result._main_pairs.items():
        if pairs:
            yield _pairs_grid(result, method, pairs, values, detail=False)
        if len(pairs) > _TERMINAL_ROWS:
            yield _pairs_grid(result, f"{method}, in full", pairs, values, detail=True)
    clear = any(pair.verdict == "differ" for pairs in result._main_pairs.values() for pair in pairs)
    if clear and result.verdict == "inconclusive":
        yield Text("The overall test does not back these pairs, so take them as leads only.")
    others = {"Tukey": result.tukey, "Games-Howell": result.games_howell, "Dunn, Holm": result.dunn}
    for method, pairs in others.items():
        if pairs and method not in result._main_pairs:
            yield _pairs_grid(result, method, pairs, values, detail=True)


def _method(result: AnovaResult) -> Facts:
    facts = [
        ("Rows", f"{result.rows:,}"),
        *([("Subject", result.subject)] if result.subject else []),
        ("Alpha", f"{result.alpha:g}"),
        *result._method.items(),
        ("nofluke", __version__),
    ]
    return Facts("Method", facts, detail=True)
