"""A file that may be compressed or lie in a zip, and the limits on its size."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ratinglab.errors import UserError

MAX_ROWS = 100_000_000
MAX_BYTES = 4_000_000_000  # once unpacked
MAX_LINE = 1_000_000  # bytes

_COMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, b"\xfd7zXZ": lzma}
# zipfile raises RuntimeError for a password, or a compression method that it lacks.
_UNREADABLE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True)
class File:
    """The file at `path`, or one `member` of the zip there."""

    path: Path
    member: str | None = None

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name if self.member else self.path.name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes. Any failure to read them becomes a `UserError`."""
        with reading(self.name), ExitStack() as stack:
            stream: IO[bytes]
            if self.member:
                archive = stack.enter_context(zipfile.ZipFile(self.path))
                check_size(self.name, size=archive.getinfo(self.member).file_size)
                stream = stack.enter_context(archive.open(self.member))
            else:
                check_size(self.name, size=self.path.stat().st_size)
                stream = stack.enter_context(self.path.open("rb"))
            start = stream.read(8)
            stream.seek(0)
            for magic, module in _COMPRESSORS.items():
                if re.match(magic, start):
                    stream = stack.enter_context(module.open(stream))
            yield stream

    def read(self, *, lines: bool) -> bytes:
        """All the unpacked bytes. They are measured first, so a refusal costs no memory."""
        size = rows = run = 0
        with self.open() as stream:
            while block := stream.read(MAX_LINE):
                size += len(block)
                if lines:
                    end = b"\n" if b"\n" in block else b"\r"
                    first, last = block.find(end), block.rfind(end)
                    if run + (len(block) if first < 0 else first) > MAX_LINE:
                        raise UserError(
                            f"{self.name}, line {rows + 1}: longer than the limit of "
                            f"{MAX_LINE:,} bytes; each rating needs a line of its own"
                        )
                    run = run + len(block) if first < 0 else len(block) - last - 1
                    rows += block.count(end)
                check_size(self.name, size=size, rows=rows - 1)
            stream.seek(0)
            return stream.read(size)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Report a missing, forbidden or damaged file in one line."""
    try:
        yield
    except _UNREADABLE as error:
        cause = getattr(error, "strerror", "") or str(error).partition("\n")[0]
        raise UserError(f"cannot read {name}: {cause}") from None


def check_size(name: str, *, size: int = 0, rows: int = 0) -> None:
    if size > MAX_BYTES:
        raise UserError(f"{name} holds more than the limit of {MAX_BYTES:,} bytes, unpacked")
    if rows > MAX_ROWS:
        raise UserError(f"{name} holds more than the limit of {MAX_ROWS:,} rows")
