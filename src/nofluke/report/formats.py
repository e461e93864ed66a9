"""Write a report in the format that its file's suffix names. Importing this is cheap."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from nofluke.errors import InputError
from nofluke.files import PathLike, check_writable, write_atomically
from nofluke.report.blocks import Block

_SUFFIXES = (".html", ".md", ".tex", ".csv", ".json", ".png", ".svg", ".pdf")
_ALIASES = {".htm": ".html", ".markdown": ".md"}
REOPENABLE = ".nofluke"


def check_report_path(
    path: PathLike, inputs: Iterable[PathLike] = (), *, reopenable: bool = False
) -> None:
    """Refuse a report path of an unknown format, or one that cannot be written.

    Only a `reopenable` result can be saved as .nofluke.
    """
    _format_of(path, reopenable)
    check_writable(path, inputs)


def save_report(
    path: PathLike, title: str, blocks: Sequence[Block], data: Mapping[str, object]
) -> list[str]:
    """Write `blocks`, or `data` for JSON, in the format that the suffix names. Returns warnings."""
    check_report_path(path)
    file = Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's raises for "~unknown"
    content: str | bytes
    warnings: list[str] = []
    match suffix := _format_of(path):
        case ".html":
            from nofluke.report.html import to_page

            content = to_page(title, blocks)
        case ".md":
            from nofluke.report.images import write_charts
            from nofluke.report.markdown import to_markdown

            charts = write_charts(file, blocks, ".png", titled=True)
            content, warnings = to_markdown(title, blocks, charts.names), charts.warnings
        case ".tex":
            from nofluke.report.images import write_charts
            from nofluke.report.latex import to_latex

            charts = write_charts(file, blocks, ".pdf", titled=False)
            content, warnings = to_latex(title, blocks, charts.names), charts.warnings
        case ".csv":
            from nofluke.report.spreadsheet import to_csv

            content = to_csv(blocks)
        case ".json":
            import json

            content = json.dumps(data, allow_nan=False, indent=2) + "\n"
        case _:
            from nofluke.report.charts import choose_chart
            from nofluke.report.images import to_image

            image = to_image(choose_chart(blocks), suffix)
            content, warnings = image.content, image.warnings
    write_atomically(path, content)
    return list(dict.fromkeys(warnings))


def _format_of(path: PathLike, reopenable: bool = False) -> str:
    suffix = Path(path).suffix.lower()
    suffix = _ALIASES.get(suffix, suffix)
    known = (*_SUFFIXES, REOPENABLE) if reopenable else _SUFFIXES
    if suffix in known:
        return suffix
    if suffix == REOPENABLE:
        raise InputError(
            "Only the results of compare, predictions and evals can be saved as .nofluke. To keep "
            "this result's numbers, save it as .json."
        )
    raise InputError(
        f"Cannot tell a report format from the name {str(path)!r}. "
        f"End it in {', '.join(known[:-1])} or {known[-1]}."
    )
