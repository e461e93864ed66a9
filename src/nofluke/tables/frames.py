"""One adapter from the containers that users hold to a polars frame."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from narwhals.dependencies import is_pandas_like_dataframe, is_pandas_like_series

from nofluke.errors import InputError, listing


def as_frame(X: object) -> pl.DataFrame:
    """A pandas or polars frame, array, dict of columns or list of rows as a polars frame.

    Unnamed columns are called x0, x1 and so on. Columns are typed as in `as_series`.
    """
    columns = {name: as_series(values, name) for name, values in columns_by_name(X).items()}
    if len(lengths := {len(column) for column in columns.values()}) > 1:
        raise InputError(
            f"The columns differ in length, from {min(lengths):,} to {max(lengths):,} values. "
            "Give each one value a row."
        )
    return pl.DataFrame(columns)


def columns_by_name(X: object) -> dict[str, object]:
    """The columns of anything that `as_frame` takes, not yet converted."""
    columns = _named_columns(X.collect() if isinstance(X, pl.LazyFrame) else X)
    if twice := [name for name, n in Counter(name for name, _ in columns).items() if n > 1]:
        raise InputError(f"More than one column is called {listing(twice)}. Rename them.")
    return dict(columns)


def as_series(values: Any, name: str = "") -> pl.Series:
    """One column as integers, floats, booleans, text, dates or date-times without a zone.

    Every kind of missing value, NaN included, becomes null. Categories become text.
    """
    if isinstance(values, pl.Series):
        return _with_standard_type(values).alias(name)
    if is_pandas_like_series(values):
        return _with_standard_type(_from_pandas(values)).alias(name)
    if isinstance(values, str) or not hasattr(values, "__len__"):
        raise InputError(f"Column {name!r} must be a sequence of values; got {values!r}.")
    if not isinstance(values, np.ndarray) or values.dtype.kind in "OSU":
        return _with_standard_type(_from_objects(list(values))).alias(name)
    if values.ndim != 1:
        raise InputError(f"Column {name!r} must have one dimension; its shape is {values.shape}.")
    if values.dtype.kind in "Mm":
        values = values.astype(f"{values.dtype.kind}8[us]")
    return _with_standard_type(pl.Series(name, values))


def _named_columns(X: Any) -> list[tuple[str, object]]:
    if hasattr(type(X), "toarray"):  # First, since one sparse format is also a mapping.
        X = X.toarray()
    if isinstance(X, pl.DataFrame):
        return [(column.name, column) for column in X]
    if isinstance(X, pl.Series) or is_pandas_like_series(X):
        return [("x0" if X.name in (None, "") else str(X.name), X)]
    if isinstance(X, Mapping) or is_pandas_like_dataframe(X):
        return [(str(name), values) for name, values in X.items()]
    if isinstance(X, Sequence) and X and all(isinstance(row, Mapping) for row in X):
        keys = dict.fromkeys(key for row in X for key in row)
        return [(str(key), [row.get(key) for row in X]) for key in keys]
    array = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if array.dtype.names:
        return [(name, array[name]) for name in array.dtype.names]
    if array.ndim == 1 and len(array) and isinstance(array[0], list | tuple | np.ndarray):
        raise InputError("The rows differ in length. Give each one value a column.")
    if array.ndim not in (1, 2):
        raise InputError(
            "Expected a table: a pandas or polars frame, a 2-D array or a dict of columns; "
            f"got {type(X).__name__} with shape {array.shape}."
        )
    return [(f"x{i}", column) for i, column in enumerate(array.T if array.ndim == 2 else [array])]


def _from_pandas(column: Any) -> pl.Series:
    """Through NumPy, since narwhals and polars need pyarrow for all but plain numbers."""
    if column.dtype.name == "category":
        labels = _from_objects([str(label) for label in column.cat.categories])
        codes = pl.Series(column.cat.codes.to_numpy()).replace(-1, None)
        return labels.gather(codes.cast(pl.UInt32))
    if column.dtype.name.startswith("period"):
        column = column.dt.to_timestamp()
    if getattr(column.dtype, "tz", None) is not None:
        column = column.dt.tz_convert(None)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return as_series(column.to_numpy())
    return _from_objects(column.to_numpy(dtype=object, na_value=None).tolist())


def _from_objects(values: list[Any]) -> pl.Series:
    values = [_scalar(value) for value in values]
    kinds = {type(value) for value in values} - {type(None)}
    try:
        if len(kinds) == 1 and not issubclass(next(iter(kinds)), list | tuple | dict | np.ndarray):
            return pl.Series(values)
        if all(issubclass(kind, Real) for kind in kinds):
            return pl.Series([None if v is None else float(v) for v in values], dtype=pl.Float64)
        if all(issubclass(kind, date) for kind in kinds):
            return pl.Series(values, dtype=pl.Datetime("us"), strict=False)
    except (OverflowError, TypeError):
        pass  # Integers beyond 128 bits, or a mix of time zones: text loses nothing.
    return pl.Series([None if v is None else str(v) for v in values], dtype=pl.String)


def _scalar(value: Any) -> Any:
    if isinstance(value, np.datetime64):
        value = value.astype("M8[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if type(value).__name__ == "NAType" or (isinstance(value, float | datetime) and value != value):
        return None
    return value


def _with_standard_type(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if dtype.is_float():
        column = column if dtype == pl.Float32 else column.cast(pl.Float64)
        # NumPy checks this far sooner than polars plans a query, which tells on wide tables.
        has_nan = np.isnan(column.to_numpy()).sum() > column.null_count()
        return column.fill_nan(None) if has_nan else column
    if dtype.is_decimal() or dtype == pl.Null:
        return column.cast(pl.Float64)
    if isinstance(dtype, pl.Datetime):
        if dtype.time_zone is not None:
            column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return column.dt.cast_time_unit("us")
    if dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    if dtype == pl.Time:
        return column.cast(pl.Int64) / 1e9
    if dtype in (pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        cells = [None if cell is None else str(_scalar(cell)) for cell in column.to_list()]
        return pl.Series(column.name, cells, dtype=pl.String)
    return column
