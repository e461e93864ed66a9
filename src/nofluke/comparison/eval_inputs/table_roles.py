"""Find the columns that name each row's model, item, task and repeat."""

from collections.abc import Sequence

import polars as pl

from nofluke import hints
from nofluke.comparison.eval_inputs.column_roles import ColumnRoles
from nofluke.comparison.eval_inputs.grades import MOST_GRADES, grade
from nofluke.comparison.eval_inputs.layout import EvalLayout
from nofluke.comparison.eval_inputs.table_scores import find_scores
from nofluke.comparison.score_tables.columns import TableColumn
from nofluke.errors import InputError, listing

_MOST_SETTINGS = 20
# Missing runs leave holes in a grid of items and settings.
_LEAST_FILLED = 0.8
_FEWEST_GROUPS = 8
_FEWEST_RISES = 10
_LEAST_ORDERED = 0.9
_RANKS: dict[hints.Role | None, int] = {"step": 0, "setting": 0, "seed": 1}


def find_roles(frame: pl.DataFrame, layout: EvalLayout, *, alone: bool) -> ColumnRoles:
    """A table that stands `alone` holds every model; another is one model, unless it names them."""
    roles = ColumnRoles(unused=[column.name for column in frame if column.count()])
    named = (layout.model_column, layout.item_column, layout.seed_column, layout.score_column)
    roles.model, roles.item, roles.seed, score = map(roles.claim, named)
    for name in (layout.groups, layout.by):
        roles.claim(name)
    roles.model = roles.model or roles.claim(_model_column(frame, roles))
    roles.item = roles.item or roles.claim(_item_column(frame, roles))
    if roles.item is None and layout.by and hints.names_questions(layout.groups or ""):
        # One question in several segments is a group of items.
        roles.item = layout.groups
    for name in list(roles.unused):
        role = hints.role_of(name)
        if role == "data set" and not frame[name].dtype.is_float() and roles.task is None:
            roles.task = roles.claim(name)
    roles.scores = [score] if score else find_scores(frame, roles, layout, alone)
    for name in roles.scores:
        roles.claim(name)
    if roles.item is not None:
        _explain_repeats(frame, roles, layout, alone)
    if roles.seed is None and roles.item and _count(frame, roles.item) == len(frame):
        # A file for each seed may say which it is.
        seeds = [n for n in roles.unused if hints.role_of(n) == "seed" and _count(frame, n) == 1]
        roles.seed = roles.claim(seeds[0]) if seeds and not alone else None
    if layout.groups is None:
        roles.notes += _about_groups(frame, roles)
    return roles


def _model_column(frame: pl.DataFrame, roles: ColumnRoles) -> str | None:
    """A column that is just called 'model' but holds grades is one model's scores."""
    named = [
        name
        for name in roles.unused
        if hints.names_models(name)
        and frame[name].dtype == pl.String
        and not _is_graded(frame[name])
    ]
    return max(named, key=lambda name: frame[name].n_unique(), default=None)


