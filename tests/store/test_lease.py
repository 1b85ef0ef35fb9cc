from threading import Event

import pytest

from topicstream.store.lease import Lease, StoppedError
from topicstream.store.manifest import Manifest
from topicstream.store.models import Cursor
from topicstream.store.state import FencedError


def test_a_lease_has_one_holder_and_passes_on_when_its_connection_closes(stream):
    impatient = Event()
    impatient.set()
    with (
        Lease(stream.state, "learner").held(Event()) as first,
        pytest.raises(StoppedError),
        Lease(stream.state, "learner").held(impatient),
    ):
        pass
    with Lease(stream.state, "learner").held(Event()), pytest.raises(FencedError):
        first.renew()


def test_a_follower_that_lost_its_lease_can_save_nothing(stream):
    with (
        Lease(stream.state, "learner").held(Event()) as learner,
        Lease(stream.state, "archiver").held(Event()) as archiver,
    ):
        for name in ("learner", "archiver"):
            stream.state.call("SET", f"{stream.state.prefix}owner:{name}", "another")
        with pytest.raises(FencedError):
            stream.models.save(None, Cursor(5, 5, 0), learner)
        with pytest.raises(FencedError):
            stream.archive.swap(Manifest(), Manifest(batches=5), archiver)
        with pytest.raises(FencedError):
            stream.archive.sweep(archiver)
    assert stream.state.head().change == 0
