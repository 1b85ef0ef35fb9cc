"""The list of the archive's files. It lives in Redis, and only the archiver changes it."""

from collections.abc import Mapping
from dataclasses import dataclass

import orjson


@dataclass(frozen=True)
class Segment:
    """A run of the stream, as immutable Parquet files."""

    name: str  # of its files in documents/ and the ledgers' folders
    tags: str  # of its file in tags/, which a retag replaces
    rows: int
    bytes: int  # in memory
    last_position: int  # of its rows; -1 if it has none
    last_numbers: Mapping[str, int]  # of each ledger that it has records of
    superseded: tuple[int, ...] = ()  # rows that were replaced or deleted, and wait to be erased
    redacted: tuple[int, ...] = ()  # rejected records whose id was deleted, and whose excerpts wait likewise
    marked_at: int = 0  # since when, in Unix time

    @property
    def unerased(self) -> int:
        return len(self.superseded) + len(self.redacted)

    def files(self) -> list[str]:
        documents = [f"documents/{self.name}", f"tags/{self.tags}"] if self.rows else []
        return documents + [f"{ledger}/{self.name}" for ledger in self.last_numbers]


@dataclass(frozen=True)
class Retag:
    """A new generation of tags in the making."""

    request: int
    model_version: int
    entities_version: int
    model_file: str  # copies, so that the same model and entities carry on after a restart
    entities_file: str
    new_tags: Mapping[str, str | None]  # for each segment's name; None until they are written

    def files(self) -> list[str]:
        written = (f"tags/{name}" for name in self.new_tags.values() if name)
        return [self.model_file, self.entities_file, *written]


@dataclass(frozen=True)
class Manifest:
    batches: int = 0  # the journal is archived through this batch
    segments: tuple[Segment, ...] = ()
    retag: Retag | None = None

    def files(self) -> set[str]:
        return {file for segment in self.segments for file in segment.files()}

    def encode(self) -> bytes:
        return orjson.dumps(self)

    @classmethod
    def decode(cls, data: bytes) -> "Manifest":
        stored = orjson.loads(data)
        segments = tuple(
            Segment(**entry | {name: tuple(entry.get(name, ())) for name in ("superseded", "redacted")})
            for entry in stored["segments"]
        )
        return cls(stored["batches"], segments, stored["retag"] and Retag(**stored["retag"]))
