"""Whether higher or lower scores are better. A wrong guess crowns the worst model."""

from collections.abc import Iterator

import numpy as np

from nofluke import hints
from nofluke.comparison.score_tables.table import ScoreTable
from nofluke.errors import InputError, listing


def direction(
    table: ScoreTable, lower_is_better: bool, higher_is_better: bool, scoring: str | None = None
) -> str:
    """The direction and its reason, in words. What is named as a loss needs the user's word."""
    require_one_direction(lower_is_better, higher_is_better)
    # Models may be named after their training loss, so a metric that the user names comes first.
    names = [scoring] if scoring and hints.metric_of(scoring) else table.metric_names
    positive = bool((table.values > 0).any())
    metrics = {name: positive for name in names if hints.metric_of(name)}
    by_row = dict(_row_metrics(table, any_column=not metrics))
    metrics |= by_row
    # People often keep scikit-learn's sign of a loss, but not its 'neg_'.
    losses = [name for name, positive in metrics.items() if positive and hints.is_loss(name)]
    if 0 < len(set(losses) & set(by_row)) < len(by_row):
        raise InputError(
            f"Lower is better for {listing(losses, 3)}, but not for the other rows' metrics. Keep "
            "the rows of one kind, or negate the losses."
        )
    if lower_is_better or higher_is_better:
        return f"{'Lower' if lower_is_better else 'Higher'} is better, as you said."
    if losses:
        raise sounds_like_a_loss(losses[0])
    if not metrics:
        return "Nothing tells the direction, so higher is better (else give --lower-is-better)."
    name = next(iter(metrics))
    return f"Higher is better, as {'the sign of ' if hints.is_loss(name) else ''}{name!r} suggests."


def require_one_direction(lower_is_better: bool, higher_is_better: bool) -> None:
    if lower_is_better and higher_is_better:
        raise InputError("Give only one of --lower-is-better and --higher-is-better.")


def sounds_like_a_loss(name: str) -> InputError:
    return InputError(
        f"{name!r} sounds like a loss, but higher scores count as better. Add "
        "--lower-is-better or, if higher really is better, --higher-is-better."
    )


def _row_metrics(table: ScoreTable, *, any_column: bool) -> Iterator[tuple[str, bool]]:
    """Each metric that a column names for its rows, and whether any of their scores is above 0."""
    for label in table.labels:
        may_tell = label.role == "metric" or (any_column and len(label.levels) == 1)
        if may_tell and hints.are_metrics(label.levels):
            for code, name in enumerate(label.levels):
                yield name, bool(np.any(table.values[label.codes == code] > 0))
