"""One item under two filters or metrics is not two samples of it, so a table keeps only one."""

from dataclasses import dataclass, field

import polars as pl

from nofluke import hints
from nofluke.errors import InputError, listing


@dataclass
class Filtered:
    """The rows that are kept, the values that they have, and the values that were passed over."""

    frame: pl.DataFrame
    metric: str | None = None
    chosen: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    reading: list[str] = field(default_factory=list)


def of_one_filter(frame: pl.DataFrame, asked: str | None, taken: list[str | None]) -> Filtered:
    """Columns that are `taken` have another role."""
    found = Filtered(frame)
    texts = [column.name for column in frame if column.dtype == pl.String]
    names = [name for name in texts if name not in taken and hints.names_filters(name)]
    # The user's choice comes first, since another column's first value may not go with it.
    for name in sorted(names, key=lambda name: asked is None or asked not in frame[name]):
        if not (levels := found.frame[name].drop_nulls().unique(maintain_order=True).to_list()):
            continue
        found.chosen.append(chosen := asked if asked and asked in levels else levels[0])
        if hints.role_of(name) == "metric":
            found.metric = chosen
        if others := [level for level in levels if level != chosen]:
            kept = found.frame.filter(pl.col(name) == chosen)
            for task in filter(hints.names_tasks, frame.columns):
                if asked is None and kept[task].n_unique() < frame[task].n_unique():
                    raise InputError(
                        f"Not every {task!r} has rows with {chosen!r} in {name!r}. Keep one metric "
                        "a task and drop that column, or choose one with --filter."
                    )
            found.frame = kept
            found.others += others
            found.reading.append(
                f"Only the rows with {chosen!r} in {name!r} are used; --filter also takes "
                f"{listing(others, 8)}."
            )
    if asked is not None and asked not in found.chosen:
        raise InputError(f"No column of filters or metrics has {asked!r}. Omit --filter.")
    return found
