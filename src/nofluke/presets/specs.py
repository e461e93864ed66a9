"""Parse --models: presets, their settings, and models in a user's file."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from nofluke.errors import InputError

_FILE = re.compile(r"(?P<path>.+?\.py)(?::(?P<name>\w+)(?![\w=]))?(?::(?P<settings>.*))?", re.I)
_SETTING = re.compile(r"\s*([A-Za-z_]\w*)\s*=(.*)", re.DOTALL)
_WORDS = {"true": True, "false": False, "none": None, "inf": float("inf")}


@dataclass(frozen=True)
class Spec:
    """One entry. `name` is a preset's, or with a `path` an object's in that file."""

    name: str
    path: str | None = None
    settings: dict[str, object] = field(default_factory=dict)
    written: tuple[str, ...] = ()

    def label(self, name: str) -> str:
        """The model's name in results, with its settings as the user wrote them."""
        return f"{name}:{','.join(self.written)}" if self.written else name


def parse_specs(entries: Iterable[str]) -> list[Spec]:
    """Entries such as 'linear:C=0.1,class_weight=balanced,tree'. A setting joins the last model."""
    models: list[Spec] = []
    for piece in (piece for entry in entries for piece in _split(entry, ",")):
        if file := _FILE.fullmatch(piece):
            models.append(_with_settings(Spec(file["name"] or "", file["path"]), file["settings"]))
        elif _SETTING.match(piece):
            if not models:
                raise InputError(f"The setting {piece!r} needs a model, as in linear:{piece}.")
            models[-1] = _with_settings(models[-1], piece)
        else:
            name, _, settings = piece.partition(":")
            models.append(_with_settings(Spec(name.strip()), settings))
    return models


def _with_settings(spec: Spec, text: str | None) -> Spec:
    name, settings, written = spec.name, dict(spec.settings), list(spec.written)
    for piece in _split(text or "", ":"):
        setting = _SETTING.fullmatch(piece)
        if setting is None or not setting[2].strip():
            raise InputError(
                f"Cannot read the setting {piece!r} of {name!r}. Write name=value, as in "
                "linear:C=0.1; for a model of your own, write FILE.py:name."
            )
        key, value = setting[1], setting[2].strip()
        if key in settings:
            raise InputError(
                f"{name!r} has two values for {key}. To compare them, name the model twice, as in "
                f"{name}:{key}={settings[key]},{name}:{key}={value}."
            )
        settings[key] = _value(value)
        written.append(f"{key}={value}")
    return Spec(name, spec.path, settings, tuple(written))


def _value(text: str) -> object:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return _WORDS.get(text.lower(), text)


def _split(text: str, separator: str) -> list[str]:
    """Split outside brackets, so that sizes such as (64,32) stay whole."""
    pieces, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == separator and depth == 0:
            pieces.append("")
        else:
            pieces[-1] += character
    if depth:
        raise InputError(f"The brackets in {text!r} do not match. Close each one.")
    return [piece.strip() for piece in pieces if piece.strip()]
