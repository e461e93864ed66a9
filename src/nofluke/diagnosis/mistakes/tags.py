"""Read tags from cells, columns and functions."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import combinations
from typing import Any

import numpy as np

from nofluke.stats.arrays import Bools

TagRule = str | Callable[[dict[str, Any]], object] | Iterable[object]
TagRules = Mapping[str, TagRule] | Sequence[str] | str

_SEPARATORS = re.compile(r"[,;\n，；、]")
_TICKS = {"x", "y", "yes", "true", "1", "1.0", "✓", "✔"}
_BLANKS = {"n", "no", "false", "0", "0.0", "-"}
_MOST_TO_COMPARE = 100


def tag_rows(family: str, cells: Sequence[object], *, typed: bool) -> dict[str, Bools]:
    """The rows of each tag. A column of ticks is one tag, named after the column.

    Cells that a person `typed` may list several tags, and case and spacing do not matter.
    """
    by_row = [_tags(cell, typed) for cell in cells]
    used = {tag.casefold() for tags in by_row for tag in tags}
    if used <= _TICKS | _BLANKS:
        by_row = [[family] if _TICKS & {tag.casefold() for tag in tags} else [] for tags in by_row]
    masks: dict[str, Bools] = {}
    spellings: dict[str, str] = {}
    for row, tags in enumerate(by_row):
        for tag in tags:
            name = spellings.setdefault(tag.casefold() if typed else tag, tag)
            if name not in masks:
                masks[name] = np.zeros(len(by_row), dtype=bool)
            masks[name][row] = True
    return masks


def _tags(cell: object, typed: bool) -> list[str]:
    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        return sorted(tag for part in cell for tag in _tags(part, typed))
    if cell is None or type(cell).__name__ == "NAType" or cell != cell:
        return []
    parts = _SEPARATORS.split(str(cell)) if typed else [str(cell)]
    return [" ".join(part.split()) for part in parts if part.strip()]


def near_spellings(tags: Sequence[str]) -> list[str]:
    """A typing slip splits one tag's count in two."""
    return [
        f"The tags {one!r} and {other!r} are counted apart. If they are one, spell them alike."
        for one, other in combinations(tags[:_MOST_TO_COMPARE], 2)
        if not any(map(str.isdigit, one + other))
        and SequenceMatcher(None, one.casefold(), other.casefold()).ratio() > 0.88
    ]
