"""Commands that take files and need no server."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from topicstream.cli.options import AsJson, Paths, model_settings, read_settings, with_options
from topicstream.cli.progress import RejectionReport, print_json, print_table, reading_progress
from topicstream.errors import InputError
from topicstream.memory import reuse_freed_memory
from topicstream.settings import ModelSettings, ReadSettings

if TYPE_CHECKING:
    from topicstream.files.reading import Reading
    from topicstream.jobs.fit import Fitted
    from topicstream.jobs.spark.ledger import Ledger

commands = typer.Typer()

# Not `Path`, which would drop a slash from hdfs://host.
Places = Annotated[list[str], Argument(metavar="PATHS...", help="Files or folders; - is standard input.")]
Master = Annotated[
    str | None,
    Option("--spark", metavar="MASTER", help="Run on this Spark cluster, such as yarn or spark://HOST:7077."),
]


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
    paths: Places,
    out: Annotated[str, Option(metavar="MODEL", help="The model file to write.", show_default=False)],
    reading: ReadSettings,
    settings: ModelSettings,
    master: Master = None,
    as_json: AsJson = False,
) -> None:
    """Learn topics from files, print them and save the model."""
    if "://" in out:
        raise InputError(f"--out {out} is a URL, but the model is saved on this machine; give a path here")
    if master:
        fitted = _fit_on_spark(master, paths, Path(out), reading, settings)
    else:
        fitted = _fit_here(_local(paths), Path(out), reading, settings)
    counts = {name: getattr(fitted, name) for name in ("documents", "duplicates", "conflicts", "rejected")}
    topics = fitted.model.topics()
    if as_json:
        print_json({"model": out, **counts, "topics": [asdict(topic) for topic in topics]})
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


def _fit_here(paths: list[Path], out: Path, reading: ReadSettings, settings: ModelSettings) -> "Fitted":
    reuse_freed_memory()
    from topicstream.files.outputs import writing
    from topicstream.jobs.fit import fit_files

    recorded = {"reading": reading, "model": settings}
    with writing(out, "fit", paths, recorded, seed=settings.seed) as draft, reading_progress(paths) as advance:
        fitted = fit_files(paths, reading, settings, advance, RejectionReport())
        fitted.model.save(draft)
    return fitted


def _fit_on_spark(master: str, paths: list[str], out: Path, reading: ReadSettings, settings: ModelSettings) -> "Fitted":
    from topicstream.jobs.spark.fit import fit_on_spark
    from topicstream.jobs.spark.session import spark_session
    from topicstream.jobs.spark.source import Source

    with spark_session(master) as spark:
        return fit_on_spark(Source(spark, paths, reading), settings, out, RejectionReport())


@commands.command()
@with_options(reading=read_settings)
def tag(
    paths: Places,
    model: Annotated[Path, Option(help="A model file, as `fit` writes, or a data folder.", show_default=False)],
    reading: ReadSettings,
    out: Annotated[
        str | None,
        Option(metavar="PATH", help="A .jsonl, .csv or .parquet file, instead of standard output; on Spark, a folder."),
    ] = None,
    explain: Annotated[bool, Option("--explain", help="Add the words behind each tag.")] = False,
    master: Master = None,
    as_json: AsJson = False,
) -> None:
    """Tag each document with its topics, as JSON Lines."""
    if master:
        _print_counts(_tag_on_spark(master, paths, model, reading, out, explain), as_json)
    else:
        _print_counts(_tag_here(_local(paths), model, reading, _local([out])[0] if out else None, explain), as_json)


def _tag_here(paths: list[Path], model: Path, reading: ReadSettings, out: Path | None, explain: bool) -> "Reading":
    reuse_freed_memory()
    from topicstream.files.outputs import writing
    from topicstream.files.stored import load_model
    from topicstream.files.tables import table_suffix
    from topicstream.jobs.json_lines import ParallelReading
    from topicstream.jobs.tag import write_tags
    from topicstream.readers.paths import is_pipe, list_files

    tagger = load_model(model)
    with reading_progress(paths, quiet=out is None and sys.stdout.isatty()) as advance:
        source = ParallelReading(paths, reading, advance, RejectionReport())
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
    return source


def _tag_on_spark(
    master: str, paths: list[str], model: Path, reading: ReadSettings, out: str | None, explain: bool
) -> "Ledger":
    from topicstream.jobs.spark.session import spark_session
    from topicstream.jobs.spark.source import Source
    from topicstream.jobs.spark.tag import tag_on_spark

    if out is None:
        raise InputError("with --spark the executors write the tags; name a new folder, as in --out tags.parquet")
    with spark_session(master) as spark:
        return tag_on_spark(Source(spark, paths, reading), model, out, explain=explain, on_rejected=RejectionReport())


def _local(paths: list[str]) -> list[Path]:
    for path in paths:
        if "://" in path:
            raise InputError(f"{path} is a URL, which only a cluster can reach; add --spark, or give a path here")
    return list(map(Path, paths))


def _print_counts(source: "Reading | Ledger", as_json: bool) -> None:
    counts = json.dumps({"documents": source.documents, "rejected": source.rejected})
    print(counts if as_json else source, file=sys.stderr)
