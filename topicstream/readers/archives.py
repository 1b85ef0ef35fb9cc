"""Zip files: the limits that each must keep, and its members."""

import zipfile
import zlib
from pathlib import PurePosixPath

from topicstream.errors import InputError

MAX_MEMBERS = 1_000_000
MAX_RATIO = 200  # text packs about 4 to 1, and a very regular table 50 to 1
SMALL_BYTES = 32 * 2**20  # up to here, any ratio is harmless

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError)


def members(archive: zipfile.ZipFile, size: int) -> list[zipfile.ZipInfo]:
    """The visible files, by name. zipfile unpacks no more than is declared, so the declared sizes can be trusted."""
    listed = archive.infolist()
    if len(listed) > MAX_MEMBERS:
        raise InputError(f"the zip holds more than {MAX_MEMBERS:,} files; unpack it and give the folder")
    if sum(member.file_size for member in listed) > max(SMALL_BYTES, MAX_RATIO * size):
        raise InputError(f"the zip unpacks to over {MAX_RATIO} times its size; if you trust it, unpack it yourself")
    for member in listed:
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("the zip is encrypted, or not packed by deflate; unpack it and give the folder")
    visible = (member for member in listed if member.filename and not member.is_dir() and not _hidden(member.filename))
    return sorted(visible, key=lambda member: member.filename)


def _hidden(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX")) and part != ".." for part in PurePosixPath(name).parts)
