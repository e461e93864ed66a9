"""Sorting messages by kind, with rules that the user can replace, and by cue."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import TypeAlias

from nofluke.errors import InputError

Kinds: TypeAlias = str | os.PathLike[str] | Mapping[str, Sequence[str]] | None
OTHER = "other"
_WORD = re.compile(r"\w+")
_OPENING = 10_000
# The tokens that would make a person suspicious. Every message has some others of these groups.
_CUES = {
    "routing": """may-be-forged clock-wrong impossible-time-zone
        date-malformed message-id-malformed message-id-added-on-the-way no-message-id
        undisclosed-recipients spf=fail spf=softfail dkim=fail dmarc=fail""",
    "misspelling": """digits spelled-out near-miss zero-width look-alike accents comment-in-word""",
    "punctuation": """!!! $$ shout! capitals>=20% exclamations>=10 subject-capitals subject-gap""",
}
_CUE_OF = {f"{cue}:{name}": cue for cue, names in _CUES.items() for name in names.split()}


def cues_of(tokens: set[str]) -> frozenset[str]:
    return frozenset(_CUE_OF[token] for token in tokens.intersection(_CUE_OF))


class KindRules:
    """The kind whose phrases a text has most of."""

    def __init__(self, kinds: Kinds) -> None:
        rules = kinds if isinstance(kinds, Mapping) else _read(kinds)
        for kind, phrases in rules.items():
            listed = isinstance(phrases, list | tuple) and len(phrases) > 0
            if not listed or not all(isinstance(p, str) and _WORD.search(p) for p in phrases):
                raise InputError(
                    f'The kind {kind!r} needs a list of words or phrases, as in money = ["loan"].'
                )
        if not rules:
            raise InputError('There are no kinds. Give lines such as money = ["loan", "cash"].')
        self._phrases = {str(kind): set(map(_needle, phrases)) for kind, phrases in rules.items()}

    def kind_of(self, text: str) -> str:
        plain = f" {_plain(text[:_OPENING])} "
        hits = {kind: sum(p in plain for p in phrases) for kind, phrases in self._phrases.items()}
        # One word proves little in a long text, unless the rule has no more than a few.
        enough = 1 if plain.count(" ") < 50 else 2
        found = [k for k, n in hits.items() if n >= (enough if len(self._phrases[k]) > 3 else 1)]
        return max(found, key=hits.__getitem__, default=OTHER)


def _plain(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold()))


def _needle(phrase: str) -> str:
    """Whole words, except in the Eastern scripts, which have no spaces."""
    return _plain(phrase) if max(phrase) >= "\u2e80" else f" {_plain(phrase)} "


def _read(path: str | os.PathLike[str] | None) -> Mapping[str, Sequence[str]]:
    source = files(__package__) / "kinds.toml" if path is None else Path(path)
    try:
        return tomllib.loads(source.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the kinds in {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(
            f'{path} is not TOML in UTF-8: {error}. Write lines such as money = ["loan", "cash"].'
        ) from None
