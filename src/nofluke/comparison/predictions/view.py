"""A comparison of trained models as blocks."""

from nofluke.comparison.leaderboard import model_grids, pair_blocks
from nofluke.comparison.predictions.result import PredictionComparison
from nofluke.inference.verdicts import Rules
from nofluke.report import cells
from nofluke.report.blocks import Answer, Block, Cell, Facts, Text, Warnings

_FITTED = (
    "This judges these fitted models on new rows like these, not the algorithms: training again, "
    "on other rows or with another seed, could change the answer. For that, use compare."
)


def blocks(result: PredictionComparison) -> list[Block]:
    rules, baseline = Rules(result.alpha, result.margin, result.correction), result.baseline
    grouped = "" if result.n_groups is None else f" in {result.n_groups:,} groups"
    positive = "" if result.positive is None else f" (positive class: {result.positive})"
    setting = [
        f"{result.rows:,} rows{grouped}{positive}.",
        f"Scored by {result._metric.description}; higher is better.",
        _reading(result),
        f"Test: {result._test_title}.",
    ]
    facts = {
        "Metric": result._metric.description,
        "Positive class": "" if result.positive is None else str(result.positive),
        "Scores": _reading(result),
        "Test": result._test_title,
        "Verdicts": rules.describe(len(result.pairs)),
    }
    baseline_row: list[Cell] = [f"baseline ({baseline.name})", cells.number(baseline.score), None]
    return [
        Answer(result.answer),
        Warnings(result.warnings),
        Text(" ".join(filter(None, setting))),
        *model_grids(result.models, result.contenders, rules, [baseline_row]),
        *pair_blocks(result.pairs, len(result.models), rules, result.scoring),
        *_overall(result),
        Text(_FITTED),
        Facts("Method", [(label, text) for label, text in facts.items() if text], detail=True),
    ]


def _reading(result: PredictionComparison) -> str:
    if result._scored_class is None:
        return ""
    text = f"Scores are for the class {result._scored_class!r}."
    if result._metric.needs == "labels":
        text += " A probability above 0.5, or a decision value above 0, predicts it."
    return text


def _overall(result: PredictionComparison) -> list[Text]:
    if (test := result.cochran_q) is None:
        return []
    found = f"Q({test.df}) = {cells.number(test.statistic).text}, {cells.p_phrase(test.p_value)}"
    return [Text(f"Do the models differ at all? Cochran's {found}.")]
