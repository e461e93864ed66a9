"""Score functions for scikit-learn's selectors."""

import numpy as np
from numpy.typing import ArrayLike

from nofluke.errors import InputError
from nofluke.selection.inputs import Matrix, as_matrix
from nofluke.selection.scanning import scan
from nofluke.selection.targets import Classes, Continuous, ScoringTarget, Summary
from nofluke.stats.arrays import Floats
from nofluke.stats.f_tail import f_tail
from nofluke.stats.moments import (
    CoMoments,
    FStatistics,
    Moments,
    classic_f,
    regression_f,
    welch_f,
)


def f_classif(
    X: Matrix, y: ArrayLike, *, welch: bool = False, force_finite: bool = True
) -> tuple[Floats, Floats]:
    """The one-way ANOVA F of each column across the classes of `y`, and its p-value.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (rows, columns)
        Numbers of any type. Missing values are skipped, column by column.
    y : array of shape (rows,)
        Class labels. For a continuous target, use `f_regression`.
    welch : bool, default=False
        Use Welch's F, which allows the classes unequal variances. A column that does not vary
        within some class has no Welch's F, and gets the classic one.
    force_finite : bool, default=True
        Give a constant column F = 0 and p = 1 rather than NaN, and a perfect one the largest
        float rather than inf, which ``SelectPercentile`` cannot rank.

    Returns
    -------
    statistic, p_value : arrays of shape (columns,)

    Examples
    --------
    >>> import nofluke
    >>> X = [[1, 5], [2, 3], [3, 4], [7, 4], [8, 5], [9, 3]]
    >>> statistic, p_value = nofluke.f_classif(X, ["a", "a", "a", "b", "b", "b"])
    >>> statistic.round(1).tolist(), p_value.round(3).tolist()
    ([54.0, 0.0], [0.002, 1.0])
    """
    X = as_matrix(X)
    target = Classes.read(y, X.shape[0]).require_comparable()
    return _score(X, target, force_finite, welch)


def f_regression(X: Matrix, y: ArrayLike, *, force_finite: bool = True) -> tuple[Floats, Floats]:
    """The F of a straight line from each column to `y`, and its p-value.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (rows, columns)
        Numbers of any type. Missing values are skipped, column by column.
    y : array of shape (rows,)
        The numbers to explain.
    force_finite : bool, default=True
        As in `f_classif`.

    Returns
    -------
    statistic, p_value : arrays of shape (columns,)

    Examples
    --------
    >>> import nofluke
    >>> X = [[1, 2], [2, 1], [3, 2], [4, 1], [5, 2]]
    >>> statistic, p_value = nofluke.f_regression(X, [1, 3, 2, 5, 4])
    >>> statistic.round(2).tolist(), p_value.round(2).tolist()
    ([5.33, 1.5], [0.1, 0.31])
    """
    X = as_matrix(X)
    target = Continuous.read(y, X.shape[0]).require_comparable()
    return _score(X, target, force_finite)


def f_test(summary: Moments | CoMoments, welch: bool) -> FStatistics:
    """The F of a line, or across classes. The classic F stands in where Welch's is undefined."""
    if isinstance(summary, CoMoments):
        return regression_f(summary)
    if not welch:
        return classic_f(summary)
    test = welch_f(summary)
    undefined = np.isnan(test.statistic)
    return FStatistics(*np.where(undefined, classic_f(summary), test)) if undefined.any() else test


def require_finite(summary: Moments | CoMoments, columns: slice) -> None:
    squares = summary.squares if isinstance(summary, Moments) else summary.x.squares
    if not np.isfinite(squares).all():
        column = columns.start + np.nonzero(~np.isfinite(squares))[-1].min()
        raise InputError(
            f"Column {column} of X (counting from 0) holds infinity, or values beyond 1e150. "
            "Replace infinity with NaN to skip it, or rescale the column."
        )


def _score(
    X: Matrix, target: ScoringTarget[Summary], force_finite: bool, welch: bool = False
) -> tuple[Floats, Floats]:
    statistic, p_value = np.empty(X.shape[1]), np.empty(X.shape[1])

    def use(columns: slice, summary: Summary) -> None:
        require_finite(summary, columns)
        f, df1, df2 = f_test(summary, welch)
        statistic[columns], p_value[columns] = f, f_tail(f, df1, df2)

    scan(X, target, use)
    if force_finite:
        np.nan_to_num(statistic, copy=False)
        np.nan_to_num(p_value, copy=False, nan=1.0)
    return statistic, p_value
