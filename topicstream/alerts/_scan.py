"""Counts each document into its series, and stops wherever there is something to tell."""

import math

import numpy as np

from topicstream.alerts._clock import DOCUMENTS, WORDS, Record, on_time, open_bucket
from topicstream.alerts._details import count_details
from topicstream.alerts._inlining import inlined
from topicstream.alerts._judging import is_news
from topicstream.alerts._rows import Columns
from topicstream.alerts._series import HEAVY, RUN, add, count_now, credit_now, expected_now
from topicstream.alerts._sources import is_evidence, source_age
from topicstream.alerts._tables import (
    BLOCK,
    DETAIL,
    ENTITY,
    MAX_CELLS,
    MAX_MENTIONS,
    MAX_TOPICS,
    MAX_WORDS,
    MIX,
    PAIR,
    SOURCE,
    TOPIC,
    WORD,
    Memory,
    combined,
    marked_before,
    measure_of,
    note,
    row_of,
)
from topicstream.kernels import kernel
from topicstream.text.strings import Ints, helper

HALF_LIFE_DOCUMENTS = 10_000  # the past fades by half over at least so many
MIN_WEIGHT = 0.12  # of a topic in a document that counts for it, unless it is the heaviest
TAKEN_UP = 10  # documents that make a new topic worth a look
AMONG_MANY = 3.0  # nats that a series must reach, beyond the log of the number of its kind
FEWEST = 10_000  # series that a kind is taken to have: a few are each looked at far more often
TOPIC_SURPRISE, DETAIL_SURPRISE = 15.0, 13.5  # a topic's share also moves as the model learns
# When everything rises at once only the greatest rises are told: each alert past a crowd raises the bar.
CROWD, CROWD_DOCUMENTS = 1.5, 2000
CROWD_NATS, CROWD_COUNT, TOPIC_NATS = 1.0, 4.0, 4.0
NEARLY_THE_SAME = 6  # distinct words that two texts must share to be copies, though they differ in one


@inlined
def _is_copy(memory: Memory, batch: Columns, at: int) -> bool:
    """Whether a recent text had the same words, leaving aside any one third of them, as cut by their keys."""
    whole = first = second = np.uint64(0)
    size = first_size = second_size = 0
    for cell in range(batch.word_offsets[at], batch.word_offsets[at + 1]):
        key = batch.word_keys[batch.words[cell]]
        if key and not batch.phrases[batch.words[cell]]:
            part, third = key * np.uint64(batch.counts[cell]), (key >> np.uint64(20)) % np.uint64(3)
            whole, size = whole + part, size + 1
            first, first_size = first + part * np.uint64(third == 0), first_size + (third == 0)
            second, second_size = second + part * np.uint64(third == 1), second_size + (third == 1)
    is_copy = size > 0 and marked_before(memory.heard, combined(whole, np.uint64(0)))
    for rest, left in (
        (whole - first, size - first_size),
        (whole - second, size - second_size),
        (first + second, first_size + second_size),
    ):
        if left >= NEARLY_THE_SAME:
            is_copy |= marked_before(memory.heard, combined(rest, np.uint64(1)))
    return is_copy


@inlined
def _list_cells(memory: Memory, batch: Columns, at: int, scatter: np.uint64) -> None:
    """Lists a document's words, then its entities, then its topics and pairs, and adds it to the volume."""
    clock: Record = memory.clocks[0]
    tally: Record = memory.tallies[0]
    thread, words = batch.threads[at], 0
    for cell in range(batch.word_offsets[at], batch.word_offsets[at + 1]):
        word = batch.words[cell]
        if batch.word_keys[word] and words < MAX_WORDS:
            words += 1
            # A phrase is only counted once the model has learned it.
            since = clock.history[WORDS] + 1e-3 if batch.phrases[word] else 0.0
            note(memory, row_of(memory, batch.word_keys[word], WORD, since, scatter), thread, word, -1)
    clock.volume[WORDS] += tally.cells
    # A reply is as much of a document as its words are new to the thread.
    clock.volume[DOCUMENTS] += tally.cells / words if words else 1.0
    first, mentions = batch.topic_offsets[at], batch.mention_offsets[at]
    last_mention = min(batch.mention_offsets[at + 1], mentions + MAX_MENTIONS)
    for mention in range(mentions, last_mention):
        note(memory, row_of(memory, batch.mentions[mention], ENTITY, 0.0, scatter), thread, -1, mention)
    for topic in range(first, min(batch.topic_offsets[at + 1], first + MAX_TOPICS)):
        if topic == first or batch.weights[topic] >= MIN_WEIGHT:
            key = batch.topic_keys[topic]
            row = row_of(memory, key, TOPIC, clock.history[DOCUMENTS], scatter)
            note(memory, row, thread, topic, -1)
            for mention in range(mentions, last_mention):
                pair = row_of(
                    memory, combined(key, batch.mentions[mention]), PAIR, float(memory.table[row]["since"]), scatter
                )
                note(memory, pair, thread, topic, mention)


