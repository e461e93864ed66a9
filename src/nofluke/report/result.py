"""The base of every result."""

import copyreg
import dataclasses
import math
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, ClassVar, Self, TypeAlias, cast

from nofluke.errors import NoflukeWarning
from nofluke.report.blocks import Block, Warnings

Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """An immutable result that prints, converts and saves itself.

    A subclass is a ``@dataclass(frozen=True, kw_only=True, repr=False, eq=False)``. Its fields
    are its JSON keys, except those that start with an underscore. The analysis that makes it
    passes its view's function as `_view`, so a result never imports its view.

    Attributes
    ----------
    answer, warnings
        The conclusion in words, and what needs care.
    """

    _title: ClassVar[str]
    answer: str
    warnings: tuple[str, ...] = ()
    _view: Callable[[Any], Sequence[Block]]

    def _blocks(self) -> Sequence[Block]:
        """The view's blocks, without an empty list of warnings."""
        return [b for b in self._view(self) if not isinstance(b, Warnings) or b.items]

    def _warn(self) -> Self:
        """Issue each warning once, at the line that called the public function."""
        for message in self.warnings:
            warnings.warn(message, NoflukeWarning, stacklevel=3)
        return self

    def _with_warnings(self, notes: Sequence[str]) -> Self:
        """A copy that also carries what was noticed before the analysis, such as when reading."""
        return dataclasses.replace(self, warnings=tuple(dict.fromkeys((*notes, *self.warnings))))

    def to_dict(self) -> dict[str, Json]:
        """Strict JSON data: None for an undefined number, "inf" for an infinite one."""
        return cast(dict[str, Json], to_json(self))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a report. The suffix picks the format: .html, .md, .tex, .csv or .json."""
        from nofluke.report.formats import save_report

        save_report(path, self._title, self._blocks(), self.to_dict())

    def __getstate__(self) -> dict[str, object]:
        """Results hold read-only mappings, which Python cannot pickle or copy until told how."""
        copyreg.pickle(MappingProxyType, lambda mapping: (_read_only, (dict(mapping),)))
        return vars(self)

    def __repr__(self) -> str:
        from nofluke.report.terminal import to_text

        return to_text(self._blocks())

    def _repr_html_(self) -> str:
        from nofluke.report.html import to_fragment

        return to_fragment(self._blocks())


def _read_only(items: dict[object, object]) -> "MappingProxyType[object, object]":
    return MappingProxyType(items)


def to_json(value: object) -> Json:
    """Dataclasses, mappings, sequences and NumPy values as strict JSON data."""
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.name[0] != "_"]
        return {name: to_json(getattr(value, name)) for name in names}
    if isinstance(value, Mapping):
        return {str(key): to_json(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return to_json(value.tolist())
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if value is None or isinstance(value, bool | int | float | str) else str(value)
