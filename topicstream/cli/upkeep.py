"""Commands that look after a stream."""

import json
import sys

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
