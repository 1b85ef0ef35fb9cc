"""Commands that work on a stream whether or not the service is running."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from topicstream.consumers.archiver import follow_and_archive
from topicstream.errors import InputError, TopicstreamError
from topicstream.files.outputs import writing
from topicstream.service.supervisor import supervised
from topicstream.settings import StoreSettings
from topicstream.store.backup import write_backup
from topicstream.store.requests import ask_for_retag
from topicstream.store.state import Head
from topicstream.store.stream import open_stream


def retag(store: StoreSettings, on_progress: Callable[[int, int], None]) -> Head:
    """`on_progress` gets the rows done and the rows to do."""
    with open_stream(store, create=False) as stream, supervised() as supervisor:
        head = stream.state.head()
        if not head.model_version:
            raise InputError("This stream has no documents yet, so there is nothing to retag.")
        under_way = stream.archive.manifest(head).retag
        resumed = under_way and (under_way.model_version, under_way.entities_version) == (
            head.model_version,
            head.entities_version,
        )
        request = head.retags_asked if resumed else ask_for_retag(stream.state)
        # It only waits for the lease if a consumer is running, whose archiver then does the work.
        supervisor.start("archiver", partial(follow_and_archive, stream))
        while head.retags_done < request and not supervisor.stop.is_set():
            head = stream.state.wait(head, 0.25)
            manifest = stream.archive.manifest(head)
            if manifest.retag:
                rows = [(segment.rows, manifest.retag.new_tags.get(segment.name, "")) for segment in manifest.segments]
                on_progress(sum(size for size, tags in rows if tags is not None), sum(size for size, _ in rows))
    if head.retags_done < request:
        raise TopicstreamError("The retag was interrupted. A consumer or another `retag` carries on from here.")
    return head


def backup(store: StoreSettings, out: Path) -> int:
    """Returns the number of documents."""
    with (
        open_stream(replace(store, kafka=None), create=False) as stream,
        writing(out, "backup", [], {"stream": store.stream}, seed=0) as draft,
    ):
        return write_backup(stream, draft)
