"""Decides whether each record is new, a duplicate, an edit, a conflict or a deletion."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from topicstream.store.ids import DELETED, HASH_MASK, UNSEEN, Known, pack_changes
from topicstream.store.parcel import Action, actions

Indices = NDArray[np.int64]

REMEMBERED_VERSIONS = 100
CONFLICT = (
    "a document with this id and other content is stored; to replace it send a newer `updated` time, "
    "and to keep both give one another id, as --id-prefix does"
)
WAS_DELETED = "the document with this id was deleted, which is for good; give this one another id"


@dataclass(frozen=True)
class Version:
    """What a later record with the same id is judged against."""

    time: datetime | None = None
    updated: datetime | None = None
    earlier_hashes: tuple[int, ...] = ()
    passages: int | None = None


@dataclass
class Verdicts:
    """Indices are into the parcel."""

    kept: NDArray[np.bool_]  # the rows that join the stream
    counters: Counter[str]
    edits: dict[int, Version] = field(default_factory=dict)  # of the kept rows that replace another
    conflicts: dict[int, str] = field(default_factory=dict)
    superseded: list[int] = field(default_factory=list)  # positions in the stream
    tombstones: dict[int, int] = field(default_factory=dict)  # each deletion, with the hash of what it deleted
    former_volumes: dict[str, int] = field(default_factory=dict)  # the stored ones superseded, with their passages


@dataclass
class _Standing:
    """One id, as the records so far have left it."""

    hash: int
    position: int
    version: Version
    index: int | None = None  # set once a record of this parcel holds it


def judge(parcel: pa.Table, known: Known, stored: Callable[[Indices], Mapping[int, Version]]) -> Verdicts:
    """`stored` gives the versions at some positions. Only ids with an unusual history cost Python work."""
    action = actions(parcel)
    hashes, judged = content_hashes(parcel), (action != Action.REJECT) & ~later_passages(parcel)
    _, same_id, sizes = np.unique(known.keys[:, :8].copy().view(np.int64), return_inverse=True, return_counts=True)
    unseen = known.positions == UNSEEN
    lone = judged & (sizes[same_id.ravel()] == 1)
    alone = lone & (action == Action.ADD)
    dropped = lone & (action == Action.FILTER) & unseen
    new = alone & unseen
    duplicate = alone & ~new & (known.hashes == hashes)
    counters = Counter(documents=int(new.sum()), duplicates=int(duplicate.sum()), filtered=int(dropped.sum()))
    verdicts = Verdicts(new.copy(), counters)

    if len(unusual := np.flatnonzero(judged & ~new & ~duplicate & ~dropped)):
        _judge_in_order(parcel, unusual, hashes, known, stored, verdicts)
    verdicts.counters["rejected"] = len(verdicts.conflicts) + int((action == Action.REJECT).sum())
    return verdicts


def content_hashes(parcel: pa.Table) -> Indices:
    return np.asarray(parcel["content_hash"].fill_null(0).to_numpy() & HASH_MASK, np.int64)


def later_passages(parcel: pa.Table) -> NDArray[np.bool_]:
    """These follow the verdict on their volume's first passage, and are in no counter."""
    return np.asarray(parcel["passage"].fill_null(0).to_numpy() > 0)


def id_changes(parcel: pa.Table, known: Known, verdicts: Verdicts) -> bytes:
    kept = np.flatnonzero(verdicts.kept)
    deleted, last_hashes = np.array(list(verdicts.tombstones.items()), np.int64).reshape(-1, 2).T
    additions = pack_changes(known, kept, content_hashes(parcel)[kept], np.arange(len(kept)))
    return additions + pack_changes(known, deleted, last_hashes, np.full(len(deleted), DELETED))


def _judge_in_order(
    parcel: pa.Table,
    indices: Indices,
    hashes: Indices,
    known: Known,
    stored: Callable[[Indices], Mapping[int, Version]],
    verdicts: Verdicts,
) -> None:
    """Fills in `verdicts`."""
    records = parcel.select(["id", "action", "time", "arrived", "updated"]).take(indices).to_pylist()
    positions = known.positions[indices]
    versions = stored(positions[positions < UNSEEN])
    standings: dict[str, _Standing] = {}

    def supersede(id: str, old: _Standing) -> None:
        if old.index is None:
            verdicts.superseded.append(old.position)
            if old.version.passages:
                verdicts.former_volumes[id] = old.version.passages
        else:
            verdicts.kept[old.index] = False

    for index, record in zip(indices.tolist(), records, strict=True):
        position, content, updated = int(known.positions[index]), int(hashes[index]), record["updated"]
        old = standings.get(record["id"]) or _Standing(
            int(known.hashes[index]), position, versions.get(position, Version())
        )
        live = old.position < UNSEEN
        if record["action"] == Action.DELETE:
            verdicts.counters["duplicates" if old.position == DELETED else "deleted"] += 1
            if old.position != DELETED:
                verdicts.tombstones[index] = old.hash
                standings[record["id"]] = _Standing(old.hash, DELETED, Version())
            if live:
                verdicts.counters["documents"] -= 1
                supersede(record["id"], old)
        elif old.position == UNSEEN and record["action"] == Action.FILTER:  # a stored post's edit passes regardless
            verdicts.counters["filtered"] += 1
        elif old.position == UNSEEN:
            verdicts.counters["documents"] += 1
            verdicts.kept[index] = True
            standings[record["id"]] = _Standing(
                content, 0, Version(record["time"] or record["arrived"], updated), index
            )
        elif live and content != old.hash and updated and (not old.version.updated or updated > old.version.updated):
            verdicts.counters["replaced"] += 1
            supersede(record["id"], old)
            earlier = (*old.version.earlier_hashes, old.hash)[-REMEMBERED_VERSIONS:]
            verdicts.kept[index] = True
            verdicts.edits[index] = Version(record["time"] or old.version.time, updated, earlier)
            standings[record["id"]] = _Standing(content, 0, verdicts.edits[index], index)
        elif content == old.hash or content in old.version.earlier_hashes:
            verdicts.counters["duplicates"] += 1
        else:
            verdicts.conflicts[index] = CONFLICT if live else WAS_DELETED
