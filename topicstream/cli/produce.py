"""The `produce` command."""

import json
import signal
from dataclasses import asdict
from threading import Event, Thread
from typing import Annotated

import typer
from typer import Option

from topicstream.cli.options import AsJson, Paths, read_settings, with_options
from topicstream.cli.progress import RejectionReport, reading_progress, report_rejected
from topicstream.cli.service_options import store_settings
from topicstream.settings import ReadSettings, StoreSettings

commands = typer.Typer()


@commands.command()
@with_options(store=store_settings, reading=read_settings)
def produce(
    paths: Paths,
    store: StoreSettings,
    reading: ReadSettings,
    follow: Annotated[
        bool, Option("--follow", help="Keep sending what is added, until stopped. It resumes where it stopped.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Put files on the log. It ends once the log has them safely."""
    from topicstream.producers import files, following
    from topicstream.store.connect import connect_to_write

    stop = Event()
    if follow:
        follower = following.Follower(paths, reading, store)
        with connect_to_write(store) as log:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: Thread(target=stop.set).start())  # this thread may hold stop's lock
            sent = files.follow(follower, log, stop, RejectionReport(limit=None))
    else:
        with reading_progress(paths) as advance:
            producer = files.FileProducer(paths, reading, advance, report_rejected)
            with connect_to_write(store) as log:
                sent = producer.send(log, stop)
    print(json.dumps(asdict(sent)) if as_json else sent)
    if sent.rejected and not sent.accepted and not follow:
        raise typer.Exit(1)