@helper
def _lift(whole: Record, pair: Record, clock: Record) -> float:
    """How far a topic or an entity has risen apart from this pair."""
    rest = count_now(whole, RUN) - count_now(pair, RUN)
    return max(1.0, (rest + 5) / (expected_now(whole, clock, DOCUMENTS, RUN) + 5))


@helper
def _bar(tally: Record, kind: int) -> tuple[float, float]:
    """The surprise and the extra documents that an alert of this kind needs."""
    if kind == TOPIC:  # it says less than the bursts that come with it
        return TOPIC_SURPRISE + TOPIC_NATS * max(tally.crowds[TOPIC] + tally.crowds[WORD] - CROWD, 0.0), 0.0
    crowding = max(tally.crowds[kind] - CROWD, 0.0)
    return tally.thresholds[kind] + CROWD_NATS * crowding, CROWD_COUNT * crowding


@inlined
def _count(memory: Memory, batch: Columns, at: int, scatter: np.uint64) -> bool:
    """Counts one document. True if any of its cells is news."""
    clock: Record = memory.clocks[0]
    tally: Record = memory.tallies[0]
    _list_cells(memory, batch, at, scatter)
    age = source_age(memory, batch.sources[at], scatter) if batch.sources[at] else 0.0
    warm = clock.serial > tally.warm_buckets and tally.number > tally.warm_documents
    any_news = count_details(memory, batch, _bar(tally, DETAIL)[0] if warm else 1e30, scatter)
    for place in range(tally.cells):
        cell: Record = memory.cells[place]
        series: Record = memory.table[cell.row]
        if cell.news:
            continue
        add(memory.table, memory.rhythms, cell.row, clock, measure_of(series), 1.0, tally.unseen)
        counts = is_evidence(series, age)
        series.count -= not counts
        if series.kind == WORD and not series.since:
            tally.word_mix[(batch.word_keys[cell.word] >> np.uint64(20)) % np.uint64(MIX)] += 1
        if series.kind == TOPIC and clock.history[DOCUMENTS] < 2 * series.since:
            cell.news = series.history - clock.weight < TAKEN_UP * clock.weight <= series.history
        elif warm and counts:
            if series.kind == PAIR and count_now(series, RUN) > 2:
                for key in (batch.topic_keys[cell.topic], batch.mentions[cell.entity]):
                    cell.lift *= _lift(memory.table[row_of(memory, key, TOPIC, 0.0, scatter)], series, clock)
            threshold, least = _bar(tally, series.kind)
            cell.news = is_news(series, clock, measure_of(series), cell.lift, threshold, least)
        if series.alarm:
            for number in series.examples:
                marked_before(memory.sightings, combined(memory.keys[cell.row], np.uint64(number)))
        any_news |= cell.news
    return any_news


@inlined
def _turn(memory: Memory, start: int, alarmed: Ints) -> bool:
    """Opens a bucket. True if that ends the episode of any of the rows `alarmed`."""
    clock: Record = memory.clocks[0]
    tally: Record = memory.tallies[0]
    open_bucket(clock, start, tally.documents / HALF_LIFE_DOCUMENTS, tally.number + 1)
    tally.documents = 0
    for kind in range(SOURCE):
        tally.thresholds[kind] = AMONG_MANY + math.log(max(tally.kinds[kind], FEWEST))
    tally.thresholds[DETAIL] = DETAIL_SURPRISE
    ended = False
    for row in alarmed:
        series: Record = memory.table[row]
        if credit_now(series, clock, measure_of(series))[0] <= 0:
            series.alarm, series.credit = 0, -1e30  # so that its next count starts a run
            ended = True
    return ended


@inlined
def _add_to_block(memory: Memory, batch: Columns, at: int) -> bool:
    """True if the block is full, or the document is the one wanted to show a drift by."""
    tally: Record = memory.tallies[0]
    for place in range(tally.cells):
        cell: Record = memory.cells[place]
        if cell.entity < 0 and memory.table[cell.row]["kind"] == TOPIC:
            tally.topic_mix[batch.topics[cell.topic] % MIX] += 1
            tally.block += 1
            tally.coverage += batch.coverage[at]
            return bool(tally.block >= BLOCK or tally.wanted == 1 + batch.topics[cell.topic] % MIX)
    return False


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
        if batch.starts[at] != clock.start and _turn(memory, batch.starts[at], alarmed):
            return at
        if not _is_copy(memory, batch, at):
            numbered[at] = 1
            tally.number += 1
            tally.documents += 1
            for kind in range(SOURCE):
                tally.crowds[kind] *= 1 - 1 / CROWD_DOCUMENTS
            if _count(memory, batch, at, scatter) | _add_to_block(memory, batch, at):
                return at + 1
        at += 1
    tally.cells = 0
    return at
