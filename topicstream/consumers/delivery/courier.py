"""Serves each subscription in a thread of its own, so that a dead endpoint delays no other."""

import random
import time
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from threading import Event, Thread

import orjson

from topicstream.consumers.delivery.webhook import Webhook
from topicstream.errors import TopicstreamError, UnavailableError
from topicstream.store.addresses import allowed_networks
from topicstream.store.alerts import Record, ids_after, read_alerts
from topicstream.store.lease import Lease
from topicstream.store.stream import Stream
from topicstream.store.subscriptions import Subscription, Subscriptions

FIRST_RETRY_SECONDS = 1.0
LONGEST_RETRY_SECONDS = 600
GIVE_UP_SECONDS = 3 * 24 * 3600  # after the alert was recorded; else one that is always refused would block the rest
_LOOK_SECONDS = 0.2


def deliver_alerts(stream: Stream, stop: Event) -> None:
    subscriptions = Subscriptions(stream.state)
    with Lease(stream.state, "courier").held(stop) as lease:
        rounds: dict[str, tuple[Thread, Event]] = {}
        try:
            while not stop.wait(_LOOK_SECONDS):
                lease.check()
                # A round that ends from now on stays in this list, so none starts on a cursor read before its end.
                rounds = {id: (thread, cancel) for id, (thread, cancel) in rounds.items() if thread.is_alive()}
                served, last = subscriptions.served(), stream.state.head().alerts
                for id in rounds.keys() - served.keys():
                    rounds[id][1].set()
                behind = [id for id, through in served.items() if through < last and id not in rounds]
                for id, subscription in subscriptions.all().items() if behind else ():
                    if id in behind:
                        work = _Round(stream, lease, subscription, Event())
                        rounds[id] = (
                            Thread(target=work.run, args=[served[id]], name="delivery", daemon=True),
                            work.cancel,
                        )
                        rounds[id][0].start()
        finally:
            for _, cancel in rounds.values():
                cancel.set()


@dataclass(frozen=True)
class _Round:
    """Brings one subscription up to date, in order. Its cursor moves only after a delivery: hence at least once."""

    stream: Stream
    lease: Lease
    subscription: Subscription
    cancel: Event

    def run(self, served: int) -> None:
        state = self.stream.state
        try:
            head = state.head()
            published = self.stream.models.current(head)
            for alert in read_alerts(state, ids_after(head, served)):
                if self.subscription.filter.admits(alert, published.model.redirects if published else {}):
                    self._insist(alert)
                if self.cancel.is_set():
                    return
            Subscriptions(state).record(self.lease, self.subscription.id, head.alerts)
        except UnavailableError:
            return  # the courier meets the same outage, reports it, and starts another round afterwards

    def _insist(self, alert: Record) -> None:
        number, attempt = int(alert["id"]), 0
        deadline = datetime.fromisoformat(alert["recorded_at"]).timestamp() + GIVE_UP_SECONDS
        while not self.cancel.is_set():
            attempt += 1
            try:
                outcome, detail = "delivered", self._send(alert)
            except TopicstreamError as error:
                outcome, detail = "abandoned" if time.time() > deadline else "failed", str(error)
            entry = {
                "alert": alert["id"],
                "time": datetime.now(UTC),
                "attempt": attempt,
                "outcome": outcome,
                "detail": detail,
            }
            Subscriptions(self.stream.state).record(
                self.lease, self.subscription.id, number - (outcome == "failed"), entry
            )
            if outcome != "failed":
                return
            pause = min(FIRST_RETRY_SECONDS * 2 ** min(attempt - 1, 20), LONGEST_RETRY_SECONDS)
            self.cancel.wait(pause * random.uniform(0.8, 1.2))

    def _send(self, alert: Record) -> str:
        subscription, about = self.subscription, self.stream.state.fields("about")
        if subscription.url and subscription.secret:
            webhook = Webhook(
                subscription.url, subscription.secret, allowed_networks(about.get("webhook_networks", ""))
            )
            return webhook.post(
                f"alert_{about['identity'][:12]}_{alert['id']}", alert, slack=subscription.format == "slack"
            )
        if not (self.stream.settings.kafka and subscription.kafka_topic):
            raise TopicstreamError("The consumer runs without --kafka.")
        from topicstream.store.kafka_client import Cluster
        from topicstream.store.kafka_writer import KafkaWriter

        with closing(KafkaWriter(Cluster(self.stream.settings), subscription.kafka_topic)) as writer:
            writer.put([(alert["id"].encode(), orjson.dumps(alert))])
        return f"written to {subscription.kafka_topic}"
