"""Withhold columns from a model, without shifting the others under it."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from nofluke.core.columns import is_missing
from nofluke.core.containers import columns_of, fill_columns, take_columns

# scikit-learn's settings that can refer to columns by name or position.
_BY_COLUMN = {
    *("transformers", "func", "categories", "categorical_features"),
    *("monotonic_cst", "interaction_cst", "metric_params", "kernel"),
}


def may_point_at_columns(model: Any) -> bool:
    """Whether removing a column could make it fail, or silently read another in its place."""
    settings = model.get_params() if hasattr(model, "get_params") else {}
    parts = [model, *(value for value in settings.values() if hasattr(value, "fit"))]
    known = all(type(part).__module__.startswith(("sklearn.", "nofluke.")) for part in parts)
    by_column = any(
        path.rpartition("__")[2] in _BY_COLUMN and not isinstance(value, str | None)
        for path, value in settings.items()
    )
    return by_column or not known


class Withhold(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Removes the columns at `positions`, or with `blank` makes them constant in their places."""

    def __init__(self, positions: Sequence[int], blank: bool) -> None:
        self.positions = positions
        self.blank = blank

    def fit(self, X: Any, y: object = None) -> Self:
        columns = columns_of(_table(X)) if self.blank and not sparse.issparse(X) else None
        self.fillers_ = {j: _first_value(columns[j]) for j in self.positions} if columns else {}
        return self

    def transform(self, X: Any) -> Any:
        X = _table(X)
        kept = ~np.isin(np.arange(X.shape[1]), self.positions)
        if not self.blank:
            return take_columns(X, np.flatnonzero(kept))
        return X.multiply(kept).tocsr() if sparse.issparse(X) else fill_columns(X, self.fillers_)


def _table(X: Any) -> Any:
    if not isinstance(X, list):
        return X
    cells = np.asarray(X)
    return np.asarray(X, dtype=object) if cells.dtype.kind in "US" else cells


def _first_value(column: Iterable[object]) -> object:
    return next((value for value in column if not is_missing(value)), None)
