"""Inspect's logs: one JSON document, or an .eval archive with a member for each sample."""

import io
import sys
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from nofluke.comparison.eval_inputs.layout import EvalLayout
from nofluke.comparison.eval_inputs.log import Log
from nofluke.tables.json_stream import JsonStream

# Newer archives are packed with zstd, which zipfile reads from Python 3.14 on.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

DAMAGE = (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError)
# An archive gets its header when the run ends.
_HEADERS = ("header.json", "_journal/start.json")
_SUMMARIES = "summaries.json"


def is_log(keys: Collection[str]) -> bool:
    return "eval" in keys and "version" in keys


def is_archive(path: Path) -> bool:
    if path.suffix == ".eval":
        return True
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return any(name in archive.NameToInfo for name in _HEADERS)


def read_json(path: Path, layout: EvalLayout) -> Log:
    log, header = Log(path=path, model=None, task=None), {}
    with path.open(encoding="utf-8-sig") as source:
        stream = JsonStream(source)
        for key in stream.keys():  # noqa: SIM118 (it is no dict)
            if key == "samples" and stream.peek() == "[":
                for _ in stream.entries():
                    _add(log, stream.value(), layout)
            else:
                header[key] = stream.value()
    return _described(log, header)


def read_archive(path: Path, layout: EvalLayout, check_bytes: Callable[[int], None]) -> Log:
    """The summaries spare reading the transcripts, but they shorten the metadata."""
    with zipfile.ZipFile(path) as archive:
        names = archive.NameToInfo
        check_bytes(sum(member.file_size for member in archive.infolist()))
        members = [name for name in names if name.startswith("samples/") and name[-1] != "/"]
        log, latest = Log(path=path, model=None, task=None), {}
        if _SUMMARIES in names:
            members = [_SUMMARIES, *(members if layout.groups or layout.by else ())]
        for name in members:
            for sample in _records(archive, name):
                _add(log, sample, layout)
                # A sample that was run again is listed again.
                latest[str(sample["id"]), sample.get("epoch")] = log.items.pop()
        log.items = list(latest.values())
        (header,) = _records(archive, _HEADERS[_HEADERS[0] not in names])
    return _described(log, header)


def _records(archive: zipfile.ZipFile, name: str) -> Iterator[Any]:
    with io.TextIOWrapper(archive.open(name), encoding="utf-8") as source:
        yield from JsonStream(source).records()


def _add(log: Log, sample: Mapping[str, Any], layout: EvalLayout) -> None:
    """A scorer that gives several values becomes one metric for each, as 'scorer.key'."""
    scores: dict[str, object] = {}
    for scorer, score in (sample.get("scores") or {}).items():
        if isinstance(value := score.get("value"), dict):
            scores |= {f"{scorer}.{key}": part for key, part in value.items()}
        else:
            scores[scorer] = value
    if sample.get("error"):
        # With score_on_error, an outage would pass for a wrong answer.
        scores = dict.fromkeys(scores)
    # A prompt may be what is compared, so only the answer must agree. Summaries shorten it.
    target = str(sample.get("target") or "")[:100] or None
    log.add(sample["id"], scores, sample.get("metadata") or {}, target, layout)


def _described(log: Log, header: Mapping[str, Any]) -> Log:
    about, status = header["eval"], header.get("status", "started")
    log.model, log.task = about["model"], about["task"]
    log.arguments = ", ".join(f"{k}={v}" for k, v in (about.get("task_args") or {}).items())
    log.run, log.time = about.get("run_id", ""), about.get("created", "")
    log.finished = status == "success"
    if not log.finished:
        log.notes.append(
            f"The run in {log.path.name!r} did not finish: its status is {status!r}. The items "
            "that it did finish may be the easier ones."
        )
    config = about.get("config") or {}
    reducers = config.get("epochs_reducer") or ["mean"]
    if (config.get("epochs") or 1) > 1 and "mean" not in reducers:
        log.notes.append(
            f"Inspect reduced the epochs by {reducers[0]!r}, but here an item's score is their "
            "mean or, with --pass-at, its pass@k."
        )
    return log
