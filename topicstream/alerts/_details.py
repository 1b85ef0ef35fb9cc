"""Finds a word that is suddenly said of one entity, such as "brakes" of one car.

A dozen short complaints scatter over several topics, but they share words. There are too many such pairs for a
series each, so a pair only keeps its last few documents, in a small cache. It gets a series once it is news.
"""

import math

import numpy as np

from topicstream.alerts._clock import DAY, DOCUMENTS, WORDS, Record, bucket_of
from topicstream.alerts._inlining import inlined
from topicstream.alerts._judging import note_high
from topicstream.alerts._rows import Columns
from topicstream.alerts._series import (
    BUCKET,
    CLIMB,
    EXAMPLES,
    RUN,
    UNSEEN,
    add,
    count_now,
    expected_now,
    narrow,
    surprise,
)
from topicstream.alerts._tables import DETAIL, ENTITY, HITS, MAX_DETAILS, WAYS, WORD, Memory, combined, note, row_of
from topicstream.text.strings import helper, slot_of

LEAST_HITS = 5
COMMON = 0.35  # a word in more of the documents says nothing about an entity
LIKE_THE_REST = 30.0  # documents: an entity is first taken to use a word as often as the whole stream does
LONGEST = 14 * DAY  # of a window, or two buckets
WELL_KNOWN = 100.0  # documents
MOST_FROM_VOLUME = 5.0  # nats that the entity's own rise may add; more would make news of any word beside a launch


@inlined
def _rarest_entity(memory: Memory) -> int:
    """Its place among the cells, or -1. What is said of a model and its make is said of the model."""
    rarest, least = -1, math.inf
    for place in range(memory.tallies[0]["cells"] - 1, -1, -1):
        series: Record = memory.table[memory.cells[place]["row"]]
        if series.kind == WORD:
            break
        if series.kind == ENTITY and series.history < least:
            rarest, least = place, series.history
    return rarest


@inlined
def _slot(memory: Memory, key: np.uint64) -> int:
    """A newcomer takes the place of the least of its few neighbours."""
    first = int(key >> np.uint64(40)) * WAYS & (len(memory.details) - 1)
    tag, least = np.uint16(key >> np.uint64(24)), first
    for slot in range(first, first + WAYS):
        if memory.details[slot]["tag"] == tag:
            return slot
        if memory.details[slot]["history"] < memory.details[least]["history"]:
            least = slot
    head: Record = memory.details[least]
    head.tag, head.hits, head.is_series, head.history = tag, 0, False, 0
    return least


@helper
def _two_shares(hits: float, trials: float, usual: float, support: float) -> float:
    """The log likelihood ratio of `hits` in `trials` against a share that rests on `support` trials."""
    both = (hits + usual * support) / (trials + support)
    ratio = hits * math.log(hits / trials / both) + (trials - hits) * math.log(
        max(1 - hits / trials, 1e-9) / (1 - both)
    )
    return ratio + support * (usual * math.log(usual / both) + (1 - usual) * math.log((1 - usual) / (1 - both)))


@inlined
def _judge(
    memory: Memory, slot: int, entity: Record, word: Record, history: float, longest: float
) -> tuple[float, int, float, float]:
    """The greatest surprise of the last few hits, how many they are, their usual share, and their window's volume."""
    clock: Record = memory.clocks[0]
    head: Record = memory.details[slot]
    latest: Record = memory.detail_hits[slot]
    past = clock.history[DOCUMENTS] / clock.weight + clock.volume[DOCUMENTS]
    best = 0.0, 0, 0.0, 0.0
    for hits in range(LEAST_HITS, head.hits + 1):
        trials = 1.0 + np.uint16(entity.featured - latest.ordinals[head.hits - hits])
        before = max(entity.featured_history / clock.weight - trials, 0.0)
        anywhere = (max(history / clock.weight - hits, 0.0) + UNSEEN) / past
        own = max(head.history / clock.weight - hits, 0.0)
        usual = max(anywhere, (own + LIKE_THE_REST * anywhere) / (before + LIKE_THE_REST))
        # A word that has risen everywhere is no news about this entity.
        usual *= max(1.0, (count_now(word, CLIMB) - hits + 5) / (expected_now(word, clock, WORDS, CLIMB) + 5))
        if hits <= 2 * usual * trials or hits > trials:
            continue
        volume = 1.0 + np.uint32(memory.tallies[0]["number"] - latest.numbers[head.hits - hits])
        # Slowly, any new entity brings words of its own.
        if volume > longest or (before < WELL_KNOWN and volume > longest * min(1.0, LONGEST / 2 / clock.length)):
            break
        volume = max(volume, clock.least[DOCUMENTS])
        share = (before + UNSEEN) / max(past - volume, 1.0)
        risen = surprise(trials, share * volume, before + UNSEEN, entity.dispersion)
        found = _two_shares(hits, trials, usual, before + LIKE_THE_REST) + min(risen, MOST_FROM_VOLUME)
        # A seldom mentioned entity's everyday words may have left the cache, and would seem new.
        if found > best[0] and (before >= WELL_KNOWN or risen >= MOST_FROM_VOLUME):
            best = found, hits, usual * share, volume
    return best


