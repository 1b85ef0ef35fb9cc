"""Files on any file system that Spark knows, through the cluster's own Hadoop settings and credentials."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from uuid import uuid4

from topicstream.errors import InputError
from topicstream.jobs.spark.session import Session


@dataclass(frozen=True, order=True)
class File:
    path: str  # with its scheme
    size: int

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def pattern(self) -> str:
        """Spark takes every path as a glob."""
        return re.sub(r"[][{}*?\\]", r"\\\g<0>", self.path)


class Storage:
    def __init__(self, spark: Session) -> None:
        self._java, self._settings = spark._jvm, spark._jsc.hadoopConfiguration()

    def files(self, paths: Sequence[str]) -> list[File]:
        """Every file once, sorted, with folders and globs expanded and their hidden files left out."""
        found: set[File] = set()
        for path in paths:
            system, place = self._open(path)
            if not (matches := [system.getFileStatus(place)] if system.exists(place) else system.globStatus(place)):
                raise InputError(f"{place.toString()} does not exist; give a file or folder that executors can reach")
            for status in matches:
                found.update(self._walk(system, status))
        return sorted(found)

    def head(self, file: File, size: int) -> bytes:
        system, place = self._open(file.path)
        with closing(system.open(place)) as stream:
            return bytes(stream.readNBytes(size))

    def write(self, path: str, data: bytes) -> None:
        system, place = self._open(path)
        with closing(system.create(place)) as stream:
            stream.write(data)

    @contextmanager
    def new_folder(self, path: str) -> Iterator[str]:
        """Yields a hidden draft, which becomes the folder if the block ends well."""
        system, place = self._open(path)
        if system.exists(place):
            raise InputError(f"{path} exists already; with --spark, --out names a new folder")
        draft = self._java.org.apache.hadoop.fs.Path(place.getParent(), f".topicstream-{uuid4().hex}")
        try:
            yield draft.toString()
            if system.exists(place) or not system.rename(draft, place):
                raise InputError(f"the folder {path} could not be made; choose another --out")
        finally:
            system.delete(draft, True)

    def _open(self, path: str) -> tuple[Any, Any]:
        place = self._java.org.apache.hadoop.fs.Path(path)
        system = place.getFileSystem(self._settings)
        return system, system.makeQualified(place)

    def _walk(self, system: Any, status: Any) -> Iterator[File]:
        place = status.getPath()
        if not status.isDirectory():
            yield File(place.toString(), status.getLen())
            return
        for member in system.listStatus(place):
            if not member.getPath().getName().startswith("."):
                yield from self._walk(system, member)
