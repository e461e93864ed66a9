"""An ablation in words and as blocks."""

from collections.abc import Mapping, Sequence

from nofluke.comparison.ablation.result import Ablation
from nofluke.experiment.evaluation import Evaluation
from nofluke.experiment.method import method_facts
from nofluke.inference import view
from nofluke.inference.verdicts import Pair, Rules
from nofluke.report import cells
from nofluke.report.blocks import Answer, Block, Cell, Grid, Text, Warnings


def answer(
    evaluation: Evaluation, pairs: Sequence[Pair], gains: Sequence[Pair], dropped: Mapping[str, str]
) -> str:
    """`dropped` says what is left out of each variant that does without columns."""
    if not pairs:
        return "Every variant failed, so nothing was compared."
    scoring, alpha = evaluation.metric.name, evaluation.rules.alpha
    text = f"Keep the base: no variant is shown to raise {scoring}."
    if gains:
        text = f"Use {gains[0].a!r}: it raises {scoring} by {view.gap_phrase(gains[0], alpha)}."
    ranked = sorted(pairs, key=lambda pair: pair.difference)
    worse = [pair.a for pair in ranked if pair.verdict == "worse"]
    groups = {
        "Also better": [pair.a for pair in gains[1:]],
        "Needed, since the score falls without them": [
            dropped[name] for name in worse if name in dropped
        ],
        "Worse than the base": [name for name in worse if name not in dropped],
        "Equivalent to the base": [pair.a for pair in ranked if pair.verdict == "equivalent"],
    }
    return text + "".join(f" {k}: {cells.joined(names)}." for k, names in groups.items() if names)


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
    columns = ["Variant", "Validation", cells.interval_header(result.alpha)]
    rows: list[list[Cell]] = [
        [m.name, cells.number(m.score), cells.span(m.ci)] for m in result.models
    ]
    if not result.test_rows:
        return Grid("Scores", columns, rows, detail=True)
    for row, model in zip(rows, result.models, strict=True):
        row.append(cells.number(model.test_score))
    note = f"The {result.test_rows:,} test rows played no part in the choice."
    return Grid("Scores", [*columns, "Test"], rows, note)
