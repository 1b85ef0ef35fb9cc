"""The roles of one `consume` process: a tagger, and a candidate for each follower's lease."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from topicstream.consumers.agreement import agree
from topicstream.consumers.archiver import follow_and_archive
from topicstream.consumers.delivery.courier import deliver_alerts
from topicstream.consumers.learner import follow_and_learn
from topicstream.consumers.retention import expire_documents
from topicstream.consumers.scrubbing import scrub_redis
from topicstream.consumers.sinks.choice import choose_sinks
from topicstream.consumers.sinks.follower import follow_and_send
from topicstream.consumers.sinks.sink import Sink
from topicstream.consumers.tagger import Tagger
from topicstream.consumers.watcher import follow_and_watch
from topicstream.errors import InputError
from topicstream.intervals import Interval
from topicstream.service.supervisor import Supervisor
from topicstream.settings import ConsumeSettings, ModelSettings, ReadSettings
from topicstream.store.stream import Stream


@dataclass
class Consumer:
    settings: ConsumeSettings
    reading: ReadSettings
    model: ModelSettings
    keeps: Callable[[pa.Table], np.ndarray] | None = None
    _retention: Interval | None = None
    _sinks: Sequence[Sink] = ()

    def prepare(self, stream: Stream, *, will_fit: bool = False) -> None:
        """Raises for anything wrong with the settings, before any role starts."""
        settings = self.settings
        self._retention = Interval.parse(settings.retention) if settings.retention else None
        if settings.filter_file:
            from topicstream.analysis.subset.live import load_filter

            self.keeps = load_filter(settings.filter_file, settings.filter_threshold).keeps
        elif settings.filter_threshold is not None:
            raise InputError("--filter-threshold needs --filter FILE.")
        self.settings = settings = agree(stream, settings, self.reading, self.model)
        if settings.frozen and not (will_fit or stream.state.head().model_version):
            raise InputError("--frozen needs a model to keep. Give --model FILE.")
        self._sinks = choose_sinks(stream, settings, self.reading)

    def start(self, stream: Stream, supervisor: Supervisor) -> None:
        published = stream.models.current(stream.state.head())
        model = published.model.settings if published else self.model
        supervisor.start("tagger", Tagger(stream, self.reading, model, self.settings.keep_text, self.keeps).run)
        supervisor.start("learner", partial(follow_and_learn, stream, frozen=self.settings.frozen))
        supervisor.start("archiver", partial(follow_and_archive, stream))
        supervisor.start("watcher", partial(follow_and_watch, stream, model.language))
        supervisor.start("courier", partial(deliver_alerts, stream))
        for sink in self._sinks:
            supervisor.start("sink", partial(follow_and_send, stream, sink))
            supervisor.at_exit.callback(sink.close)
        if self._retention:
            supervisor.start("retention", partial(expire_documents, stream, self._retention))
        if not stream.settings.redis:
            supervisor.start("scrubber", partial(scrub_redis, stream.state))
