"""Watches every topic, entity, entity within a topic and word of a stream."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any, Self

import numpy as np
import orjson
import pyarrow as pa
from numpy.typing import NDArray

from topicstream.alerts import _memory
from topicstream.alerts._clock import DOCUMENTS
from topicstream.alerts._drift import Drift
from topicstream.alerts._episodes import Episodes
from topicstream.alerts._rows import Batch
from topicstream.alerts._scan import scan
from topicstream.alerts._sighting import Sighting
from topicstream.alerts._tables import BLOCK, MIX, TOPIC, WORD
from topicstream.alerts.alert import Alert, alert_id, moment, strength
from topicstream.alerts.model_view import ModelView
from topicstream.errors import FormatError
from topicstream.intervals import Interval
from topicstream.text.languages import Language
from topicstream.text.strings import SCATTER, Ints, pack, unpack, word_keys

FORMAT = 1
RECENT = 4096  # documents that can still be named as examples
CLOCK_SKEW = 300  # seconds by which a sender's clock may be ahead
UNMEASURED = -BLOCK  # a coverage that leaves its whole block's out
MAX_BIRTHS = 256  # topics waiting to be taken up
CROWDED = 3.0  # recent alerts past which those that say nearly the same are merged or left out
RISEN_WORDS = 3  # a topic is a new subject if so many of its top words have risen lately

_NO_MODEL = ModelView()


class Watch:
    """Takes tagged documents in about their order of time. How they are cut into batches changes no alert."""

    def __init__(self, bucket: Interval, language: str = "en") -> None:
        self.bucket, self._language_code, self._language = bucket, language, Language(language)
        self._memory = _memory.new_memory(bucket)
        self._episodes, self._drift = Episodes(), Drift()
        self._births: list[int] = []
        self._shift: dict[str, float] = {}  # a drift that waits for a document to show it by
        self._ids = self._sources = pa.array([], pa.string())  # of the latest documents counted

    @property
    def warm_up(self) -> float:
        """How much of the history needed for a first alert has been seen, from 0 to 1."""
        tally, buckets = self._memory.tallies[0], self._memory.clocks["serial"][0]
        return float(min(1, buckets / (tally["warm_buckets"] + 1), tally["number"] / (tally["warm_documents"] + 1)))

    @property
    def warming_up(self) -> bool:
        return self.warm_up < 1

    def observe(self, rows: pa.Table, *, now: datetime, model: ModelView = _NO_MODEL) -> list[Alert]:
        """Returns each alert that began, changed much or ended, once, as it stands after these rows.

        `rows` has id, time, thread, source, words, counts, topics (heaviest first), mentions and coverage.
        """
        self._births = [*self._births, *model.births][-MAX_BIRTHS:]
        tally, clock = self._memory.tallies[0], self._memory.clocks[0]
        if model.changes != tally["changes"]:
            tally["changes"], tally["changed"] = model.changes, clock["history"][DOCUMENTS]
        if not len(rows):
            return []
        batch = Batch(rows, self.bucket, self._language, int(now.timestamp()) + CLOCK_SKEW, model.redirects)
        numbered = np.zeros(len(rows), np.int32)
        alerts = {alert.id: alert for alert in self._scan(batch, numbered, model) if alert}
        counted = np.flatnonzero(numbered > 0)[-RECENT:]
        self._ids, self._sources = (
            pa.concat_arrays([kept[max(0, len(kept) + len(counted) - RECENT) :], *new.cast(pa.string()).chunks])
            for kept, new in ((self._ids, rows["id"].take(counted)), (self._sources, rows["source"].take(counted)))
        )
        return list(alerts.values())

    def _scan(self, batch: Batch, numbered: Ints, model: ModelView) -> Iterator[Alert | None]:
        memory, at = self._memory, 0
        while at < len(numbered):
            _memory.keep_up(memory)
            keys = np.array(list(self._episodes.by_member), np.uint64)
            alarmed = _memory.find(memory, keys)
            at = scan(memory, batch.columns, at, alarmed, numbered, SCATTER)
            if (is_over := memory.table["alarm"][alarmed] == 0).any():
                yield from self._episodes.recount(keys[is_over], memory.table[alarmed[is_over]])
                ends = self.bucket.after(memory.table["last_high"][alarmed[is_over]].astype("datetime64[s]"))
                seconds = ends.astype("datetime64[s]").astype(np.int64)
                yield from map(self._episodes.end, keys[is_over].tolist(), seconds.tolist())
            if memory.tallies["cells"][0]:
                look_up = partial(self._examples, batch, numbered[:at])
                sighting = Sighting(memory, batch, at - 1, model, look_up)
                yield from self._tell(sighting, model)
                yield self._follow_drift(sighting)
        keys = np.array(list(self._episodes.by_member), np.uint64)
        yield from self._episodes.recount(keys, memory.table[_memory.find(memory, keys)])

    def _tell(self, sighting: Sighting, model: ModelView) -> Iterator[Alert | None]:
        crowds = self._memory.tallies["crowds"][0]
        for place in np.flatnonzero(sighting.cells["news"]).tolist():
            kind = sighting.kinds[place]
            crowded = (crowds[kind] if kind == WORD else crowds[WORD + 1 :].sum()) > CROWDED
            if not sighting.series["alarm"][place]:
                yield self._new_topic(sighting, place, model)
            elif int(sighting.keys[place]) in self._episodes.by_member or sighting.holds_up(place, crowded=crowded):
                alert, is_new = self._episodes.tell(sighting, place, crowded=crowded)
                crowds[kind] += is_new
                yield alert
            else:
                sighting.dismiss(place)

    def _follow_drift(self, sighting: Sighting) -> Alert | None:
        tally, alert = self._memory.tallies[0], None
        for place in np.flatnonzero(sighting.kinds == TOPIC)[:1].tolist():
            if tally["wanted"] == 1 + (sighting.topic(place) or 0) % MIX:
                tally["wanted"], alert = 0, self._drifted(sighting.alert(place))
        if tally["block"] >= BLOCK:
            start, coverage = int(self._memory.clocks["start"][0]), float(tally["coverage"]) / BLOCK
            if found := self._drift.update(tally["word_mix"], tally["topic_mix"], coverage, start):
                shift, start, topic = found
                self._shift = {"start": start, "observed": shift.observed, "expected": shift.expected}
                self._shift["surprise"], tally["wanted"] = float(shift.surprise), 1 + topic
            tally["word_mix"] = tally["topic_mix"] = tally["block"] = tally["coverage"] = 0
        return alert

    def _drifted(self, shown: Alert) -> Alert:
        start = min(moment(self._shift["start"]), shown.raised_at)
        return replace(
            shown,
            id=alert_id("drift", "", start),
            kind="drift",
            start=start,
            end=shown.raised_at,
            observed=round(self._shift["observed"], 3),
            expected=round(self._shift["expected"], 3),
            strength=strength(self._shift["surprise"]),
        )

    def _new_topic(self, sighting: Sighting, place: int, model: ModelView) -> Alert | None:
        """A topic that documents have taken up is news if its words are: a reshuffle has only the usual ones."""
        topic, memory = sighting.topic(place), self._memory
        if topic not in self._births:
            return None
        self._births.remove(topic)
        words = model.top_words(topic)
        rows = _memory.find(memory, word_keys(pa.array(words, pa.string())))
        series, weight = memory.table[rows[rows >= 0]], memory.clocks["weight"][0]
        risen = series[series["risen"] > weight / 2**0.5]
        if len(risen) < RISEN_WORDS or not (risen["peak"] > 0).any() or self.warming_up:
            return None
        shown = sighting.alert(place)
        return replace(
            shown,
            id=alert_id("new_topic", topic, shown.start),
            kind="new_topic",
            end=shown.raised_at,
            words=tuple(words),
            observed=float(round(sighting.series["history"][place] / weight)),
            expected=0.0,
            strength=strength(risen["peak"].max() / weight),
        )

    def _examples(self, batch: Batch, numbered: Ints, numbers: Sequence[int]) -> list[tuple[str, str | None]]:
        """The id and source of each of these documents that is recent enough."""
        counted, examples = np.flatnonzero(numbered > 0), []
        for number in numbers:
            back = 1 + (int(self._memory.tallies["number"][0]) - number) % 2**32
            if back > min(RECENT, len(counted) + len(self._ids)):
                break
            if back <= len(counted):
                ids, sources, at = batch.rows["id"], batch.rows["source"], counted[-back]
            else:
                ids, sources, at = self._ids, self._sources, len(counted) - back
            examples.append((ids[at].as_py(), sources[at].as_py()))
        return examples

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """A copy of the whole state."""
        notes = {
            "format": FORMAT,
            "bucket": self.bucket,
            "language": self._language_code,
            "episodes": self._episodes.save(),
            "drift": self._drift.save(),
            "births": self._births,
            "shift": self._shift,
        }
        return {
            "notes": np.frombuffer(orjson.dumps(notes), np.uint8),
            **pack("ids", self._ids),
            **pack("sources", self._sources.fill_null("")),
            **_memory.save(self._memory),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        try:
            notes = orjson.loads(arrays["notes"].tobytes())
            if notes["format"] != FORMAT:
                raise FormatError(f"The alerts' state has format {notes['format']}, not {FORMAT}: upgrade topicstream.")
            self = cls(Interval(**notes["bucket"]), notes["language"])
            _memory.restore(self._memory, arrays)
            self._episodes.restore(notes["episodes"])
            self._drift.restore(notes["drift"])
            self._births, self._shift = notes["births"], notes["shift"]
            self._ids, self._sources = unpack("ids", arrays), unpack("sources", arrays)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise FormatError(f"The alerts' state is damaged ({error}): restore a backup.") from error
        return self
