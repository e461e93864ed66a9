"""One value a row, from whatever container a user holds it in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nofluke.errors import InputError
from nofluke.stats.arrays import Bools, Floats


def as_column(values: object, name: str) -> NDArray[Any]:
    """One value a row, from a list, an array, a series or a one-column frame."""
    try:
        column = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must hold one value a row, not lists. Pass one column.") from None
    if column.dtype.kind in "US" and not isinstance(values, np.ndarray):
        # NumPy would spell a missing value among words as 'nan'.
        column = np.asarray(values, dtype=object)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1:
        got = repr(values) if column.ndim == 0 else f"the shape {column.shape}"
        raise InputError(f"{name} must hold one value a row; got {got}. Pass a single column.")
    return column


def missing(column: NDArray[Any]) -> Bools:
    """Where a column holds None, NaN, NaT or pandas' NA."""
    if column.dtype.kind in "fmM":
        return np.asarray(np.isnan(column))
    if column.dtype.kind != "O":
        return np.zeros(len(column), dtype=bool)
    return np.fromiter(map(is_missing, column.tolist()), dtype=bool, count=len(column))


def is_missing(value: object) -> bool:
    return value is None or type(value).__name__ == "NAType" or value != value


def require_length(name: str, length: int, reference: str, rows: int) -> None:
    if length != rows:
        raise InputError(
            f"{reference} has {rows:,} rows but {name} has {length:,}. Pass one value for each row."
        )


def finite_numbers(values: object, name: str) -> Floats:
    try:
        numbers = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers, with none missing.") from None
    if bad := int((~np.isfinite(numbers)).sum()):
        raise InputError(f"{name} has {bad:,} missing or infinite values. Drop those rows first.")
    return numbers
