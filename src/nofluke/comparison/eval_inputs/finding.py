"""Tell logs from tables by their content, and find them in folders."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from nofluke.comparison.eval_inputs import inspect_logs, lm_eval
from nofluke.comparison.eval_inputs.layout import EvalLayout
from nofluke.comparison.eval_inputs.log import Log
from nofluke.errors import InputError
from nofluke.tables.json_stream import JsonStream
from nofluke.tables.options import check_size

_SUFFIXES = (".eval", ".json", ".jsonl")


def read_logs(path: Path, layout: EvalLayout) -> list[Log]:
    """All the logs in a folder, or of a file. Empty for a file that is no log."""
    # A run has one results file, and may have thousands of tasks.
    results = cache(lm_eval.read_results)
    if path.is_dir():
        files = [
            file
            for file in sorted(path.rglob("*"))
            if file.suffix in _SUFFIXES and not file.name.startswith(".")
        ]
    elif lm_eval.is_results(_first_keys(path)):
        files = lm_eval.samples_beside(path)
    else:
        return list(_read(path, layout, results))
    if not (logs := [log for file in files for log in _read(file, layout, results)]):
        raise InputError(
            f"{str(path)!r} leads to no scores by item. Run lm_eval with --log_samples, or name "
            "Inspect's logs or a table's file."
        )
    return logs


def _read(path: Path, layout: EvalLayout, results: lm_eval.ResultsReader) -> Iterator[Log]:
    check_bytes = partial(check_size, repr(str(path)), layout.max_megabytes)
    if not path.is_file():
        return
    try:
        check_bytes(path.stat().st_size)
        if inspect_logs.is_archive(path):
            yield inspect_logs.read_archive(path, layout, check_bytes)
        elif inspect_logs.is_log(keys := _first_keys(path)):
            yield inspect_logs.read_json(path, layout)
        elif lm_eval.is_sample(keys) or lm_eval.is_named_as_samples(path):
            yield lm_eval.read_samples(path, layout, results)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check the path.") from None
    except (*inspect_logs.DAMAGE, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"The log {str(path)!r} is cut off or damaged ({type(error).__name__}: {error}). If "
            "it is still being written, try again; otherwise copy it again."
        ) from None


def _first_keys(path: Path) -> list[str]:
    """Those of the first JSON object, as far as they are needed and can be read."""
    keys: list[str] = []
    try:
        if path.is_file():
            with path.open(encoding="utf-8-sig") as source:
                stream = JsonStream(source)
                if stream.peek() == "[":
                    next(stream.entries(), None)
                for key in stream.keys() if stream.peek() == "{" else ():
                    keys.append(key)
                    if inspect_logs.is_log(keys):
                        break
                    stream.value()
    except (OSError, ValueError, RecursionError):
        pass  # The reader of tables says what is wrong.
    return keys
