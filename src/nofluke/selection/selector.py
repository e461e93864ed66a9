"""A scikit-learn selector that keeps the columns with the strongest F tests."""

import warnings
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from nofluke.errors import InputError, NoflukeWarning, require_choice
from nofluke.selection.inputs import Array, Matrix, as_matrix
from nofluke.selection.rules import Rule, ranking
from nofluke.selection.scanning import scan
from nofluke.selection.scores import f_test, require_finite
from nofluke.selection.targets import Classes, Continuous, ScoringTarget, Summary
from nofluke.stats.arrays import Bools, Floats, Ints
from nofluke.stats.f_tail import log10_f_tail
from nofluke.stats.moments import CoMoments, Moments

if TYPE_CHECKING:
    from sklearn.utils import Tags

TESTS = ("classic", "welch", "regression")
_COLUMNS_AT_ONCE = 4096


class AnovaSelector(SelectorMixin, BaseEstimator):
    """Keep the columns whose F test against the target is strongest.

    Give at most one of `k`, `percentile`, `fdr` and `fwe`; with none, ``fdr=0.05``. At least one
    column is always kept: if none passes, the best one is, with a warning.

    Parameters
    ----------
    k : int or "all", optional
        Keep this many columns.
    percentile : float, optional
        Keep this percentage of the columns.
    fdr : float, optional
        Keep those that pass at this false discovery rate (Benjamini-Hochberg).
    fwe : float, optional
        Keep those that pass at this family-wise error rate (Holm).
    test : {"classic", "welch", "regression"}, default="classic"
        The ANOVA F across classes; Welch's F, which allows them unequal variances; or the F of
        a straight line to a continuous target.

    Attributes
    ----------
    scores_, pvalues_ : arrays of shape (columns,)
        F and p. They are inf and 0 for a perfect column, and NaN for a constant one.
    log10_pvalues_ : array of shape (columns,)
        log10 of p, which keeps the order where p underflows to 0.
    ranking_ : array of shape (columns,)
        Each column's rank by p; 1 is the best.
    classes_ : array
        The classes seen, unless ``test="regression"``.

    Examples
    --------
    >>> import nofluke
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> selector = nofluke.AnovaSelector(k=2).fit(X, y)
    >>> selector.ranking_.tolist()
    [3, 4, 1, 2]
    >>> selector.transform(X).shape
    (150, 2)
    """

    def __init__(
        self,
        *,
        k: int | str | None = None,
        percentile: float | None = None,
        fdr: float | None = None,
        fwe: float | None = None,
        test: str = "classic",
    ) -> None:
        self.k = k
        self.percentile = percentile
        self.fdr = fdr
        self.fwe = fwe
        self.test = test

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        """Score the columns of `X` against `y`. Missing values are skipped by column."""
        return self._learn(X, y, whole=True)

    def partial_fit(self, X: Matrix, y: ArrayLike) -> Self:
        """Add rows to those seen. Pieces may hold any of the classes, in any order."""
        return self._learn(X, y, whole=False)

    def _learn(self, X: Matrix, y: ArrayLike, *, whole: bool) -> Self:
        self._rule()
        before = None if whole else getattr(self, "_summary", None)
        matrix = as_matrix(X)
        if before is not None:
            validate_data(self, X, skip_check_array=True, reset=False)
            if isinstance(before, CoMoments) != (self.test == "regression"):
                raise InputError("test changed between classes and a number; call fit instead.")
        summary: Moments | CoMoments
        if self.test == "regression":
            values = Continuous.read(y, matrix.shape[0])
            line = _summarise(matrix, values.require_comparable() if whole else values, (9,))
            summary = CoMoments(Moments(*line[:4]), Moments(*line[4:8]), line[8])
            summary = summary if before is None else before.merge(summary)
        else:
            classes = Classes.read(y, matrix.shape[0])
            classes, labels = classes.require_comparable() if whole else classes, classes.labels
            summary = Moments(*_summarise(matrix, classes, (4, len(labels))))
            if before is not None:
                summary, labels = _merge_classes(before, self.classes_, summary, labels)
            self.classes_: Array = labels
        if before is None:
            validate_data(self, X, skip_check_array=True)
        self._summary = summary
        self._score()
        fallback = self._rule().fallback(self.pvalues_)
        # The first pieces may hold one class only, and then there is nothing to warn of yet.
        if fallback and (whole or not np.isnan(self.scores_).all()):
            warnings.warn(fallback, NoflukeWarning, stacklevel=3)
        return self

    def _score(self) -> None:
        self.scores_: Floats = np.empty(self.n_features_in_)
        self.log10_pvalues_: Floats = np.empty(self.n_features_in_)
        for start in range(0, self.n_features_in_, _COLUMNS_AT_ONCE):
            strip = slice(start, start + _COLUMNS_AT_ONCE)
            test = f_test(self._summary.at(strip), welch=self.test == "welch")
            self.scores_[strip], self.log10_pvalues_[strip] = test.statistic, log10_f_tail(*test)
        self.pvalues_: Floats = 10**self.log10_pvalues_
        self.ranking_: Ints = ranking(self.scores_, self.log10_pvalues_)

    def _rule(self) -> Rule:
        require_choice("test", self.test, TESTS)
        return Rule.of(self.k, self.percentile, self.fdr, self.fwe)

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self, "ranking_")
        if isinstance(self._summary, Moments) and len(self.classes_) < 2:
            raise InputError("Only one class has been seen. Call partial_fit with another first.")
        return self.ranking_ <= self._rule().kept(self.pvalues_)

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _summarise(X: Matrix, target: ScoringTarget[Summary], shape: tuple[int, ...]) -> Floats:
    """The arrays of the summary of all of X, stacked."""
    stacked = np.empty((*shape, X.shape[1]))

    def use(columns: slice, summary: Summary) -> None:
        require_finite(summary, columns)
        for whole, part in zip(stacked, summary.arrays(), strict=True):
            whole[..., columns] = part

    scan(X, target, use)
    return stacked


def _merge_classes(
    before: Moments, old_labels: Array, more: Moments, new_labels: Array
) -> tuple[Moments, Array]:
    if (old_labels.dtype.kind in "biuf") != (new_labels.dtype.kind in "biuf"):
        raise InputError("y names its classes by text in one piece and by number in another.")
    labels = np.union1d(old_labels, new_labels)

    def spread(moments: Moments, own: Array) -> Moments:
        stacked = np.zeros((4, len(labels), moments.count.shape[1]))
        stacked[:, np.searchsorted(labels, own)] = moments.arrays()
        return Moments(*stacked)

    return spread(before, old_labels).merge(spread(more, new_labels)), labels
