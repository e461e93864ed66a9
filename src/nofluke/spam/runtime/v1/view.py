"""A message prepared once for all the feature groups."""

import re
import string
import unicodedata

from nofluke.spam.runtime.mail.message import Message

_OTHER_FILTERS_TAG = re.compile(
    r"[\[({*]{1,8} ?(?:(?:possible|probable|suspected) )?(?:spam|junk)\b[^\])}*]{0,20}[\])}*]{1,8}"
    r"|^spam:",
    re.IGNORECASE,
)
_URL = re.compile(rb"(https?://[^\s<>\"']*|www\.[^\s<>\"']*)")
# Matched on the reversed text: finding the sign first is many times quicker.
_MAILBOX = re.compile(rb"@[\w.+=%-]{1,64}")
_DOMAIN = re.compile(rb"@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
_NOT_A_LETTER = re.compile(r"[\W_]")
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")
INVISIBLE = "[\u00ad\u034f\u180e\u200b-\u200f\u2060-\u2064\ufeff]"
_WORD_BYTES = (string.ascii_letters + string.digits).encode() + bytes(range(128, 256))
_TO_WORDS = bytes(byte if byte in _WORD_BYTES else 32 for byte in range(256)).lower()
_TO_SHAPE = bytes.maketrans(
    (string.ascii_letters + string.digits + "\t\n\r").encode(),
    b"a" * 26 + b"A" * 26 + b"9" * 10 + b"   ",
)


class View:
    """`prose` is the subject and text in UTF-8, less links and addresses.

    `shape` is as long as `prose`, with each letter as a or A and each digit as 9. Searching it for
    a literal is far quicker than a pattern with classes.
    """

    def __init__(self, message: Message) -> None:
        self.message = message
        self.subject = _OTHER_FILTERS_TAG.sub("", message.subject).strip()
        self.text = f"{self.subject}\n{message.text}"
        pieces = _URL.split(self.text.encode())
        self.urls = [url[:500].decode(errors="replace") for url in pieces[1::2]]
        self.prose = without_addresses(b" ".join(pieces[::2]))
        self.shape = self.prose.translate(_TO_SHAPE)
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
    """Lower-case words. Scripts without spaces give each pair of neighbouring characters."""
    found = set(text.translate(_TO_WORDS).decode(errors="replace").split())
    if not text.isascii():
        foreign = [word for word in found if not word.isascii()]
        found.difference_update(foreign)
        plain = unicodedata.normalize("NFKC", " ".join(foreign)).casefold()
        for position, piece in enumerate(_UNSPACED.split(plain)):
            if position % 2:
                found.update(map(str.__add__, piece, piece[1:]) if piece[1:] else piece)
            else:
                found.update(_NOT_A_LETTER.sub(_keep_marks, piece).split())
    return found


def _keep_marks(match: re.Match[str]) -> str:
    """Vowel signs are part of a word in Indian scripts, though they are not letters."""
    return match[0] if unicodedata.category(match[0])[0] == "M" else " "
