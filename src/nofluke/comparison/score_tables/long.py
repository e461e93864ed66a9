"""A long table: a row a score, with one column that names the model."""

from collections.abc import Mapping, Sequence

import numpy as np

from nofluke import hints
from nofluke.comparison.score_tables.columns import TableColumn, combinations_of
from nofluke.comparison.score_tables.keys import Keys, find_keys, pair_rows, tell_apart
from nofluke.comparison.score_tables.table import ScoreTable, known
from nofluke.errors import InputError, listing, require_choice


def read_long(
    columns: Mapping[str, TableColumn],
    model_column: str,
    score_column: str | None,
    models: Sequence[str] | None,
    keys: Sequence[str] | None,
) -> ScoreTable:
    """`models` and `keys` are the user's own choice, if any."""
    require_choice("column", model_column, columns)
    owners = columns[model_column]
    if "" in owners.levels:
        raise InputError(f"Some rows name no model in {model_column!r}. Fill in every name.")
    if models is not None:
        chosen = np.isin(owners.texts, known("model", models, owners.levels))
        columns = {name: column.take(chosen) for name, column in columns.items()}
        owners = columns[model_column]
    rest = {name: column for name, column in columns.items() if column is not owners}
    if score_column is None:
        free = [column for name, column in rest.items() if name not in (keys or ())]
        score_column = _score_column(free, owners)
    require_choice("column", score_column, rest)
    scores, others = rest.pop(score_column), list(rest.values())
    if keys is None:
        found = find_keys([column for column in others if _may_be_key(column)], owners.codes)
        _require_one_setting(owners, found, others)
    else:
        found = tuple(rest[name] for name in known("key", keys, list(rest)))
    rows = pair_rows(found, owners.codes)
    first = np.unique(rows, return_index=True)[1]
    values = np.full((len(first), len(owners.levels)), np.nan)
    values[rows, owners.codes] = scores.numbers
    labels = [column for column in others if combinations_of(rows, column.codes) == len(first)]
    named = [c for c in others if c.role == "metric" and hints.are_metrics(c.levels)]
    if mixed := [column for column in named if column not in labels]:
        raise InputError(
            f"{mixed[0].name!r} has different metrics for scores that would be compared: "
            f"{listing(mixed[0].levels, 5)}. Keep the rows of one metric."
        )
    reading = f"The models are named in {model_column!r}, and the scores are in {score_column!r}."
    return ScoreTable(
        models=tuple(owners.levels),
        values=values,
        labels=tuple(label.take(first) for label in labels),
        keys=tuple(key.name for key in found),
        keys_given=keys is not None,
        metric_names=(score_column,),
        reading=(reading,),
        notes=() if found else ("No column pairs the models' scores, so they are taken in order.",),
    )


def _score_column(columns: Sequence[TableColumn], owners: TableColumn) -> str:
    numeric = [
        column
        for column in columns
        if column.is_numeric and not (column.is_whole and hints.names_rows(column.name))
    ]
    keys = [c for c in numeric if c.is_whole and (c.is_counter or c.role or _crosses(c, owners))]
    candidates = [column for column in numeric if column not in keys] or numeric
    if len(candidates) != 1:
        raise InputError(
            "Cannot tell which column holds the scores: "
            f"{listing(column.name for column in candidates) or 'none'} could. Name it with "
            "--score-column."
        )
    return candidates[0].name


def _crosses(column: TableColumn, owners: TableColumn) -> bool:
    """Whether every model has each of its values."""
    return combinations_of(column.codes, owners.codes) == len(column.levels) * len(owners.levels)


def _may_be_key(column: TableColumn) -> bool:
    """Fractions are other scores, unless they repeat evenly, as the values of a parameter do."""
    return column.is_whole or not column.is_numeric or column.is_even


def _require_one_setting(owners: TableColumn, keys: Keys, others: Sequence[TableColumn]) -> None:
    """Refuse a model that was run on every key once for each of its own settings."""
    if not keys or tell_apart(keys, owners.codes):
        return
    rows_a_setting = combinations_of(*(key.codes for key in keys))
    for column in others:
        settings = combinations_of(owners.codes, column.codes)
        if (
            column.role not in hints.REPLICATES
            and tell_apart((*keys, column), owners.codes)
            and settings * rows_a_setting == len(owners.codes)
        ):
            raise InputError(
                f"A model has scores for several values of {column.name!r}, which are not repeats. "
                f"Keep one value a model, or add it to the names in {owners.name!r}. If they are "
                f"repeats, give --keys {','.join(key.name for key in keys)!r}."
            )
