"""A message prepared once for all the feature groups."""

import re
import string
import unicodedata
from itertools import filterfalse

from nofluke.spam.runtime.mail.message import Message

_OTHER_FILTERS_TAG = re.compile(
    r"[\[({*]{1,8} ?(?:(?:possible|probable|suspected) )?(?:spam|junk)\b[^\])}*]{0,20}[\])}*]{1,8}"
    r"|^spam:",
    re.IGNORECASE,
)
# Patterns that start with a literal are much quicker than one with a choice.
_URLS = {
    sign: re.compile(rb"(%s[^\s<>\"']*+)" % start)
    for sign, start in ((b"/", rb"https?://"), (b"HTTP", rb"HTTPS?://"), (b"www.", rb"www\."))
}
# Matched on the reversed text: finding the sign first is many times quicker.
_MAILBOX = re.compile(rb"@[\w.+=%-]{1,64}")
_DOMAIN = re.compile(rb"@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
_NOT_A_LETTER = re.compile(r"[\W\d_]")
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")
_CALENDAR_NAMES = """january february march april june july august september october november
december jan feb mar apr may jun jul aug sep sept oct nov dec monday tuesday wednesday thursday
friday saturday sunday mon tue tues wed thu thur thurs fri sat sun"""
_CALENDAR = frozenset(_CALENDAR_NAMES.split())
_HEAD, _TAIL = 5_000, 1_500
_WORD_BYTES = string.ascii_letters.encode() + bytes(range(128, 256))
_TO_WORDS = bytes(byte if byte in _WORD_BYTES else 32 for byte in range(256)).lower()


class PreparedMail:
    """`prose` is the subject and text in UTF-8, less links and addresses."""

    def __init__(self, message: Message) -> None:
        self.message = message
        self.subject = _OTHER_FILTERS_TAG.sub("", message.subject).strip()
        text = message.text
        if len(text) > _HEAD + _TAIL:
            # Blank padding must not push the words past the limit.
            text = "\n".join(filter(None, map(str.strip, text.split("\n"))))
            text = " ".join(filter(None, text.split(" " * 8)))
            text = f"{text[:_HEAD]}\n{text[_HEAD:][-_TAIL:]}"
        prose = f"{self.subject}\n{text}".encode()
        self.urls: list[str] = []
        for sign, pattern in _URLS.items():
            if sign not in prose:
                continue
            pieces = pattern.split(prose)
            self.urls += [url[:500].decode(errors="replace") for url in pieces[1::2]]
            prose = b" ".join(pieces[::2])
        self.prose = without_addresses(prose)
        self.words = split_words(self.prose)


def without_addresses(text: bytes) -> bytes:
    """Spam quotes its recipient, and replies quote theirs; neither holds for other people."""
    if b"@" not in text:
        return text
    kept, start = [], 0
    for domain in _DOMAIN.finditer(text):
        before = text[start : domain.start() + 1]
        mailbox = _MAILBOX.match(before[:-66:-1])
        kept.append(before[: -len(mailbox[0])] if mailbox else before)
        start = domain.end()
    return b" ".join([*kept, text[start:]])


def split_words(text: bytes) -> set[str]:
    """Lower-case words. Scripts without spaces give each pair of neighbouring characters.

    Digits and the names of days and months are left out: they tell when mail was collected.
    """
    found = set(text.translate(_TO_WORDS).decode(errors="replace").split())
    if not text.isascii():
        foreign = list(filterfalse(str.isascii, found))
        found.difference_update(foreign)
        plain = unicodedata.normalize("NFKC", " ".join(foreign)).casefold()
        for position, piece in enumerate(_UNSPACED.split(plain)):
            if position % 2:
                found.update(map(str.__add__, piece, piece[1:]) if piece[1:] else piece)
            else:
                found.update(_NOT_A_LETTER.sub(_keep_marks, piece).split())
    found -= _CALENDAR
    return found


def _keep_marks(match: re.Match[str]) -> str:
    """Vowel signs are part of a word in Indian scripts, though they are not letters."""
    return match[0] if unicodedata.category(match[0])[0] == "M" else " "
