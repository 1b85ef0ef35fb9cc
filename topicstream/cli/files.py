"""Commands that take files and need no server."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from topicstream.cli.options import AsJson, Paths, model_settings, read_settings, with_options
from topicstream.cli.progress import RejectionReport, print_json, print_table, reading_progress
from topicstream.settings import ModelSettings, ReadSettings

if TYPE_CHECKING:
    from topicstream.files.reading import Reading

commands = typer.Typer()


@commands.command()
@with_options(reading=read_settings)
def inspect(paths: Paths, reading: ReadSettings, as_json: AsJson = False) -> None:
    """Print the documents as they would be read, as JSON Lines."""
    from topicstream.files.reading import Reading
    from topicstream.files.tables import write_json_lines
    from topicstream.readers.records import as_records

    with reading_progress(paths, quiet=sys.stdout.isatty()) as advance:
        source = Reading(paths, reading, advance, RejectionReport(limit=None))
        for documents in source:
            write_json_lines(as_records(documents), sys.stdout.buffer)
    _print_counts(source, as_json)


@commands.command()
@with_options(reading=read_settings, settings=model_settings)
def fit(
    paths: Paths,
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.", show_default=False)],
    reading: ReadSettings,
    settings: ModelSettings,
    as_json: AsJson = False,
) -> None:
    """Learn topics from files, print them and save the model."""
    from topicstream.files.outputs import writing
    from topicstream.jobs.fit import fit_files

    recorded = {"reading": reading, "model": settings}
    with writing(out, "fit", paths, recorded, seed=settings.seed) as draft, reading_progress(paths) as advance:
        fitted = fit_files(paths, reading, settings, advance, RejectionReport())
        fitted.model.save(draft)
    counts = {name: getattr(fitted, name) for name in ("documents", "duplicates", "conflicts", "rejected")}
    topics = fitted.model.topics()
    if as_json:
        print_json({"model": str(out), **counts, "topics": [asdict(topic) for topic in topics]})
    else:
        rows = [(topic.id, f"{topic.share:.1%}", ", ".join(word.word for word in topic.words)) for topic in topics]
        print_table(("topic", "share", "words"), rows)
    if fitted.conflicts:
        print(
            f"Left out {fitted.conflicts:,} records that have another's id but other content. Give edits a newer "
            "`updated`; give different documents different ids, as `inspect --id-prefix` does.",
            file=sys.stderr,
        )
    print(
        f"Documents: {fitted.documents:,} learned, {fitted.duplicates:,} repeated, {fitted.rejected:,} rejected; "
        f"wrote {out}",
        file=sys.stderr,
    )


@commands.command()
@with_options(reading=read_settings)
def tag(
    paths: Paths,
    model: Annotated[Path, Option(help="A model file, as `fit` writes.", show_default=False)],
    reading: ReadSettings,
    out: Annotated[Path | None, Option(help="A .jsonl, .csv or .parquet file, instead of standard output.")] = None,
    explain: Annotated[bool, Option("--explain", help="Add the words behind each tag.")] = False,
    as_json: AsJson = False,
) -> None:
    """Tag each document with its topics, as JSON Lines."""
    from topicstream.files.outputs import writing
    from topicstream.files.reading import Reading
    from topicstream.files.tables import table_suffix
    from topicstream.jobs.tag import write_tags
    from topicstream.model.topic_model import TopicModel
    from topicstream.readers.paths import is_pipe, list_files

    tagger = TopicModel.load(model)
    with reading_progress(paths, quiet=out is None and sys.stdout.isatty()) as advance:
        source = Reading(paths, reading, advance, RejectionReport())
        if out is None:
            live = any(map(is_pipe, list_files(paths)))
            write_tags(tagger, source, ".jsonl", sys.stdout.buffer, explain=explain, live=live)
        else:
            suffix, recorded = table_suffix(out), {"reading": reading, "model": tagger.settings, "explain": explain}
            with (
                writing(out, "tag", [*paths, model], recorded, seed=tagger.settings.seed) as draft,
                draft.open("wb") as file,
            ):
                write_tags(tagger, source, suffix, file, explain=explain)
    _print_counts(source, as_json)


def _print_counts(source: "Reading", as_json: bool) -> None:
    counts = json.dumps({"documents": source.documents, "rejected": source.rejected})
    print(counts if as_json else source, file=sys.stderr)
