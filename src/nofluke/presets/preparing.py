"""The pipeline step that turns a raw table into numbers."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from nofluke.errors import InputError, listing, require_choice
from nofluke.presets.encoders import (
    Bins,
    Block,
    Calendar,
    Encoder,
    Gaps,
    Indicators,
    LevelMeans,
    Numbers,
    Outcome,
    Scaled,
)
from nofluke.presets.text import TextSummary, Words
from nofluke.tables.frames import as_frame
from nofluke.tables.kinds import kind_of

Style = Literal["linear", "distances", "trees", "counts"]


@dataclass(frozen=True)
class _Needs:
    """What a family of models needs. Past `levels`, a category is told by the target's means."""

    levels: int
    scaled: bool
    sparse: bool
    trend: str


_NEEDS = {
    "linear": _Needs(levels=100, scaled=True, sparse=True, trend="continued"),
    "distances": _Needs(levels=30, scaled=True, sparse=False, trend="held"),
    "trees": _Needs(levels=12, scaled=False, sparse=False, trend="held"),
    "counts": _Needs(levels=10_000, scaled=False, sparse=True, trend="none"),
}
# A row of TF-IDF has length 1, so one penalty would weigh far more on words than on numbers.
_WORD_WEIGHT_FOR_CLASSES = 6.0
_MOST_DENSE_CELLS = 50_000_000


class Preparation(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn a table's numbers, categories, dates, text and missing cells into features.

    Everything is learnt in `fit`, from whichever columns are there.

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
    """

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

    def fit_transform(self, X: object, y: object = None) -> Block:
        """Learn the features and return them, with no row's own target in its features."""
        require_choice("style", self.style, _NEEDS)
        frame = as_frame(X)
        self.feature_names_in_ = np.array(frame.columns, dtype=object)
        self.n_features_in_ = frame.width
        self.encoders_ = self._encoders(frame, y)
        blocks = [encoder.fit_transform(frame) for encoder in self.encoders_]
        cells = frame.height * sum(block.shape[1] for block in blocks)
        self.sparse_ = _NEEDS[self.style].sparse and (
            self.style == "counts"
            or any(isinstance(encoder, Words) for encoder in self.encoders_)
            or (cells > _MOST_DENSE_CELLS and any(map(sparse.issparse, blocks)))
        )
        return self._join(blocks, frame.height)

    def transform(self, X: object) -> Block:
        """The features of new rows."""
        check_is_fitted(self)
        frame = as_frame(X)
        present = set(frame.columns)
        if absent := [name for name in self.feature_names_in_ if name not in present]:
            raise InputError(f"These rows lack the columns {listing(absent)}. Add them.")
        return self._join([encoder.transform(frame) for encoder in self.encoders_], frame.height)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        """Names such as 'age', 'age is missing', 'city=Paris' and 'review: good'."""
        return np.array([name for name, _ in self._features()], dtype=object)

    @property
    def sources_(self) -> NDArray[Any]:
        return np.array([source for _, source in self._features()], dtype=object)

    def _features(self) -> list[tuple[str, str]]:
        check_is_fitted(self)
        features = [feature for encoder in self.encoders_ for feature in encoder.features]
        return features or [("constant", "")]

    def _join(self, blocks: list[Block], rows: int) -> Block:
        # With nothing to learn from, a model still needs a column to predict the mean from.
        blocks = [block for block in blocks if block.shape[1]] or [np.zeros((rows, 1))]
        if self.sparse_:
            return sparse.hstack([sparse.csr_matrix(block) for block in blocks], format="csr")
        return np.hstack([b.toarray() if sparse.issparse(b) else b for b in blocks])

    def _encoders(self, frame: pl.DataFrame, y: object) -> list[Encoder]:
        needs, counts = _NEEDS[self.style], self.style == "counts"
        random_state = check_random_state(self.random_state)

        @cache
        def outcome() -> Outcome | None:
            if self.classify is None or y is None or counts:
                return None
            return Outcome.of(y, self.classify, random_state)

        def scaled(encoder: Encoder) -> Encoder:
            return Scaled(encoder, clip=needs.trend == "held") if needs.scaled else encoder

        numbers, gaps = [], []
        encoders: list[Encoder] = []
        for column in frame:
            name, kind = column.name, kind_of(column)
            if not column.count():
                continue
            if kind in ("number", "date") and column.has_nulls():
                gaps.append(name)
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
                encoders.append(scaled(TextSummary(name, outcome(), random_state)))
            elif not is_identifier(column):
                known = outcome() if column.n_unique() > needs.levels else None
                if known is None or needs.sparse:
                    encoders.append(Indicators(name, needs.levels, keep_pair=counts))
                if known is not None:
                    encoders.append(scaled(LevelMeans(name, known)))
        if gaps:
            encoders.insert(0, Gaps(gaps))
        if numbers:
            encoders.insert(0, Bins(numbers) if counts else scaled(Numbers(numbers)))
        return encoders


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
    """
    return Preparation("linear")
