"""Build the variants of a base model: other settings, other models, or fewer columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline

from nofluke.errors import InputError, require_choice
from nofluke.fitting.models import Estimator, copy_of, name_models, steps_of
from nofluke.fitting.notices import brief
from nofluke.metrics.target import missing

BASE = "base"
# scikit-learn's settings that can refer to columns by name or position.
_BY_COLUMN = {
    *("transformers", "func", "categories", "categorical_features"),
    *("monotonic_cst", "interaction_cst", "metric_params", "kernel"),
}
Column = str | int
Variants = Mapping[str, Estimator | Mapping[str, object]]
Drops = Mapping[str, Column | Sequence[Column]] | Sequence[Column]


class KeepColumns(TransformerMixin, BaseEstimator):
    """Passes on the columns at these positions, in the same kind of container."""

    def __init__(self, positions: Sequence[int]) -> None:
        self.positions = positions

    def fit(self, X: Any, y: object = None) -> "KeepColumns":
        return self

    def transform(self, X: Any) -> Any:
        table = X.iloc if hasattr(X, "iloc") else np.asarray(X) if isinstance(X, list) else X
        return table[:, list(self.positions)]


class BlankColumns(TransformerMixin, BaseEstimator):
    """Makes the columns at these positions constant, so that the others keep their places."""

    def __init__(self, positions: Sequence[int]) -> None:
        self.positions = positions

    def fit(self, X: Any, y: object = None) -> "BlankColumns":
        if not sparse.issparse(X):
            columns = (KeepColumns([position]).transform(X) for position in self.positions)
            values = (np.asarray(column)[:, 0] for column in columns)
            self.fills_ = [column[np.argmin(missing(column))] for column in values]
        return self

    def transform(self, X: Any) -> Any:
        if sparse.issparse(X):
            return X @ sparse.diags(1.0 - np.isin(np.arange(X.shape[1]), self.positions))
        if hasattr(X, "with_columns"):
            import polars as pl

            names = (X.columns[position] for position in self.positions)
            fills = zip(names, self.fills_, strict=True)
            return X.with_columns(pl.lit(v).cast(X.schema[name]).alias(name) for name, v in fills)
        blanked = X.copy() if hasattr(X, "iloc") else np.array(X)
        for position, fill in zip(self.positions, self.fills_, strict=True):
            getattr(blanked, "iloc", blanked)[:, position] = fill
        return blanked


def build_variants(
    model: Estimator, X: Any, variants: Variants | None, drop: Drops | None
) -> dict[str, Estimator]:
    """The base model first, then each variant by name."""
    if variants is not None and not isinstance(variants, Mapping):
        raise InputError("variants must be a dict from a name to an estimator or its settings.")
    made = [(BASE, copy_of(model))]
    made += [(str(name), _variant(model, name, given)) for name, given in (variants or {}).items()]
    if isinstance(drop, str | int):
        drop = [drop]
    groups = (
        drop if isinstance(drop, Mapping) else {str(c): c for c in ([] if drop is None else drop)}
    )
    made += [(f"without {name}", _without(model, X, columns)) for name, columns in groups.items()]
    if len(made) < 2:
        raise InputError("There is nothing to try. Pass variants, or columns to drop.")
    if len(dict(made)) < len(made):
        raise InputError(f"Variants need names of their own, and {BASE!r} is taken. Rename one.")
    return name_models(dict(made))


def _variant(model: Estimator, name: str, given: Estimator | Mapping[str, object]) -> Any:
    if not isinstance(given, Mapping):
        return copy_of(given)
    try:
        # Copied after the change too, in case the settings hold the caller's own estimators.
        return copy_of(copy_of(model).set_params(**given))
    except (ValueError, AttributeError) as error:
        raise InputError(f"The variant {name!r} has a bad setting: {brief(str(error))}") from error


def _without(model: Estimator, X: Any, columns: Column | Sequence[Column]) -> Any:
    shape = X.shape if hasattr(X, "shape") else np.shape(X[:1])
    if len(shape) != 2:
        raise InputError("X has no columns to drop. Pass a table, or use variants instead.")
    names = list(getattr(X, "columns", range(shape[1])))
    dropped = [columns] if isinstance(columns, str | int | np.integer) else list(columns)
    for column in dropped:
        require_choice("column", column, names)
    kept = [position for position, name in enumerate(names) if name not in dropped]
    if not kept or not dropped:
        raise InputError("A group to drop must hold some of the columns, and not all of them.")
    steps = [(name or "model", step) for name, step in steps_of(model)]
    if any(_may_point_at_columns(step) for _, step in steps):
        blanked = [position for position, name in enumerate(names) if name in dropped]
        return Pipeline([("blanked columns", BlankColumns(blanked)), *steps])
    return Pipeline([("kept columns", KeepColumns(kept)), *steps])


def _may_point_at_columns(step: Any) -> bool:
    """Removing a column would make such a step fail, or silently read another in its place."""
    settings = step.get_params() if hasattr(step, "get_params") else {}
    parts = [step, *(value for value in settings.values() if hasattr(value, "fit"))]
    known = all(type(part).__module__.startswith(("sklearn.", "nofluke.")) for part in parts)
    by_column = any(
        path.rpartition("__")[2] in _BY_COLUMN and not isinstance(value, str | None)
        for path, value in settings.items()
    )
    return by_column or not known
