"""A file or a pipe as chunks of UTF-8, whatever its compression, and those chunks as lines."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import select
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from backports import zstd

from topicstream.document import EXCERPT_LENGTH, MAX_RECORD_BYTES

CHUNK_BYTES = 4 * 2**20
BATCH_RECORDS = 8000
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")

_OPENERS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    # Reddit's dumps have a window of 2 GiB, which is above the default limit.
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda file: zstd.open(
        file, options={zstd.DecompressionParameter.window_log_max: 31}
    ),
}
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, UnicodeError, zipfile.BadZipFile)


class Oversized(bytes):
    """The beginning of a line or a record that was too large to hold."""


class _CutShort(bytes):
    """The empty last chunk of a damaged file, whose unfinished line must not pass for a whole one."""


class Stream:
    """Iterates over a file's content. Damage ends it early, after all that could be read, and sets `damage`."""

    def __init__(self, file: io.BufferedReader, encoding: str) -> None:
        self.damage: str | None = None
        self._file = file
        self._encoding = encoding
        self._may_wait = not file.seekable() and sys.platform != "win32"

    def __iter__(self) -> Iterator[bytes]:
        try:
            chunks = self._chunks()
            if codecs.lookup(self._encoding).name not in ("utf-8", "utf-8-sig"):
                # A byte that does not decode stays invalid, and so costs only its own record.
                texts = codecs.iterdecode(chunks, self._encoding, "surrogateescape")
                chunks = (text.encode(errors="surrogatepass") for text in texts)
            yield next(chunks, b"").removeprefix(codecs.BOM_UTF8)
            yield from chunks
        except _DAMAGE as error:
            self.damage = str(error)
        if self.damage:
            yield _CutShort()

    def _chunks(self) -> Iterator[bytes]:
        head = self._file.peek(16)
        source = next((opener(self._file) for magic, opener in _OPENERS.items() if re.match(magic, head)), self._file)
        chunk = bytearray()
        try:
            while piece := source.read1(CHUNK_BYTES - len(chunk)):
                chunk += piece
                if len(chunk) >= CHUNK_BYTES or self._is_quiet():
                    yield bytes(chunk)
                    chunk.clear()
        except _DAMAGE as error:
            self.damage = str(error)
        yield bytes(chunk)

    def _is_quiet(self) -> bool:
        """Whether a pipe has nothing more for now, so that what it gave should not be kept waiting."""
        if self._may_wait:
            return not select.select([self._file], [], [], 0.002)[0]
        return sys.platform == "win32" and not self._file.seekable()


def split_lines(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Each chunk's whole lines, without their ends. A line past the size limit is an Oversized."""
    rest = b""
    skipping = after_return = False
    for chunk in chunks:
        if isinstance(chunk, _CutShort):
            return
        if not chunk:
            continue
        lines = chunk.splitlines()
        if after_return and chunk.startswith(b"\n"):
            del lines[0]
        after_return = chunk.endswith(b"\r")
        if chunk.endswith((b"\n", b"\r")):
            lines.append(b"")
        lines[0] = rest if skipping else rest + lines[0]
        if len(lines[0]) > MAX_RECORD_BYTES:
            lines[0] = Oversized(lines[0][:EXCERPT_LENGTH])
        rest = lines.pop()
        skipping = isinstance(rest, Oversized)
        if lines:
            yield lines
    if rest:
        yield [rest]
