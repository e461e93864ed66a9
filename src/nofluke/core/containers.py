"""Index a user's X without changing its kind: an array, a sparse matrix, a frame or a list."""

import copy
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.exceptions import DuplicateError
from scipy import sparse

from nofluke.errors import InputError
from nofluke.stats.arrays import Ints


def as_narwhals(X: Any) -> Any:
    """A pandas or polars frame or series behind one interface, and None for anything else."""
    try:
        wrapped = nw.from_native(X, eager_only=True, allow_series=True, pass_through=True)
    except DuplicateError:
        raise InputError("Some columns have the same name. Rename them.") from None
    return None if wrapped is X else wrapped


def pandas_index(values: object) -> Any:
    """None for a container with no index."""
    frame = as_narwhals(values)
    return None if frame is None else nw.maybe_get_index(frame)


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
    if (frame := as_narwhals(X)) is not None:
        return frame[rows].to_native()
    if not isinstance(X, list):
        return X[rows]
    taken = [X[row] for row in rows.tolist()]
    return taken if isinstance(X[0], str | bytes) else copy.deepcopy(taken)


def take_columns(X: Any, columns: Ints) -> Any:
    frame = as_narwhals(X)
    return X[:, columns] if frame is None else frame[:, columns.tolist()].to_native()


def stack_rows(X: Any, more: Any) -> Any:
    """The rows of X, and then those of `more`."""
    if sparse.issparse(X):
        return sparse.vstack([X, more], format="csr")
    if (frame := as_narwhals(X)) is None:
        return [*X, *more] if isinstance(X, list) else np.concatenate([X, more])
    is_table = isinstance(frame, nw.DataFrame)
    if is_table and list(X.columns) != list(more.columns):
        raise ValueError("their columns differ")
    # narwhals' own concat refuses a column of integers in one part and fractions in the other.
    library = nw.get_native_namespace(frame)
    if frame.implementation.is_polars():
        return library.concat([X, more], how="vertical_relaxed" if is_table else "vertical")
    return library.concat([X, more], ignore_index=True)
