"""Finding messages in files, folders, Maildirs, mboxes and archives. All are read in place."""

import bz2
import gzip
import lzma
import os
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, cast

from nofluke.errors import InputError
from nofluke.spam.runtime.mail.message import MOST_BYTES

STANDARD_INPUT = "-"
_CHUNK = 1 << 20
# A body line may start with "From " too. A separator also has a time and a year, and a field next.
_SEPARATOR = re.compile(
    rb"\nFrom (?=[^\n]{0,200} [A-Z][a-z]{2},? [^\n]{0,20}\d:\d\d[^\n]{0,60}\n"
    rb"(?:>From [^\n]{0,300}\n)?[!-9;-~]{1,80}:)"
)
_QUOTED_FROM = re.compile(rb"\n>(>*From )")
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], object]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    **{b"BZh%d1A" % level: bz2.open for level in range(1, 10)},
}
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_UNREADABLE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError)
_BAD_ARCHIVE = (tarfile.TarError, zipfile.BadZipFile)
_TABLE = re.compile(r"\.(?:csv|tsv|xlsx|parquet|jsonl)(?:\.(?:gz|bz2|xz|zip|zst))?$", re.IGNORECASE)
# What mail programs keep beside the messages.
_BOOKKEEPING = re.compile(
    r"\.(?![./]|$)|__MACOSX$|dovecot[.-]|courierimap|maildir(?:folder|size)$|subscriptions$|.*\.msf$"
)


class Mail(NamedTuple):
    source: str
    raw: bytes


def read_mail(paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> Iterator[Mail]:
    r"""Stream the messages under one path or several.

    Parameters
    ----------
    paths
        Message files, mboxes, folders, Maildirs, or tar and zip archives; "-" is standard input.
        A path may go on into an archive (``mail.tar.xz/spam``) or pick one message of an mbox
        (``inbox:3``). A file with a table's ending, such as ``.csv``, is refused.

    Returns
    -------
    Iterator[Mail]
        The `source` and `raw` bytes of each message. A source is itself a path to that message.

    Examples
    --------
    >>> from pathlib import Path
    >>> from nofluke.spam import read_mail
    >>> _ = Path("lunch.eml").write_bytes(b"Subject: lunch\n\nAt noon?")
    >>> [(mail.source, mail.raw) for mail in read_mail("lunch.eml")]
    [('lunch.eml', b'Subject: lunch\n\nAt noon?')]
    """
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    # Every path is checked now, so that a typing slip shows before the long work.
    return chain.from_iterable([_open(os.fspath(path)) for path in listed])


def is_table(path: str) -> bool:
    """Whether the path is named like a table, which would be misread as one long message."""
    return bool(_TABLE.search(path)) and not os.path.isdir(path)  # noqa: PTH112


def _open(path: str) -> Iterator[Mail]:
    if path == STANDARD_INPUT:
        return _messages(path, sys.stdin.buffer)
    if not path:
        raise InputError("A mail path is empty. Name a message, folder, mbox or archive.")
    if os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, it never raises
        return _folder(path, set())
    if is_table(path):
        raise InputError(
            f"{path} is named like a table, not mail. Use --table to read a message from each row; "
            "in Python, pass the texts as bytes."
        )
    if os.path.exists(path):  # noqa: PTH110
        return _file(path)
    mbox, _, position = path.rpartition(":")
    if position.isdecimal() and mbox:
        return _picked(path, _open(mbox))
    for parent in Path(path).parents:
        if os.path.isfile(parent):  # noqa: PTH113
            return _required(path, _file(str(parent), Path(path).relative_to(parent).as_posix()))
    raise InputError(f"There is no file or folder {path}. Check the path.")


def _picked(path: str, mail: Iterator[Mail]) -> Iterator[Mail]:
    return _required(path, islice((one for one in mail if one.source == path), 1))


def _required(path: str, mail: Iterator[Mail]) -> Iterator[Mail]:
    first = next(mail, None)
    if first is None:
        raise InputError(f"There is no message at {path}. Check the last part of the path.")
    yield first
    yield from mail


def _folder(path: str, visited: set[Path], *, split: bool = True) -> Iterator[Mail]:
    if (real := Path(path).resolve()) in visited:
        return
    visited.add(real)
    try:
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"Cannot read the folder {path}: {error.strerror}.") from None
    # Hidden names are skipped, so a Maildir's .Junk is not taken for part of its inbox.
    names = {entry.name for entry in entries}
    is_maildir = "tmp" in names and not names.isdisjoint(("cur", "new"))
    for entry in entries:
        if _BOOKKEEPING.match(entry.name) or (is_maildir and entry.name == "tmp"):
            continue
        if entry.is_dir():
            yield from _folder(entry.path, visited, split=entry.name not in ("cur", "new"))
        elif entry.is_file():
            yield from _file(entry.path, split=split)


