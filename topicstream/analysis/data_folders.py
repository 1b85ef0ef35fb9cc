"""The data folders that an input comes from."""

from collections.abc import Sequence
from pathlib import Path

from topicstream.readers.paths import list_files
from topicstream.settings import LISTING


def archives_behind(paths: Sequence[Path]) -> list[Path]:
    """Those of the data folders among `paths`, or among their worksets' files."""
    return [file.parent for file in list_files(paths) if file.name == LISTING]


def only_archive_behind(paths: Sequence[Path]) -> Path | None:
    """Where the input's model is. Of several streams' models, none is the obvious one."""
    return archives[0] if len(archives := archives_behind(paths)) == 1 else None
