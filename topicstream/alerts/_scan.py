"""Counts each document into its series, and stops wherever there is something to tell."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicstream.alerts._clock import DOCUMENTS, WORDS, Record, Records, on_time, open_bucket
from topicstream.alerts._rows import Columns
from topicstream.alerts._series import (
    EXAMPLES,
    HEAVY,
    SURPRISE,
    Rhythms,
    add,
    credit_now,
    expected_now,
    is_news,
    judge,
)
from topicstream.kernels import kernel
from topicstream.text.strings import Ints, Keys, helper, slot_of

WORD, TOPIC, ENTITY, PAIR, SOURCE = range(5)
HALF_LIFE_DOCUMENTS = 10_000  # the past fades by half over at least so many
MAX_WORDS, MAX_MENTIONS, MAX_TOPICS = 8192, 256, 5  # of one document
MAX_CELLS = MAX_WORDS + (MAX_MENTIONS + 1) * (MAX_TOPICS + 1)
MIN_WEIGHT = 0.2  # of a topic in a document that counts for it, unless it is the heaviest
ABSENCE = 30.0  # documents that a source must have missed to be new again
FIRST_REPORTS = 16  # documents of a new source that can still raise an entity within a topic
TAKEN_UP = 10  # documents that make a new topic worth a look
AMONG_MANY = 4.0  # nats that a series must reach, beyond the log of the number of its kind
# When everything rises at once only the greatest rises are told: each alert past a crowd adds nats to the threshold.
CROWD, CROWD_DOCUMENTS, CROWDING = 2.0, 2000, 3.0
BLOCK, MIX = 500, 1024  # drift is measured per so many documents, over topic ids modulo this
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)

TALLY = np.dtype(
    [
        ("size", "i8"),
        ("kinds", "i8", 5),  # series of each kind
        ("thresholds", "f8", 5),
        ("crowds", "f8", 5),  # alerts of each kind lately
        ("unseen", "f8"),
        ("number", "i8"),  # of the last document counted
        ("documents", "i8"),  # counted in the open bucket
        ("warm_buckets", "i8"),
        ("warm_documents", "i8"),
        ("cells", "i8"),  # of the last document counted
        ("mix", "i8", MIX),
        ("block", "i8"),
        ("coverage", "f8"),
        ("wanted", "i8"),  # 1 + the place in `mix` of a topic whose next document stops the scan
    ],
    align=True,
)
# A series in the last document. `word`, `topic` and `entity` are places in the batch's columns.
CELL = np.dtype([("row", "i4"), ("word", "i4"), ("topic", "i4"), ("entity", "i4"), ("lift", "f4"), ("news", "?")], True)


class Memory(NamedTuple):
    table: Records
    rhythms: Rhythms
    keys: Keys
    slots: Ints
    clocks: Records
    tallies: Records
    heard: NDArray[np.uint16]  # marks of recent texts, and of what each thread has counted for
    cells: Records


@helper
def combined(one: np.uint64, other: np.uint64) -> np.uint64:
    key = (one ^ (one >> np.uint64(29))) * _SCRAMBLE + other
    return (key ^ (key >> np.uint64(32))) * _SCRAMBLE


@helper
def _heard_before(heard: NDArray[np.uint16], key: np.uint64) -> bool:
    place, mark = (key >> np.uint64(40)) & np.uint64(len(heard) - 1), np.uint16(key >> np.uint64(24))
    before = heard[place] == mark
    heard[place] = mark
    return bool(before)


@helper
def _row(memory: Memory, key: np.uint64, kind: int, since: float, scatter: np.uint64) -> int:
    slot = slot_of(memory.slots, memory.keys, key, scatter)
    if memory.slots[slot] < 0:
        tally: Record = memory.tallies[0]
        series: Record = memory.table[tally.size]
        series.kind, series.since = kind, since
        memory.slots[slot], memory.keys[tally.size] = tally.size, key
        tally.size += 1
        tally.kinds[kind] += 1
    return int(memory.slots[slot])


@helper
def _note(
    memory: Memory, key: np.uint64, kind: int, since: float, thread: np.uint64, scatter: np.uint64, one: int, other: int
) -> int:
    """Lists a series among the document's cells, unless its thread has counted for it already. Returns its row."""
    row = _row(memory, key, kind, since, scatter)
    tally: Record = memory.tallies[0]
    series: Record = memory.table[row]
    if series.examples[0] != np.uint32(tally.number) and not (
        thread and _heard_before(memory.heard, combined(thread, key))
    ):
        for place in range(EXAMPLES - 1, 0, -1):
            series.examples[place] = series.examples[place - 1]
        series.examples[0] = tally.number
        cell: Record = memory.cells[tally.cells]
        cell.row, cell.word, cell.topic, cell.entity, cell.lift, cell.news = row, one, one, other, 1.0, False
        tally.cells += 1
    return row


