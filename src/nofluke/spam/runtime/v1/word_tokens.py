"""The words of the text and of the subject."""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from nofluke.spam.runtime.v1.prepared import PreparedMail, split_words, without_addresses

_LIST_TAG = re.compile(r"\[[\w .:-]{1,30}\]")


def words(mail: PreparedMail) -> set[str]:
    return mail.words


def subject(mail: PreparedMail) -> set[str]:
    text = without_addresses(_LIST_TAG.sub(" ", mail.subject).encode())
    return {f"subject:{word}" for word in split_words(text)}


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
