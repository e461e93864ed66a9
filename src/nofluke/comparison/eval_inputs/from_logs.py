"""From logs to records, on one metric and one filter that are the same for every model."""

from collections import ChainMap, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import polars as pl

from nofluke import hints
from nofluke.comparison.eval_inputs.layout import EvalLayout
from nofluke.comparison.eval_inputs.log import DeclaredMetric, LoggedItem
from nofluke.comparison.eval_inputs.records import Records
from nofluke.comparison.eval_inputs.runs import FoundLog
from nofluke.errors import InputError, listing, require_choice

_TASK = "task"
_LABELS = ("item", "content", "group", "segment")


def log_records(found: Sequence[FoundLog], layout: EvalLayout, notes: list[str]) -> Records:
    logs = [one.log for one in found]
    for name in filter(None, (layout.groups, layout.by)):
        require_choice("field", name, dict.fromkeys([_TASK, *(f for g in logs for f in g.fields)]))
    tasks = defaultdict(list)
    one_each = len({(one.model, one.task) for one in found}) == len({one.model for one in found})
    for one in found:
        tasks[None if one_each else one.task].append(one)
    filters = _Choice("filter", "--filter", layout.filter)
    metrics = _Choice("metric", "--score-column", layout.score_column)
    frames, used = [], []
    for own in tasks.values():
        filter_ = filters.among([_once(item.filter for item in one.log.items) for one in own])
        items = [[item for item in one.log.items if item.filter == filter_] for one in own]
        # A log that was copied without its results file has the metrics of its peers.
        declared = ChainMap(*(one.log.declared for one in own))
        metric = metrics.among([_metrics(some, declared) for some in items])
        used.append((metric, declared.get(metric, DeclaredMetric())))
        frames += [_frame(*pair, metric, layout) for pair in zip(own, items, strict=True)]
    reading = [_sources(found, metrics.chosen), *filters.reading(), *metrics.reading()]
    if len({_is_loss(*one) for one in used}) > 1:
        raise InputError(
            f"The tasks' metrics, {listing(metrics.chosen)}, do not all point the same way. "
            "Give the logs of each kind apart."
        )
    lower = next((one.lower_is_better for _, one in used if one.lower_is_better is not None), None)
    if any(one.aggregation not in ("mean", "nanmean") for _, one in used):
        notes.append(
            f"The harness sums up {listing(metrics.chosen)} in a way of its own, but here the "
            "score is the items' mean, so the two may differ."
        )
    if len(metrics.chosen) > 1:
        notes.append(f"The overall score mixes the tasks' metrics {listing(metrics.chosen)}.")
    reading += [f"The groups are in {layout.groups!r}."] if layout.groups else []
    return Records(
        frame=pl.concat(frames),
        metric=" or ".join(metrics.chosen),
        lower_is_better=lower,
        reading=tuple(reading),
        notes=(*notes, *(note for log in logs for note in log.notes)),
    )


class _Choice:
    """A filter or a metric, picked for each task: the one asked for, or else the first."""

    def __init__(self, kind: str, flag: str, asked: str | None) -> None:
        self._kind, self._flag, self._asked = kind, flag, asked
        self.chosen: dict[str, None] = {}
        self._offered: dict[str, None] = {}

    def among(self, offers: Sequence[Sequence[str]]) -> str:
        """`offers` has the names in each log of one task."""
        shared = [name for name in offers[0] if all(name in offer for offer in offers)]
        if not shared:
            each = " against ".join(_once(listing(offer, 5) for offer in offers))
            raise InputError(f"The logs have no {self._kind} in common: {each}. Score them alike.")
        if self._asked is not None and any(self._asked in offer for offer in offers):
            require_choice(f"{self._kind} in every log called", self._asked, shared)
        choice = self._asked if self._asked in shared else shared[0]
        self.chosen[choice] = None
        self._offered |= dict.fromkeys(name for offer in offers for name in offer)
        return choice

    def reading(self) -> list[str]:
        if self._asked is not None:
            require_choice(self._kind, self._asked, filter(None, self._offered))
        if not (others := [name for name in self._offered if name not in self.chosen]):
            return []
        return [
            f"Of several {self._kind}s, {listing(self.chosen)} is used; {self._flag} also takes "
            f"{listing(others, 8)}."
        ]


def _once(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _is_loss(metric: str, declared: DeclaredMetric) -> bool:
    lower = declared.lower_is_better
    return hints.names_failures(metric) if lower is None else lower


def _metrics(items: Sequence[LoggedItem], declared: Mapping[str, DeclaredMetric]) -> list[str]:
    """In the log's order, but plain scores before losses, and those before what is no number."""
    names = _once(name for item in items for name in item.scores)
    odd = {name for item in items for name, v in item.scores.items() if isinstance(v, str)}
    return sorted(names, key=lambda n: (n in odd, _is_loss(n, declared.get(n, DeclaredMetric()))))


def _frame(
    one: FoundLog, items: Sequence[LoggedItem], metric: str, layout: EvalLayout
) -> pl.DataFrame:
    scores = [item.scores.get(metric) for item in items]
    for item, score in zip(items, scores, strict=True):
        if isinstance(score, str):
            raise InputError(
                f"{metric!r} is not one number an item: in {one.log.path.name!r}, item {item.item} "
                f"has {score}. Grades may be C, P, I or N, and a metric of the whole corpus cannot "
                "be tested. If the logs have another, choose it with --score-column."
            )
    columns = {name: [getattr(item, name) for item in items] for name in _LABELS}
    for column, asked in (("group", layout.groups), ("segment", layout.by)):
        if asked is None:
            del columns[column]
        elif asked == _TASK and _TASK not in one.log.fields:
            columns[column] = [one.task] * len(items)
    labels = {"model": one.model, "task": one.task, "seed": one.seed}
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)).with_columns(
        *(pl.lit(label, pl.String).alias(name) for name, label in labels.items()),
        score=pl.Series(scores, dtype=pl.Float64).fill_nan(None),
    )


def _sources(found: Collection[FoundLog], metrics: Iterable[str]) -> str:
    tasks = _once(one.task for one in found if one.task)
    of = f" of the {'task' if len(tasks) == 1 else 'tasks'} {listing(tasks, 4)}" if tasks else ""
    return f"Found the scores in {listing(metrics)}, by the items' ids, in the logs{of}."
