"""Files that are part of a volume, and no document of their own."""

from collections.abc import Set
from pathlib import Path

from topicstream.readers.volumes.locations import counterpart
from topicstream.readers.volumes.scans import page_folder_id


def reading_path(path: Path, given: Set[Path], folders: set[Path]) -> Path | None:
    """What to read for a file: itself, the volume that it belongs to, or nothing if another file stands for that.

    `folders` are those of page files that have been read, and gains this file's.
    """
    if page_folder_id(path.absolute().as_posix()):
        is_first = path.parent not in folders
        folders.add(path.parent)
        return path.parent if is_first else None
    if basic := counterpart(path, "advanced", "basic"):
        return None if basic in given else basic
    if path.name.endswith(".mets.xml"):
        archive = path.with_name(path.name.removesuffix(".mets.xml").removesuffix(".pre_uplift") + ".zip")
        if archive.is_file():
            return None if archive in given else archive
    return None if path.name in ("pairtree_version0_1", "pairtree_prefix", "volume-rights.txt") else path