@helper
def _lift(whole: Record, pair: Record, clock: Record) -> float:
    """How far a topic or an entity has risen apart from this pair."""
    rest = whole.run_count + whole.count - pair.run_count - pair.count
    return float(max(1.0, (rest + 5) / (expected_now(whole, clock, DOCUMENTS)[1] + 5)))


@helper
def _source_age(memory: Memory, key: np.uint64, scatter: np.uint64) -> float:
    """The documents that a new source has sent, or 0 once it has been there for half of the history."""
    clock: Record = memory.clocks[0]
    source: Record = memory.table[_row(memory, key, SOURCE, clock.history[DOCUMENTS], scatter)]
    share = source.history / max(clock.history[DOCUMENTS], clock.weight)
    absent = clock.serial - source.serial > max(2, clock.half_life / 7)
    if absent and share * (clock.passed[DOCUMENTS] - source.passed) > ABSENCE + source.count:
        source.risen = clock.history[DOCUMENTS]  # it has to settle again, though only until a quarter is new
    if source.serial != clock.serial:
        source.serial, source.passed, source.count = clock.serial, clock.passed[DOCUMENTS], 0
    source.count += 1
    source.run_count += 1
    source.history += clock.weight
    is_new = clock.history[DOCUMENTS] < max(2 * source.since, 4 / 3 * source.risen)
    return float(source.run_count if is_new else 0.0)


@helper
def _is_evidence(series: Record, source_age: float) -> bool:
    """A new source brings its own subjects, so it may only match what the settled ones add to a run."""
    if source_age <= (FIRST_REPORTS if series.kind == PAIR else 0):
        series.vouched = min(series.vouched + 1, 255)
        return True
    if not series.vouched:
        return False
    series.vouched -= 1
    return True


@helper
def _count(memory: Memory, batch: Columns, at: int, scatter: np.uint64) -> bool:
    """Counts one document. True if any of its cells is news."""
    clock: Record = memory.clocks[0]
    tally: Record = memory.tallies[0]
    thread, words = batch.threads[at], 0
    for cell in range(batch.word_offsets[at], batch.word_offsets[at + 1]):
        key = batch.word_keys[batch.words[cell]]
        if key and words < MAX_WORDS:
            words += 1
            # A phrase is only counted once the model has learned it.
            since = clock.history[WORDS] if batch.phrases[batch.words[cell]] else 0.0
            _note(memory, key, WORD, since, thread, scatter, batch.words[cell], -1)
    clock.volume[WORDS] += tally.cells
    # A reply is as much of a document as its words are new to the thread.
    clock.volume[DOCUMENTS] += tally.cells / words if words else 1.0
    first, mentions = batch.topic_offsets[at], batch.mention_offsets[at]
    last_mention = min(batch.mention_offsets[at + 1], mentions + MAX_MENTIONS)
    for mention in range(mentions, last_mention):
        _note(memory, batch.mentions[mention], ENTITY, 0.0, thread, scatter, -1, mention)
    for topic in range(first, min(batch.topic_offsets[at + 1], first + MAX_TOPICS)):
        if topic == first or batch.weights[topic] >= MIN_WEIGHT:
            key = batch.topic_keys[topic]
            born: Record = memory.table[_note(memory, key, TOPIC, clock.history[DOCUMENTS], thread, scatter, topic, -1)]
            for mention in range(mentions, last_mention):
                _note(memory, combined(key, batch.mentions[mention]), PAIR, born.since, thread, scatter, topic, mention)

    source_age = _source_age(memory, batch.sources[at], scatter) if batch.sources[at] else 0.0
    warm = clock.serial > tally.warm_buckets and tally.number > tally.warm_documents
    any_news = False
    for place in range(tally.cells):
        noted: Record = memory.cells[place]
        series: Record = memory.table[noted.row]
        measure = WORDS if series.kind == WORD else DOCUMENTS
        add(memory.table, memory.rhythms, noted.row, clock, measure, 1.0, tally.unseen)
        is_evidence = _is_evidence(series, source_age)
        series.count -= not is_evidence
        if series.kind == TOPIC and clock.history[DOCUMENTS] < 2 * series.since:
            noted.news = series.history - clock.weight < TAKEN_UP * clock.weight <= series.history
        elif warm and is_evidence:
            if series.kind == PAIR and series.run_count + series.count > 2:
                for key in (batch.topic_keys[noted.topic], batch.mentions[noted.entity]):
                    noted.lift *= _lift(memory.table[_row(memory, key, TOPIC, 0.0, scatter)], series, clock)
            threshold = tally.thresholds[series.kind] + CROWDING * max(tally.crowds[series.kind] - CROWD, 0.0)
            noted.news = is_news(series, clock, measure, noted.lift, threshold)
        any_news |= noted.news
    return any_news


