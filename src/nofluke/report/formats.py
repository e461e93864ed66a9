"""Write a report in the format that its file's suffix names. Importing this is cheap."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from nofluke.errors import InputError
from nofluke.files import PathLike, check_writable, write_atomically
from nofluke.report.blocks import Block

_SUFFIXES = (".html", ".md", ".tex", ".csv", ".json")
_ALIASES = {".htm": ".html", ".markdown": ".md"}


def check_report_path(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a report path of an unknown format, or one that `check_writable` refuses."""
    _format_of(path)
    check_writable(path, inputs)


def save_report(
    path: PathLike, title: str, blocks: Sequence[Block], data: Mapping[str, object]
) -> None:
    """Write `blocks`, or `data` for JSON, in the format that the suffix names."""
    check_report_path(path)
    match _format_of(path):
        case ".html":
            from nofluke.report.html import to_page

            content = to_page(title, blocks)
        case ".md":
            from nofluke.report.markdown import to_markdown

            content = to_markdown(title, blocks)
        case ".tex":
            from nofluke.report.latex import to_latex

            content = to_latex(title, blocks)
        case ".csv":
            from nofluke.report.spreadsheet import to_csv

            content = to_csv(blocks)
        case _:
            import json

            content = json.dumps(data, allow_nan=False, indent=2) + "\n"
    write_atomically(path, content)


def _format_of(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    suffix = _ALIASES.get(suffix, suffix)
    if suffix not in _SUFFIXES:
        raise InputError(
            f"Cannot tell a report format from the name {str(path)!r}. "
            f"End it in {', '.join(_SUFFIXES[:-1])} or {_SUFFIXES[-1]}."
        )
    return suffix
