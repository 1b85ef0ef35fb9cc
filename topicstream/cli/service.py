"""Commands that run the service, or work on its stream."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from topicstream.cli.options import model_settings, read_settings, with_options
from topicstream.cli.progress import print_table, reading_progress, report_rejected
from topicstream.cli.service_options import consume_settings, http_settings, store_settings
from topicstream.memory import reuse_freed_memory
from topicstream.settings import ConsumeSettings, HttpSettings, ModelSettings, ReadSettings, StoreSettings

if TYPE_CHECKING:
    from topicstream.model.topic_model import TopicModel

commands = typer.Typer()


@commands.command()
@with_options(
    store=store_settings, http=http_settings, consuming=consume_settings, model=model_settings, reading=read_settings
)
def serve(
    store: StoreSettings,
    http: HttpSettings,
    consuming: ConsumeSettings,
    model: ModelSettings,
    reading: ReadSettings,
    paths: Annotated[list[Path] | None, typer.Argument(help="Files or folders to load; - is standard input.")] = None,
) -> None:
    """Run the whole service: load any files, learn, tag and answer over HTTP."""
    _serve(paths or [], store, http, consuming, model, reading)


@commands.command()
@with_options(http=http_settings)
def demo(
    http: HttpSettings,
    data: Annotated[Path, typer.Option(metavar="DIR", help="The demo's folder.")] = StoreSettings.data / "demo",
) -> None:
    """Serve the State of the Union addresses, 1790 to today."""
    from topicstream.producers.demo import write_corpus

    _serve(
        [write_corpus(data)],
        StoreSettings(data=data),
        http,
        ConsumeSettings(bucket="1y"),
        ModelSettings(),
        ReadSettings(),
    )


def _serve(
    paths: list[Path],
    store: StoreSettings,
    http: HttpSettings,
    consuming: ConsumeSettings,
    model: ModelSettings,
    reading: ReadSettings,
) -> None:
    reuse_freed_memory()
    from topicstream.service import roles
    from topicstream.service.consumer import Consumer
    from topicstream.service.loading import Files

    def show(learned: "TopicModel", address: str) -> None:
        print_table(
            ("topic", "share", "words"),
            [(t.id, f"{t.share:.1%}", ", ".join(w.word for w in t.words)) for t in learned.topics()],
        )
        print(f"Open {address}", flush=True)

    roles.serve(store, http, Consumer(consuming, reading, model), Files(paths, reading_progress, report_rejected), show)


@commands.command()
@with_options(store=store_settings, consuming=consume_settings, model=model_settings, reading=read_settings)
def consume(store: StoreSettings, consuming: ConsumeSettings, model: ModelSettings, reading: ReadSettings) -> None:
    """Tag, learn from and archive what is on the log."""
    reuse_freed_memory()
    from topicstream.service import roles
    from topicstream.service.consumer import Consumer

    roles.consume(store, Consumer(consuming, reading, model))


@commands.command()
@with_options(store=store_settings, http=http_settings, reading=read_settings)
def api(store: StoreSettings, http: HttpSettings, reading: ReadSettings) -> None:
    """Answer over HTTP, for a stream that `consume` works on."""
    reuse_freed_memory()
    from topicstream.service import roles

    roles.api(store, http, reading)
