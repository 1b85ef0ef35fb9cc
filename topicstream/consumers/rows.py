"""A judged parcel, as the rows that the journal keeps."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.consumers.identity import CONFLICT, Verdicts
from topicstream.consumers.sinks.addressing import addresses_at
from topicstream.document import EXCERPT_LENGTH, REJECTED, TIME, full_texts
from topicstream.store.ids import Known
from topicstream.store.models import Published
from topicstream.store.parcel import Action, actions
from topicstream.store.schemas import JOURNAL, KEPT_FIELDS, PASSAGE_FIELDS
from topicstream.store.stream import Stream
from topicstream.store.tables import with_schema
from topicstream.text.counts import WordCounts
from topicstream.text.entities import EntityMatcher


def tag_columns(published: Published, counts: WordCounts) -> dict[str, pa.Array]:
    tags = published.model.tag_counts(counts)
    return {
        "topics": tags.topics,
        "content_words": pa.array(tags.content),
        "known_words": pa.array(tags.known),
        "misfit": pa.array(tags.misfit),
        "model_version": pa.array(np.full(len(counts), published.version)),
    }


def tagged_rows(
    parcel: pa.Table, verdicts: Verdicts, published: Published, matcher: EntityMatcher, *, keep_text: bool
) -> pa.Table:
    documents = parcel if verdicts.kept.all() else parcel.filter(verdicts.kept)
    if not len(documents):
        return JOURNAL.empty_table()
    columns = {name: documents[name] for name in (*KEPT_FIELDS, *PASSAGE_FIELDS, "content_hash", "learned")}
    columns["time"] = pc.coalesce(documents["time"], documents["arrived"])
    if verdicts.edits:
        edits = [verdicts.edits.get(index) for index in np.flatnonzero(verdicts.kept).tolist()]
        columns["time"] = pc.coalesce(pa.array([edit and edit.time for edit in edits], TIME), columns["time"])
        columns["earlier_hashes"] = pa.array([edit and edit.earlier_hashes for edit in edits], pa.list_(pa.int64()))

    texts = full_texts(documents)
    counts = published.model.count(texts)
    columns["mentions"] = matcher.link(texts, documents["entities"])
    if not keep_text:
        del columns["text"]
        counts = counts.in_alphabetical_order()
    elif pc.any(documents["counts_only"]).as_py():
        columns["text"] = pc.if_else(documents["counts_only"], None, documents["text"])
    columns["words"], columns["counts"] = counts.to_arrow()
    return with_schema(columns | tag_columns(published, counts), JOURNAL)


def ledger_records(
    stream: Stream, parcel: pa.Table, known: Known, verdicts: Verdicts, *, keep_text: bool
) -> dict[str, pa.Table]:
    ledgers = {}
    if at := list(verdicts.tombstones):
        ledgers["deleted"] = pa.table(
            {
                "id": parcel["id"].take(at),
                "content_hash": pa.array(verdicts.tombstones.values(), pa.int64()),
                "address": pa.array(addresses_at(stream, known.positions[at]), pa.string()),
            }
        )
    if verdicts.counters["rejected"]:
        ledgers["rejected"] = _rejected(parcel, verdicts, keep_text=keep_text)
    return ledgers


def _rejected(parcel: pa.Table, verdicts: Verdicts, *, keep_text: bool) -> pa.Table:
    indices = np.union1d(np.flatnonzero(actions(parcel) == Action.REJECT), np.array(list(verdicts.conflicts), np.int64))
    records = parcel.take(indices)
    conflicts = pa.array(map(verdicts.conflicts.get, indices.tolist()), pa.string())
    columns = {name: records[name] for name in ("origin", "line", "id")}
    columns["reason"] = pc.coalesce(conflicts, records["reason"])
    if keep_text:
        # Sending a deleted post again must not bring its text back, and a volume has only sorted words.
        excerpts = pc.utf8_slice_codeunits(records["text"], 0, EXCERPT_LENGTH)
        quotable = pc.and_(pc.equal(conflicts, CONFLICT).fill_null(True), records["passage"].is_null())
        columns["record"] = pc.if_else(quotable, excerpts, None)
    return with_schema(columns, REJECTED)