def _item_column(frame: pl.DataFrame, roles: ColumnRoles) -> str | None:
    """A row's own number or id is not shared by the models, so it pairs nothing."""
    models = [roles.model] if roles.model and frame[roles.model].n_unique() > 1 else []
    sizes = {
        name: frame[name].n_unique()
        for name in roles.unused
        if not (_is_graded(frame[name]) or _has_fractions(frame[name]))
        and hints.role_of(name) not in (*hints.REPLICATES, "step")
    }
    sizes = {
        n: k for n, k in sizes.items() if k > 1 and (not models or _count(frame, n, *models) > k)
    }
    named = [name for name in sizes if hints.names_items(name)]
    if not named:
        # With no name to go by: a column that has each value equally often, as for every model.
        even = [n for n in sizes if _is_key(frame[n]) and frame[n].unique_counts().n_unique() == 1]
        tasks = [name for name in sizes if hints.role_of(name) == "data set"]
        filled = [n for n in sizes if models and _count(frame, n, *models) == len(frame)]
        # A few kinds with many rows each are categories, unless a column counts their repeats.
        repeated = roles.seed or any(map(hints.names_repeats, roles.unused))
        rows = len(frame) / (_count(frame, *models) if models else 1)
        found = [name for name in tasks or even or filled if repeated or sizes[name] ** 2 >= rows]
        return max(found, key=lambda name: sizes[name], default=None)
    counting = [name for name in named if hints.counts_rows(name) and sizes[name] == len(frame)]
    named = [name for name in named if name not in counting] or named
    finest = max(named, key=lambda name: sizes[name])
    kinds = [n for n in named if sizes[n] ** 2 < sizes[finest] == _count(frame, n, finest)]
    named = [name for name in named if name not in kinds]
    for name in named:
        is_coarser = sizes[name] < sizes[finest] == _count(frame, name, finest)
        if is_coarser and not hints.names_repeats(name) and not hints.names_questions(finest):
            raise InputError(
                f"The items could be named in {finest!r} or, with several rows each, in {name!r}. "
                "Choose with --item-column."
            )
    return max(named, key=lambda name: (hints.names_questions(name), sizes[name]))


def _explain_repeats(
    frame: pl.DataFrame, roles: ColumnRoles, layout: EvalLayout, alone: bool
) -> None:
    """Rows with one model and item are samples of it, unless another column says otherwise."""
    assert roles.item is not None
    roles.within = [
        name
        for name in dict.fromkeys([layout.by, layout.groups])
        if name and _count(frame, roles.item, name) > _count(frame, roles.item)
    ]
    if layout.by in roles.within and layout.groups is None:
        roles.notes.append(
            f"An id that recurs in each {layout.by!r} is taken for a new item. If it is the same "
            f"question again, give --groups {roles.item!r}, or the intervals are too narrow."
        )
    if _count(frame, *roles.cell) == len(frame):
        return
    seeds = [name for name in roles.unused if hints.role_of(name) == "seed"]
    for name in sorted(roles.unused, key=lambda name: _precedence(frame, roles, name)):
        if not _parts_cells(frame, roles.cell, name, roles.scores):
            continue
        if name in seeds and roles.seed is None:
            roles.seed = roles.claim(name)
        elif name in seeds and not (layout.seed_column or layout.pass_at):
            raise InputError(
                f"The seeds could be in {roles.seed!r} or {name!r}. Name the one that marks a "
                "whole run with --seed-column."
            )
        elif name in seeds or _numbers_samples(name) or hints.counts_rows(name):
            roles.repeat = roles.claim(name)
        elif _may_name_models(frame, roles, name) and alone:
            roles.model = roles.claim(name)
        else:
            raise InputError(
                f"The rows of one item differ in {name!r} "
                f"({listing(frame[name].unique(maintain_order=True), 3)}), so they may not be "
                "repeats. Say what it is, with --model-column, --seed-column, --by or --groups, or "
                "keep the rows of one value. If it makes no difference, drop that column."
            )


def _precedence(frame: pl.DataFrame, roles: ColumnRoles, name: str) -> tuple[bool, int, int]:
    """Coarse columns come first and samples last, since a finer column would hide them.

    Of two that part the rows alike, a seed explains a time stamp, but a run's id explains nothing.
    """
    rank = 3 if hints.names_runs(name) else _RANKS.get(hints.role_of(name), 2)
    keys = filter(None, [roles.model, roles.task, roles.item, name])
    return _numbers_samples(name), _count(frame, *keys), rank


def _numbers_samples(name: str) -> bool:
    """Ids that recur in another fold or split are of other items."""
    return hints.names_repeats(name) and hints.role_of(name) not in ("fold", "seed")


