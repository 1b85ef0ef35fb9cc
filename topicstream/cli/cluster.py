"""The `cluster` command."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from topicstream.analysis import cluster as analysis
from topicstream.analysis.cluster.settings import (
    METRICS,
    TOP_CHARACTERS,
    TOP_FOR_DELTA,
    TOP_TERMS,
    Features,
    Linkage,
    Method,
    Weights,
)
from topicstream.cli.options import AsJson, Paths, StoredRedis, read_settings, with_options
from topicstream.cli.progress import RejectionReport, print_json
from topicstream.settings import ReadSettings

commands = typer.Typer()


def _panel(title: str) -> Callable[..., Any]:
    def option(help: str, default: str | bool = False, *names: str, **extras: Any) -> Any:
        return Option(*names, help=help, show_default=default, rich_help_panel=title, **extras)

    return option


_method, _features, _texts = _panel("Method"), _panel("Features"), _panel("Texts")
_TOPS = f"{TOP_TERMS} words, {TOP_CHARACTERS} characters, {TOP_FOR_DELTA} for Delta"


def cluster_options(
    method: Annotated[Method, _method("How to group the texts.", True)] = "hierarchical",
    clusters: Annotated[int | None, _method("How many clusters.", "chosen from the texts")] = None,
    linkage: Annotated[Linkage | None, _method("How a tree's branches join.", "ward")] = None,
    metric: Annotated[str | None, _method(f"One of {', '.join(METRICS)}.", "cosine")] = None,
    power: Annotated[float | None, _method("The power of the minkowski metric.", "2")] = None,
    radius: Annotated[float | None, _method("DBSCAN's eps: how near a neighbour is.", "chosen from the texts")] = None,
    neighbours: Annotated[int | None, _method("DBSCAN's min_samples: the texts that make a core.", "5")] = None,
    bootstrap: Annotated[int | None, _method("Rounds for the consensus tree.", "100, for up to 200 texts")] = None,
    seed: Annotated[int, _method("The random seed.", True)] = 0,
    features: Annotated[Features | None, _features("What to compare the texts by.", "words")] = None,
    ngram: Annotated[
        str | None, _features("Runs of N, or a range as in 1-2.", "1 word, 3 characters", metavar="N")
    ] = None,
    weights: Annotated[Weights | None, _features("What a term weighs.", "tfidf; for Delta, proportional")] = None,
    top: Annotated[int | None, _features("The most frequent terms; 0 is all.", _TOPS)] = None,
    min_texts: Annotated[int | None, _features("Leave out terms that fewer texts have.", "2; with --top, 1")] = None,
    function_words: Annotated[
        bool | None, _features("Count the, of and the like.", "for Delta", "--function-words/--no-function-words")
    ] = None,
    language: Annotated[str | None, _features("The language's code, for function words.", "the texts' own")] = None,
    stop: Annotated[Path | None, _features("A file of words to leave out.")] = None,
    keep: Annotated[Path | None, _features("A file of the only words to count.")] = None,
    lemmas: Annotated[Path | None, _features("A file of lines such as `am, is, are: be`.")] = None,
    model: Annotated[Path | None, _features("Compare topic mixes, by this model file or data folder.")] = None,
    metadata: Annotated[list[str] | None, _features("Compare by this field. Repeatable.", metavar="FIELD")] = None,
    segment_size: Annotated[int | None, _texts("Cut each text into segments of this many words.")] = None,
    segment_count: Annotated[int | None, _texts("Cut each text into this many segments.")] = None,
    milestone: Annotated[str | None, _texts("Cut each text wherever it has this text, or this /pattern/.")] = None,
    min_words: Annotated[int, _texts("Leave out shorter texts and segments.", True)] = 1,
    label: Annotated[str | None, _texts("Show this field with each text, as in author.", metavar="FIELD")] = None,
    redis: StoredRedis = None,
) -> dict[str, Any]:
    return dict(locals())


@commands.command()
@with_options(options=cluster_options, reading=read_settings)
def cluster(
    paths: Paths,
    options: dict[str, Any],
    reading: ReadSettings,
    out: Annotated[
        Path | None,
        Option(help="A folder for the report, matrices and trees; or one .html, .csv, .jsonl or .parquet file."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Group texts by their words, style or topics, and say what sets each group apart."""
    with _status() as show:
        result = analysis.cluster(
            paths, out=out, on_progress=show, on_rejected=RejectionReport(), **options, **vars(reading)
        )
    if as_json:
        print_json(result.summary() | {"members": result.table().to_pylist()})
    else:
        print(result)
    if out:
        print(f"Wrote {out}", file=sys.stderr)


@contextmanager
def _status() -> Iterator[Callable[[str], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console

    with Console(stderr=True).status("Reading") as status:
        yield status.update