@helper
def is_over(series: Record, clock: Record) -> bool:
    """Whether an episode has ended, asked as a bucket opens."""
    return not series.alarm or credit_now(series, clock, WORDS if series.kind == WORD else DOCUMENTS) <= 0


@kernel
def scan(memory: Memory, batch: Columns, at: int, alarmed: Ints, numbered: Ints, scatter: np.uint64) -> int:
    """Counts documents from `at`, and returns the next one's place. Each one counted is marked in `numbered`.

    It stops after a document with news, which stays in `cells`; before a document whose bucket ends an episode
    of the rows `alarmed`, whose `alarm` is then 0; and when the memory needs upkeep.
    """
    clock: Record = memory.clocks[0]
    tally: Record = memory.tallies[0]
    while at < len(batch.starts):
        tally.cells = 0
        if tally.size + MAX_CELLS > len(memory.table) or clock.weight > HEAVY:
            return at
        if not numbered[at]:
            if batch.starts[at] > batch.latest or not on_time(clock, batch.starts[at]):
                at += 1
                continue
            numbered[at] = -1  # so that the clock does not hear it again after a stop
        if batch.starts[at] != clock.start:
            open_bucket(clock, batch.starts[at], tally.documents / HALF_LIFE_DOCUMENTS)
            tally.documents = 0
            for kind in range(SOURCE):
                tally.thresholds[kind] = max(SURPRISE, AMONG_MANY + math.log(1 + tally.kinds[kind]))
            ended = False
            for row in alarmed:
                series: Record = memory.table[row]
                if is_over(series, clock):
                    series.alarm = series.credit = series.count = 0
                    ended = True
            if ended:
                return at
        text = np.uint64(0)
        for cell in range(batch.word_offsets[at], batch.word_offsets[at + 1]):
            text += batch.word_keys[batch.words[cell]] * np.uint64(batch.counts[cell])
        if text and _heard_before(memory.heard, combined(text, text)):
            at += 1
            continue
        numbered[at] = 1
        tally.number += 1
        tally.documents += 1
        for kind in range(SOURCE):
            tally.crowds[kind] *= 1 - 1 / CROWD_DOCUMENTS
        stop = _count(memory, batch, at, scatter)
        for place in range(tally.cells):
            noted: Record = memory.cells[place]
            if noted.entity < 0 and memory.table[noted.row]["kind"] == TOPIC:
                tally.mix[batch.topics[noted.topic] % MIX] += 1
                tally.block += 1
                tally.coverage += batch.coverage[at]
                stop |= tally.block >= BLOCK or tally.wanted == 1 + batch.topics[noted.topic] % MIX
                break
        at += 1
        if stop:
            return at
    tally.cells = 0
    return at


@kernel
def weigh_cells(memory: Memory) -> NDArray[np.float64]:
    """The surprise of each cell of the last document, and the count expected of its run."""
    clock: Record = memory.clocks[0]
    weighed = np.empty((memory.tallies[0]["cells"], 2))
    for place in range(len(weighed)):
        cell: Record = memory.cells[place]
        series: Record = memory.table[cell.row]
        measure = WORDS if series.kind == WORD else DOCUMENTS
        weighed[place, 0] = judge(series, clock, measure, cell.lift)[0]
        weighed[place, 1] = expected_now(series, clock, measure)[1] * cell.lift
    return weighed
