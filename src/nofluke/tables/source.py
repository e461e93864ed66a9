"""Get a table's bytes from a path or a stream, unpacked and within the size limit."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zipfile
import zlib
from difflib import get_close_matches
from pathlib import Path
from typing import IO, Protocol

from nofluke.errors import InputError
from nofluke.tables.options import Limits

Source = str | os.PathLike[str] | IO[bytes] | IO[str]
ZIP = b"PK\x03\x04"
# What the standard library raises for a damaged, encrypted or unsupported archive.
DAMAGE = (EOFError, OSError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
_CHUNK = 1 << 24


class _Readable(Protocol):
    def read(self, size: int, /) -> bytes | str: ...


def load(source: Source, limits: Limits) -> bytes:
    """The content of `source`. Packing is told by content, since names lie and pipes have none."""
    data = _read(source, limits)
    try:
        if data.startswith(b"\x1f\x8b"):
            data = _read_within(gzip.GzipFile(fileobj=io.BytesIO(data)), limits)
        elif data.startswith(b"BZh") and data[4:10] == b"1AY&SY":
            data = _read_within(bz2.BZ2File(io.BytesIO(data)), limits)
        elif data.startswith(b"\xfd7zXZ\x00"):
            data = _read_within(lzma.LZMAFile(io.BytesIO(data)), limits)  # noqa: SIM115
    except DAMAGE as error:
        raise InputError(
            f"The compressed file is cut off or damaged ({error}). Copy or download it again."
        ) from error
    try:
        return _unzip(data, limits) if data.startswith(ZIP) else data
    except DAMAGE as error:
        raise InputError(
            f"The workbook or zip file is cut off or damaged ({error}). Copy or save it again."
        ) from error


def _read(source: Source, limits: Limits) -> bytes:
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "read"):
            raise InputError(f"Give a path or an open file to read; got {type(source).__name__}.")
        return _read_within(source, limits)
    if os.fspath(source) == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("'-' reads standard input, but nothing is piped in. Name a file.")
        return _read_within(sys.stdin.buffer, limits)
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser fails on '~$a.xlsx')
    try:
        limits.check_bytes(path.stat().st_size)
        with path.open("rb") as stream:
            return _read_within(stream, limits)
    except FileNotFoundError:
        raise InputError(f"There is no file {str(path)!r}. {_nearest_file(path)}") from None
    except IsADirectoryError:
        raise InputError(f"{str(path)!r} is a folder. Name a table file in it.") from None
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check the path.") from None


def _nearest_file(path: Path) -> str:
    nearest = get_close_matches(path.name, [other.name for other in path.parent.glob("*")], 1, 0.8)
    return f"Did you mean {str(path.with_name(nearest[0]))!r}?" if nearest else "Check the path."


def _read_within(stream: _Readable, limits: Limits) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK):
        content.write(chunk.encode() if isinstance(chunk, str) else chunk)
        limits.check_bytes(content.tell())
    return content.getvalue()


def _unzip(data: bytes, limits: Limits) -> bytes:
    """The one file in an archive, or the archive itself if it is a workbook."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
        names = archive.namelist()
        if "[Content_Types].xml" in names or "content.xml" in names:
            return data
        files = [name for name in names if not name.endswith("/") and "__MACOSX" not in name]
        if len(files) != 1:
            raise InputError(f"The zip file holds {len(files)} files. Unpack it and name one.")
        with archive.open(files[0]) as member:
            return _read_within(member, limits)
