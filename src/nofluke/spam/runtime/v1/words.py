"""The words of the text and of the subject."""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from nofluke.spam.runtime.v1.view import View, split_words, without_addresses

_CALENDAR_NAMES = """january february march april june july august september october november
december jan feb mar apr may jun jul aug sep sept oct nov dec monday tuesday wednesday thursday
friday saturday sunday mon tue tues wed thu thur thurs fri sat sun"""
_CALENDAR = frozenset(_CALENDAR_NAMES.split())
_DATE_LIKE = re.compile(r"\d+(?:st|nd|rd|th|am|pm|t\d+z?|[年月日])?|\d*(?:19|20)\d\d\w*")
_LIST_TAG = re.compile(r"\[[\w .:-]{1,30}\]")
_LONGEST_WORD = 24


def words(view: View) -> set[str]:
    return timeless(view.words)


def subject(view: View) -> set[str]:
    text = without_addresses(_LIST_TAG.sub(" ", view.subject).encode())
    return {f"subject:{word}" for word in timeless(split_words(text))}


def timeless(found: set[str]) -> set[str]:
    """Leave out numbers and dates, which tell when mail was collected and not what it is."""
    return {
        word
        for word in found - _CALENDAR
        if len(word) <= _LONGEST_WORD and (word.isalpha() or not _DATE_LIKE.fullmatch(word))
    }


def stemmed(tokens: Iterable[str]) -> set[str]:
    """Porter stems in place of the words of the text. Other tokens stay as they are."""
    return set(map(_stemmer(), tokens))


@cache
def _stemmer() -> Callable[[str], str]:
    from Stemmer import Stemmer

    # Unlike "english", Snowball's "porter" is frozen.
    porter = Stemmer("porter", 0)

    @lru_cache(maxsize=200_000)
    def stem(token: str) -> str:
        return token if ":" in token else porter.stemWord(token) or token

    return stem
