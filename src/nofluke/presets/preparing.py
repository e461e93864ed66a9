"""The pipeline step that turns a raw table into numbers."""

import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from nofluke.core.containers import pandas_index
from nofluke.errors import InputError, NoflukeWarning, listing, require_choice
from nofluke.presets.encoders import (
    Calendar,
    Encoder,
    ImputedNumbers,
    Matrix,
    MissingFlags,
    OneHot,
    OutputColumn,
    QuantileBins,
    Standardised,
    TargetFolds,
    TargetMeans,
    Trend,
)
from nofluke.presets.text import TextSummary, Words
from nofluke.tables.frames import as_frame
from nofluke.tables.kinds import kind_of

Style = Literal["linear", "distances", "trees", "counts"]


@dataclass(frozen=True)
class _StyleNeeds:
    """What a family of models needs. A category with more than `levels` is target-encoded."""

    levels: int
    scaled: bool
    sparse: bool
    trend: Trend


_NEEDS = {
    "linear": _StyleNeeds(levels=100, scaled=True, sparse=True, trend="extrapolated"),
    "distances": _StyleNeeds(levels=30, scaled=True, sparse=False, trend="clipped"),
    "trees": _StyleNeeds(levels=12, scaled=False, sparse=False, trend="clipped"),
    "counts": _StyleNeeds(levels=10_000, scaled=False, sparse=True, trend="none"),
}
# A row of TF-IDF has length 1, so one penalty would weigh far more on words than on numbers.
_WORD_WEIGHT_FOR_CLASSES = 6.0
_MOST_DENSE_CELLS = 50_000_000


