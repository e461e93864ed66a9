"""Let a user's own model take a raw table, unless it prepares the table itself."""

from typing import Any, NamedTuple

import polars as pl
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from nofluke.errors import InputError
from nofluke.presets.preparing import Preparation
from nofluke.tables.frames import as_frame

_TAKES_ANY_COLUMN = {
    "ColumnTransformer",
    "FunctionTransformer",
    "OneHotEncoder",
    "OrdinalEncoder",
    "Preparation",
    "TargetEncoder",
}
_TAKES_DOCUMENTS = {"CountVectorizer", "HashingVectorizer", "TfidfVectorizer"}


class AdaptedModel(NamedTuple):
    model: Any
    was_prepared: bool = False


def adapt(model: Any, frame: pl.DataFrame, prepare: Preparation) -> AdaptedModel:
    """The model as it should be run on `frame`, and whether `prepare` was put before it."""
    parts = [model, *(model.get_params().values() if hasattr(model, "get_params") else ())]
    kinds = {type(part).__name__ for part in parts}
    firsts = [part.steps[0][1] for part in parts if isinstance(part, Pipeline)]
    if kinds & _TAKES_ANY_COLUMN or not all(map(_is_scikit_learn, firsts)):
        return AdaptedModel(model)
    if kinds & _TAKES_DOCUMENTS:
        if frame.width > 1:
            raise InputError(
                f"A model that starts with a text vectorizer takes one column, not {frame.width}. "
                "Choose it with --features, or start the model with a ColumnTransformer."
            )
        return AdaptedModel(_prepend("documents", FunctionTransformer(_documents), model))
    numeric = all(dtype.is_numeric() or dtype == pl.Boolean for dtype in frame.dtypes)
    imputes = any(kind.endswith("Imputer") for kind in kinds)
    if numeric and (imputes or not any(column.has_nulls() for column in frame)):
        # A hand-written estimator expects an array, as the last step of a pipeline would get.
        if _is_scikit_learn(model):
            return AdaptedModel(model)
        return AdaptedModel(_prepend("array", FunctionTransformer(_array), model))
    return AdaptedModel(_prepend("prepare", prepare, model), was_prepared=True)


def _is_scikit_learn(step: object) -> bool:
    return type(step).__module__.startswith("sklearn.")


def _prepend(name: str, step: Any, model: Any) -> Pipeline:
    if type(model) is Pipeline and name not in model.named_steps:
        return Pipeline([(name, step), *model.steps])
    return Pipeline([(name, step), ("model", model)])


def _documents(X: object) -> list[str]:
    return as_frame(X).to_series().cast(pl.String).fill_null("").to_list()


def _array(X: object) -> Any:
    return as_frame(X).cast(pl.Float64).to_numpy(writable=True)
