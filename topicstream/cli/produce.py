"""The `produce` command."""

import json
from dataclasses import asdict
from threading import Event

import typer

from topicstream.cli.options import AsJson, Paths, read_settings, with_options
from topicstream.cli.progress import reading_progress, report_rejected
from topicstream.cli.service_options import store_settings
from topicstream.settings import ReadSettings, StoreSettings

commands = typer.Typer()


@commands.command()
@with_options(store=store_settings, reading=read_settings)
def produce(paths: Paths, store: StoreSettings, reading: ReadSettings, as_json: AsJson = False) -> None:
    """Put files on the log. It ends once the log has them safely."""
    from topicstream.producers.files import FileProducer
    from topicstream.store.connect import connect_to_write

    with reading_progress(paths) as advance:
        producer = FileProducer(paths, reading, advance, report_rejected)
        with connect_to_write(store) as log:
            sent = producer.send(log, Event())
    print(json.dumps(asdict(sent)) if as_json else sent)
    if sent.rejected and not sent.accepted:
        raise typer.Exit(1)
