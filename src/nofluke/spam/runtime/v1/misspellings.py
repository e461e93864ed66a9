"""Deliberate misspellings, mapped back to the word and counted as a cue."""

import re
import unicodedata
from functools import cache, lru_cache

from nofluke.spam.runtime.v1.view import INVISIBLE, View, split_words
from nofluke.spam.runtime.v1.words import timeless

# Words that senders hide from filters. Other words are mapped back only when the disguise is plain.
_TARGETS = """account adult amazon apple approved bank bitcoin bonus cash casino cheap click credit
crypto debt diet diploma discount dollars drugs earn enlarge enlargement erection free girls
guarantee guaranteed horny income insurance invest investment invoice loan loans login lottery
lowest medication meds microsoft million money naked netflix nude offer office online order orgasm
password payment paypal penis pill pills porn price prices prize profit rates remove replica rolex
sale save secure security sex sexy software stock stocks suspended teen teens unsubscribe urgent
verify wallet watches weight winner"""
# No everyday word is one slip away from these, so a near miss counts too.
_RARE_TARGETS = """viagra cialis levitra vicodin valium xanax ambien phentermine tramadol
hydrocodone pharmacy prescription mortgage refinance"""
_NEAR_BUT_HONEST = frozenset(["vallum", "mortgagee", "mortage", "presciption"])
_TO_SKELETON = str.maketrans("01l|!34@5$7", "oiiiieaasst")
_TO_LETTERS = str.maketrans("0134@$", "oieaas")
_LOOK_ALIKES = str.maketrans("аеорсухіјѕԁһкмтвнԛԝοανρτικυεχıɡɑ", "aeopcyxijsdhkmtbhqwoavptikuexiga")
_SIGN_IN_WORD = re.compile(rb"[@$|!][aA]")
_SIGNED_WORD = re.compile(rb"[\w@$|!]*\w")
_PLAIN_DISGUISE = re.compile(r"[a-z]*[b-df-hj-np-tv-z](?:[0134@$]{1,2}[a-z]+){1,2}")
_SPELLED_OUT = re.compile(rb"a([._*~/ -])a(?:\1a(?![a9])){2,23}")
_HIDDEN_BREAK = rf"(?<=[A-Za-z]){INVISIBLE}+(?=[A-Za-z])"
_STYLED_LETTERS = "[\u24b6-\u24e9\U0001d400-\U0001d7cb]{3}"


def misspelling(view: View) -> set[str]:
    found = {pair for pair in map(_unmask, view.words | _words_with_signs(view)) if pair}
    for match in _SPELLED_OUT.finditer(view.shape.lower()):
        if not view.shape[match.start() - 1 : match.start()].isalnum():
            word = view.prose[match.start() : match.end() : 2].decode().lower()
            if len(set(word)) > 2:
                found.add((word, "spelled-out"))
    if not view.prose.isascii():
        text = view.prose.decode(errors="replace")
        if re.search(INVISIBLE, text) and (joined := re.sub(_HIDDEN_BREAK, "", text)) != text:
            found |= {(word, "zero-width") for word in split_words(joined.encode()) - view.words}
        if re.search(_STYLED_LETTERS, text):
            found.add(("", "look-alike"))
    recovered = {word for word, _ in found}
    tokens = timeless(recovered - {""}) | {f"misspelling:{kind}" for _, kind in found}
    if any(page.comments_in_words for page in view.message.pages):
        tokens.add("misspelling:comment-in-word")
    hidden = len(recovered.intersection(_skeletons().values()))
    return tokens | {f"misspelling:spam-words>={least}" for least in (1, 2, 4) if hidden >= least}


def _words_with_signs(view: View) -> set[str]:
    """Words such as vi@gra, which the usual splitting breaks in two."""
    found = set()
    for sign in _SIGN_IN_WORD.finditer(view.shape):
        start = max(sign.start() - 12, 0)
        for word in _SIGNED_WORD.finditer(view.prose, start, sign.end() + 12):
            if word.start() <= sign.start() < word.end():
                found.add(word[0].decode().lower())
    return found


@lru_cache(maxsize=200_000)
def _unmask(word: str) -> tuple[str, str] | None:
    """The word that is meant and the kind of disguise, if `word` is one."""
    if not 3 <= len(word) <= 20:
        return None
    if not word.isascii():
        return _unmask_foreign(word)
    if word.isalpha():
        return _near_miss(word)
    if sum(map(str.isalpha, word)) * 2 < len(word):
        return None
    if meant := _skeletons().get(word.translate(_TO_SKELETON)):
        return meant, "digits"
    if 5 <= len(word) <= 14 and _PLAIN_DISGUISE.fullmatch(word):
        return word.translate(_TO_LETTERS), "digits-in-word"
    return None


def _unmask_foreign(word: str) -> tuple[str, str] | None:
    latin = word.translate(_LOOK_ALIKES)
    # A Russian word may consist of look-alikes alone, so it takes a mix of scripts to count.
    if latin.isascii() and (min(word) < "{" or latin in _skeletons().values()):
        return None if "ı" in word else (latin, "look-alike")
    bare = unicodedata.normalize("NFD", latin).encode("ascii", "ignore").decode()
    return (bare, "accents") if bare in _RARE_TARGETS.split() and len(bare) == len(word) else None


def _near_miss(word: str) -> tuple[str, str] | None:
    for target in _rare_by_ends().get(word[0] + word[-1], ()):
        if word != target and abs(len(word) - len(target)) <= 1 and word not in _NEAR_BUT_HONEST:
            from rapidfuzz.distance import OSA

            if OSA.distance(word, target) == 1:
                return target, "near-miss"
    return None


@cache
def _skeletons() -> dict[str, str]:
    return {word.translate(_TO_SKELETON): word for word in f"{_TARGETS} {_RARE_TARGETS}".split()}


@cache
def _rare_by_ends() -> dict[str, list[str]]:
    """A disguise stays legible by keeping the first and last letters."""
    by_ends: dict[str, list[str]] = {}
    for word in _RARE_TARGETS.split():
        by_ends.setdefault(word[0] + word[-1], []).append(word)
    return by_ends
