"""What an operator watches: Prometheus metrics, and the sinks."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import accumulate

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.utils import floatToGoString
from pydantic import BaseModel, Field

from topicstream.api.context import Context, reply
from topicstream.errors import UnavailableError
from topicstream.store.measures import COMMIT_BOUNDS, read_measures
from topicstream.store.sinks import SinkRecord, all_progress
from topicstream.store.stream import Stream


class Failure(BaseModel):
    id: str
    time: datetime
    reason: str


class Sink(BaseModel):
    name: str
    lag: int = Field(description="Documents and deletions that it has yet to be sent.")
    sent: int
    waiting: int = Field(description="Posts that were not in the index yet, and will be tried again.")
    failed: int
    problem: str | None
    failures: list[Failure] = Field(description="The latest, newest first.")


class SinkList(BaseModel):
    sinks: list[Sink]


def routes(context: Context) -> APIRouter:
    router, stream = APIRouter(tags=["status"]), context.stream

    @router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    def get_metrics() -> Response:
        """Of the whole stream, whichever API process is asked."""
        return Response(generate_latest(_Collector(stream)), media_type=CONTENT_TYPE_LATEST)

    @router.get("/v1/sinks", response_model=SinkList)
    def list_sinks() -> Response:
        head = stream.state.head()
        sinks = [
            {"name": name, "lag": progress.lag(head), "failures": SinkRecord(stream.state, name).failures()}
            | {field: getattr(progress, field) for field in ("sent", "waiting", "failed", "problem")}
            for name, progress in all_progress(stream.state).items()
        ]
        return reply({"sinks": sinks})

    return router


class _Collector:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def collect(self) -> Iterator[Metric]:
        state = self._stream.state
        head, sums, sinks = state.head(), read_measures(state), all_progress(state)
        with suppress(UnavailableError):  # the rest is worth having while Kafka is away
            yield _gauge("lag_records", "On the log, and not tagged yet.", self._stream.log.lag())
        behind = {role: head.batches - getattr(head, role) for role in ("learned", "archived", "watched")}
        yield _gauge("lag_batches", "Tagged, and not yet saved by a follower.", behind, "step")
        yield _gauge("documents", "Live documents.", head.documents)
        yield _counter("tagged", "Posts and passages tagged.", head.rows)
        outcomes = {name: getattr(head, name) for name in ("duplicates", "replaced", "deleted", "filtered", "rejected")}
        yield _counter("records", "Records that were no new document.", outcomes, "outcome")
        counts = accumulate(sums[f"commits:{bound}"] for bound in COMMIT_BOUNDS)
        buckets = list(zip(map(floatToGoString, COMMIT_BOUNDS), counts, strict=True))
        yield HistogramMetricFamily("topicstream_commit_seconds", "A tagger's commit.", buckets, sums["commit_seconds"])
        yield _gauge("journal_bytes", "The journal's tail in Redis.", head.journal_bytes)
        yield _gauge("unerased_rows", "Deleted or replaced, and still in the archive's files.", head.unerased)

        yield _gauge("model_version", "Of the current model.", head.model_version)
        if head.model_version:
            yield _gauge("model_age_seconds", "Since it was published.", state.call("TIME")[0] - head.model_time)
        words = {"content": sums["content_words"], "known": sums["known_words"]}
        yield _counter("words", "Content words tagged, and those that the model knew.", words, "kind")
        misfit = Metric("topicstream_misfit", "How badly the model explains incoming documents.", "summary")
        misfit.add_sample("topicstream_misfit_sum", {}, sums["misfit"])
        misfit.add_sample("topicstream_misfit_count", {}, sums["misfits"])
        yield misfit

        yield _counter("alerts", "Alerts raised.", head.alerts)
        deliveries = {outcome: sums[f"deliveries:{outcome}"] for outcome in ("delivered", "failed", "abandoned")}
        yield _counter("deliveries", "Attempts to deliver an alert.", deliveries, "outcome")
        yield _gauge("sink_lag", "Yet to be sent.", {name: at.lag(head) for name, at in sinks.items()}, "sink")
        yield _gauge("sink_waiting", "Not in the index yet.", {name: at.waiting for name, at in sinks.items()}, "sink")
        yield _counter("sink_sent", "Written to a sink.", {name: at.sent for name, at in sinks.items()}, "sink")
        yield _counter("sink_failed", "Refused by a sink.", {name: at.failed for name, at in sinks.items()}, "sink")


def _family(
    kind: type[GaugeMetricFamily | CounterMetricFamily],
    name: str,
    help: str,
    values: float | Mapping[str, float],
    label: str = "",
) -> Metric:
    if not isinstance(values, Mapping):
        return kind(f"topicstream_{name}", help, values)
    family = kind(f"topicstream_{name}", help, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


_gauge = partial(_family, GaugeMetricFamily)
_counter = partial(_family, CounterMetricFamily)