class Preparation(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn a table's numbers, categories, dates, text and missing cells into features.

    Everything is learnt in `fit`, from whichever columns are there. `set_output` and
    scikit-learn's `transform_output` setting give a pandas or polars frame.

    Parameters
    ----------
    style
        The models to prepare for: "linear", "distances", "trees" or "counts".
    classify
        Whether the target holds classes. With None the target is not used.
    forecasting
        Whether the rows to predict come after the training rows in time.
    random_state
        Seeds the inner folds in which features are learnt from the target.

    Attributes
    ----------
    sources_
        For each feature, the name of the column that it comes from.
    feature_names_in_, n_features_in_
        The columns seen in `fit`, and their number. An array's are called x0, x1 and so on.

    Examples
    --------
    >>> import polars as pl
    >>> from nofluke.presets import Preparation
    >>> X = pl.DataFrame({"age": [30, None, 50, 40], "city": ["Oslo", "Rome", "Oslo", "Rome"]})
    >>> prepare = Preparation("trees").set_output(transform="polars").fit(X)
    >>> prepare.transform(X).row(1, named=True)
    {'age': 40.0, 'age is missing': 1.0, 'city=Oslo': 0.0}
    """

    _container: str | None = None

    def __init__(
        self,
        style: Style = "linear",
        *,
        classify: bool | None = None,
        forecasting: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.style = style
        self.classify = classify
        self.forecasting = forecasting
        self.random_state = random_state

    def fit(self, X: object, y: object = None) -> Self:
        """Learn the features from these rows."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: object, y: object = None) -> Matrix:
        """Learn the features and return them, with no row's own target in its features."""
        require_choice("style", self.style, _NEEDS)
        self._fitted_on_array = _is_array(X)
        if isinstance(X, np.ndarray) and X.ndim == 2:
            # This refuses an array that is empty or complex.
            check_array(np.asarray(X), dtype=None, ensure_all_finite=False)
        frame = as_frame(X)
        self.feature_names_in_ = np.array(frame.columns, dtype=object)
        self.n_features_in_ = frame.width
        self.encoders_ = self._encoders(frame, y)
        blocks = [encoder.fit_transform(frame) for encoder in self.encoders_]
        self._too_large = frame.height * sum(block.shape[1] for block in blocks) > _MOST_DENSE_CELLS
        self.sparse_ = _NEEDS[self.style].sparse and (
            self.style == "counts"
            or any(isinstance(encoder, Words) for encoder in self.encoders_)
            or (self._too_large and any(map(sparse.issparse, blocks)))
        )
        return self._in_container(self._join(blocks, frame.height), X)

    def transform(self, X: object) -> Matrix:
        """The features of new rows."""
        check_is_fitted(self)
        frame = self._with_fitted_columns(X)
        blocks = [encoder.transform(frame) for encoder in self.encoders_]
        return self._in_container(self._join(blocks, frame.height), X)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        """Names such as 'age', 'age is missing', 'city=Paris' and 'review: good'."""
        return np.array([feature.name for feature in self._features()], dtype=object)

    @property
    def sources_(self) -> NDArray[Any]:
        return np.array([feature.source for feature in self._features()], dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose what `transform` returns: "default", "pandas" or "polars". None keeps it."""
        if transform is not None:
            require_choice("output", transform, ("default", "pandas", "polars"))
            self._container = transform
        return self

    def __sklearn_clone__(self) -> Self:
        copy: Self = super().__sklearn_clone__()
        return copy.set_output(transform=self._container)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _with_fitted_columns(self, X: object) -> pl.DataFrame:
        """Columns are matched by name or, if either side is an array, by position."""
        frame, names = as_frame(X), self.feature_names_in_.tolist()
        present = set(frame.columns)
        absent = [name for name in names if name not in present]
        if _is_array(X) or (absent and self._fitted_on_array):
            if frame.width != len(names):
                raise InputError(
                    f"X has {frame.width} features, but Preparation is expecting {len(names)} "
                    "features as input. Reshape your data to the columns that it was fitted on."
                )
            if absent:
                message = "An array has no column names, so the columns were matched by position."
                warnings.warn(message, NoflukeWarning, stacklevel=3)
            return frame.rename(dict(zip(frame.columns, names, strict=True)))
        if absent:
            raise InputError(f"These rows lack the columns {listing(absent)}. Add them.")
        return frame

    def _in_container(self, matrix: Matrix, X: object) -> Any:
        """scikit-learn's own wrapper refuses a sparse matrix, which any free text would give."""
        container = self._container or get_config()["transform_output"]
        # A global setting must not make a text preset run out of memory.
        stays_sparse = self.sparse_ and self._too_large and self._container is None
        if container == "default" or stays_sparse:
            return matrix
        values = matrix.toarray() if self.sparse_ else matrix
        names = self.get_feature_names_out().tolist()
        if container == "polars":
            return pl.DataFrame(values, schema=names, orient="row")
        import pandas as pd

        return pd.DataFrame(values, pandas_index(X), names, copy=False)

    def _features(self) -> list[OutputColumn]:
        check_is_fitted(self)
        features = [feature for encoder in self.encoders_ for feature in encoder.features]
        return features or [OutputColumn("constant", "")]

    def _join(self, blocks: list[Matrix], rows: int) -> Matrix:
        # With nothing to learn from, a model still needs a column to predict the mean from.
        blocks = [block for block in blocks if block.shape[1]] or [np.zeros((rows, 1))]
        if self.sparse_:
            return sparse.hstack([sparse.csr_matrix(block) for block in blocks], format="csr")
        return np.hstack([b.toarray() if sparse.issparse(b) else b for b in blocks])

    def _encoders(self, frame: pl.DataFrame, y: object) -> list[Encoder]:
        needs, counts = _NEEDS[self.style], self.style == "counts"
        random_state = check_random_state(self.random_state)

        @cache
        def target() -> TargetFolds | None:
            if self.classify is None or y is None or counts:
                return None
            return TargetFolds.of(y, self.classify, random_state)

        def scaled(encoder: Encoder) -> Encoder:
            return Standardised(encoder, clip=needs.trend == "clipped") if needs.scaled else encoder

        numbers, incomplete = [], []
        encoders: list[Encoder] = []
        for column in frame:
            name, kind = column.name, kind_of(column)
            if not column.count():
                continue
            if kind in ("number", "date") and column.has_nulls():
                incomplete.append(name)
            if kind == "number":
                numbers.append(name)
            elif kind == "date":
                smooth = self.style != "trees"
                encoders.append(
                    Calendar(name, smooth=smooth, forecasting=self.forecasting, trend=needs.trend)
                )
            elif kind == "text" and needs.sparse:
                weight = _WORD_WEIGHT_FOR_CLASSES if self.classify else 1.0
                encoders.append(Words(name, None if counts else weight))
            elif kind == "text":
                encoders.append(scaled(TextSummary(name, target(), random_state)))
            elif not is_identifier(column):
                known = target() if column.n_unique() > needs.levels else None
                if known is None or needs.sparse:
                    encoders.append(OneHot(name, needs.levels, keep_pair=counts))
                if known is not None:
                    encoders.append(scaled(TargetMeans(name, known)))
        if incomplete:
            encoders.insert(0, MissingFlags(incomplete))
        if numbers:
            encoders.insert(0, QuantileBins(numbers) if counts else scaled(ImputedNumbers(numbers)))
        return encoders


def _is_array(X: object) -> bool:
    """Whether X is a NumPy or SciPy array without column names."""
    return sparse.issparse(X) or (isinstance(X, np.ndarray) and X.dtype.names is None)


def is_identifier(column: pl.Series) -> bool:
    """Whether nearly every row has a label of its own, which no new row will share."""
    present = column.drop_nulls()
    return kind_of(column) == "category" and present.n_unique() > max(0.95 * len(present), 2)


def preparation() -> Preparation:
    """The presets' preparation alone, without use of the target.

    Returns
    -------
    Preparation
        Unfitted. It gives standardised numbers, indicators and calendar features, and TF-IDF in a
        sparse matrix if there is free text.

    Examples
    --------
    >>> from nofluke.presets import preparation
    >>> preparation().fit_transform({"size": [10, 30]}).tolist()
    [[-1.0], [1.0]]
    """
    return Preparation("linear")
