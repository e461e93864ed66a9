"""Every reader gives a row a score. This pairs those rows by their items' ids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from nofluke import hints
from nofluke.comparison.eval_inputs.evals import Evals
from nofluke.comparison.eval_inputs.layout import EvalLayout
from nofluke.comparison.score_tables.table import known
from nofluke.core.segments import MOST_SEGMENTS, Segmentation
from nofluke.errors import InputError, listing
from nofluke.report.cells import count
from nofluke.stats.arrays import Floats, Ints

_ALWAYS_FITS = 5_000_000
_MOST_PADDING = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Records:
    """The scores of one log or table.

    `frame` has the columns model, item and score, which is null where an item was run but not
    scored. It may have task, within which ids are unique; seed, which names a repeat; group and
    segment; and content, which tells two items with one id apart. All but score are text.
    A table's `unused` columns are named, and its `aliases` are those that may tell its items
    apart, each as `item` and `text`. Its rows are those of `filters`, and not of `other_filters`.
    """

    frame: pl.DataFrame
    metric: str = "score"
    lower_is_better: bool | None = None
    has_seeds: bool = False
    items_are_tasks: bool = False
    unused: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    other_filters: tuple[str, ...] = ()
    aliases: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    reading: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def pair_items(parts: Sequence[Records], layout: EvalLayout) -> Evals:
    numbered = (part.frame.with_columns(part=pl.lit(n)) for n, part in enumerate(parts))
    frame, by = pl.concat(numbered, how="diagonal_relaxed"), layout.by
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    frame = _with_full_ids(frame, notes)
    if len(parts) > 1:
        frame = _with_files_joined(frame, layout, notes)
    items = frame["item"].unique(maintain_order=True)
    rows = frame["item"].cast(pl.Enum(items)).to_physical()
    frame = frame.with_columns(item=rows)
    scores, unscored, unscored_shares = {}, {}, {}
    for (name,), own in frame.group_by("model", maintain_order=True):
        scores[name], shares = _matrices(own, name, len(items))
        unscored[name] = (shares == 1).sum(axis=1)
        if (partly := np.where(shares < 1, shares, 0)).any():
            unscored_shares[name] = partly
    groups, segments = (_of_each_item(frame, label, items) for label in ("group", "segment"))
    if groups is not None and groups.null_count():
        lacking = listing(items.filter(groups.is_null()), 3)
        raise InputError(f"The items {lacking} are in no group. Give every item one.")
    if segments is None and (tasks := _of_each_item(frame, "task", items)) is not None:
        segments, by = (tasks, "task") if 1 < tasks.n_unique() <= MOST_SEGMENTS else (None, None)
    declared = (part.lower_is_better for part in parts if part.lower_is_better is not None)
    return Evals(
        items=items.to_numpy(),
        scores=scores,
        unscored=unscored,
        unscored_shares=unscored_shares,
        groups=None if groups is None else _codes(groups),
        segments=None if segments is None else Segmentation.of(segments.to_numpy(), by),
        # A name that sounds like a loss makes the user give the direction.
        metric=max((part.metric for part in parts), key=hints.names_failures),
        lower_is_better=next(declared, None),
        has_seeds=any(part.has_seeds for part in parts),
        items_are_tasks=all(part.items_are_tasks for part in parts),
        reading=tuple(dict.fromkeys(line for part in parts for line in part.reading)),
        notes=tuple(notes),
    )


def _with_full_ids(frame: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """With several tasks, an item is named after its task too."""
    renamed = False
    if "task" in frame.columns:
        tasks = frame["task"].unique(maintain_order=True)
        if len(frame.select("model", "task").unique()) == frame["model"].n_unique():
            # One task a model: a new prompt often gets a new task name over the same items.
            frame, renamed = frame.drop("task"), len(tasks) > 1 or tasks[0] is None
            if tasks.count() > 1:
                notes.append(f"The tasks {listing(tasks.drop_nulls())} were paired by their ids.")
        else:
            full = pl.concat_str("task", "item", separator="/", ignore_nulls=True)
            frame = frame.with_columns(item=full)
    if "content" in frame.columns:
        kinds = frame.group_by("item", maintain_order=True).agg(
            differs=pl.col("content").drop_nulls().n_unique() > 1,
            shared=pl.col("model").n_unique() > 1,
        )
        changed = kinds.filter("differs")["item"]
        if renamed and 2 * len(changed) > kinds["shared"].sum():
            raise InputError(
                "These logs seem to be of different benchmarks: most items with the same id have "
                "another question or answer. Give logs of the same task, and say which belong "
                "to each model with NAME=PATH."
            )
        if len(changed):
            notes.append(
                f"The question or answer of {count(len(changed), 'item')} differs between the "
                f"logs: {listing(changed, 5)}. If the data set was changed or shuffled, they are "
                "not the same items."
            )
    return frame


def _with_files_joined(frame: pl.DataFrame, layout: EvalLayout, notes: list[str]) -> pl.DataFrame:
    """Several tables may each hold the same item of one model."""
    turn = pl.col("part").rank("dense").over("model", "item")
    if not len(again := frame.filter(turn > 1)):
        return frame
    if "seed" in frame.columns and not again["seed"].null_count():
        files = frame.group_by("model", "item", "seed").agg(pl.col("part").n_unique())
        if files["part"].max() == 1:
            return frame
    if layout.from_seeds:
        return frame.with_columns(seed=turn.cast(pl.String))
    models = listing(again["model"].unique(maintain_order=True), 3)
    if again["item"].str.contains(r"^\d+$").all():
        raise InputError(
            f"Several files number the items of {models} alike. If they are runs of the same "
            "items, give --from-seeds, or a NAME= each to compare them. If they are different "
            "tasks, give each a column 'task' that names it."
        )
    notes.append(
        f"The files of {models} are pooled as samples. If they are seeds, give --from-seeds."
    )
    return frame.drop("seed", strict=False)


def _matrices(own: pl.DataFrame, name: str, items: int) -> tuple[Floats, Floats]:
    """With a row an item and a column a repeat: the score, and the share of runs that got none."""
    if not own["score"].count():
        raise InputError(f"{name!r} has no score on any item. Score it, or leave it out.")
    own = own.with_columns(unscored=pl.col("score").is_null())
    if "seed" in own.columns and own["seed"].count():
        # Several samples under one seed share its luck, so they count as one.
        own = own.group_by("item", "seed", maintain_order=True).agg(pl.mean("score", "unscored"))
        own = own.with_columns(column=_codes(own["seed"].fill_null("")))
    else:
        own = own.with_columns(column=pl.int_range(pl.len()).over("item"))
    rows, columns = own["item"].to_numpy(), own["column"].to_numpy()
    if items * (width := int(columns.max()) + 1) > max(_ALWAYS_FITS, _MOST_PADDING * len(own)):
        raise InputError(
            f"{name!r} has up to {width:,} repeats of an item, and far fewer of most. Check the "
            "columns of items and seeds (--item-column, --seed-column)."
        )
    scores, unscored = np.full((items, width), np.nan), np.zeros((items, width))
    scores[rows, columns], unscored[rows, columns] = own["score"], own["unscored"]
    return scores, unscored


def _of_each_item(frame: pl.DataFrame, label: str, items: pl.Series) -> pl.Series | None:
    if label not in frame.columns:
        return None
    found = frame.group_by("item").agg(pl.col(label).drop_nulls().unique()).sort("item")[label]
    if len(torn := items.filter(found.list.len() > 1)):
        raise InputError(f"The items {listing(torn, 3)} are in several {label}s. Give each one.")
    return found.list.first()


def _codes(labels: pl.Series) -> Ints:
    return (labels.rank("dense").cast(pl.Int64) - 1).to_numpy()


def only_models(parts: Sequence[Records], models: Sequence[str]) -> list[Records]:
    """A name may also be several with commas between."""
    names = sorted({name for part in parts for name in part.frame["model"].unique()})
    wanted = known(
        "model", [n for e in models for n in ([e] if e in names else e.split(","))], names
    )
    kept = (replace(p, frame=p.frame.filter(pl.col("model").is_in(wanted))) for p in parts)
    return [part for part in kept if len(part.frame)]
