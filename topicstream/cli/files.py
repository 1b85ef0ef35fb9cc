"""Commands that take files and need no server."""

import sys

import typer

from topicstream.cli.options import Paths, read_settings, with_options
from topicstream.cli.progress import RejectionReport, reading_progress
from topicstream.settings import ReadSettings

commands = typer.Typer()


@commands.command()
@with_options(reading=read_settings)
def inspect(paths: Paths, reading: ReadSettings) -> None:
    """Print the documents as they would be read, as JSON Lines."""
    from topicstream.jobs.reading import Reading
    from topicstream.jobs.tables import write_json_lines
    from topicstream.readers.records import as_records

    with reading_progress(paths, quiet=sys.stdout.isatty()) as advance:
        source = Reading(paths, reading, advance, RejectionReport(limit=None))
        for documents in source:
            write_json_lines(as_records(documents), sys.stdout.buffer)
    print(source, file=sys.stderr)