def _file(path: str, inside: str = "", *, split: bool = True) -> Iterator[Mail]:
    try:
        with open(path, "rb") as file:  # noqa: PTH123 - a Path costs as much as the read
            start = file.peek(8)
            if start.startswith(_ZIP):
                yield from _members(path, _zip_entries(file), inside)
                return
            stream: IO[bytes] = file
            if decompress := _DECOMPRESSORS.get(start[:3]) or _DECOMPRESSORS.get(start[:6]):
                stream = cast(IO[bytes], decompress(file))
            start = stream.read(512)
            if start[257:263] in (b"ustar\0", b"ustar ") and 0 in start[:257]:
                stream.seek(0)
                yield from _members(path, _tar_entries(stream), inside)
            elif not inside:
                yield from _messages(path, stream, start, split=split)
    except FileNotFoundError:
        # A mail program moved it since the folder was listed.
        return
    except (*_UNREADABLE, *_BAD_ARCHIVE) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {cause}. Mend it or leave it out.") from None


_Entry = tuple[str, Callable[[], IO[bytes] | None]]


def _zip_entries(file: IO[bytes]) -> Iterator[_Entry]:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                yield member.filename, partial(archive.open, member)


def _tar_entries(stream: IO[bytes]) -> Iterator[_Entry]:
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for member in archive:
            if member.isfile():
                yield member.name, partial(archive.extractfile, member)


def _members(path: str, entries: Iterator[_Entry], inside: str) -> Iterator[Mail]:
    for written, open_member in entries:
        name = PurePosixPath(written.lstrip("/"))
        if not name.is_relative_to(inside):
            continue
        hidden = any(map(_BOOKKEEPING.match, name.relative_to(inside).parts))
        if not hidden and (stream := open_member()):
            split = name.parent.name not in ("cur", "new")
            yield from _messages(f"{path}/{name}", stream, split=split)


def _messages(
    source: str, stream: IO[bytes], start: bytes = b"", *, split: bool = True
) -> Iterator[Mail]:
    """The one message of a stream, or each message if it is an mbox."""
    start += stream.read(1 << 16)
    if not (split and start.lstrip().startswith(b"From ")) or source.lower().endswith(".eml"):
        rest = stream.read(MOST_BYTES - len(start)) if len(start) >= 1 << 16 else b""
        yield Mail(source, start + rest)
        return
    raws = (_QUOTED_FROM.sub(rb"\n\1", raw) for raw in _split_mbox(start.lstrip(), stream))
    leading = list(islice(raws, 2))
    for position, raw in enumerate(chain(leading, raws), start=1):
        yield Mail(f"{source}:{position}" if len(leading) > 1 else source, raw)


def _split_mbox(pending: bytes, stream: IO[bytes]) -> Iterator[bytes]:
    while True:
        start = 0
        for separator in _SEPARATOR.finditer(pending):
            yield pending[start : separator.start() + 1][:MOST_BYTES]
            start = separator.start() + 1
        pending = pending[start:]
        more = stream.read(_CHUNK)
        if not more:
            yield pending[:MOST_BYTES]
            return
        # Of an oversized message, keep the start, and enough of the end to see a separator.
        pending = pending[:MOST_BYTES] + pending[MOST_BYTES:][-1000:] + more