@inlined
def _begin(memory: Memory, row: int, latest: Record, first: int, hits: int, share: float, volume: float) -> None:
    """Gives a new series the run that it would have had."""
    clock: Record = memory.clocks[0]
    series: Record = memory.table[row]
    series.serial, series.credit, series.history = 0, 0, share * clock.history[DOCUMENTS]
    add(memory.table, memory.rhythms, row, clock, DOCUMENTS, 1.0, 1e-3)
    series.start[RUN], series.first[RUN] = bucket_of(clock, latest.numbers[first])
    series.counted[RUN], series.credit = hits - 1, hits - 1
    series.expected[RUN] = share * max(volume - max(clock.volume[DOCUMENTS], clock.least[DOCUMENTS]), 0.0)
    series.support[RUN] = series.support[BUCKET] + UNSEEN
    narrow(series, CLIMB, RUN)
    note_high(series, clock, DOCUMENTS, 1.0)
    for example in range(EXAMPLES):
        series.examples[example] = latest.numbers[first + hits - 1 - example]


@inlined
def count_details(memory: Memory, batch: Columns, threshold: float, scatter: np.uint64) -> bool:
    """Pairs the last document's words with its rarest entity. True if that begins an episode.

    Adds a cell for each pair that is in an episode, uncounted unless it begins one.
    """
    clock: Record = memory.clocks[0]
    tally: Record = memory.tallies[0]
    rarest = _rarest_entity(memory)
    if rarest < 0:
        return False
    mention: Record = memory.cells[rarest]
    entity: Record = memory.table[mention.row]
    entity.featured += 1
    entity.featured_history += clock.weight
    common = COMMON * (clock.history[DOCUMENTS] + clock.volume[DOCUMENTS] * clock.weight)
    longest = max(clock.usual[DOCUMENTS], 1.0) * max(2.0, LONGEST / clock.length) + clock.volume[DOCUMENTS]
    begins = False
    for place in range(min(rarest, MAX_DETAILS)):
        cell: Record = memory.cells[place]
        word: Record = memory.table[cell.row]
        if word.kind != WORD or word.since or word.history > common:
            continue
        twin = batch.twin_keys[cell.word]  # so that a plural counts with its singular
        key = combined(batch.mentions[mention.entity], min(batch.word_keys[cell.word], twin))
        slot = _slot(memory, key)
        head: Record = memory.details[slot]
        head.history += clock.weight
        if head.is_series:
            row = row_of(memory, key, DETAIL, 0.0, scatter)
            head.is_series = memory.table[row]["alarm"] > 0
            if head.is_series:
                note(memory, row, np.uint64(0), cell.word, mention.entity)
                continue
        latest: Record = memory.detail_hits[slot]
        if head.hits and latest.numbers[head.hits - 1] == np.uint32(tally.number):
            head.history -= clock.weight
            continue
        if head.hits == HITS:
            for hit in range(1, HITS):
                latest.numbers[hit - 1], latest.ordinals[hit - 1] = latest.numbers[hit], latest.ordinals[hit]
            head.hits -= 1
        latest.numbers[head.hits], latest.ordinals[head.hits] = tally.number, entity.featured
        head.hits += 1
        if head.hits < LEAST_HITS or np.uint32(tally.number - latest.numbers[head.hits - LEAST_HITS]) > longest:
            continue
        twin_row = memory.slots[slot_of(memory.slots, memory.keys, twin, scatter)]
        history = word.history + (memory.table[twin_row]["history"] if twin_row >= 0 else 0.0)
        found, hits, share, volume = _judge(memory, slot, entity, word, history, longest)
        if found >= threshold:
            row = row_of(memory, key, DETAIL, 0.0, scatter)
            note(memory, row, np.uint64(0), cell.word, mention.entity)
            _begin(memory, row, latest, head.hits - hits, hits, share, volume)
            memory.table[row]["alarm"] = found
            memory.cells[tally.cells - 1]["news"] = head.is_series = begins = True
            head.hits = 0
    return begins
