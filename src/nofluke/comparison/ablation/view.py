"""An ablation as blocks."""

from nofluke.comparison.ablation.analysis import Ablation
from nofluke.inference import view
from nofluke.inference.method import method_facts
from nofluke.inference.verdicts import Rules
from nofluke.report import cells
from nofluke.report.blocks import Answer, Block, Cell, Grid, Text, Warnings


def blocks(result: Ablation) -> list[Block]:
    rules = Rules(result.alpha, result.margin, result.correction)
    pairs = sorted(result.pairs, key=lambda pair: -pair.difference)
    positive = "" if result.positive is None else f" (positive class: {result.positive})"
    setting = (
        f"{cells.count(result.rows, 'row')}{positive}, on {result.method.splits}. The base scores "
        f"{cells.number(result.models[0].score).text} in {result.scoring}, and predicting the "
        f"{result.baseline.name} scores {cells.number(result.baseline.score).text}."
    )
    found: list[Block] = [Answer(result.answer), Warnings(result.warnings), Text(setting)]
    if pairs:
        found += [view.against_one_grid("Compared with the base", "Variant", pairs, rules)]
        found += [
            *view.posterior_grid(pairs, rules),
            view.pairs_chart(pairs, rules, result.scoring),
        ]
    if any(pair.verdict == "inconclusive" for pair in pairs):
        found.append(Text("Inconclusive is not 'no effect': the interval shows what is possible."))
    decision = ("Verdicts", rules.describe(len(pairs)))
    return [*found, _scores(result), method_facts(result.method, decision)]


def _scores(result: Ablation) -> Grid:
    tested = bool(result.test_rows)
    rows: list[list[Cell]] = [
        [m.name, cells.number(m.score), cells.span(m.ci), *[cells.number(m.test_score)] * tested]
        for m in result.models
    ]
    columns = ["Variant", "Validation", cells.interval_header(result.alpha), *["Test"] * tested]
    note = f"The {result.test_rows:,} test rows played no part in the choice." * tested
    return Grid("Scores", columns, rows, note, detail=not tested)
