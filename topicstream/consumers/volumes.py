"""A volume is one document, though it travels as many passages: they stand or fall with its first."""

import numpy as np
import pyarrow as pa

from topicstream.consumers.identity import Verdicts, content_hashes, later_passages
from topicstream.document import passage_ids, volume_ids
from topicstream.store.ids import DELETED, UNSEEN, Known, look_up, pack_changes
from topicstream.store.state import State


def follow_volumes(state: State, parcel: pa.Table, known: Known, verdicts: Verdicts) -> bytes:
    """Keeps the later passages of volumes that stand, and supersedes those of volumes that were replaced or deleted.

    Returns the id changes for the latter.
    """
    dropped = _drop_former_volumes(state, verdicts) if verdicts.former_volumes else b""
    later = np.flatnonzero(later_passages(parcel))
    if not len(later):
        return dropped
    ids, hashes, volumes = parcel["id"].to_pylist(), content_hashes(parcel), volume_ids(parcel.take(later))
    firsts = look_up(state, names := volumes.unique())
    standing = dict(
        zip(names.to_pylist(), np.where(firsts.positions < UNSEEN, firsts.hashes, -1).tolist(), strict=True)
    )
    standing |= {ids[index]: hashes[index] for index in np.flatnonzero(verdicts.kept)}
    standing |= {ids[index]: -1 for index in verdicts.tombstones}
    taken = set()
    for index, volume in zip(later.tolist(), volumes.to_pylist(), strict=True):
        stored = known.positions[index] < UNSEEN and volume not in verdicts.former_volumes
        if hashes[index] == standing[volume] and not stored and ids[index] not in taken:
            verdicts.kept[index] = True
            taken.add(ids[index])
    return dropped


def _drop_former_volumes(state: State, verdicts: Verdicts) -> bytes:
    ids = [name for id, passages in verdicts.former_volumes.items() for name in passage_ids(id, passages)[1:]]
    known = look_up(state, pa.array(ids, pa.string()), True)
    live = np.flatnonzero(known.positions < UNSEEN)
    verdicts.superseded += known.positions[live].tolist()
    return pack_changes(known, live, known.hashes[live], np.full(len(live), DELETED))
