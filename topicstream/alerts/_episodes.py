"""Gathers the series that rise together into episodes, each with one alert."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from topicstream.alerts._clock import NEVER, Records
from topicstream.alerts._sighting import Sighting
from topicstream.alerts._tables import DETAIL, PAIR, WORD
from topicstream.alerts.alert import Alert, moment, rounded
from topicstream.text.strings import Keys

MAX_WORDS_TOLD = 100
NAMING = timedelta(days=1)  # after which a burst is only named by words that are news themselves


@dataclass
class Episode:
    alert: Alert
    members: list[int]  # the keys of its series that are still high
    lead: int  # the key of the strongest, whose figures the alert gives
    end: int = NEVER  # the latest of those that have fallen, in seconds


class Episodes:
    def __init__(self) -> None:
        self.by_member: dict[int, Episode] = {}

    def tell(self, sighting: Sighting, place: int, *, crowded: bool) -> tuple[Alert | None, bool]:
        """Files a series that has news. Returns its episode's alert unless unchanged, and whether it is new."""
        key, found = int(sighting.keys[place]), sighting.alert(place)
        episode = self.by_member.get(key) or self._companion(sighting, place, found, crowded)
        if episode is None:
            self.by_member[key] = Episode(found, [key], key)
            return found, True
        if key not in episode.members:
            episode.members.append(key)
            self.by_member[key] = episode
        told = episode.alert
        if found.strength > told.strength:
            episode.lead = key
            episode.alert = replace(found, id=told.id, start=told.start, raised_at=told.raised_at, topic=told.topic)
        own = found.words if found.kind == "words" and found.raised_at <= told.raised_at + NAMING else found.words[:1]
        episode.alert = replace(episode.alert, words=tuple(dict.fromkeys(told.words + own))[:MAX_WORDS_TOLD])
        return episode.alert if episode.alert != told else None, False

    def _companion(self, sighting: Sighting, place: int, found: Alert, crowded: bool) -> Episode | None:
        """The open episode that a series' rise is part of."""
        if sighting.kinds[place] in (PAIR, DETAIL):
            # The same posts also lift the other topics that they touch.
            posts = set(found.examples) if sighting.kinds[place] == PAIR else set()
            alike = (
                episode
                for episode in self.by_member.values()
                if (episode.alert.kind, episode.alert.entity) == (found.kind, found.entity)
                and (episode.alert.topic == found.topic or len(posts.intersection(episode.alert.examples)) > 1)
            )
            return next(alike, None)
        if sighting.kinds[place] != WORD:
            return None
        shared = sighting.shared(place)
        bursts = [episode for episode in self.by_member.values() if episode.alert.kind == "words"]
        for burst in reversed(bursts):
            if burst.alert.start >= found.start and not set(burst.alert.words).isdisjoint(found.words):
                return burst
        for other in np.argsort(-shared, kind="stable").tolist():
            if sighting.kinds[other] == WORD and (episode := self.by_member.get(int(sighting.keys[other]))):
                # A later turn of a story is news of its own, while there is room for it.
                is_later = found.start > episode.alert.start
                if (crowded and shared[other] > 3) if is_later else (crowded or shared[other] > 1):
                    return episode
        return None

    def recount(self, keys: Keys, series: Records) -> Iterator[Alert]:
        """Brings the figures of the alerts that these series lead up to date, and yields those that changed."""
        for key, count, expected in zip(
            keys.tolist(), series["high_count"].tolist(), series["high_expected"].tolist(), strict=True
        ):
            episode = self.by_member[key]
            if key == episode.lead and count != episode.alert.observed:
                episode.alert = replace(episode.alert, observed=count, expected=rounded(expected))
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
