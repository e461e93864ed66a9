"""A wide table: a column a model, beside columns that are keys, summaries or something else."""

from collections.abc import Mapping, Sequence

import numpy as np

from nofluke import hints
from nofluke.comparison.score_tables.columns import TableColumn
from nofluke.comparison.score_tables.keys import find_keys
from nofluke.comparison.score_tables.score_columns import is_axis, scores_among
from nofluke.comparison.score_tables.table import ScoreTable, known
from nofluke.errors import InputError, listing


def read_wide(
    columns: Mapping[str, TableColumn],
    models: Sequence[str] | None,
    keys: Sequence[str] | None,
    scoring: str | None,
) -> ScoreTable:
    """`models` and `keys` are the user's own choice of columns, if any."""
    free = [column for name, column in columns.items() if name not in (keys or ())]
    if models is None:
        scores = scores_among(free)
        _require_models([column.name for column in scores], scoring)
    else:
        scores = [columns[name] for name in known("model", models, list(columns))]
    rest = [column for column in columns.values() if column not in scores and column.cells.count()]
    axis = [column for column in free[:1] if is_axis(column, scores)]
    labels = [c for c in rest if c.is_whole or not c.is_numeric or c in axis or c not in free]
    rows = len(next(iter(columns.values())).cells) if columns else 0
    found = [key.name for key in find_keys(labels, np.zeros(rows, int))] if keys is None else keys
    if models is None and keys is None:
        _require_rows_not_models(labels)
    odd = [
        column.name
        for column in rest
        if models is None
        and column in free
        and not hints.names_rows(column.name)
        and (column.is_numeric or column.name not in (*found, next(iter(columns))))
    ]
    names = tuple(column.name for column in scores)
    notes = [f"Did not take {listing(odd)} for scores. To choose, give --models."] if odd else []
    # A table's corner often holds the metric, as in 'Data set / RMSE'.
    corner = [c.name for c in labels[:1] if c.cells.dtype.to_python() is str]
    names_tell = hints.are_metrics(names) and not _are_variants(names)
    return ScoreTable(
        models=names,
        values=np.array([column.numbers for column in scores]).reshape(len(names), rows).T,
        labels=tuple(labels),
        keys=tuple(found),
        keys_given=keys is not None,
        metric_names=names if names_tell else tuple(corner),
        notes=tuple(notes),
    )


def _are_variants(names: Sequence[str]) -> bool:
    """As ResNet+CE and ResNet+Dice are of ResNet: models that are named after a training loss."""
    plain = [hints.words(name) for name in names if not hints.metric_of(name)]
    named = [hints.words(name) for name in names if hints.metric_of(name)]
    return any(all(words[: len(base)] == base for words in named) for base in plain if base)


def _require_models(names: Sequence[str], scoring: str | None) -> None:
    """Refuse columns that are named as different metrics, or as folds."""
    metrics = {hints.metric_of(name) or "score" in hints.words(name) for name in names}
    parts = set(map(hints.part_of, names))
    # If the user names a metric that no column does, they all hold that one.
    is_given = hints.metric_of(scoring or "") not in (None, *metrics)
    differ = len(metrics - {False}) > 1 and not (is_given or _are_variants(names))
    if differ or parts == {"train", "test"}:
        raise InputError(
            f"The columns {listing(names, 8)} seem to hold different metrics, which cannot be "
            "compared. Name the models' columns in --models or, if one column names the models, "
            "give --model-column and --score-column."
        )
    if len(names) > 1 and all(hints.role_of(name) == "fold" for name in names):
        raise InputError(
            f"The columns {listing(names, 5)} seem to be folds. Transpose the table, so that each "
            "model is a column. If they are models, give them in --models."
        )


def _require_rows_not_models(labels: Sequence[TableColumn]) -> None:
    for label in labels[:1]:
        if label.role == "model" and len(label.levels) > 1:
            raise InputError(
                f"{label.name!r} seems to name the models, but a model must be a column. With one "
                f"score a row, give --model-column {label.name!r}; otherwise transpose the table. "
                f"If the columns are the models, give --keys {label.name!r}."
            )
