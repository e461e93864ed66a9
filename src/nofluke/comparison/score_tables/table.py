"""Scores as one column a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nofluke.comparison.score_tables.columns import TableColumn
from nofluke.errors import InputError, listing, require_choice
from nofluke.hints import Role
from nofluke.report.cells import count
from nofluke.stats.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoreTable:
    """`values` has a column a model, with NaN for no score.

    `labels` are the columns that describe the rows, and `keys` names those of them that tell the
    rows apart; with `keys_given`, the user chose them. `metric_names` may tell the direction.
    `reading` is the sentences that say how the input was read, `unused` are the columns that
    they do not mention yet, and `notes` are warnings.
    """

    models: tuple[str, ...]
    values: Floats
    labels: tuple[TableColumn, ...] = ()
    keys: tuple[str, ...] = ()
    keys_given: bool = False
    metric_names: tuple[str, ...] = ()
    reading: tuple[str, ...] = ()
    unused: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def key_columns(self) -> list[TableColumn]:
        return [label for label in self.labels if label.name in self.keys]

    def label_for(self, *roles: Role) -> TableColumn | None:
        """A column with the first of these roles that has one. Keys come before other labels."""
        labels = [*self.key_columns, *self.labels]
        return next((label for role in roles for label in labels if label.role == role), None)

    def take(self, rows: Ints | Bools) -> Self:
        labels = tuple(label.take(rows) for label in self.labels)
        return replace(self, values=self.values[rows], labels=labels)

    def reads(self, sentence: str, using: Sequence[str] = ()) -> Self:
        unused = tuple(name for name in self.unused if name not in using)
        return replace(self, reading=(*self.reading, sentence), unused=unused)

    def describe(self, direction: str) -> str:
        """How the input was read, in one line that accounts for every column."""
        ignored = [f"Not used: {listing(self.unused)}."] if self.unused else []
        return " ".join([*self.reading, *ignored, direction])

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def of_models(self, models: Sequence[str] | None) -> Self:
        """Only `models`, if given, and only those that have a score."""
        names = list(self.models) if models is None else known("model", models, self.models)
        values = self.values[:, [self.models.index(name) for name in names]]
        if infinite := [name for n, name in enumerate(names) if np.isinf(values[:, n]).any()]:
            raise InputError(
                f"The scores of {listing(infinite)} are infinite. Correct or empty them."
            )
        scored = ~np.isnan(values).all(axis=0)
        empty = [names[n] for n in np.flatnonzero(~scored)]
        names = [name for name in names if name not in empty]
        if len(names) < 2:
            raise InputError(
                f"At least 2 models need scores, but found {listing(names) or 'none'}. Give a "
                "column of numbers for each model. If one column names the models, give "
                "--model-column."
            )
        table = replace(self, models=tuple(names), values=values[:, scored])
        return table.noting(f"Left out {listing(empty, 5)}, with no scores.") if empty else table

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
        names = [
            ", ".join(key.texts[row] for key in self.key_columns) or f"row {row + 1}"
            for row in np.flatnonzero(~kept).tolist()
        ]
        return self.take(np.flatnonzero(kept)).noting(
            f"Left out {count(len(names), noun)} with no score for {lacking}: "
            f"{listing(names, 5)}. If a model failed there, this flatters it."
        )


def known(kind: str, wanted: Sequence[str], valid: Sequence[str]) -> list[str]:
    """The `wanted` names, each once, which must all be `valid`."""
    names = list(dict.fromkeys(map(str, [wanted] if isinstance(wanted, str) else wanted)))
    for name in names:
        require_choice(kind, name, valid)
    return names
