"""All that is known of the rows except X, read from a user's y and the columns beside it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nofluke.core.alignment import misaligned
from nofluke.core.columns import as_column, missing, require_length
from nofluke.core.containers import count_rows, take_rows
from nofluke.core.dependence import Dependence
from nofluke.core.notice import Notice
from nofluke.core.segments import Segmentation
from nofluke.core.stray_labels import lookalike_labels
from nofluke.core.target import Target, TargetForm, describe_target
from nofluke.errors import InputError
from nofluke.report import cells
from nofluke.stats.arrays import Bools, Floats, Ints
from nofluke.tables.missing_codes import missing_code_warnings

_NEEDED = {"y": "a target", "groups": "a group", "time": "a time"}


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows that an analysis uses.

    `positions` gives each one's place among the `given` rows that the caller passed, of which
    the incomplete ones are left out. `notices` say what was noticed in reading them.
    """

    target: Target
    dependence: Dependence
    positions: Ints
    given: int
    target_form: TargetForm
    notices: tuple[Notice, ...]
    segments: Segmentation | None = None

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def target_name(self) -> str | None:
        return str(self.target_form.name or "") or None

    @property
    def groups(self) -> Ints | None:
        return self.dependence.groups

    @property
    def time(self) -> Ints | None:
        return self.dependence.time

    @property
    def weights(self) -> Floats | None:
        return self.target.weights

    @property
    def units(self) -> Ints:
        """What a split keeps whole: each row's group, or the row itself."""
        return np.arange(len(self)) if self.groups is None else self.groups

    def select(self, X: Any) -> Any:
        """These rows of the X that the caller gave."""
        return X if len(self) == self.given else take_rows(X, self.positions)

    def take(self, rows: Ints) -> "Rows":
        """Some of the rows, which are not divided into segments again."""
        target, dependence = self.target.take(rows), self.dependence.take(rows)
        positions = self.positions[rows]
        return replace(
            self, target=target, dependence=dependence, positions=positions, segments=None
        )


def read_rows(
    y: object,
    describe: Callable[[NDArray[Any], Ints], Target] = lambda y, _: describe_target(y),
    *,
    X: object = None,
    outputs: Mapping[str, NDArray[Any]] | None = None,
    groups: object = None,
    time: object = None,
    gap: int = 0,
    sample_weight: object = None,
    by: object = None,
    champion: str | None = None,
    fewest: int = 2,
) -> Rows:
    """Check the columns against each other, and leave out the rows that lack anything.

    `describe` makes the target from the labels that are kept and their positions. `outputs` are
    predictions that a row needs too, by name. Where the `champion` among them has one, all must.
    """
    if y is None:
        raise InputError("y is None. Pass the target, one value a row.")
    given = {"y": y, "groups": groups, "time": time, "sample_weight": sample_weight, "by": by}
    columns = {name: as_column(v, name) for name, v in given.items() if v is not None}
    reference, count = ("y", len(columns["y"])) if X is None else ("X", count_rows(X))
    for name, column in columns.items():
        require_length(name, len(column), reference, count)
    absent = {what: missing(columns[name]) for name, what in _NEEDED.items() if name in columns}
    weights = None if sample_weight is None else _read_weights(columns["sample_weight"])
    if weights is not None:
        absent["a weight above 0"] = ~(weights > 0)
    for name, output in (outputs or {}).items():
        require_length(repr(name), len(output), reference, count)
    lacking = {name: _lacks(output) for name, output in (outputs or {}).items()}
    if champion is not None:
        _require_answers(lacking, np.any([lacking[champion], *absent.values()], axis=0))
    absent |= {f"a prediction from {name!r}": rows for name, rows in lacking.items()}
    kept, left_out = _complete_rows(absent, fewest)
    target = describe(columns["y"][kept], kept)
    if weights is not None and (weights[kept] != 1).any():
        target = replace(target, weights=weights[kept])
    groups, time = (columns[name][kept] if name in columns else None for name in ("groups", "time"))
    return Rows(
        target,
        Dependence.of(len(kept), groups, time, gap),
        kept,
        count,
        TargetForm.of(y),
        (*misaligned({"X": X, **given}), *left_out, *_about_the_target(target)),
        None if by is None else Segmentation.of(columns["by"][kept], getattr(by, "name", None)),
    )


def _lacks(output: NDArray[Any]) -> Bools:
    return missing(output) if output.ndim == 1 else np.asarray(np.isnan(output).any(axis=1))


def _require_answers(lacking: Mapping[str, Bools], excused: Bools) -> None:
    for name, rows in lacking.items():
        if unanswered := int((rows & ~excused).sum()):
            raise InputError(
                f"{name!r} has no prediction for {cells.count(unanswered, 'row')} that the "
                "champion predicts, and leaving those out could let it pass the gate. Fill in what "
                "would be predicted in its place, or remove those rows yourself."
            )


def _read_weights(column: NDArray[Any]) -> Floats:
    """A missing weight is NaN."""
    weights, present = np.full(len(column), np.nan), ~missing(column)
    try:
        weights[present] = np.array(column[present].tolist(), dtype=float)
    except (TypeError, ValueError):
        raise InputError("sample_weight must hold a number for each row.") from None
    if len(bad := weights[(weights < 0) | np.isinf(weights)]):
        raise InputError(
            f"sample_weight must be finite and not negative, but it holds {bad[0]:g}. Correct "
            f"the {len(bad):,} such weights."
        )
    return weights


def _complete_rows(absent: Mapping[str, Bools], fewest: int) -> tuple[Ints, list[Notice]]:
    incomplete = np.any(list(absent.values()), axis=0)
    kept = np.flatnonzero(~incomplete)
    lacks = ", ".join(f"{rows.sum():,} lack {what}" for what, rows in absent.items() if rows.any())
    if len(kept) < fewest:
        remedy = f"Fill in what is missing: {lacks}." if lacks else "Collect more rows."
        raise InputError(
            f"Too few rows: {len(kept)} are complete, and at least {fewest} are needed. {remedy}"
        )
    sentence = f"Left out {incomplete.sum():,} of {len(incomplete):,} rows: {lacks}."
    return kept, [Notice("rows_left_out", sentence)] if lacks else []


def _about_the_target(target: Target) -> Iterator[Notice]:
    yield from lookalike_labels(target)
    if target.labels.dtype.kind in "iuf":
        for sentence in missing_code_warnings(target.labels.astype(float), "the target"):
            yield Notice("missing_code", sentence)
