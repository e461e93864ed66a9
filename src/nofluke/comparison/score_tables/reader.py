"""Read a table of scores, and account for each of its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from nofluke import hints
from nofluke.comparison.score_tables.columns import TableColumn, read_columns
from nofluke.comparison.score_tables.long import read_long
from nofluke.comparison.score_tables.table import ScoreTable, known
from nofluke.comparison.score_tables.wide import read_wide
from nofluke.errors import InputError, listing
from nofluke.tables.missing_codes import missing_code_warnings
from nofluke.tables.summaries import find_summaries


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
        table = read_wide(columns, models, keys, scoring)
        used = list(table.models)
    reading = [*table.reading]
    for metrics in chosen:
        reading.append(f"Only the rows with {scoring!r} in {metrics.name!r} are used.")
        used.append(metrics.name)
    if any(columns[name].had_spreads for name in used):
        reading.append("Of a mean with its spread, only the mean is used.")
    table = replace(
        table,
        metric_names=table.metric_names or _shared_name(scores),
        unused=tuple(name for name in columns if name not in used),
        reading=tuple(reading),
        notes=(*notes, *table.notes),
    )
    table = _without_summaries(table).of_models(models)
    if model_column is None:
        # Only now is it known which columns have scores.
        named = f"The models are the columns {listing(table.models, 8)}."
        table = replace(table, reading=(named, *table.reading))
    return replace(table, notes=(*table.notes, *missing_code_warnings(table.values, "the scores")))


def _shared_name(scores: object) -> tuple[str, ...]:
    """Series that were cut from one column, such as 'rmse', keep its name."""
    columns = scores.values() if isinstance(scores, Mapping) else ()
    names = {str(getattr(column, "name", "")) for column in columns}
    return tuple(names) if len(names) == 1 else ()


def _holds(column: TableColumn, metric: str | None) -> bool:
    """Whether it names each row's metric, and this is one of several."""
    return not column.is_numeric and len(column.levels) > 1 and metric in column.levels


def _without_summaries(table: ScoreTable) -> ScoreTable:
    """A frame's means, and a file's that are only known by name."""
    if not table.labels:
        return table
    names = table.labels[0].texts
    is_summary = np.array([hints.is_summary(name) for name in names], dtype=bool)
    cells = pl.DataFrame(table.values).insert_column(0, pl.Series("name", names))
    is_summary[list(find_summaries(cells).rows)] = True
    if not is_summary.any():
        return table
    summaries = listing(np.array(names)[is_summary])
    return table.take(~is_summary).noting(f"Left out the summary rows {summaries}.")
