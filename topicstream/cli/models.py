"""Commands that judge a model or hand it to other tools."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from topicstream.cli.options import AsJson, Paths, StoredRedis, model_settings, read_settings, with_options
from topicstream.cli.progress import RejectionReport, print_json, print_table, reading_progress
from topicstream.errors import InputError
from topicstream.settings import ModelSettings, ReadSettings

if TYPE_CHECKING:
    from topicstream.jobs.evaluate import Evaluation, Sweep

commands = typer.Typer()

DEFAULT_SWEEP = "5,10,20,35,50,75,100,150"


@commands.command()
@with_options(reading=read_settings, settings=model_settings)
def evaluate(
    paths: Paths,
    reading: ReadSettings,
    settings: ModelSettings,
    model: Annotated[
        Path | None, Option(help="A model file or a data folder, to score on files that it has not learned from.")
    ] = None,
    sweep: Annotated[
        str | None,
        Option(metavar="K,K,…", help="Without --model: the numbers of topics to try.", show_default=DEFAULT_SWEEP),
    ] = None,
    redis: StoredRedis = None,
    as_json: AsJson = False,
) -> None:
    """Score a model and flag its junk topics or, with no model, recommend a number of topics."""
    from topicstream.files.outputs import was_made_from
    from topicstream.files.reading import Reading
    from topicstream.files.stored import load_model
    from topicstream.jobs import evaluate as jobs

    if model and sweep:
        raise InputError("--model scores a saved model and --sweep fits new ones; give one of them")
    result: Evaluation | Sweep
    with reading_progress(paths) as advance:
        source = Reading(paths, reading, advance, RejectionReport())
        if model:
            result = jobs.evaluate(load_model(model, redis), source)
        else:
            result = jobs.sweep(source, settings, _sizes(sweep or DEFAULT_SWEEP))
    if as_json:
        print_json(result)
    elif isinstance(result, jobs.Sweep):
        _print_sweep(result)
    else:
        _print_evaluation(result)
    if model and was_made_from(model, paths):
        print("The model has learned from this input, so its perplexity here is not held-out.", file=sys.stderr)
    print(source, file=sys.stderr)


@commands.command()
@with_options(reading=read_settings)
def export(
    model: Annotated[Path, Option(help="A model file, as `fit` writes, or a data folder.", show_default=False)],
    form: Annotated[
        Literal["gensim", "pyldavis", "mallet", "csv", "parquet"], Option("--format", help="What to write.")
    ],
    out: Annotated[Path, Option(metavar="FOLDER", help="Where the files go.", show_default=False)],
    reading: ReadSettings,
    paths: Annotated[
        list[Path] | None, Argument(help="Documents whose tags to export too.", show_default=False)
    ] = None,
    redis: StoredRedis = None,
    as_json: AsJson = False,
) -> None:
    """Write a model for gensim, pyLDAvis or MALLET's users, or as CSV or Parquet tables."""
    from topicstream.files.outputs import manifest_path, writing
    from topicstream.files.reading import Reading
    from topicstream.files.stored import load_model
    from topicstream.jobs import export as jobs

    loaded, paths = load_model(model, redis), paths or []
    recorded = {"reading": reading, "model": loaded.settings, "format": form, "topic_ids": loaded.topic_ids_.tolist()}
    with (
        writing(out / form, "export", [*paths, model], recorded, seed=loaded.settings.seed) as draft,
        reading_progress(paths) as advance,
    ):
        source = Reading(paths, reading, advance, RejectionReport())
        jobs.export(loaded, source if paths else None, form, draft.parent)
        written = [str(out / file.name) for file in sorted(draft.parent.iterdir())]
    if as_json:
        print_json({"files": written, "manifest": str(manifest_path(out / form))})
    else:
        print(*written, sep="\n")
    if paths:
        print(source, file=sys.stderr)


@commands.command("import-mallet")
@with_options(reading=read_settings)
def import_mallet(
    state: Annotated[Path, Argument(help="What MALLET's --output-state wrote.", show_default=False)],
    out: Annotated[Path, Option(metavar="FOLDER", help="Where the model and the documents go.", show_default=False)],
    reading: ReadSettings,
    doc_topics: Annotated[
        Path | None, Option(help="What MALLET's --output-doc-topics wrote, for the documents' names.")
    ] = None,
    metadata: Annotated[Path | None, Option(help="A table of the documents' titles, dates and other fields.")] = None,
    as_json: AsJson = False,
) -> None:
    """Turn MALLET's state file into a model and its documents, for `serve` to open."""
    from topicstream.jobs.mallet import importing

    with reading_progress([state]) as advance:
        made = importing.import_mallet(
            state, out=out, doc_topics=doc_topics, metadata=metadata, on_progress=advance, **vars(reading)
        )
    if as_json:
        print_json(made)
        return
    described = f", {made.described:,} of them with metadata" if metadata else ""
    print(f"{made.topics:,} topics, {made.words:,} words and {made.documents:,} documents{described}.")
    print(f"{made.coverage:.1%} of MALLET's tokens count in tagging. To open it in the page:\n")
    options = ["--model", made.model, "--data", str(out / "data"), "--frozen", "--read-only"]
    print("   ", shlex.join(["topicstream", "serve", made.documents_file, *options]))


def _sizes(listed: str) -> list[int]:
    sizes = [int(size) if size.strip().isdecimal() and len(size) < 9 else 0 for size in listed.split(",")]
    if not all(2 <= size <= 10_000 for size in sizes):
        raise InputError(f"--sweep {listed} is not a list of numbers from 2 to 10000, as in --sweep 20,50,100")
    return sizes


def _print_evaluation(result: "Evaluation") -> None:
    rows = [
        (topic.id, f"{topic.share:.1%}", _figure(topic.npmi), ",".join(topic.flags), ", ".join(topic.words))
        for topic in result.topics
    ]
    print_table(("topic", "share", "NPMI", "flags", "words"), rows)
    print(
        f"\nperplexity {result.perplexity:.1f} (one topic: {result.baseline:.1f}), NPMI {_figure(result.npmi)}, "
        f"diversity {result.diversity:.2f}, coverage {result.coverage:.0%}, on {result.documents:,} documents"
    )


def _print_sweep(result: "Sweep") -> None:
    rows = [
        (one.topics, one.live_topics, f"{one.perplexity:.1f}", _figure(one.npmi), f"{one.diversity:.2f}", one.flagged)
        for one in result.trials
    ]
    print_table(("topics", "live", "perplexity", "NPMI", "diversity", "flagged"), rows)
    print(f"\nOn the {result.held_out:,} documents held out, a single topic has perplexity {result.baseline:.1f}.")
    print(f"Recommended: --topics {result.recommended}, {result.rule}.")
    if result.recommended == result.trials[-1].topics:
        print("That is the most that was tried, so more may fit better still: extend --sweep.")


def _figure(npmi: float | None) -> str:
    return "-" if npmi is None else f"{npmi:.3f}"
