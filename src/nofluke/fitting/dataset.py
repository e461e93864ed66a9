"""A user's X, y, groups and time, checked against each other."""

import contextlib
import copy
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nofluke.core.target import Target, as_column, describe_target, missing, wants_classes
from nofluke.errors import InputError, listing
from nofluke.metrics.catalogue import scores_classes
from nofluke.metrics.metric import Scoring
from nofluke.stats.arrays import Ints

_FEWEST_ROWS = 6


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows that have a target.

    `groups` and `time` are codes from 0, and `time` rises with the date. `kept` gives each row's
    position among the `given_rows` that the caller passed.
    """

    X: Any
    target: Target
    groups: Ints | None
    time: Ints | None
    kept: Ints
    given_rows: int
    warnings: tuple[str, ...] = ()
    target_name: str | None = None

    @property
    def rows(self) -> int:
        return len(self.kept)

    @property
    def units(self) -> Ints:
        """The independent thing that each row belongs to: its group, or itself."""
        return np.arange(self.rows) if self.groups is None else self.groups


def prepare(
    X: object,
    y: object,
    *,
    models: Iterable[object] = (),
    scoring: Scoring = "auto",
    groups: object = None,
    time: object = None,
    pos_label: object = None,
) -> Dataset:
    """Check the inputs and drop the rows with no target. `models` or `scoring` tell the task."""
    X, rows = _indexable(X)
    given = {"y": y, "groups": groups, "time": time}
    if y is None:
        raise InputError("y is None. Pass the target, one value a row.")
    columns = {name: as_column(v, name) for name, v in given.items() if v is not None}
    for name, column in columns.items():
        if len(column) != rows:
            raise InputError(
                f"X has {rows:,} rows but {name} has {len(column):,}. Pass one value for each row."
            )
    warnings = _misaligned(X, given)
    kept = np.flatnonzero(~missing(columns["y"]))
    if len(kept) < _FEWEST_ROWS:
        raise InputError(
            f"Too few rows: {len(kept)} have a target, and at least {_FEWEST_ROWS} are needed to "
            "train on some and test on others. Collect more rows."
        )
    if len(kept) < rows:
        warnings.append(f"Left out {rows - len(kept):,} of {rows:,} rows: they have no target.")
        X, columns = take_rows(X, kept), {name: v[kept] for name, v in columns.items()}
    classify = wants_classes(models)
    if classify is None:
        classify = scores_classes(scoring)
    if pos_label is None:
        # A scorer that names its positive class settles it.
        pos_label = getattr(scoring, "_kwargs", {}).get("pos_label")
    target = describe_target(columns["y"], classify=classify, pos_label=pos_label)
    return Dataset(
        X,
        target,
        codes(columns["groups"], "groups") if groups is not None else None,
        codes(moments(columns["time"]), "time") if time is not None else None,
        kept,
        rows,
        (*warnings, *_lookalike_labels(target)),
        str(getattr(y, "name", None) or "") or None,
    )


def take_rows(X: Any, rows: Ints) -> Any:
    """A copy of these rows, in the same kind of container."""
    if hasattr(X, "iloc"):
        return X.take(rows)
    if not isinstance(X, list):
        return X[rows]
    taken = [X[row] for row in rows.tolist()]
    return taken if isinstance(X[0], str | bytes) else copy.deepcopy(taken)


def _indexable(X: Any) -> tuple[Any, int]:
    if sparse.issparse(X):
        X = X.tocsr()
    elif isinstance(X, np.matrix):
        X = np.asarray(X)
    elif isinstance(X, tuple):
        X = list(X)
    if isinstance(X, list):
        return X, len(X)
    if type(X).__name__ == "LazyFrame" or not getattr(X, "shape", ()):
        raise InputError(
            "X must be an array, a sparse matrix, a pandas or polars frame, or a list; "
            f"got {type(X).__name__}."
        )
    return X, X.shape[0]


def _misaligned(X: Any, given: dict[str, Any]) -> list[str]:
    """pandas users expect rows to be matched by index; they are matched by position."""
    return [
        f"X and {name} have the same index in a different order, and rows are paired by position. "
        f"If that is wrong, pass {name}.loc[X.index]."
        for name, column in given.items()
        if hasattr(X, "iloc")
        and hasattr(column, "iloc")
        and not X.index.equals(column.index)
        and X.index.isin(column.index).all()
    ]


def codes(column: NDArray[Any], name: str) -> Ints:
    if (count := int(missing(column).sum())) > 0:
        raise InputError(f"{name} is missing in {count:,} rows. Fill it in, or drop those rows.")
    try:
        return np.unique(column, return_inverse=True)[1]
    except TypeError:
        raise InputError(f"{name} mixes types that cannot be ordered. Use one type.") from None


def moments(time: NDArray[Any]) -> NDArray[Any]:
    """Text sorts by spelling and not by date, so only ISO dates are taken."""
    first = next((value for value in time if value is not None), None)
    if not isinstance(first, str) or missing(time).any():
        return time
    if all(isinstance(value, str) and value[4:5] == "-" for value in time):
        with contextlib.suppress(ValueError):
            return time.astype("datetime64[us]")
    raise InputError(
        f"time must hold dates or numbers, but it holds text such as {str(first)!r}. Convert it "
        "to dates first; on the command line, give --date-format."
    )


def _lookalike_labels(target: Target) -> list[str]:
    spellings = defaultdict(list)
    for label in target.classes.tolist():
        spellings[" ".join(str(label).casefold().split())].append(label)
    return [
        f"The classes {listing(labels)} differ only in case or spaces, and count as different "
        "classes. If they mean the same, spell them alike."
        for labels in spellings.values()
        if len(labels) > 1
    ]
