"""Commands that look after a stream."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from topicstream.cli.options import AsJson, with_options
from topicstream.cli.service_options import store_settings
from topicstream.settings import StoreSettings

commands = typer.Typer()


@commands.command()
@with_options(store=store_settings)
def retag(store: StoreSettings, as_json: AsJson = False) -> None:
    """Rebuild all tags and trends with today's model. The service may go on running."""
    from rich.console import Console
    from rich.progress import Progress

    from topicstream.service import upkeep

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Retagging", total=None)
        head = upkeep.retag(store, lambda done, total: bar.update(task, completed=done, total=total))
    result = {"documents": head.documents, "model_version": head.retag_version}
    print(
        json.dumps(result)
        if as_json
        else "{documents:,} documents have tags of model {model_version} or later".format(**result)
    )


@commands.command()
@with_options(store=store_settings)
def backup(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The zip file to write.")],
    store: StoreSettings,
    as_json: AsJson = False,
) -> None:
    """Save a whole stream in one file. The service may go on running."""
    from topicstream.service import upkeep

    documents = upkeep.backup(store, out)
    print(json.dumps({"documents": documents}) if as_json else f"{documents:,} documents are saved in {out}")


@commands.command()
@with_options(store=store_settings)
def restore(
    file: Annotated[Path, typer.Argument(help="What `backup` wrote.")], store: StoreSettings, as_json: AsJson = False
) -> None:
    """Make a new stream from a backup."""
    from topicstream.store.backup import restore_backup

    documents = restore_backup(file, store).documents
    print(json.dumps({"documents": documents}) if as_json else f"{documents:,} documents are restored in {store.data}")