def _parts_cells(frame: pl.DataFrame, cell: Sequence[str], name: str, scores: list[str]) -> bool:
    """Whether it was set for each row of a cell, as a seed is, and not measured or generated."""
    cells, levels = _count(frame, *cell), frame[name].n_unique()
    if cells == len(frame) or (parts := _count(frame, *cell, name)) == cells:
        return False
    if hints.role_of(name) in hints.REPLICATES:
        return 2 * levels <= len(frame)
    if _is_training_step(frame, cell, name):
        return True
    if _count(frame, name, *scores) == levels or 4 * levels > len(frame):
        return False
    if parts == len(frame) and (frame[name].dtype == pl.String or levels <= _MOST_SETTINGS):
        return True
    sizes = frame.group_by(*cell, name).len()
    usual = sizes["len"].median()
    if parts < _LEAST_FILLED * cells * levels:
        # Only some ids recur, as in subjects of unequal size. Each then has all its samples again.
        sizes = sizes.filter(sizes.select(cell).is_duplicated())
        if usual == 1:
            return False
    return (sizes["len"] == usual).sum() >= _LEAST_FILLED * len(sizes)


def _is_training_step(frame: pl.DataFrame, cell: Sequence[str], name: str) -> bool:
    """A column may also count the steps that an agent took, which come in no order."""
    if hints.role_of(name) != "step" or not frame[name].dtype.is_numeric():
        return False
    if hints.names_training_step(name) and not any(map(_numbers_samples, frame.columns)):
        return True
    moves = frame.select(pl.col(name).cast(pl.Float64).diff().over(cell).drop_nulls())[name]
    ordered = max((moves > 0).sum(), (moves < 0).sum())
    return ordered >= max(_FEWEST_RISES, _LEAST_ORDERED * len(moves))


def _may_name_models(frame: pl.DataFrame, roles: ColumnRoles, name: str) -> bool:
    assert roles.item is not None
    is_label = frame[name].dtype == pl.String and not hints.is_id(name)
    is_setting = is_label or hints.role_of(name) in ("step", "setting")
    return (
        roles.model is None
        and len(roles.scores) == 1
        and is_setting
        and hints.role_of(name) not in ("metric", "fold")
    )


def _about_groups(frame: pl.DataFrame, roles: ColumnRoles) -> list[str]:
    keys = [name for name in (roles.task, *roles.within, roles.item) if name]
    items = _count(frame, *keys) if roles.item else len(frame)
    shared = [
        name
        for name in roles.unused
        if (frame[name].dtype == pl.String or hints.is_id(name))
        and not hints.names_truth(name)
        and _FEWEST_GROUPS <= frame[name].n_unique() <= items / 2
        and (roles.item is None or _count(frame, *keys, name) == items)
    ]
    return [
        f"Several items share each {name!r}. If they are related, as questions on one passage "
        f"are, give --groups {name!r}, or the intervals are too narrow. For a verdict on each, "
        "give --by."
        for name in shared[:1]
    ]


def _is_graded(column: pl.Series) -> bool:
    """Whether it holds only verdicts: truth values, or words such as pass and fail."""
    if column.dtype != pl.String:
        return column.dtype == pl.Boolean or (column.dtype.is_numeric() and _is_binary(column))
    words = column.drop_nulls().unique()
    return len(words) <= MOST_GRADES and all(grade(word) is not None for word in words)


def _is_binary(column: pl.Series) -> bool:
    return len(column) > 2 and bool(column.drop_nulls().cast(pl.Float64).is_in([0.0, 1.0]).all())


def _has_fractions(column: pl.Series) -> bool:
    return column.dtype.is_float() and bool((column % 1 != 0).any())


def _is_key(column: pl.Series) -> bool:
    if column.dtype == pl.String:
        return True
    return TableColumn(column).is_counter and column.unique(maintain_order=True).is_sorted()


def _count(frame: pl.DataFrame, *names: str) -> int:
    """The combinations of values that occur."""
    return frame.n_unique(list(dict.fromkeys(names)))
