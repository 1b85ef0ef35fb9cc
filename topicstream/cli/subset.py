"""The `subset` and `compare` commands."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from topicstream.cli.options import AsJson, Paths, StoredRedis, read_settings, with_options
from topicstream.cli.progress import RejectionReport, print_json, print_table, printable, reading_progress
from topicstream.settings import ReadSettings

if TYPE_CHECKING:
    from topicstream.analysis.subset.comparison import Comparison
    from topicstream.analysis.subset.results import Selection, Training

commands = typer.Typer()

Language = Annotated[str, Option(help="The language's code, for function words.")]


def _panel(title: str) -> Any:
    return lambda metavar, help, *names: Option(*names, metavar=metavar, help=help, rich_help_panel=title)


_keywords, _example, _known = _panel("By keywords"), _panel("By example"), _panel("By topic, entity, date or metadata")


def _choices(
    keywords: Annotated[Path | None, _keywords("FILE", "Words or phrases, one a line, with optional weights.")] = None,
    false_positive: Annotated[list[str] | None, _keywords("ID", "Show the keywords to blame. Repeatable.")] = None,
    false_positives: Annotated[Path | None, _keywords("FILE", "The same, for a list of ids.")] = None,
    examples: Annotated[
        Path | None,
        _example("PATH", "A table of id and label, a folder with a folder for each label, or labelled texts."),
    ] = None,
    label: Annotated[str | None, _example("NAME", "The label to look for.")] = None,
    label_field: Annotated[str | None, _example("NAME", "The column or field of the labels, if not `label`.")] = None,
    method: Annotated[Literal["svm", "bayes"], _example(None, "A linear SVM, or naive Bayes.")] = "svm",
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="The random seed.", rich_help_panel="By example")] = 0,
    save_classifier: Annotated[
        Path | None, _example("FILE", "Keep it, for --classifier or a stream's --filter.")
    ] = None,
    classifier: Annotated[Path | None, _example("FILE", "Use a saved classifier.")] = None,
    topic: Annotated[list[str] | None, _known("ID", "A topic's id or label. Repeatable.")] = None,
    model: Annotated[Path | None, _known("PATH", "The topics' model; by default, the data folder's.")] = None,
    min_weight: Annotated[float | None, _known("SHARE", "The least weight; by default, the heaviest topic.")] = None,
    entity: Annotated[list[str] | None, _known("NAME", "An entity's id or name. Repeatable.")] = None,
    entities: Annotated[Path | None, _known("FILE", "A table of entities to look for in the texts.")] = None,
    since: Annotated[str | None, _known("DATE", "The first date taken.")] = None,
    before: Annotated[str | None, _known("DATE", "The first date left out.")] = None,
    where: Annotated[
        list[str] | None, _known("TEST", "As in source=cars, author~mill or 'score>=10'. Repeatable.")
    ] = None,
) -> dict[str, Any]:
    return locals()


@commands.command()
@with_options(reading=read_settings, choices=_choices)
def subset(
    paths: Paths,
    reading: ReadSettings,
    choices: dict[str, Any],
    out: Annotated[
        Path | None,
        Option(metavar="WORKSET", help="The workset to write, which any command reads. Without it, ids are printed."),
    ] = None,
    table: Annotated[
        Path | None, Option(metavar="CSV", help="Write each text's sum and frequencies, or its score.")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="The least sum of keyword frequencies, or score.", show_default="above 0")
    ] = None,
    language: Language = "en",
    redis: StoredRedis = None,
    as_json: AsJson = False,
) -> None:
    """Choose documents by keywords, example, topic, entity, date or metadata. `compare` compares two subsets."""
    from topicstream.analysis.subset import selection

    options = vars(reading) | choices | {"out": out, "table": table, "threshold": threshold, "language": language}
    with reading_progress(paths) as advance:
        chosen = selection.subset(paths, redis=redis, on_progress=advance, on_rejected=RejectionReport(), **options)
    if as_json:
        report = {name: value for name, value in vars(chosen).items() if name != "members"}
        print_json({"selected": len(chosen), **report, **({"workset": str(out)} if out else {"ids": chosen.ids})})
    else:
        _print_selection(chosen, with_ids=not out)
    for note in chosen.notes:
        print(printable(note), file=sys.stderr)
    written = ", ".join(str(path) for path in (out, table, choices["save_classifier"]) if path)
    counts = f"Documents: {len(chosen):,} selected of {chosen.documents:,} read, {chosen.rejected:,} rejected"
    print(f"{counts}; wrote {written}" if written else counts, file=sys.stderr)


@commands.command()
@with_options(reading=read_settings)
def compare(
    first: Annotated[Path, Argument(help="A workset, or any other input.", show_default=False)],
    second: Annotated[Path, Argument(help="Another.", show_default=False)],
    reading: ReadSettings,
    model: Annotated[Path | None, Option(help="Compare topics too, by a model file or a data folder's model.")] = None,
    limit: Annotated[int, Option(min=1, help="How many words of each side, and topics, to show.")] = 20,
    language: Language = "en",
    redis: StoredRedis = None,
    as_json: AsJson = False,
) -> None:
    """Show what two subsets share, and the words and topics that tell them apart."""
    from topicstream.analysis.subset import comparison

    options: dict[str, Any] = vars(reading) | {"model": model, "limit": limit, "language": language, "redis": redis}
    with reading_progress([first, second]) as advance:
        result = comparison.compare(first, second, on_progress=advance, on_rejected=RejectionReport(), **options)
    if as_json:
        print_json(result)
    else:
        _print_comparison(result)


def _print_selection(chosen: "Selection", *, with_ids: bool) -> None:
    for id in chosen.ids if with_ids else ():
        print(printable(id))
    if chosen.training:
        _print_training(chosen.training)
    if chosen.blame:
        rows = [
            (each.keyword, f"{each.in_false_positives:.5f}", f"{each.in_other_members:.5f}") for each in chosen.blame
        ]
        print_table(("keyword to blame", "in false positives", "in other members"), rows)
    sys.stdout.flush()


def _print_training(training: "Training") -> None:
    right, wrong = training.examples - len(training.misjudged), training.misjudged
    lines = [
        f"Examples: {training.examples:,}, of which {training.positives:,} are {training.label}",
        f"Cross-validated accuracy ({training.method}, {training.folds} folds): {training.accuracy:.1%} "
        f"({right:,} right); precision {training.precision:.1%}, recall {training.recall:.1%}",
        f"Words for: {', '.join(training.words_for)}",
        f"Words against: {', '.join(training.words_against)}",
        *([f"Misjudged: {', '.join(wrong[:10])}{' …' * (len(wrong) > 10)}"] if wrong else []),
    ]
    print(*map(printable, lines), sep="\n")


def _print_comparison(result: "Comparison") -> None:
    sides = {"first": result.first, "second": result.second}
    rows = [
        (
            name,
            f"{side.documents:,}",
            f"{side.words:,}",
            *(time.date() if time else "" for time in (side.earliest, side.latest)),
        )
        for name, side in sides.items()
    ]
    print_table(("", "documents", "words", "earliest", "latest"), rows)
    print(f"\nIn both: {result.shared:,} (Jaccard {result.jaccard:.3f})")
    for name, side in sides.items():
        print()
        words = [
            (
                w.word,
                f"{w.log_likelihood:.1f}",
                f"{w.share:.1%}",
                f"{w.other_share:.1%}",
                f"{w.per_million:.0f}",
                f"{w.other_per_million:.0f}",
            )
            for w in side.typical
        ]
        print_table((f"typical of the {name}", "G²", "documents", "other's", "per million", "other's"), words)
    if result.topics:
        print()
        topics = [(topic.id, f"{topic.first:.1%}", f"{topic.second:.1%}", topic.label) for topic in result.topics]
        print_table(("topic", "first", "second", "label"), topics)
