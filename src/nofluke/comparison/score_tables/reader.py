"""Read a table of scores, and account for each of its columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nofluke.comparison.score_tables.columns import TableColumn, read_columns
from nofluke.comparison.score_tables.long import read_long
from nofluke.comparison.score_tables.table import ScoreTable, known
from nofluke.comparison.score_tables.wide import read_wide
from nofluke.core import hints
from nofluke.errors import InputError, listing


def read_scores(
    scores: object,
    models: Sequence[str] | None,
    model_column: str | None,
    score_column: str | None,
    keys: Sequence[str] | None,
    scoring: str | None = None,
) -> ScoreTable:
    """The arguments are those of `compare_scores`."""
    notes: list[str] = []
    columns = read_columns(scores, notes)
    chosen = [c for c in columns.values() if c.name != model_column and _holds(c, scoring)][:1]
    for metrics in chosen:
        columns = {n: c.take(np.array(metrics.texts) == scoring) for n, c in columns.items()}
    keys = None if keys is None else known("column", keys, list(columns))
    if model_column is not None:
        table = read_long(columns, model_column, score_column, models, keys)
        used = [model_column, *table.metric_names]
    elif score_column is not None:
        raise InputError("--score-column is for a long table. Give --model-column too.")
    else:
        table = read_wide(columns, models, keys)
        used = list(table.models)
    reading = [*table.reading]
    for metrics in chosen:
        reading.append(f"Only the rows with {scoring!r} in {metrics.name!r} are used.")
        used.append(metrics.name)
    if any(columns[name].had_spreads for name in used):
        reading.append("Of a mean with its spread, only the mean is used.")
    table = replace(
        table,
        unused=tuple(name for name in columns if name not in used),
        reading=tuple(reading),
        notes=(*notes, *table.notes),
    )
    return _without_summaries(table).of_models(models)


def _holds(column: TableColumn, metric: str | None) -> bool:
    """Whether it names each row's metric, and this is one of several."""
    return not column.is_numeric and len(column.levels) > 1 and metric in column.levels


def _without_summaries(table: ScoreTable) -> ScoreTable:
    names = table.labels[0].texts if table.labels else []
    is_summary = np.array([hints.is_summary(name) for name in names], dtype=bool)
    if not is_summary.any():
        return table
    summaries = listing(np.array(names)[is_summary])
    return table.take(~is_summary).noting(f"Left out the summary rows {summaries}.")
