"""From a table of scores by item, long or wide, to records."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from nofluke import hints
from nofluke.comparison.eval_inputs.column_roles import ColumnRoles
from nofluke.comparison.eval_inputs.layout import EvalLayout
from nofluke.comparison.eval_inputs.records import Records
from nofluke.comparison.eval_inputs.table_errors import about_errors
from nofluke.comparison.eval_inputs.table_filters import of_one_filter
from nofluke.comparison.eval_inputs.table_roles import find_roles
from nofluke.comparison.eval_inputs.table_scores import as_scores
from nofluke.comparison.score_tables.columns import index_levels
from nofluke.errors import InputError, listing, require_choice
from nofluke.tables import Table
from nofluke.tables.frames import as_frame
from nofluke.tables.missing_codes import missing_code_warnings

_COLUMNS = ("model_column", "item_column", "score_column", "seed_column", "groups", "by")


def table_records(
    table: object, name: str, layout: EvalLayout, *, alone: bool, given: bool = False
) -> Records:
    """`name` is the model's if the table names none, or if the user has `given` it."""
    frame, layout = _as_frame(table, layout)
    filtered = of_one_filter(frame, layout.filter, [getattr(layout, name) for name in _COLUMNS])
    frame, reading = filtered.frame, filtered.reading
    roles = find_roles(frame, layout, alone=alone)
    notes: list[str] = []
    are_tasks = roles.item is not None and hints.names_tasks(roles.item)
    are_runs = are_tasks and hints.role_of(roles.repeat or "") == "repeat"
    if roles.seed is None and (layout.from_seeds or are_runs):
        roles.seed, roles.repeat = roles.repeat, None
    if isinstance(table, Table):
        # A column of scores must be read without doubt; the others need only be told apart.
        table.select(roles.scores)
        notes += table.notes_for(filter(None, [roles.model, roles.item, *roles.scores]))
    for key in filter(None, (roles.model, roles.item, roles.task, roles.seed)):
        if lacking := frame[key].null_count():
            raise InputError(f"{key!r} is empty in {lacking:,} of the rows. Fill it in.")
    if given and roles.model and frame[roles.model].n_unique() > 1:
        raise InputError(
            f"The table for {name!r} names several models in {roles.model!r}. Give it with no name."
        )
    columns = {
        "task": roles.task,
        "seed": None if layout.pass_at else roles.seed,
        "group": layout.groups,
        "segment": layout.by,
    }
    labels = frame.select(
        model=_text(frame, roles.model) if roles.model and not given else pl.lit(name),
        item=pl.concat_str(
            *(_text(frame, key).fill_null("") for key in roles.within),
            pl.int_range(pl.len()) if roles.item is None else _text(frame, roles.item),
            separator="/",
        ),
        **{label: _text(frame, column) for label, column in columns.items() if column},
    )
    scores = [labels.with_columns(score=as_scores(frame[column])) for column in roles.scores]
    if len(scores) > 1:
        named = zip(scores, roles.scores, strict=True)
        scores = [own.with_columns(model=pl.lit(model)) for own, model in named]
    elif roles.item is None:
        if roles.model and frame[roles.model].n_unique() > 1:
            raise InputError("No column names the items, so none pair. Give --item-column.")
        notes += [] if alone else ["No column names the items, so they are paired in order."]
    records = pl.concat(scores)
    notes += missing_code_warnings(np.asarray(records["score"].to_numpy()), "the scores")
    wide = len(roles.scores) > 1
    notes += about_errors(frame, roles, labels)
    if "seed" in labels.columns and labels.is_duplicated().any():
        reading.append("The rows of one item and seed are averaged.")
    if empty := [column.name for column in frame if not column.count()]:
        reading.append(f"Empty: {listing(empty)}.")
    losses = wide and all(map(hints.is_loss, roles.scores))
    return Records(
        frame=records,
        metric=filtered.metric or ("loss" if losses else "score" if wide else roles.scores[0]),
        has_seeds=roles.seed is not None,
        items_are_tasks=are_tasks,
        unused=tuple(roles.unused),
        filters=tuple(filtered.chosen),
        other_filters=tuple(filtered.others),
        aliases={} if alone or layout.item_column else _aliases(frame, roles, labels["item"]),
        reading=(*_reading(roles, layout), *reading),
        notes=(*notes, *roles.notes),
    )


def _as_frame(table: object, layout: EvalLayout) -> tuple[pl.DataFrame, EvalLayout]:
    """With the user's columns under their exact names."""
    named = {option: name for option in _COLUMNS if (name := getattr(layout, option)) is not None}
    if not isinstance(table, Table):
        frame = pl.DataFrame([*index_levels(table), *as_frame(table)])
        for name in named.values():
            require_choice("column", name, frame.columns)
    else:
        frame = pl.DataFrame([table.labels(name) for name in table.columns])
        named = {option: table.find(name) for option, name in named.items()}
    if not len(frame):
        raise InputError("The table has no rows. Check that the run finished.")
    models = layout.models
    if not set(models) <= set(frame.columns):
        models = [name for entry in models for name in entry.split(",")]
    return frame, replace(layout, models=models, **named)


def _aliases(frame: pl.DataFrame, roles: ColumnRoles, items: pl.Series) -> dict[str, pl.DataFrame]:
    """The question's text checks any id. A value of several items tells nothing."""
    texts = [name for name in roles.unused if frame[name].dtype == pl.String]
    ids = [n for n in roles.unused if frame[n].dtype.is_integer() and n.lower().endswith("id")]
    names = [*ids, *texts]
    if not items.str.contains(r"^\d+$").all():
        names = list(filter(hints.names_inputs, texts))
    elif hints.names_questions(roles.item or ""):
        # The ids of requests or responses may well come in another order.
        names = [n for n in names if hints.names_questions(n) or not hints.is_id(n)]
    return {
        name: frame.select(item=items, text=_text(frame, name)).unique().unique("text", keep="none")
        for name in names
    }


def _text(frame: pl.DataFrame, name: str) -> pl.Expr:
    """One missing value turns a column of whole numbers into floats."""
    text = pl.nth(frame.columns.index(name)).cast(pl.String)
    return text.str.strip_suffix(".0") if frame[name].dtype.is_float() else text


def _reading(roles: ColumnRoles, layout: EvalLayout) -> Iterator[str]:
    if len(roles.scores) > 1:
        yield f"The models are the columns {listing(roles.scores, 8)}."
    columns = {
        "models": roles.model,
        "scores": roles.scores[0] if len(roles.scores) == 1 else None,
        "items": roles.item,
        "tasks": roles.task,
        "seeds": roles.seed,
        "samples": roles.repeat,
        "groups": layout.groups,
        "segments": layout.by,
    }
    if found := [f"the {what} in {name!r}" for what, name in columns.items() if name]:
        yield f"Found {', '.join(found)}."
    if roles.item is None:
        yield "Each row is an item."
    if roles.unused:
        yield f"Not used: {listing(roles.unused)}."
