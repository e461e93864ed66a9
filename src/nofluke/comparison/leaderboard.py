"""Comparisons of existing predictions and scores, in words and as blocks."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nofluke.core.estimate import ModelScore
from nofluke.inference import view
from nofluke.inference.verdicts import Pair, Rules
from nofluke.report import cells
from nofluke.report.blocks import Answer, Block, Cell, Chart, Facts, Grid, Text, Warnings
from nofluke.report.plots import draw_strips, rows_height

if TYPE_CHECKING:
    from nofluke.comparison.predictions.analysis import PredictionComparison
    from nofluke.comparison.scores.analysis import ScoreComparison

_MOST_NAMED = 4
_MOST_SHOWN = 12
_MOST_CHARTED = 30
_FITTED = (
    "This judges these fitted models on new rows like these, not the algorithms: training again, "
    "on other rows or with another seed, could change the answer. For that, use compare."
)
_SEEDS = (
    "This covers the noise of training alone. Every run used the same training and test rows, so "
    "it does not show that a gain holds on other data. For new test rows, compare the "
    "predictions; for new training rows too, use compare."
)
_FOLDS = (
    "Fold scores hide which rows each model got wrong, so this test is only approximate. When "
    "you can fit again, compare is safer and finds smaller gaps."
)


def contenders(models: Sequence[ModelScore], pairs: Sequence[Pair]) -> tuple[str, ...]:
    """The best model, which comes first, and those that it is not shown to beat."""
    best = models[0].name
    return (best, *(pair.b for pair in pairs if pair.a == best and pair.verdict != "better"))


def answer(models: Sequence[ModelScore], pairs: Sequence[Pair], scoring: str, rules: Rules) -> str:
    best, leading = models[0], pairs[: len(models) - 1]
    name, score = _quoted(best.name), cells.number(best.score).text
    if all(pair.verdict == "better" for pair in leading):
        second = _quoted(leading[0].b)
        beaten, rival = (second, "") if len(leading) == 1 else ("all the others", f" {second}")
        ahead = leading[0] if leading[0].difference > 0 else leading[0]._mirrored()
        gap = view.gap_phrase(ahead, rules.alpha)
        return f"{name} is better than {beaten}. Its {scoring} of {score} leads{rival} by {gap}."
    phrases = {
        "equivalent": f"is equivalent within {rules.margin or 0:g} to",
        "inconclusive": "cannot be told from",
        "better": "is better than",
    }
    claims = [
        f"{phrase} {cells.joined(names) if len(names) <= _MOST_NAMED else f'{len(names)} others'}"
        for verdict, phrase in phrases.items()
        if (names := [_quoted(pair.b) for pair in leading if pair.verdict == verdict])
    ]
    verb = "shares" if leading[0].difference == 0 else "has"
    return f"{name} {verb} the best {scoring} ({score}). It {'; it '.join(claims)}."


def prediction_blocks(result: "PredictionComparison") -> list[Block]:
    rules, method = Rules(result.alpha, result.margin, result.correction), dict(result._method)
    grouped = "" if result.n_groups is None else f" in {result.n_groups:,} groups"
    positive = "" if result.positive is None else f" (positive class: {result.positive})"
    setting = (
        f"{result.rows:,} rows{grouped}{positive}. Scored by {method['Metric']}; higher is "
        f"better. {method.get('Scores', '')} Test: {method['Test']}."
    )
    baseline: list[Cell] = [
        f"baseline ({result.baseline.name})",
        cells.number(result.baseline.score),
        None,
    ]
    overall = []
    if (test := result.cochran_q) is not None:
        found = (
            f"Q({test.df}) = {cells.number(test.statistic).text}, {cells.p_phrase(test.p_value)}"
        )
        overall.append(Text(f"Do the models differ at all? Cochran's {found}."))
    return [
        Answer(result.answer),
        Warnings(result.warnings),
        Text(" ".join(setting.split())),
        *_models(result.models, result.contenders, rules, [baseline]),
        *_pairs(result.pairs, len(result.models), rules, result.scoring),
        *overall,
        Text(_FITTED),
        Facts("Method", result._method, detail=True),
    ]


def score_blocks(result: "ScoreComparison") -> list[Block]:
    rules, method = Rules(result.alpha, result.margin, result.correction), dict(result._method)
    names = list(result._scores)[:_MOST_CHARTED]
    unit = "seed" if result.from_seeds else "split"
    rest = f" These are the best {len(names)} models." * (len(names) < len(result.models))
    return [
        Answer(result.answer),
        Warnings(result.warnings),
        Text(f"From {method['Scores']}. Test: {method['Test']}; {method['Verdicts']}."),
        *_models(result.models, result.contenders, rules),
        *_pairs(result.pairs, len(result.models), rules, result.scoring),
        Chart(
            f"Scores by {unit}",
            lambda axes: draw_strips(
                axes, names, [result._scores[name] for name in names], label=result.scoring
            ),
            f"A dot is one {unit} and the bar is their mean.{rest}",
            rows_height(len(names)),
        ),
        Text(_SEEDS if result.from_seeds else _FOLDS),
        Facts("Method", result._method, detail=True),
    ]


def _quoted(name: str) -> str:
    """A setting such as 'C=1, kernel=rbf' would run into its neighbours in a list."""
    return f"({name})" if ", " in name else name


def _models(
    models: Sequence[ModelScore],
    contenders: Sequence[str],
    rules: Rules,
    more: Sequence[list[Cell]] = (),
) -> list[Grid]:
    columns = ["Model", "Score", cells.interval_header(rules.alpha)]
    rows: list[list[Cell]] = [[m.name, cells.number(m.score), cells.span(m.ci)] for m in models]
    note = ""
    if len(models) > 2 and len(contenders) > 1:
        note = "The top score is a little optimistic, since it was picked as the best."
    if len(models) <= _MOST_SHOWN:
        return [Grid("Models", columns, [*rows, *more], note)]
    title = f"The best {_MOST_SHOWN} of {len(models):,} models"
    note += f" {len(contenders):,} in all are not shown to be worse."
    return [
        Grid(title, columns, [*rows[:_MOST_SHOWN], *more], note.strip()),
        Grid("The other models", columns, rows[_MOST_SHOWN:], detail=True),
    ]


def _pairs(pairs: Sequence[Pair], models: int, rules: Rules, scoring: str) -> list[Block]:
    leading = pairs[: min(models, _MOST_SHOWN) - 1]
    title = "Every pair" if 2 * len(pairs) == models * (models - 1) else "The best against all"
    behind = [pair._mirrored() for pair in leading]
    found: list[Block] = [
        view.against_one_grid(f"Compared with {leading[0].a}", "Model", behind, rules)
    ]
    if len(leading) == 1 and leading[0].verdict == "inconclusive" and rules.margin is None:
        found.append(
            Text(
                "Inconclusive does not mean equal. The smallest margin that would make them "
                f"equivalent is {view.margin_text(leading[0])}."
            )
        )
    return [
        *found,
        *view.posterior_grid(leading, rules),
        view.pairs_chart(pairs, rules, scoring),
        view.pairs_grid(title, pairs, rules, detail=True),
    ]
