"""Each table is read by itself, so check that all were read alike."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from nofluke import hints
from nofluke.comparison.eval_inputs.records import Records
from nofluke.errors import InputError, listing

_MOST_MOVED = 0.05


def check_agreement(parts: Sequence[Records]) -> list[str]:
    """Refuse what cannot be paired, and return warnings about what may not."""
    for part in parts[1:]:
        _require_same_ids(parts[0], part)
    about_filters = (note for own in _by_task(parts) for note in _about_filters(own))
    return [*dict.fromkeys(about_filters), *_about_scores(parts)]


def _by_task(parts: Sequence[Records]) -> list[Sequence[Records]]:
    """If a model has a table for each task, only those of one task need agree."""
    models = [name for part in parts for name in part.frame["model"].unique()]
    if len(set(models)) == len(models) or any("task" not in p.frame.columns for p in parts):
        return [parts]
    tasks = defaultdict(list)
    for part in parts:
        for task in part.frame["task"].unique(maintain_order=True):
            tasks[task].append(part)
    return list(tasks.values())


def _about_filters(parts: Sequence[Records]) -> Iterator[str]:
    if len({frozenset(part.filters) for part in parts if part.filters}) > 1:
        filters = dict.fromkeys(name for part in parts for name in part.filters)
        if any(name in part.other_filters for part in parts for name in filters):
            raise InputError(
                f"The tables begin with different filters or metrics: {listing(filters)}. Choose "
                "with --filter, or keep the rows of one."
            )
        yield f"The tables have different filters or metrics, {listing(filters)}, taken alike."


def _about_scores(parts: Sequence[Records]) -> Iterator[str]:
    if len(metrics := dict.fromkeys(part.metric for part in parts)) > 1:
        if any(name in part.unused for part in parts for name in metrics):
            raise InputError(f"The scores could be {listing(metrics)}. Choose with --score-column.")
        # 'score' says nothing of its direction, and is what plain numbers are called.
        if len({hints.names_failures(name) for name in metrics if name != "score"}) > 1:
            raise InputError(
                f"The scores {listing(metrics)} seem to point opposite ways. Score every model "
                "alike, under one name."
            )
        yield f"The scores have different names, {listing(metrics)}, and were taken alike."


def _require_same_ids(first: Records, second: Records) -> None:
    """Rows that were written as they finished have numbers that pair nothing."""
    for name in filter(second.aliases.__contains__, first.aliases):
        both = first.aliases[name].join(second.aliases[name], on="text")
        is_shared = 2 * len(both) > min(one.frame["item"].n_unique() for one in (first, second))
        if is_shared and (both["item"] != both["item_right"]).sum() > _MOST_MOVED * len(both):
            raise InputError(
                f"The files have the same {name!r} in other places, or under other ids. To pair "
                f"the items by it, give --item-column {name!r}; or else name the column of ids."
            )
