"""Turn a file's bytes into text."""

import codecs

import chardet

from nofluke.errors import InputError

# Files said to be in these are, in practice, in Windows' supersets of them.
_SUPERSETS = {"gbk": "gb18030", "gb2312": "gb18030", "big5": "cp950", "shift_jis": "cp932"}
_CERTAIN = ("utf-8", "utf-8-sig", "utf-16", "utf-32")


def decode(data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """The text, and a note if its encoding is a guess."""
    codec = _codec_named(encoding) if encoding else _detect(data)
    try:
        text = data.decode(codec).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(codec, errors="replace").count("\n") + 1
        raise InputError(
            f"Line {line} is not valid {codec}: the file is cut off, or is partly or wholly in "
            "another encoding. Mend it, or give the right --encoding."
        ) from None
    note = f"Read the file as {codec}, which is a guess. If its text looks wrong, give --encoding."
    return text, [] if encoding or codec in _CERTAIN or text.isascii() else [note]


def _detect(data: bytes) -> str:
    codec = chardet.detect(
        data,
        max_bytes=len(data) or 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=("euc_kr", "shift_jis_2004", "tis-620"),  # Windows' versions stay.
        prefer_superset=False,
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]
    if codec is None:
        raise InputError(
            "This looks like a binary file, not a table. Save it as CSV, Excel, Parquet or JSON "
            "Lines or, if it is text, give --encoding."
        )
    return codec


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
