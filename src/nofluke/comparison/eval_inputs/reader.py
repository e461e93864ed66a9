"""Read scores by item from whatever the user holds: paths, tables, mappings or arrays."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from nofluke import hints
from nofluke.comparison.eval_inputs import from_arrays
from nofluke.comparison.eval_inputs.agreement import check_agreement
from nofluke.comparison.eval_inputs.evals import Evals
from nofluke.comparison.eval_inputs.finding import read_logs
from nofluke.comparison.eval_inputs.from_logs import log_records
from nofluke.comparison.eval_inputs.from_tables import table_records
from nofluke.comparison.eval_inputs.grades import grade
from nofluke.comparison.eval_inputs.layout import EvalLayout
from nofluke.comparison.eval_inputs.records import Records, only_models, pair_items
from nofluke.comparison.eval_inputs.runs import FoundLog, choose_runs
from nofluke.comparison.score_tables.table import known
from nofluke.errors import InputError, NoflukeWarning
from nofluke.tables import Table, read_table
from nofluke.thread_warnings import caught_warnings

# What HumanEval's scripts put around a model's name, and the endings of packed files.
_AROUND_NAME = re.compile(r"^samples_(?=.)|(\.jsonl_results)?\.\w+(\.(gz|bz2|xz|zip))?$")


class Source(NamedTuple):
    """Scores in any form, and the name that the user gave their model, if any."""

    name: str | None
    scores: Any


def as_sources(scores: Any) -> list[Source]:
    if not isinstance(scores, Mapping):
        return (
            [Source(None, path) for path in scores]
            if _are_paths(scores)
            else [Source(None, scores)]
        )
    if not scores:
        raise InputError("Give at least one model's scores: a mapping from its name to them.")
    if len(set(map(str, scores))) < len(scores):
        raise InputError("Two models have the same name. Rename one.")
    return [
        Source(str(name), part)
        for name, own in scores.items()
        for part in (own if _are_paths(own) else [own])
    ]


def read_evals(sources: Sequence[Source], layout: EvalLayout) -> Evals:
    plain = [one for one in sources if one.name is not None and _are_numbers(one.scores, layout)]
    if plain and (named := layout.groups or layout.by):
        raise InputError(f"Plain scores have no column {named!r}. Give a value for each item.")
    if any(from_arrays.ids_of(one.scores) is None for one in plain):
        if len(plain) < len(sources) or any(isinstance(one.scores, Mapping) for one in plain):
            raise InputError("Some scores have ids and some have none. Give every model's alike.")
        scores = {str(one.name): one.scores for one in plain}
        names = known("model", layout.models or list(scores), list(scores))
        return from_arrays.by_position({name: scores[name] for name in names})
    parts = [from_arrays.by_id(own, str(name), from_seeds=layout.from_seeds) for name, own in plain]
    # The readers' notes come back with the records, and are issued with the result's.
    with caught_warnings(NoflukeWarning):
        parts += _read([one for one in sources if all(one is not p for p in plain)], layout)
    parts = only_models(parts, layout.models) if layout.models else parts
    notes = check_agreement(parts)
    evals = pair_items(parts, layout)
    if len(evals.scores) == 1 < len(sources) and not any(one.name for one in sources):
        notes.append(
            "These are all of one model. To compare them, name each, as in old=PATH new=PATH."
        )
    return replace(evals, notes=(*evals.notes, *notes))


def _read(sources: Sequence[Source], layout: EvalLayout) -> list[Records]:
    paths = [Path(one.scores).expanduser() for one in sources if _is_path(one.scores)]
    defaults, found, parts = _default_names(paths), [], []
    for name, scores in sources:
        default = "model"
        if _is_path(scores):
            path = Path(scores).expanduser()
            default = defaults[path]
            if logs := read_logs(path, layout):
                found += [FoundLog(g, path, name or g.model or default, bool(name)) for g in logs]
                continue
            scores = _table(path, layout, several=len(sources) > 1)
        alone = len(sources) == 1 and name is None
        parts.append(table_records(scores, name or default, layout, alone=alone, given=bool(name)))
    if found:
        notes: list[str] = []
        parts.append(log_records(choose_runs(found, layout, notes), layout, notes))
    elif layout.run:
        raise InputError("--run chooses among logs, and these are tables. Leave it out.")
    return parts


def _table(path: Path, layout: EvalLayout, *, several: bool) -> Table:
    try:
        return read_table(path, **{**layout.tables, "max_megabytes": layout.max_megabytes})
    except InputError as error:
        if not several or str(path) in str(error):
            raise
        raise InputError(f"In {str(path)!r}: {error}") from None


def _default_names(paths: Sequence[Path]) -> dict[Path, str]:
    """The files' own names or, where those are alike, their paths."""
    names = {
        path: (path.resolve().name if path.is_dir() else _AROUND_NAME.sub("", path.name)) or "model"
        for path in paths
    }
    if len(names) < len(paths):
        raise InputError(
            f"{str(Counter(paths).most_common(1)[0][0])!r} is given twice. Give it once."
        )
    times = Counter(names.values())
    return {path: name if times[name] == 1 else str(path) for path, name in names.items()}


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _are_paths(value: object) -> bool:
    return (
        isinstance(value, list | tuple)
        and bool(value)
        and all(_is_path(one) and grade(one) is None for one in value)
    )


def _are_numbers(scores: Any, layout: EvalLayout) -> bool:
    """A frame is a table with roles to find, unless its columns are numbered repeats."""
    if _is_path(scores) or isinstance(scores, Table):
        return False
    if isinstance(scores, list | tuple):
        return not (scores and isinstance(scores[0], Mapping))
    if (columns := getattr(scores, "columns", None)) is None:
        return True
    kinds = {re.sub(r"\d+", "", str(name)) for name in columns}
    is_named = any(map(hints.names_just_scores, kinds)) and len(columns) == 1
    return len(kinds) == 1 and not (is_named or layout.item_column or layout.score_column)
