"""Check the columns of numbers that users hand in."""

import numpy as np

from nofluke.core.target import Target, as_column
from nofluke.errors import InputError
from nofluke.stats.arrays import Floats


def finite_numbers(values: object, name: str, rows: int) -> Floats:
    """One finite number for each of `rows` rows."""
    column = as_column(values, name)
    if len(column) != rows:
        raise InputError(f"{name} has {len(column):,} values for {rows:,} rows. Give one a row.")
    return _finite(column, name)


def class_scores(scores: object, target: Target) -> Floats:
    """A column for each class, in sort order. One column stands for the positive class."""
    table, rows = np.asarray(scores), len(target.values)
    if table.ndim == 2 and table.shape[1] > 1:
        if table.shape != (rows, len(target.classes)):
            raise InputError(
                f"scores has the shape {table.shape}, but there are {rows:,} rows and "
                f"{len(target.classes)} classes. Give a row a row and a column a class."
            )
        return _finite(table, "scores")
    if target.positive is None:
        raise InputError("With more than two classes, scores needs a column for each class.")
    own = finite_numbers(scores, "scores", rows)
    other = 1 - own if own.min() >= 0 and own.max() <= 1 else -own
    return np.column_stack([other, own] if target.positive else [own, other])


def are_probabilities(table: Floats) -> bool:
    return bool(table.min() >= 0 and np.allclose(table.sum(axis=1), 1, atol=1e-3))


def reversed_scores(target: Target, scores: Floats) -> list[str]:
    """Warn when the positive class has the lower scores, as when they are the other class's."""
    actual = target.values == target.positive
    others = np.sort(scores[~actual])
    below = sum(np.searchsorted(others, scores[actual], side) for side in ("left", "right"))
    auc = float(np.mean(below)) / (2 * len(others))
    error = np.sqrt((len(scores) + 1) / (12 * actual.sum() * len(others)))
    if auc > 0.5 - 2 * error:
        return []
    return [
        f"Rows of the positive class, {target.positive_label!r}, have the lower scores (ROC AUC "
        f"{auc:.2f}). If these are scores of the other class, name that class in pos_label."
    ]


def require_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}; got {value!r}.")


def _finite(values: object, name: str) -> Floats:
    try:
        numbers = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers, with none missing.") from None
    if bad := int((~np.isfinite(numbers)).sum()):
        raise InputError(f"{name} has {bad:,} missing or infinite values. Drop those rows first.")
    return numbers
