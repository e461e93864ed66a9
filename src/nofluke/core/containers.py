"""Index a user's X without changing its kind: an array, a sparse matrix, a frame or a list."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from narwhals.dependencies import (
    get_pandas,
    get_polars,
    is_pandas_like_dataframe,
    is_pandas_like_series,
    is_polars_dataframe,
    is_polars_series,
)
from scipy import sparse

from nofluke.errors import InputError
from nofluke.stats.arrays import Ints


def _is_pandas(X: object) -> bool:
    """Only its type is asked: narwhals' own frame refuses repeated names, which pandas allows."""
    return is_pandas_like_dataframe(X) or is_pandas_like_series(X)


def pandas_index(values: Any) -> Any:
    """None for a container with no index."""
    return values.index if _is_pandas(values) else None


def as_indexable(X: Any) -> Any:
    """X in a form whose rows can be taken by position."""
    if sparse.issparse(X):
        return X.tocsr()
    if isinstance(X, np.matrix):
        return np.asarray(X)
    if isinstance(X, list | tuple):
        return list(X)
    if type(X).__name__ == "LazyFrame" or not getattr(X, "shape", ()):
        raise InputError(
            "X must be an array, a sparse matrix, a pandas or polars frame, or a list; "
            f"got {type(X).__name__}."
        )
    return X


def count_rows(X: Any) -> int:
    return len(X) if isinstance(X, list) else int(X.shape[0])


def take_rows(X: Any, rows: Ints) -> Any:
    """A copy of these rows."""
    if _is_pandas(X):
        return X.take(rows)
    if not isinstance(X, list):
        return X[rows]
    taken = [X[row] for row in rows.tolist()]
    return taken if isinstance(X[0], str | bytes) else copy.deepcopy(taken)


def take_columns(X: Any, columns: Ints) -> Any:
    return X.take(columns, axis=1) if _is_pandas(X) else X[:, columns]


def columns_of(table: Any) -> list[Any]:
    """Each column of a frame or a 2-D array, as a series or an array."""
    if _is_pandas(table):
        return [column for _, column in table.items()]
    return list(table.T if isinstance(table, np.ndarray) else table)


def fill_columns(table: Any, values: Mapping[int, object]) -> Any:
    """A copy in which each of these columns holds one value, and keeps its type."""
    if is_polars_dataframe(table):
        names, types, pl = table.columns, table.dtypes, get_polars()
        return table.with_columns(pl.lit(v, types[j]).alias(names[j]) for j, v in values.items())
    table = table.copy()
    for j, value in values.items():
        (table.iloc if _is_pandas(table) else table)[:, j] = value
    return table


def stack_rows(X: Any, more: Any) -> Any:
    """The rows of X, and then those of `more`."""
    if sparse.issparse(X):
        return sparse.vstack([X, more], format="csr")
    if hasattr(X, "columns") and list(X.columns) != list(more.columns):
        raise ValueError("their columns differ")
    if _is_pandas(X):
        return get_pandas().concat([X, more], ignore_index=True)
    if is_polars_dataframe(X) or is_polars_series(X):
        how = "vertical_relaxed" if is_polars_dataframe(X) else "vertical"
        return get_polars().concat([X, more], how=how)
    return [*X, *more] if isinstance(X, list) else np.concatenate([X, more])
