"""Has the embedded server rewrite its append-only file, which would else keep a deleted post's text."""

from collections.abc import Callable
from threading import Event

from topicstream.store.lease import Lease, StoppedError
from topicstream.store.state import State

PAUSE_SECONDS = 600  # a rewrite writes all that Redis holds


def scrub_redis(state: State, stop: Event) -> None:
    with Lease(state, "scrubber").held(stop) as lease:
        while not stop.is_set():
            _wait_until(lambda: state.head().deleted > int(state.fields("about").get("scrubbed", 0)), stop)
            _scrub(state, lease, stop)
            stop.wait(PAUSE_SECONDS)


def _scrub(state: State, lease: Lease, stop: Event) -> None:
    def at_rest() -> bool:
        persistence = state.call("INFO", "persistence")
        return not (persistence["aof_rewrite_in_progress"] or persistence["aof_rewrite_scheduled"])

    head = state.head()
    stop.wait(1)  # the tagger trims the log at its next poll
    _wait_until(lambda: state.head().trimmed >= head.batches and at_rest(), stop)
    lease.renew()
    state.call("BGREWRITEAOF")
    _wait_until(at_rest, stop)
    if state.call("INFO", "persistence")["aof_last_bgrewrite_status"] == "ok":
        state.call("HSET", state.prefix + "about", "scrubbed", head.deleted)


def _wait_until(condition: Callable[[], bool], stop: Event) -> None:
    while not condition():
        if stop.wait(0.5):
            raise StoppedError
