"""Tell a wide table's scores from its keys, counts, spreads and summaries."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from nofluke import hints
from nofluke.comparison.score_tables.columns import TableColumn
from nofluke.stats.arrays import Floats

# With fewer rows than this, a column may show a pattern by chance.
_FEWEST_ROWS = 4
# Scores of one metric differ by less than this factor, which other quantities seldom do.
_SAME_SCALE = 2
# What rounding may leave, as a share of the usual gap between the models.
_ROUNDING = 0.05


def scores_among(columns: Sequence[TableColumn]) -> list[TableColumn]:
    numeric = [c for c in columns if c.is_numeric and not hints.is_summary(c.name)]
    fractions = [column for column in numeric if not column.is_whole]
    unnamed = [column for column in numeric if not hints.names_rows(column.name)]
    scores = [
        column
        for column in numeric
        if not (column.cells.count() and column.is_whole)
        or not (_is_key(column, fractions) if column in unnamed else _is_as_named(column, unnamed))
    ]
    if scores and is_axis(scores[0], scores[1:]):
        scores.pop(0)
    spreads = [column for column in scores if _is_spread(column, scores)]
    # One such name alone, like resnet_se beside resnet, may be a model.
    scores = [column for column in scores if len(spreads) < 2 or column not in spreads]
    plain = [column for column in scores if not hints.metric_of(column.name)]
    scores = [c for c in scores if len(plain) < 2 or c in plain or _is_on_scale(c, plain)]
    # People add what they work out from the scores on the right.
    for end in range(2, len(scores)):
        if all(_is_derived(column, scores[:end]) for column in scores[end:]):
            return scores[:end]
    return scores


def _is_as_named(column: TableColumn, others: Sequence[TableColumn]) -> bool:
    """Whether whole numbers bear out the name of a key. A model may be called 'experiment' too."""
    if not others or column.is_counter or not _is_on_scale(column, others):
        return True
    in_order = bool((np.diff(column.numbers) >= 0).all())
    return in_order or (column.is_even and not any(other.is_whole for other in others))


def _is_key(column: TableColumn, fractions: Sequence[TableColumn]) -> bool:
    """Whether whole numbers count or name something, and are no model's scores."""
    if not fractions:
        return column.is_counter and column.is_rising and len(column.levels) >= _FEWEST_ROWS
    varies, several = len(column.levels) > 1, len(fractions) > 1
    if column.is_counter and (len(column.levels) > 2 or (column.is_even and several)):
        # Marks from 1 to 10 have a counter's levels, but not its balance or its order.
        in_order = np.isin(np.diff(column.numbers), (0, 1)).mean() > 0.5
        if column.is_even or in_order or not _is_on_scale(column, fractions):
            return True
    are_rates = several and all(np.nanmax(np.abs(c.numbers)) <= 1 for c in fractions)
    if (are_rates and np.nanmax(column.numbers) > 1) or (several and hints.is_count(column.name)):
        return True
    if varies and column.role not in (None, "model", "metric"):
        return True
    return varies and several and not _is_on_scale(column, fractions)


def is_axis(column: TableColumn, models: Sequence[TableColumn]) -> bool:
    """Whether it rises far from the models' scores, as the time of a step or a setting does."""
    if len(models) < 2 or len(column.cells) < _FEWEST_ROWS or not column.is_rising:
        return False
    own, values = column.numbers, np.column_stack([model.numbers for model in models])
    if not 0 <= _SAME_SCALE * own[0] <= own[-1]:
        return False
    is_regular = any(np.ptp(s) < 1e-6 * s[0] for s in (np.diff(own), own[2:] / own[1:-1]))
    distance = np.median(np.abs(own - values.mean(axis=1)))
    is_apart = distance > _SAME_SCALE * np.median(np.ptp(values, axis=1))
    return bool(is_regular and is_apart) or not _is_on_scale(column, models)


def _is_on_scale(column: TableColumn, others: Sequence[TableColumn]) -> bool:
    own, theirs = column.numbers, np.concatenate([other.numbers for other in others])
    if np.isnan(own).all() or np.isnan(theirs).all():
        return True
    low, high = np.nanmin(np.abs(theirs)), np.nanmax(np.abs(theirs))
    return bool(low / _SAME_SCALE <= np.nanmedian(np.abs(own)) <= high * _SAME_SCALE)


def _is_spread(column: TableColumn, columns: Sequence[TableColumn]) -> bool:
    """Such as forest_std or forest__MAX, beside forest or forest_mean."""
    if not hints.is_spread(column.name):
        return False
    subject, words = hints.subject_of(column.name), hints.words(column.name)
    # max_pool beside avg_pool is a model, unless it is never below it.
    sign = ("max" in words) - ("min" in words)
    return any(
        not (sign * (column.numbers - mean.numbers) < 0).any()
        for mean in columns
        if hints.subject_of(mean.name) == subject and not hints.is_spread(mean.name)
    )


def _is_derived(column: TableColumn, sources: Sequence[TableColumn]) -> bool:
    """Whether it is their mean, sum, best or worst, or the difference of two."""
    own, values = column.numbers, np.column_stack([source.numbers for source in sources])
    if len(own) < _FEWEST_ROWS or not np.isfinite(values).all():
        return False
    gaps = np.ptp(values, axis=1)
    tolerance = _ROUNDING * min(np.median(gaps), np.ptp(gaps))

    def matches(formula: Floats) -> bool:
        return bool((np.abs(own - formula) < tolerance).all())

    if any(map(matches, values.T)):
        return False
    summaries = (summary(values, axis=1) for summary in (np.mean, np.sum, np.max, np.min))
    # One row picks out the few differences that are worth checking in full.
    pairs = np.argwhere(np.abs(np.subtract.outer(values[0], values[0]) - own[0]) < tolerance)
    differences = (values[:, a] - values[:, b] for a, b in pairs)
    return any(map(matches, chain(summaries, differences)))
