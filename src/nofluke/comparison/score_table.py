"""A user's table of scores, wide or long, as one column a model."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from nofluke.errors import InputError, listing, require_choice
from nofluke.report.cells import count
from nofluke.stats.arrays import Floats
from nofluke.tables.frames import as_frame

# What a column that names the rows is for, by its name. Such a column may hold numbers.
_ROLES = {
    "data set": "data ?sets?|tasks?|problem|benchmark|数据集|資料集",
    "fold": "(cv )?folds?|splits?|折数?",
    "repeat": "repeats?|repetition|rep|round|iteration",
    "seed": "(random )?seeds?|random state|runs?|trial|(随机)?种子",
    "row": r"id|index|row|no|#|unnamed(: \d+)?|序号|",
}
_SUMMARY = re.compile(r"(?i)(mean|average|avg\.?|median|std|sd)([ _](rank|score))?|平均值?")
_LOSS = re.compile(
    r"(?i)(?<![a-z])(r?msl?e|s?map?e|(log)?loss|err(or)?|brier|deviance|perplexity)(?![a-z])"
)


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """`values` has a column a model, with NaN for no score. `labels` are the columns of names."""

    models: tuple[str, ...]
    values: Floats
    labels: Mapping[str, Sequence[str]]
    notes: tuple[str, ...] = ()

    def labels_for(self, role: str) -> Sequence[str] | None:
        """The first column that names a 'data set', 'fold', 'repeat' or 'seed'."""
        return next((cells for name, cells in self.labels.items() if role_of(name) == role), None)

    def averaged(self) -> Self:
        """One row a data set, since its folds or seeds are not separate evidence."""
        others = (cells for name, cells in self.labels.items() if role_of(name) in (None, "row"))
        names = self.labels_for("data set") or next(others, None)
        if names is None:
            if any(map(self.labels_for, ("fold", "repeat", "seed"))):
                raise InputError(
                    f"The rows are named by {listing(self.labels)}, so they are not separate data "
                    "sets. Use nofluke scores (compare_scores), or add a column of data sets."
                )
            return self
        if len(set(names)) == len(names):
            return replace(self, labels={"data set": names})
        if "" in names:
            raise InputError(
                f"{count(list(names).count(''), 'row')} name no data set. Fill in every name."
            )
        distinct, codes = np.unique(names, return_inverse=True)
        sums, counts = np.zeros((2, len(distinct), len(self.models)))
        np.add.at(sums, codes, np.nan_to_num(self.values))
        np.add.at(counts, codes, ~np.isnan(self.values))
        note = f"Averaged {len(names):,} rows into {count(len(distinct), 'data set')}, by name."
        if (counts != counts[:, :1]).any():
            note += " Some models have fewer scores on a data set than others."
        return replace(
            self,
            values=sums / np.where(counts > 0, counts, np.nan),
            labels={"data set": distinct.tolist()},
            notes=(*self.notes, note),
        )

    def complete(self, noun: str) -> Self:
        """Without the rows in which a model has no score. Each row is one `noun`."""
        absent = np.isnan(self.values)
        kept = ~absent.any(axis=1)
        lacking = listing(np.array(self.models)[absent.any(axis=0)], 5)
        if kept.sum() < 2:
            remedy = f"Fill in or leave out {lacking}." if lacking else "Add more rows."
            raise InputError(
                f"At least 2 {noun}s need a score from every model; found {kept.sum()}. {remedy}"
            )
        if kept.all():
            return self
        names = next(iter(self.labels.values()), [f"row {n + 1}" for n in range(len(absent))])
        note = (
            f"Left out {count(int((~kept).sum()), noun)} with no score for {lacking}: "
            f"{listing(np.array(names)[~kept], 5)}. If a model failed there, this flatters it."
        )
        return replace(self, values=self.values[kept], labels={}, notes=(*self.notes, note))


def read_scores(
    scores: object,
    models: Sequence[str] | None = None,
    model_column: str | None = None,
    score_column: str | None = None,
) -> ScoreTable:
    """Tell the scores from the columns that name the rows, and note what is left out."""
    frame = _frame(scores)
    if model_column is not None:
        table = _from_long(frame, model_column, score_column)
    elif score_column is not None:
        raise InputError("--score-column is for a long table. Give --model-column too.")
    else:
        table = _from_wide(frame, models)
    return chosen_models(_without_summaries(table), models)


def require_direction(table: ScoreTable, lower_is_better: bool, *names: str | None) -> None:
    """Refuse to take what is called a loss for a score, which would crown the worst model."""
    for name in filter(None, names):
        negated = name.lower().startswith(("neg", "d2")) or (table.values < 0).any()
        if _LOSS.search(name) and not negated and not lower_is_better:
            raise InputError(
                f"{name!r} sounds like a loss, but higher scores count as better. Add "
                "--lower-is-better; or, if higher really is better, give it another name."
            )


def chosen_models(table: ScoreTable, models: Sequence[str] | None) -> ScoreTable:
    """Only `models`, if given, and only those that have a score."""
    names = list(table.models) if models is None else _names(models, table.models)
    values = table.values[:, [table.models.index(name) for name in names]]
    if infinite := [name for n, name in enumerate(names) if np.isinf(values[:, n]).any()]:
        raise InputError(f"The scores of {listing(infinite)} are infinite. Correct or empty them.")
    scored = ~np.isnan(values).all(axis=0)
    empty = [names[n] for n in np.flatnonzero(~scored)]
    names = [name for name in names if name not in empty]
    if len(names) < 2:
        raise InputError(
            f"At least 2 models need scores, but found {listing(names) or 'none'}. Give a column "
            "of numbers for each model. If one column names the models, give --model-column."
        )
    notes = [f"Left out {listing(empty, 5)}, with no scores."] if empty else []
    return ScoreTable(tuple(names), values[:, scored], table.labels, (*table.notes, *notes))


def _names(wanted: Sequence[str], valid: Sequence[str]) -> list[str]:
    names = list(dict.fromkeys(map(str, [wanted] if isinstance(wanted, str) else wanted)))
    for name in names:
        require_choice("model", name, valid)
    return names


def _frame(scores: Any) -> pl.DataFrame:
    if isinstance(scores, Mapping):
        if scores and all(isinstance(column, Mapping) for column in scores.values()):
            # {model: {data set: score}}
            rows = list(dict.fromkeys(row for column in scores.values() for row in column))
            by_row = {name: [column.get(row) for row in rows] for name, column in scores.items()}
            scores = {"": list(map(str, rows)), **by_row}
    elif hasattr(scores, "reset_index") and getattr(scores, "ndim", 0) == 2:
        index = scores.index
        names = [
            pl.Series(str(name or f"unnamed: {n}"), list(map(str, index.get_level_values(n))))
            for n, name in enumerate(index.names)
            if name not in scores.columns and (name or index.dtype.kind not in "iu")
        ]
        return pl.DataFrame([*names, *as_frame(scores)])
    return as_frame(scores)


def role_of(name: str) -> str | None:
    """What a column of this name says about the rows, or None if it may be a model."""
    words = re.sub(r"[\s_.-]+", " ", name.casefold()).strip()
    pattern = "({})( ?(id|name|no|number|index))?"
    return next(
        (role for role, of in _ROLES.items() if re.fullmatch(pattern.format(of), words)), None
    )


def _texts(column: pl.Series) -> list[str]:
    return column.cast(pl.String).fill_null("").to_list()


def _numbers(column: pl.Series) -> Floats:
    if not column.dtype.is_numeric():
        example = column.filter(column.cast(pl.Float64, strict=False).is_null()).drop_nulls()
        got = str((example if len(example) else column)[0])
        raise InputError(f"{column.name!r} must hold scores, but has {got!r}. Give plain numbers.")
    return column.cast(pl.Float64).to_numpy()


def _is_whole(column: pl.Series) -> bool:
    return bool((column == column.floor()).all())


def _is_label(column: pl.Series) -> bool:
    return not column.dtype.is_numeric() or (role_of(column.name) is not None and _is_whole(column))


def _from_wide(frame: pl.DataFrame, models: Sequence[str] | None) -> ScoreTable:
    notes = []
    if models is not None:
        names = _names(models, frame.columns)
    else:
        numeric = [column for column in frame if not _is_label(column)]
        odd = _not_scores(numeric)
        names = [column.name for column in numeric if column.name not in odd]
        words = [c.name for c in frame if not c.dtype.is_numeric()]
        odd += [name for name in words if name != frame.columns[0] and role_of(name) is None]
        if odd:
            notes.append(f"Did not take {listing(odd)} for scores. To choose, give --models.")
    labels = {
        c.name: _texts(c) for c in frame if c.name not in names and _is_label(c) and c.count()
    }
    values = np.array([_numbers(frame[name]) for name in names]).reshape(len(names), frame.height)
    return ScoreTable(tuple(names), values.T, labels, tuple(notes))


def _not_scores(columns: Sequence[pl.Series]) -> list[str]:
    """Summaries of the other columns, and counts or row numbers that stand beside fractions."""
    fractions = [column for column in columns if not _is_whole(column)]
    shares = len(fractions) > 1 and all((column.abs() <= 1).all() for column in fractions)

    def counts(column: pl.Series) -> bool:
        if not fractions or not _is_whole(column) or not (column > 1).any():
            return False
        return shares or (column[0] in (0, 1) and bool((column.diff() == 1).all()))

    return [column.name for column in columns if _SUMMARY.fullmatch(column.name) or counts(column)]


def _from_long(frame: pl.DataFrame, model_column: str, score_column: str | None) -> ScoreTable:
    require_choice("column", model_column, frame.columns)
    rest = [column for column in frame if column.name != model_column]
    if score_column is None:
        candidates = [column.name for column in rest if not _is_label(column)]
        if len(candidates) != 1:
            raise InputError(
                f"Cannot tell which column holds the scores: {listing(candidates) or 'none'} "
                "could. Name it with --score-column."
            )
        score_column = candidates[0]
    require_choice("column", score_column, [column.name for column in rest])
    owners = _texts(frame[model_column])
    if "" in owners:
        raise InputError(f"Some rows name no model in {model_column!r}. Fill in every name.")
    # A run's own id or time stamp, or a model's family, cannot pair one model with another.
    keys = [
        column.name
        for column in rest
        if column.name != score_column
        and _is_label(column)
        and (role_of(column.name) == "fold" or _shared(column, frame[model_column]))
    ]
    cells = [_texts(frame[key]) for key in keys]
    models = {name: position for position, name in enumerate(dict.fromkeys(owners))}
    seen: Counter[tuple[str, ...]] = Counter()
    rows: dict[tuple[tuple[str, ...], int], int] = {}
    places = []
    for key in zip(owners, *cells, strict=True):
        seen[key] += 1
        places.append(rows.setdefault((key[1:], seen[key]), len(rows)))
    values = np.full((len(rows), len(models)), np.nan)
    values[places, [models[owner] for owner in owners]] = _numbers(frame[score_column])
    labels = {key: [row[n] for row, _ in rows] for n, key in enumerate(keys)}
    notes = () if keys else ("No column pairs the models' scores, so they are taken in order.",)
    return ScoreTable(tuple(models), values, labels, notes)


def _shared(column: pl.Series, owners: pl.Series) -> bool:
    return pl.DataFrame([column, owners]).n_unique() > column.n_unique()


def _without_summaries(table: ScoreTable) -> ScoreTable:
    names = next(iter(table.labels.values()), [])
    summaries = [name for name in names if _SUMMARY.fullmatch(name)]
    if not summaries:
        return table
    kept = [n for n, name in enumerate(names) if name not in summaries]
    return ScoreTable(
        table.models,
        table.values[kept],
        {key: [cells[n] for n in kept] for key, cells in table.labels.items()},
        (*table.notes, f"Left out the summary rows {listing(summaries)}."),
    )
