"""From a model's scores in Python, by position or by id, to records."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from nofluke.comparison.eval_inputs.evals import Evals
from nofluke.comparison.eval_inputs.records import Records
from nofluke.core.columns import as_column, missing, require_length
from nofluke.core.containers import pandas_index
from nofluke.core.segments import Segmentation
from nofluke.errors import InputError, listing
from nofluke.stats.arrays import Bools, Floats
from nofluke.tables.missing_codes import missing_code_warnings


def ids_of(scores: object) -> list[str] | None:
    """Those of a mapping, or of a pandas index."""
    ids = scores if isinstance(scores, Mapping) else pandas_index(scores)
    return None if ids is None else list(map(str, ids))


def by_position(scores: Mapping[str, Any]) -> Evals:
    matrices, unscored = {}, {}
    for name, own in scores.items():
        matrices[name], given = _matrix(own, name)
        unscored[name] = (given & np.isnan(matrices[name])).sum(axis=1)
    if len({len(own) for own in matrices.values()}) > 1:
        lengths = ", ".join(f"{name!r} has {len(own):,}" for name, own in matrices.items())
        raise InputError(
            f"Items are paired by position, but {lengths}. Give each the same items, or a mapping "
            "from each item's id to its score."
        )
    return Evals(
        items=np.arange(len(next(iter(matrices.values())))),
        scores=matrices,
        unscored=unscored,
        reading=("The items are paired by position, and named by it from 0.",),
        notes=tuple(
            note
            for name, own in matrices.items()
            for note in missing_code_warnings(own, f"the scores of {name!r}")
        ),
    )


def by_id(scores: Any, name: str, *, from_seeds: bool) -> Records:
    values, given = _matrix(list(scores.values()) if isinstance(scores, Mapping) else scores, name)
    items, repeats = np.indices(values.shape).reshape(2, -1)
    frame = pl.DataFrame(
        {"item": pl.Series(ids_of(scores)).gather(items), "score": values.ravel()}
    ).with_columns(pl.col("score").fill_nan(None), model=pl.lit(name))
    if from_seeds and values.shape[1] > 1:
        frame = frame.with_columns(seed=pl.Series(repeats).cast(pl.String))
    return Records(
        frame=frame.filter(given.ravel()), reading=("The items are paired by their ids.",)
    )


def with_labels(evals: Evals, groups: object, by: object) -> Evals:
    """Each is a value an item: in the items' order, or under their ids."""
    if groups is not None:
        labels = _in_order(groups, "groups", evals)
        if (absent := missing(labels)).any():
            lacking = listing(evals.items[absent], 3)
            raise InputError(f"The items {lacking} are in no group. Give every item one.")
        evals = replace(evals, groups=np.unique(labels.astype(str), return_inverse=True)[1])
    if by is not None:
        segments = Segmentation.of(_in_order(by, "by", evals), getattr(by, "name", None))
        evals = replace(evals, segments=segments)
    return evals


def _in_order(labels: Any, name: str, evals: Evals) -> Any:
    column = as_column(list(labels.values()) if isinstance(labels, Mapping) else labels, name)
    items, ids = evals.items.astype(str).tolist(), ids_of(labels)
    has_ids = evals.items.dtype.kind == "O"
    if ids is not None and (isinstance(labels, Mapping) or (has_ids and set(ids) >= set(items))):
        known = dict(zip(ids, column.tolist(), strict=True))
        return np.array([known.get(item) for item in items], dtype=object)
    require_length(name, len(column), "each model", len(evals))
    return column


def _matrix(scores: Any, name: str) -> tuple[Floats, Bools]:
    """A row an item, and which cells were given. The others only pad a row with fewer repeats."""
    lengths = None
    is_list = isinstance(scores, list | tuple)
    if is_list and any(isinstance(row, list | tuple | np.ndarray) for row in scores):
        # tolist turns a masked score into None.
        rows = [row.tolist() if isinstance(row, np.ndarray) else row for row in scores]
        rows = [list(row) if isinstance(row, list | tuple) else [row] for row in rows]
        lengths = [len(row) or 1 for row in rows]
        most = max(lengths)
        scores = [row + [None] * (most - len(row)) for row in rows]
    try:
        if pandas_index(scores) is not None:
            scores = scores.to_numpy(dtype=float, na_value=np.nan)
        elif np.ma.isMaskedArray(scores):
            scores = np.ma.filled(scores.astype(float), np.nan)
        values = np.array(scores, dtype=float)
    except (TypeError, ValueError):
        values = np.array(np.nan)
    if values.ndim not in (1, 2) or np.isinf(values).any() or np.isnan(values).all():
        raise InputError(
            f"The scores of {name!r} must be finite numbers: one an item, or a row an item and a "
            "column a repeat. Use None for one that is missing, and a table for words."
        )
    values = values.reshape(len(values), -1)
    widths = np.array(lengths or [values.shape[1]] * len(values))
    return values, np.arange(values.shape[1]) < widths[:, None]
