"""The tagger's commit: one Redis transaction, which is what makes a document count exactly once."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain

import orjson

from topicstream.store import ids
from topicstream.store.journal import NO_BACKLOG, Contents, Journal
from topicstream.store.log import Span
from topicstream.store.state import FencedError, State, script

_COMMIT = script(
    ids.LUA
    + f"local deleted, unseen, no_backlog = {ids.DELETED}, {ids.UNSEEN}, {NO_BACKLOG}"
    + """
    local plan, changes, draft = cjson.decode(ARGV[2]), ARGV[3], prefix .. 'draft'
    local function refuse(reason) call('UNLINK', draft) return reason end

    -- 1. The partitions are still ours, and nobody has committed these records.
    for _, span in ipairs(plan.spans) do
      local offset = tonumber(call('HGET', prefix .. 'offsets', span.partition) or 0)
      if not owns(span.partition, span.owner) or offset ~= span.start then return refuse('fenced') end
    end
    -- 2. The tags are not older than a retag that has been asked for, nor than the table of entities.
    if plan.model_version < number('retag_version') then return refuse('stale') end
    if plan.entities_version < number('entities_version') then return refuse('stale') end
    -- 3. No other tagger has touched these ids since they were looked up.
    if plan.looked_up_at ~= number('batches') then
      for at = 1, #changes, 26 do
        local key, _, _, expected = unpack_bytes('<c10c6I5I5', changes, at)
        local value = call('HGET', bucket_of(key), key)
        if (value and unpack_bytes('<I5', value, 7) or unseen) ~= expected then return refuse('stale') end
      end
    end

    -- 4. The ids.
    local first_row, added, pack = number('rows'), 0, struct.pack
    for at = 1, #changes, 26 do
      local key, hash, row = unpack_bytes('<c10c6I5', changes, at)
      added = added + call('HSET', bucket_of(key), key, pack('<c6I5', hash, row == deleted and row or first_row + row))
    end
    split_as_needed(call('HINCRBY', head, 'ids', added))
    -- 5. The offsets, and the event time that they have reached.
    local backlogs, watermark = prefix .. 'backlogs', no_backlog
    for _, span in ipairs(plan.spans) do
      call('HSET', prefix .. 'offsets', span.partition, span['end'])
      local time = plan.event_times[span.partition]
      if not span.backlog then call('HDEL', backlogs, span.partition)
      elseif time then call('HSET', backlogs, span.partition, time)
      elseif span.start == span['end'] then call('HSETNX', backlogs, span.partition, -no_backlog) end
    end
    for _, time in ipairs(call('HVALS', backlogs)) do watermark = math.min(watermark, tonumber(time)) end
    -- 6. The batch joins the journal.
    local batch = call('HINCRBY', head, 'batches', 1)
    local end_bytes = call('HINCRBY', head, 'bytes', plan.bytes)
    local place = {batch, first_row, end_bytes, watermark, number('rejected'), number('deleted')}
    call('HSET', draft, 'place', pack('<dddddd', unpack(place)))
    call('RENAME', draft, prefix .. 'journal:' .. batch)
    -- 7. The counters.
    call('HINCRBY', head, 'rows', plan.rows)
    for counter, increase in pairs(plan.counters) do call('HINCRBY', head, counter, increase) end
    for name, increase in pairs(plan.measures) do call('HINCRBYFLOAT', prefix .. 'measures', name, increase) end
    call('HSET', head, 'backlog', plan.backlog)
    changed()
    return place
    """
)


@dataclass(frozen=True)
class Commit:
    spans: Sequence[Span]  # at most one for each partition
    contents: Contents
    id_changes: bytes
    looked_up_at: int
    model_version: int
    entities_version: int
    counters: Mapping[str, int]
    event_times: Mapping[str, int]  # each partition's median, in seconds
    measures: Mapping[str, float] = field(default_factory=dict)


def commit(state: State, journal: Journal, work: Commit) -> bool:
    """False if the ids, the model or the entities changed meanwhile: the batch must be judged and tagged again."""
    fields = work.contents.encode()
    plan = {
        "spans": [asdict(span) for span in work.spans],
        "backlog": int(any(span.backlog for span in work.spans)),
        "rows": len(work.contents.rows),
        "bytes": work.contents.size,
        "looked_up_at": work.looked_up_at,
        "model_version": work.model_version,
        "entities_version": work.entities_version,
        "counters": work.counters,
        "measures": work.measures,
        "event_times": work.event_times,
    }
    draft = ("HSET", state.prefix + "draft", *chain.from_iterable(fields.items()))
    answer = state.run(_COMMIT, orjson.dumps(plan), work.id_changes, after=draft)
    if answer == b"fenced":
        raise FencedError("Another consumer has taken a partition over.")
    if answer == b"stale":
        return False
    journal.remember(answer, work.contents)
    return True
