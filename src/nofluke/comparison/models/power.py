"""Power analysis: whether more repeats would settle an inconclusive pair, or how many rows."""

import math

from scipy import special

from nofluke.errors import InputError, require_share
from nofluke.experiment.evaluation import Evaluation
from nofluke.inference.default_test import default_test
from nofluke.inference.sample_size import POWER, amount
from nofluke.inference.verdicts import Pair
from nofluke.report import cells
from nofluke.stats.cross_validated import WORTH_REPEATING


def rows_needed(
    evaluation: Evaluation, a: str, b: str, difference: float, alpha: float, power: float
) -> int:
    """Assumes that the variance falls as 1 / rows, and that the difference stays as it is."""
    require_share("power", power)
    if not 0 < abs(difference) < math.inf:
        raise InputError(f"difference must be a number other than 0; got {difference!r}.")
    found = default_test(evaluation.scores[a] - evaluation.scores[b], evaluation.design)
    if math.isinf(found.standard_error):
        raise InputError("Too few folds have a score to tell. Use another metric.")
    z = float(special.ndtri(1 - alpha / 2) + special.ndtri(power))
    return math.ceil(len(evaluation.run.rows) * (z * found.standard_error / difference) ** 2)


def advice(evaluation: Evaluation, pair: Pair, pairs: int) -> str:
    """For a pair that is inconclusive."""
    names, evaluation = f"{pair.a} and {pair.b}", evaluation.shared_by(pair.a, pair.b)
    if evaluation.are_twins(pair.a, pair.b):
        return f"{names} are specified alike, so they tie exactly."
    if not math.isfinite(pair.smallest_margin):
        return f"This test cannot bound the difference between {names}. Use test='auto'."
    rules, helps = evaluation.rules, _which_helps(evaluation, pair)
    alpha = rules.per_pair(pairs)
    if rules.champion is not None and rules.margin is not None:
        return _to_pass(evaluation, pair, pair.difference + rules.margin, alpha, helps)
    text = f"These rows cannot tell {names} apart, which does not show that they are equal. {helps}"
    if difference := rules.margin or abs(pair.difference):
        needed = rows_needed(evaluation, pair.a, pair.b, difference, alpha, POWER)
        aim = f"showing a true gap of {cells.number(difference).text}"
        text += f" {_rows_sentence(evaluation, needed, aim)}"
    if rules.champion is not None:
        text += " To let a challenger pass by being no worse, give a margin."
    return text


def _to_pass(evaluation: Evaluation, pair: Pair, room: float, alpha: float, helps: str) -> str:
    """`room` is how far the challenger is on the right side of the margin."""
    if room <= 0:
        return (
            f"On these rows {pair.a} is behind by more than the margin, so it is unlikely to pass."
        )
    # The gate's test is one-sided.
    needed = rows_needed(evaluation, pair.a, pair.b, room, min(2 * alpha, 1.0), POWER)
    return f"{helps} {_rows_sentence(evaluation, needed, 'a pass, if the difference holds')}"


def _which_helps(evaluation: Evaluation, pair: Pair) -> str:
    design, scores = evaluation.design, evaluation.scores[pair.a] - evaluation.scores[pair.b]
    noun = "rows" if design.rows.groups is None else "groups"
    parts = design.components(scores)
    if parts is None or design.plan.folds == design.units:
        return f"More {noun} would help."
    repeats = len(parts.deviations) / design.units
    if repeats <= 1 or parts.within / repeats > WORTH_REPEATING * parts.between:
        return f"More repeats would narrow the interval a little, and more {noun} a lot."
    return f"More {noun} would help; more repeats would not."


def _rows_sentence(evaluation: Evaluation, needed: int, aim: str) -> str:
    rows = evaluation.run.rows
    more = amount(needed, len(rows), "rows")
    new_groups = "" if rows.groups is None else ", in new groups,"
    return f"It would take {more}{new_groups} for an {POWER:.0%} chance of {aim}."
