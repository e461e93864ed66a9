"""Find the columns that hold the scores, and read them as numbers."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from nofluke import hints
from nofluke.comparison.eval_inputs.column_roles import ColumnRoles
from nofluke.comparison.eval_inputs.grades import MOST_GRADES, grade
from nofluke.comparison.eval_inputs.layout import EvalLayout
from nofluke.comparison.score_tables.columns import TableColumn
from nofluke.comparison.score_tables.score_columns import scores_among
from nofluke.errors import InputError, listing

_SAMPLED_CELLS = 1_000
_MOST_STRETCH = 3


def find_scores(
    frame: pl.DataFrame, roles: ColumnRoles, layout: EvalLayout, alone: bool
) -> list[str]:
    """One column or, in a wide table, one for each model."""
    is_wide = alone and roles.model is None
    if is_wide and layout.models and set(layout.models) <= set(frame.columns):
        return list(layout.models)
    free = [frame[name] for name in roles.unused if not hints.names_repeats(name)]
    # A table with a row a score may say 'passed' as a word and again as a truth value.
    free = sorted(filter(_may_hold_scores, free), key=lambda column: column.dtype == pl.String)
    named = [c.name for c in free if hints.names_scores(c.name) and not hints.is_loss(c.name)]
    named.sort(key=lambda name: (not hints.names_just_scores(name), _may_be_a_limit(frame[name])))
    if named and not (is_wide and len(named) > 1 and not hints.names_just_scores(named[0])):
        if others := [name for name in named[1:] if frame[name].dtype != pl.String]:
            roles.notes.append(
                f"Took {named[0]!r} for the score. To take {listing(others, 5)}, give "
                "--score-column."
            )
        return named[:1]
    if is_wide and len(free) > 1:
        models = _models_among([c for c in free if not named or c.name in named])
        found = [column.name for column in models]
        if odd := listing(_unlike_the_rest(models), 5):
            roles.notes.append(
                f"Some models may be something else, since they are unlike the rest: {odd}. To "
                "choose, give --models."
            )
        if left := listing(column.name for column in free if column.name not in found):
            roles.notes.append(f"Did not take {left} for scores. To choose, give --models.")
        return found
    return [_by_elimination(frame, free, roles)]


def _may_be_a_limit(column: pl.Series) -> bool:
    """Such as the most points on offer. Zeros, or a constant 'correct', are true scores."""
    values = column.drop_nulls().unique()
    is_constant = len(values) == 1 and bool(grade(values[0]))
    return hints.is_spread(column.name) or (
        is_constant and not hints.names_just_scores(column.name)
    )


def _by_elimination(frame: pl.DataFrame, free: Sequence[pl.Series], roles: ColumnRoles) -> str:
    """Beside a few words, which may be grades, an amount may be a count or a confidence."""
    found = [column.name for column in free if not hints.counts_rows(column.name)]
    if len(found) == 1 and _is_an_amount(frame[found[0]]):
        texts = [n for n in roles.unused if frame[n].dtype == pl.String and n not in found]
        found += [name for name in texts if 1 < frame[name].n_unique() <= MOST_GRADES]
    if len(found) != 1:
        raise InputError(
            f"Cannot tell which column holds the scores: {listing(found) or 'none'} could. Name "
            "it with --score-column."
        )
    if not hints.names_failures(found[0]):
        roles.notes.append(
            f"Took {found[0]!r} for the score, since no other column could be. Check that and its "
            "direction, and name it with --score-column."
        )
    return found[0]


def _is_an_amount(column: pl.Series) -> bool:
    is_named = hints.metric_of(column.name) or hints.words(column.name) == ["value"]
    return not is_named and as_scores(column).n_unique() > MOST_GRADES


def _models_among(columns: Sequence[pl.Series]) -> list[TableColumn]:
    """The columns of a wide table that are models. Beside rates, one other number is not."""
    numbers = [TableColumn(as_scores(c)) for c in columns if not hints.is_summary(c.name)]
    rates = [c for c in numbers if c.cells.drop_nulls().is_between(0, 1).all()]
    others = [c for c in numbers if c not in rates and not hints.names_rows(c.name)]
    if len(rates) > 1 and len(others) > 1 and all(c.is_whole for c in rates):
        raise InputError(
            f"The models could be {listing((c.name for c in rates), 4)} or "
            f"{listing((c.name for c in others), 4)}. Name them in --models."
        )
    models = rates if len(rates) > 1 else scores_among(numbers)
    if truth := [c.name for c in models if hints.names_truth(c.name)]:
        raise InputError(
            f"{truth[0]!r} seems to hold the right answers, and the other columns predictions. "
            "Use nofluke predictions or, if they are scores, name the models in --models."
        )
    if len(models) < 2:
        raise InputError("Cannot tell which columns are models. Give --models or --score-column.")
    return models


def _unlike_the_rest(models: Sequence[TableColumn]) -> list[str]:
    """Constants, passes among fractions or the reverse, and values on another scale."""
    ends = {c.name: (float(np.nanmin(c.numbers)), float(np.nanmax(c.numbers))) for c in models}
    passes = [c.name for c in models if c.is_whole and ends[c.name] == (0, 1)]
    low, high = np.median([own for own in ends.values() if own[0] < own[1]] or [(0, 0)], axis=0)
    return [
        name
        for name, (least, most) in ends.items()
        if not 0 < most - least <= _MOST_STRETCH * (high - low)
        or (len(passes) > 1 and name not in passes)
        or (passes == [name] and len(models) > 2)
        or least > high
        or most < low
        or hints.names_a_property(name)
    ]


def _may_hold_scores(column: pl.Series) -> bool:
    """A stray word among scores must be reported, and not cost the column its role."""
    if column.dtype != pl.String:
        return column.dtype.is_numeric() or column.dtype == pl.Boolean
    sample = column.drop_nulls().head(_SAMPLED_CELLS)
    return 2 * sum(grade(word) is not None for word in sample) > len(sample)


def as_scores(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        scores = column.cast(pl.Float64, strict=False)
        if scores.is_infinite().any() or not (
            column.dtype.is_numeric() or column.dtype == pl.Boolean
        ):
            raise InputError(
                f"{column.name!r} must hold finite numbers. Correct or empty the rest."
            )
        return scores
    grades = {word: grade(word) for word in column.drop_nulls().unique(maintain_order=True)}
    if odd := [word for word, number in grades.items() if number is None]:
        raise InputError(
            f"{column.name!r} must hold scores, but has {listing(odd, 3)}. Give numbers, true and "
            "false, or pass and fail, and name a mark for no score in --missing."
        )
    return column.replace_strict(grades, default=None, return_dtype=pl.Float64).fill_nan(None)
