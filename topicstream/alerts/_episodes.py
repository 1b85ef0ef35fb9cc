"""Turns what the scan finds into alerts: one per episode, with words and examples."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np

from topicstream.alerts._clock import Records
from topicstream.alerts._rows import Batch
from topicstream.alerts._scan import ENTITY, PAIR, TOPIC, WORD, Memory, weigh_cells
from topicstream.alerts.alert import Alert, Kind, alert_id, moment, strength
from topicstream.text.strings import Keys

KINDS: dict[int, Kind] = {WORD: "words", TOPIC: "topic", ENTITY: "entity", PAIR: "entity_topic"}
WORDS_TOLD, MAX_WORDS_TOLD = 5, 50


class Sighting:
    """The document at which the scan stopped, and the state of its series just then."""

    def __init__(
        self, memory: Memory, batch: Batch, at: int, look_up: Callable[[Sequence[int]], list[tuple[str, str | None]]]
    ) -> None:
        self._batch, self._look_up = batch, look_up
        self.cells = memory.cells[: memory.tallies["cells"][0]]
        self.series, self.keys = memory.table.take(self.cells["row"]), memory.keys[self.cells["row"]]
        self.surprises, self._expected = weigh_cells(memory).T
        self._time = moment(batch.times[at].astype(np.int64) / 1e6)
        self._bucket = int(memory.clocks["start"][0])
        self._word_threshold = float(memory.tallies["thresholds"][0, WORD])

    def topic(self, place: int) -> int:
        return int(self._batch.columns.topics[self.cells["topic"][place]])

    def alert(self, place: int) -> Alert:
        series = self.series[place]
        kind, start = KINDS[series["kind"]], moment(min(series["run_start"], self._bucket))
        topic = self.topic(place) if series["kind"] in (TOPIC, PAIR) else None
        entity = self._batch.mentions[self.cells["entity"][place]].as_py() if series["kind"] in (ENTITY, PAIR) else None
        words = self._words(place)
        examples = self._look_up(series["examples"][: int(series["run_count"] + series["count"]) or 1].tolist())
        return Alert(
            id=alert_id(kind, words[0] if kind == "words" else (topic, entity), start),
            kind=kind,
            start=start,
            end=None,
            raised_at=self._time,
            topic=topic,
            entity=entity,
            words=words,
            observed=float(series["run_count"] + series["count"]),
            expected=float(f"{self._expected[place]:.4g}"),
            strength=strength(self.surprises[place]),
            examples=tuple(id for id, _ in examples),
            sources=tuple(source for source, _ in Counter(source for _, source in examples if source).most_common()),
        )

    def _words(self, place: int) -> tuple[str, ...]:
        """The document's words that have risen most. A burst takes only those that rose along with its own."""
        places = np.flatnonzero(self.series["kind"] == WORD)
        shared = (self.series["examples"][places, :, None] == self.series["examples"][place]).sum(axis=(1, 2))
        order = np.lexsort((-self.surprises[places], shared < 2))
        places, shared = places[order], shared[order]
        if is_burst := self.series["kind"][place] == WORD:
            places = places[(shared > 1) & (self.surprises[places] >= self._word_threshold / 2) & (places != place)]
        places = places[:WORDS_TOLD]
        words = self.cells["word"][[place, *places] if is_burst else places]
        return tuple(self._batch.words.take(words).to_pylist())


@dataclass
class Episode:
    alert: Alert
    members: list[int]  # the keys of its series that are still high
    lead: int  # the key of the strongest, whose figures the alert gives
    end: int = -(2**60)  # the latest of those that have fallen, in seconds


class Episodes:
    def __init__(self) -> None:
        self.by_member: dict[int, Episode] = {}

    def tell(self, sighting: Sighting, place: int) -> tuple[Alert | None, bool]:
        """Files a series that has news. Returns its episode's alert unless unchanged, and whether it is new."""
        key, found = int(sighting.keys[place]), sighting.alert(place)
        episode = self.by_member.get(key) or self._companion(sighting, place, found)
        if episode is None:
            self.by_member[key] = Episode(found, [key], key)
            return found, True
        if key not in episode.members:
            episode.members.append(key)
            self.by_member[key] = episode
        told = episode.alert
        words = told.words
        if told.kind == "words":
            words = tuple(dict.fromkeys(words + found.words))[:MAX_WORDS_TOLD]
        if found.strength > told.strength:
            episode.lead = key
            episode.alert = replace(found, id=told.id, start=told.start, raised_at=told.raised_at)
        episode.alert = replace(episode.alert, words=words)
        return episode.alert if episode.alert != told else None, False

    def _companion(self, sighting: Sighting, place: int, found: Alert) -> Episode | None:
        """The burst of a word in the same document that began no earlier, or shares other documents too."""
        if found.kind != "words":
            return None
        series = sighting.series
        for other in np.flatnonzero((series["kind"] == WORD) & (series["alarm"] > 0)):
            if episode := self.by_member.get(int(sighting.keys[other])):
                shared = set(series["examples"][other].tolist()) & set(series["examples"][place].tolist())
                if len(episode.alert.words) < MAX_WORDS_TOLD and (
                    episode.alert.start >= found.start or len(shared) > 1
                ):
                    return episode
        return None

    def recount(self, keys: Keys, series: Records) -> Iterator[Alert]:
        """Brings the figures of the alerts that these series lead up to date, and yields those that changed."""
        for key, count, expected in zip(
            keys.tolist(), series["high_count"].tolist(), series["high_expected"].tolist(), strict=True
        ):
            episode = self.by_member[key]
            if key == episode.lead and count != episode.alert.observed:
                episode.alert = replace(episode.alert, observed=count, expected=float(f"{expected:.4g}"))
                yield episode.alert

    def end(self, key: int, end: int) -> Alert | None:
        """Returns the alert if this was the last of its series."""
        episode = self.by_member.pop(key)
        episode.members.remove(key)
        episode.end = max(episode.end, end)
        return None if episode.members else replace(episode.alert, end=moment(episode.end))

    def save(self) -> list[Any]:
        return [list(self.by_member), list({id(episode): episode for episode in self.by_member.values()}.values())]

    def restore(self, saved: list[Any]) -> None:
        episodes = [
            Episode(_parsed(episode["alert"]), episode["members"], episode["lead"], episode["end"])
            for episode in saved[1]
        ]
        homes = {key: episode for episode in episodes for key in episode.members}
        self.by_member = {key: homes[key] for key in saved[0]}


def _parsed(fields: dict[str, Any]) -> Alert:
    parsed = dict(fields)
    parsed.update((name, datetime.fromisoformat(fields[name])) for name in ("start", "raised_at"))
    parsed.update((name, tuple(fields[name])) for name in ("words", "examples", "sources"))
    return Alert(**parsed)
