"""Turn free text into features, in languages with spaces and without."""

import re
import unicodedata
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.utils.extmath import randomized_svd

from nofluke.presets.encoders import Matrix, OutputColumn, TargetFolds
from nofluke.stats.arrays import Floats

# Thai, kana and Han characters count one by one, so that their pairs stand in for words.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_INDIC = "\u0900-\u0dff"
_TOKEN = re.compile(rf"(?:[^\W\d_{_UNSPACED}]|[{_INDIC}])+|\d+|[^\s.,_]")
_STEM = 5
_MOST_TERMS = 100_000
_TOPICS = 12


def terms(text: str) -> list[str]:
    """Words and signs, the starts of long words, the lengths of numbers, and adjacent pairs."""
    words = _TOKEN.findall(unicodedata.normalize("NFKC", text).lower())
    shapes = [f"<{len(word)} digits>" if word.isdigit() else word for word in words]
    stems = [word[:_STEM] + "-" for word in words if len(word) >= _STEM]
    numbers = [word for word in words if word.isdigit()]
    return [*shapes, *stems, *numbers, *map(" ".join, pairwise(shapes))]


def _documents(frame: pl.DataFrame, name: str) -> list[str]:
    return frame[name].cast(pl.String).fill_null("").to_list()


class Words:
    """TF-IDF of the terms that occur in two rows or more; with no `weight`, their presence."""

    def __init__(self, name: str, weight: float | None) -> None:
        self.name, self.weight = name, weight

    def fit_transform(self, frame: pl.DataFrame) -> Matrix:
        shared = {"analyzer": terms, "min_df": 2, "max_features": _MOST_TERMS}
        self.vectorizer = (
            CountVectorizer(binary=True, **shared)
            if self.weight is None
            else TfidfVectorizer(sublinear_tf=True, **shared)
        )
        try:
            matrix = self.vectorizer.fit_transform(_documents(frame, self.name))
        except ValueError:  # No term occurs twice.
            self.vectorizer = None
            return self.transform(frame)
        return matrix * (self.weight or 1.0)

    def transform(self, frame: pl.DataFrame) -> Matrix:
        if self.vectorizer is None:
            return sparse.csr_matrix((frame.height, 0))
        return self.vectorizer.transform(_documents(frame, self.name)) * (self.weight or 1.0)

    @property
    def features(self) -> list[OutputColumn]:
        found = [] if self.vectorizer is None else self.vectorizer.get_feature_names_out()
        return [OutputColumn(f"{self.name}: {term}", self.name) for term in found]


class TextSummary:
    """A few dense features, for models that cannot take a sparse column for each word.

    They are the text's length, its topics by truncated SVD, and a cross-fitted ridge prediction.
    """

    def __init__(self, name: str, target: TargetFolds | None, random_state: Any) -> None:
        self.name, self.words = name, Words(name, 1.0)
        self._target, self._random_state = target, random_state

    def fit_transform(self, frame: pl.DataFrame) -> Matrix:
        target = self._target
        del self._target  # A fitted model should not carry its training rows.
        matrix = self.words.fit_transform(frame)
        topics = min(_TOPICS, min(matrix.shape) - 1)
        self.weights = np.zeros((matrix.shape[1], 0), dtype=np.float32)
        if topics > 0:
            axes = randomized_svd(matrix, topics, n_iter=2, random_state=self._random_state)[2]
            self.weights = axes.T.astype(np.float32)
        names = ["length", *(f"topic {i + 1}" for i in range(self.weights.shape[1]))]
        self.offsets = np.zeros(self.weights.shape[1])
        features = self._project(frame, matrix)
        if target is not None and topics > 0:
            scores = np.zeros_like(target.values)
            weights, offsets = [], []
            for held in target.held_out():
                weight, offset = _ridge(matrix[~held], target.values[~held])
                scores[held] = matrix[held] @ weight + offset
                weights.append(weight)
                offsets.append(offset)
            self.weights = np.hstack([self.weights, np.mean(weights, axis=0)], dtype=np.float32)
            self.offsets = np.concatenate([self.offsets, np.mean(offsets, axis=0)])
            names += [f"score {i + 1}" for i in range(scores.shape[1])]
            features = np.hstack([features, scores])
        self.features = [OutputColumn(f"{self.name} {name}", self.name) for name in names]
        return features

    def transform(self, frame: pl.DataFrame) -> Matrix:
        return self._project(frame, self.words.transform(frame))

    def _project(self, frame: pl.DataFrame, matrix: Matrix) -> Floats:
        lengths = np.log1p([len(text) for text in _documents(frame, self.name)])
        return np.column_stack([lengths, matrix @ self.weights + self.offsets])


def _ridge(matrix: Matrix, values: Floats) -> tuple[Floats, Floats]:
    model = Ridge(alpha=0.5, solver="sparse_cg", tol=1e-2).fit(matrix, values)
    return np.atleast_2d(model.coef_).T, np.atleast_1d(model.intercept_)
