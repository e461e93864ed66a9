"""The samples that lm-evaluation-harness writes with --log_samples.

Since 0.4.3 they are samples_TASK_TIME.jsonl, beside results_TIME.json. Before, they were an
indented array in MODELARGS_TASK.jsonl, beside results.json.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from nofluke.comparison.eval_inputs.layout import EvalLayout
from nofluke.comparison.eval_inputs.log import DeclaredMetric, Log
from nofluke.tables.json_stream import JsonStream

ResultsReader = Callable[[Path, str], Mapping[str, Any]]

_TIME = r"\d{4}-\d\d-\d\dT[\d:.-]*\d"
_SAMPLES = re.compile(rf"samples_(.+)_({_TIME})")
_LOG_PERPLEXITY = "log_perplexity"
_NO_METRIC = {
    *("doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"),
    *("doc_hash", "prompt_hash", "target_hash"),
}


def is_sample(keys: Collection[str]) -> bool:
    return "doc_id" in keys and any(key in keys for key in ("resps", "filtered_resps", "metrics"))


def is_named_as_samples(path: Path) -> bool:
    return bool(_SAMPLES.fullmatch(path.stem))


def is_results(keys: Collection[str]) -> bool:
    return "results" in keys and "versions" in keys


def samples_beside(results: Path) -> list[Path]:
    time = re.search(rf"_({_TIME})$", results.stem)
    return sorted(results.parent.glob(f"samples_*_{time[1]}.json*" if time else "*.jsonl"))


def read_samples(path: Path, layout: EvalLayout, results_of: ResultsReader) -> Log:
    named = _SAMPLES.fullmatch(path.stem)
    task, time = named.groups() if named else (None, "")
    results = results_of(path.parent, time)
    tasks = results.get("configs", {})
    if task is None:
        task = max(
            (name for name in tasks if path.stem.endswith(f"_{name}")), key=len, default=None
        )
    log = Log(path=path, model=_model(results) if task else None, task=task, run=time, time=time)
    filters = [one["name"] for one in tasks.get(task, {}).get("filter_list") or ()]
    log.declared = _declared(results, task)
    seen: Counter[str] = Counter()
    with path.open(encoding="utf-8-sig") as source:
        for record in JsonStream(source).records():
            item, doc = str(record["doc_id"]), record.get("doc")
            # Older versions list every item once for each filter, and do not name it.
            turn = filters[seen[item]] if seen[item] < len(filters) else str(seen[item] + 1)
            seen[item] += 1
            metrics = record.get("metrics") or [key for key in record if key not in _NO_METRIC]
            scores = {name: record.get(name) for name in metrics}
            scores = dict(_as_meant(*score, log.declared) for score in scores.items())
            fields = doc if isinstance(doc, dict) else {}
            log.add(item, scores, fields, doc, layout, record.get("filter", turn))
    return log


def _declared(results: Mapping[str, Any], task: str | None) -> dict[str, DeclaredMetric]:
    """Newer results also have the directions that a task leaves to the defaults."""
    listed = results.get("configs", {}).get(task, {}).get("metric_list") or ()
    entries = {str(entry["metric"]): entry for entry in listed if isinstance(entry, dict)}
    higher = {name: entry.get("higher_is_better") for name, entry in entries.items()}
    higher |= (results.get("higher_is_better") or {}).get(task) or {}
    return {
        name: DeclaredMetric(
            None if is_higher is None else not is_higher,
            str(entries.get(name, {}).get("aggregation") or "mean"),
        )
        for name, is_higher in higher.items()
    } | {_LOG_PERPLEXITY: DeclaredMetric(lower_is_better=True)}


def _as_meant(name: str, value: object, declared: Mapping[str, DeclaredMetric]) -> tuple[str, Any]:
    """For a perplexity the harness logs each log-likelihood, and reports exp(-mean)."""
    is_perplexity = "perplexity" in (name, declared.get(name, DeclaredMetric()).aggregation)
    if is_perplexity and isinstance(value, int | float) and value <= 0:
        return _LOG_PERPLEXITY, -value
    return name, value


def read_results(folder: Path, time: str) -> Mapping[str, Any]:
    """--output_path may give this file another name."""
    found = [*folder.glob(f"*_{time}.json" if time else "results.json")]
    found = [path for path in found if not _SAMPLES.fullmatch(path.stem)]
    results = json.loads(found[0].read_bytes()) if found else {}
    return results if isinstance(results, dict) else {}


def _model(results: Mapping[str, Any]) -> str | None:
    arguments = results.get("config", {}).get("model_args")
    named = re.search(r"\b(?:pretrained|model)=([^,]+)", str(arguments))
    return results.get("model_name") or (named[1] if named else None)
