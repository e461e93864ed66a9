"""Turn a file's bytes into text."""

import codecs
import re
from itertools import islice

from nofluke.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NAMES = {
    "cp1252": "Windows-1252",
    "gb18030": "GBK",
    "cp950": "Big5",
    "cp932": "Shift-JIS",
    "cp949": "EUC-KR",
}
# Files said to be in these are, in practice, in Windows' supersets of them.
_SUPERSETS = {"gbk": "gb18030", "gb2312": "gb18030", "big5": "cp950", "shift_jis": "cp932"}
# Each standard keeps its punctuation and its everyday characters in known ranges of codes.
_EVERYDAY = {
    "gb18030": rb"[\xa1\xa3\xb0-\xd7][\xa1-\xfe]",
    "cp950": rb"[\xa1\xa4-\xc5].|\xc6[\x40-\x7e]",
    "cp932": rb"[\x81-\x83\x88-\x97].|\x98[\x40-\x72]",
    "cp949": rb"[\xa1\xb0-\xc8][\xa1-\xfe]",
}
# Western text has accents next to plain letters, and signs that stand alone.
_LETTER = "[À-ÖØ-öø-ÿŒœŠšŽž]"
_ACCENTS = rf"(?:[ß-öø-ÿœ]{{2}}|Ç[ÃÕ]|{_LETTER})"
_WESTERN = re.compile(
    rf"(?<=[A-Za-z]){_ACCENTS}(?![^\x00-\x7f’”»\xa0])"
    rf"|(?<![^\x00-\x7f‘’“«¿¡\xa0]){_ACCENTS}(?=[A-Za-z])"
    r"|(?<![^\x00-\x7f])\xa0?[àéèÀÉ×€£¥¢§©®™°±²³µ·¼½¾ºª«»¿¡–—‘’“”„…•‰\xa0]\xa0?(?![^\x00-\x7f])"
    r"|(?<=[A-Za-z])’(?=[à-ü][a-z])"
)
_SAMPLE_WORDS = 1_000
_PLAUSIBLE = 0.6


def decode(data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """The text, and a note if its encoding had to be guessed."""
    marked = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if known := (_codec_named(encoding) if encoding else marked):
        return _decode_as(data, known), []
    if wide := _unmarked_utf16(data):
        return _decode_as(data, wide), [_guessed(wide)]
    head = data[:65_536]
    controls = len(re.findall(rb"[\x01-\x08\x0e-\x19]", head))
    if controls > len(head) / 50 or head.count(0) > len(head) / 2 or head.startswith(b"%PDF-"):
        raise InputError(
            "This is a binary file, not a table. Save it as CSV, Excel, Parquet or JSON Lines."
        )
    try:
        return data.decode().lstrip("\ufeff"), []
    except UnicodeDecodeError:
        guess = _guess(data)
    return _decode_as(data, guess), [_guessed(guess)]


def _guessed(codec: str) -> str:
    name = _NAMES.get(codec, codec)
    return f"Read the file as {name}, which is a guess. If its text looks wrong, give --encoding."


def _codec_named(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, UnicodeError):
        raise InputError(
            f"There is no encoding {encoding!r}. Give --encoding a name such as utf-8, utf-16, "
            "windows-1252, gbk, big5 or shift-jis."
        ) from None
    name = codecs.lookup(encoding).name
    return _SUPERSETS.get(name, name)


def _decode_as(data: bytes, codec: str) -> str:
    try:
        return data.decode(codec).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(codec, errors="replace").count("\n") + 1
        raise InputError(
            f"Line {line} is not valid {_NAMES.get(codec, codec)}: the file is cut off, or is "
            "partly or wholly in another encoding. Mend it, or give the right --encoding."
        ) from None


def _unmarked_utf16(data: bytes) -> str | None:
    for codec in ("utf-16-le", "utf-16-be"):
        head = data[:4096].decode(codec, errors="replace")
        plain = len(re.findall(r"[\t\n\r -~]", head))
        if plain > len(head) / 8 and not re.search(r"[\x00-\x08]", head):
            return codec
    return None


def _guess(data: bytes) -> str:
    """The legacy encoding in which the words outside ASCII look most like real words.

    General detectors need running prose, and a table may hold three labels among its numbers.
    """
    words: dict[bytes, None] = {}
    found = re.finditer(rb"[\x80-\xff][\x30-\x39\x40-\xff]*", data)
    for match in islice(found, 100 * _SAMPLE_WORDS):
        before = data[max(match.start() - 1, 0) : match.start()]
        words[(before if before.isalpha() else b"") + match[0]] = None
        if len(words) == _SAMPLE_WORDS or len(match[0]) > _SAMPLE_WORDS:
            break
    sample = b" ".join(words)
    as_utf8 = sample.decode(errors="replace")
    if as_utf8.count("\ufffd") < _outside_ascii(as_utf8) / 4:
        return "utf-8"  # With a damaged spot, which decoding will point to.
    fits = {codec: _plausibility(sample, codec) for codec in _NAMES}
    # All Korean is also everyday GBK, while a long Chinese text is never all Korean.
    if fits["cp949"] == 1 and len(set(sample.decode("cp949"))) > 20:
        return "cp949"
    best = max(fits, key=fits.__getitem__)
    if fits[best] >= _PLAUSIBLE:
        return best
    from charset_normalizer import from_bytes

    others = [*_NAMES, "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "euc_jp"]
    detected = from_bytes(sample, cp_isolation=others).best()
    if detected is not None:
        return detected.encoding
    if fits[best] < 0:
        raise InputError("Cannot tell the file's encoding; it may be binary. Give --encoding.")
    return best


def _outside_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", errors="ignore"))


def _plausibility(sample: bytes, codec: str) -> float:
    try:
        text = sample.decode(codec)
    except UnicodeDecodeError:
        return -1
    if codec == "cp1252":
        return sum(map(len, _WESTERN.findall(text))) / _outside_ascii(text)
    letters = [letter for letter in text if not letter.isascii()]
    hits: float = sum(_is_everyday(letter, codec) for letter in letters)
    if codec == "gb18030":
        # GBK holds traditional characters too, outside its own everyday range.
        rest = (letter for letter in letters if not _is_everyday(letter, codec))
        hits += 0.8 * sum(_is_everyday(letter, "cp950") for letter in rest)
    return hits / len(letters)


def _is_everyday(letter: str, codec: str) -> bool:
    return bool(re.fullmatch(_EVERYDAY[codec], letter.encode(codec, "replace"), re.DOTALL))
