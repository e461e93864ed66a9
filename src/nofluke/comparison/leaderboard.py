"""Models in order of their scores, as `compare_predictions` and `compare_scores` show them."""

from collections.abc import Sequence

from nofluke.core.estimate import ModelScore
from nofluke.inference import view
from nofluke.inference.verdicts import Pair, Rules
from nofluke.report import cells
from nofluke.report.blocks import Block, Cell, Grid, Text

_MOST_NAMED = 4
_MOST_SHOWN = 12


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


def _quoted(name: str) -> str:
    """A setting such as 'C=1, kernel=rbf' would run into its neighbours in a list."""
    return f"({name})" if ", " in name else name


def model_grids(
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


def pair_blocks(pairs: Sequence[Pair], models: int, rules: Rules, scoring: str) -> list[Block]:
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
