"""The `topicstream` command. Each command imports what it needs when it runs, to keep `--help` quick."""

import logging
import sys
from typing import Any

import typer

from topicstream.cli import cluster, files, logs, models, pages, produce, service, similar, subset, upkeep
from topicstream.errors import TopicstreamError


def build() -> Any:
    """The command, with a TOPICSTREAM_* variable for every option."""
    app = typer.Typer(help="A topic model that never stops learning.", no_args_is_help=True, add_completion=False)
    app.callback()(lambda: None)
    for group in (service, produce, files, models, upkeep, similar, cluster, subset, pages):
        app.add_typer(group.commands)
    root: Any = typer.main.get_command(app)
    for command in root.commands.values():
        for parameter in command.params:
            if parameter.param_type_name == "option":
                parameter.envvar = "TOPICSTREAM_" + parameter.opts[0].removeprefix("--").replace("-", "_").upper()
                parameter.show_envvar = False
    return root


def main() -> None:
    logs.write_text()
    try:
        build()(prog_name="topicstream")
    except (TopicstreamError, OSError) as error:
        logging.getLogger("topicstream").error("topicstream: %s", error)
        sys.exit(1)
