"""The document at which the scan stopped: whether its news holds up, and the alerts that it makes."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from topicstream.alerts._clock import DOCUMENTS, Record, Records
from topicstream.alerts._judging import judge
from topicstream.alerts._memory import find
from topicstream.alerts._rows import Batch
from topicstream.alerts._series import RUN, count_now, expected_now
from topicstream.alerts._tables import DETAIL, ENTITY, PAIR, TOPIC, WORD, Memory, combined, mark_of, measure_of
from topicstream.alerts.alert import Alert, Kind, alert_id, moment, rounded, strength
from topicstream.alerts.model_view import ModelView
from topicstream.kernels import kernel
from topicstream.text.strings import Flags, Ints, Keys, word_keys

KINDS: dict[int, Kind] = {WORD: "words", TOPIC: "topic", ENTITY: "entity", PAIR: "entity_topic", DETAIL: "entity_topic"}
WORDS_TOLD, NAMING_WORDS = 5, 3
LAUNCH = 20  # extra documents from which an entity's episode explains smaller rises within it
NOTICEABLE = 3.0  # nats by which a word must have risen to be told
BORNE_OUT = (
    5.0  # nats by which an entity or a topic's word must have risen, to show that it is not the model that moved
)

LookUp = Callable[[Sequence[int]], list[tuple[str, str | None]]]  # from documents' numbers to their ids and sources


class Sighting:
    """A `place` is that of a series among the document's cells."""

    def __init__(self, memory: Memory, batch: Batch, at: int, model: ModelView, look_up: LookUp) -> None:
        self._memory, self._batch, self._model, self._look_up = memory, batch, model, look_up
        self.cells = memory.cells[: memory.tallies["cells"][0]]
        self.series, self.keys = memory.table.take(self.cells["row"]), memory.keys[self.cells["row"]]
        self.kinds = self.series["kind"]
        self._surprises, self._excesses, self._ratios = _weigh(memory.table, memory.clocks, self.cells["row"].copy()).T
        self._time = moment(batch.times[at].astype(np.int64) / 1e6)

    def word(self, place: int) -> str:
        return str(self._batch.words[self.cells["word"][place]].as_py())

    def entity(self, place: int) -> str | None:
        mention = self.cells["entity"][place]
        return self._batch.mentions[mention].as_py() if mention >= 0 else None

    def topic(self, place: int) -> int | None:
        if self.kinds[place] == DETAIL:
            return self._model.topic_of(self.word(place))
        is_tagged = self.kinds[place] in (TOPIC, PAIR)
        return int(self._batch.columns.topics[self.cells["topic"][place]]) if is_tagged else None

    def _is_name(self, place: int) -> bool:
        """Whether its word is part of what an entity is called, in the table or in this document."""
        return self._model.is_name(self.word(place)) or self.word(place) in self._names()

    def _names(self) -> set[str]:
        ids = " ".join(self.entity(other) or "" for other in np.flatnonzero(self.kinds == ENTITY).tolist())
        return set(re.split(r"[\W_]+", ids.lower()))

    def _is_own_topic(self, place: int) -> bool:
        """Whether a pair's topic is named after the entity, so that it only says again that the entity rose."""
        return not self._names().isdisjoint(self._model.top_words(self.topic(place) or 0)[:NAMING_WORDS])

    def shared(self, place: int) -> Ints:
        """For each series in an episode, in how many of this one's examples it occurred."""
        return _sightings(self._memory.sightings, self.keys, self.series["examples"][place].copy())

    def holds_up(self, place: int, *, crowded: bool) -> bool:
        """Tags also change with the model. After such a change, the text itself must show the rise."""
        if self.kinds[place] == DETAIL:
            is_explained = self._is_name(place) or self._is_launch(place) or self._is_in_burst(place)
            return not is_explained and self.topic(place) is not None
        if self.kinds[place] == WORD:  # an entity's own alert tells of its name
            examples = self.series["examples"]
            together = np.isin(examples[self.kinds == ENTITY], examples[place]).sum(axis=1)
            return not ((together > 2).any() and self._is_name(place))
        if self.kinds[place] == PAIR and (
            self._is_launch(place) or self._is_own_topic(place) or (crowded and self._follows_entity(place))
        ):
            return False
        history, changed = self._memory.clocks["history"][0, DOCUMENTS], self._memory.tallies["changed"][0]
        if self.kinds[place] not in (TOPIC, PAIR) or history > 4 * changed:
            return True
        if self.kinds[place] == PAIR:
            keys = self._batch.columns.mentions[[self.cells["entity"][place]]]
        else:
            keys = word_keys(pa.array(self._model.top_words(self.topic(place) or 0), pa.string()))
        rows = find(self._memory, keys)
        surprises, excesses, _ = _weigh(self._memory.table, self._memory.clocks, rows[rows >= 0]).T
        return bool(excesses[surprises >= BORNE_OUT].sum() >= self._excesses[place] / 2)

    def _is_launch(self, place: int) -> bool:
        """Whether its entity's episode is far greater, so that all that is said of the entity has risen."""
        entity = self.series[self._entity_place(place)]
        excess = entity["high_count"] - entity["high_expected"]
        return bool(((entity["alarm"] > 0) & (excess > max(LAUNCH, 1.5 * self.series["high_count"][place]))).any())

    def _is_in_burst(self, place: int) -> bool:
        """Whether its word has meanwhile had a far greater episode of its own."""
        word = self.series[(self.kinds == WORD) & (self.cells["word"] == self.cells["word"][place])]
        is_greater = word["high_count"] - word["high_expected"] > 3 * self.series["high_count"][place]
        return bool((is_greater & (word["last_high"] >= self.series["start"][place, RUN])).any())

    def _follows_entity(self, place: int) -> bool:
        """Whether a pair has enough documents to show that it rose by hardly more than its entity."""
        is_alike = (self._ratios[place] < 2 * self._ratios[self._entity_place(place)]).any()
        return bool(is_alike and self.series["high_count"][place] > 0.75 * LAUNCH)

    def _entity_place(self, place: int) -> Flags:
        return np.asarray((self.kinds == ENTITY) & (self.cells["entity"] == self.cells["entity"][place]))

    def dismiss(self, place: int) -> None:
        """Ends the run of a series that did not hold up. That of a topic becomes its usual level."""
        series, clock = self._memory.table[self.cells["row"][place]], self._memory.clocks[0]
        if self.kinds[place] in (TOPIC, PAIR):
            ratio = series["high_count"] / series["high_expected"]
            series["history"] = ratio * series["share"][RUN] * (clock["history"][DOCUMENTS] - series["since"])
        series["alarm"] = series["credit"] = series["serial"] = series["peak"] = series["top"] = 0

    def alert(self, place: int) -> Alert:
        series, kind = self.series[place], KINDS[self.kinds[place]]
        start = moment(min(series["start"][RUN], self._memory.clocks["start"][0]))
        topic, entity, words = self.topic(place), self.entity(place), self._words(place)
        examples = self._look_up(series["examples"][: int(series["counted"][RUN] + series["count"]) or 1].tolist())
        return Alert(
            id=alert_id(kind, words[0] if kind == "words" else (topic, entity), start),
            kind=kind,
            start=start,
            end=None,
            raised_at=self._time,
            topic=topic,
            entity=entity,
            words=words,
            observed=float(series["high_count"]),
            expected=rounded(series["high_expected"]),
            strength=strength(series["alarm"]),
            examples=tuple(id for id, _ in examples),
            sources=tuple(source for source, _ in Counter(source for _, source in examples if source).most_common()),
        )

    def _words(self, place: int) -> tuple[str, ...]:
        """Its own word, then those that rose most in the same documents, then its topic's."""
        kind, examples = self.kinds[place], self.series["examples"]
        least = self._memory.tallies["thresholds"][0, WORD] / 2 if kind == WORD else NOTICEABLE
        risen = np.flatnonzero((self.kinds == WORD) & (self._surprises >= least))
        risen = risen[(examples[risen, :, None] == examples[place]).sum(axis=(1, 2)) > 1]
        risen = risen[np.argsort(-self._surprises[risen], kind="stable")][:WORDS_TOLD]
        words = list(map(self.word, [place, *risen] if kind in (WORD, DETAIL) else risen))
        if kind in (TOPIC, PAIR):
            words += self._model.top_words(self.topic(place) or 0)[:WORDS_TOLD]
        return tuple(dict.fromkeys(words))[: WORDS_TOLD + 1]


@kernel
def _weigh(table: Records, clocks: Records, rows: Ints) -> NDArray[np.float64]:
    """Each series' surprise, excess and ratio; zeros unless it occurred in the last two buckets."""
    clock: Record = clocks[0]
    weighed = np.zeros((len(rows), 3))
    for at in range(len(rows)):
        series: Record = table[rows[at]]
        if clock.serial - series.serial < 2:
            weighed[at, 0], window = judge(series, clock, measure_of(series), 1.0)
            count, expected = count_now(series, window), expected_now(series, clock, measure_of(series), window)
            weighed[at, 1], weighed[at, 2] = count - expected, count / expected
    return weighed


@kernel
def _sightings(marks: NDArray[np.uint16], keys: Keys, numbers: NDArray[np.uint32]) -> Ints:
    counts = np.zeros(len(keys), np.int32)
    for at in range(len(keys)):
        for number in numbers:
            place, mark = mark_of(marks, combined(keys[at], np.uint64(number)))
            counts[at] += number > 0 and marks[place] == mark
    return counts
