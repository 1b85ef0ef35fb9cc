"""The `similar` command."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from topicstream.cli.options import AsJson, Paths, StoredRedis, read_settings, with_options
from topicstream.cli.progress import print_json, print_table, reading_progress, report_rejected
from topicstream.errors import InputError
from topicstream.settings import ReadSettings

commands = typer.Typer()


def _measure(*names: str, help: str, **extras: Any) -> Any:
    return Option(*names, help=help, rich_help_panel="Measure", **extras)


def _filter(help: str, **extras: Any) -> Any:
    return Option(help=help, rich_help_panel="Filters", **extras)


@commands.command()
@with_options(reading=read_settings)
def similar(
    paths: Paths,
    reading: ReadSettings,
    document: Annotated[str | None, Option(metavar="ID", help="Find the documents most like this one.")] = None,
    title: Annotated[str | None, Option(help="Or like the one with this title.")] = None,
    text: Annotated[str | None, Option(help="Or like this text.")] = None,
    other: Annotated[str | None, Option(metavar="ID", help="Compare with this one document only.")] = None,
    out: Annotated[
        Path | None, Option(help="A .jsonl, .csv or .parquet file. With no query, it gets every document's matches.")
    ] = None,
    limit: Annotated[int, Option(help="How many matches.")] = 10,
    words: Annotated[int | None, Option(help="How many shared words to show.", show_default="10; 5 for all")] = None,
    by: Annotated[Literal["words", "topics"], _measure(help="What to compare.")] = "words",
    language: Annotated[
        str | None, _measure(help="For stems and function words.", show_default="the model's, or en")
    ] = None,
    stem: Annotated[bool, _measure(help="Match brake with brakes.")] = True,
    weights: Annotated[Literal["standard", "tfidf", "log"], _measure(help="How words are weighed.")] = "standard",
    min_df: Annotated[int, _measure(help="Leave out words that are in fewer documents.")] = 1,
    max_df: Annotated[float, _measure(help="Leave out words in a greater share, or number, of documents.")] = 1.0,
    model: Annotated[
        Path | None, _measure(help="For --by topics.", show_default="a data folder's own, or one learned now")
    ] = None,
    where: Annotated[list[str] | None, _filter("As in author=Diderot. Repeatable.", metavar="NAME=VALUE")] = None,
    since: Annotated[str | None, _filter("Dated at or after this.", metavar="TIME")] = None,
    until: Annotated[str | None, _filter("Dated before this.", metavar="TIME")] = None,
    min_words: Annotated[int | None, _filter("At least this long.")] = None,
    max_words: Annotated[int | None, _filter("At most this long.")] = None,
    redis: StoredRedis = None,
    as_json: AsJson = False,
) -> None:
    """Find the documents most like one document or text, or write every document's nearest."""
    if (document, title, text, out) == (None, None, None, None):
        raise InputError("Give --document, --title or --text; or --out FILE, for the matches of every document.")
    from topicstream.analysis.similar import similar as find

    with reading_progress(paths) as advance:
        matches = find(
            paths,
            document=document,
            title=title,
            text=text,
            other=other,
            by=by,
            limit=limit,
            words=words,
            language=language,
            stem=stem,
            weights=weights,
            min_df=min_df,
            max_df=max_df,
            where=where,
            since=since,
            until=until,
            min_words=min_words,
            max_words=max_words,
            model=model,
            redis=redis,
            out=out,
            on_progress=advance,
            on_rejected=report_rejected,
            **vars(reading),
        )
    if as_json:
        print_json({"out": str(out)} if matches is None else {"similar": matches})
    elif matches:
        _print_matches(matches, in_full=other is not None)
    elif matches is not None:
        print(f"No document that passes the filters shares any {by} with this one.", file=sys.stderr)
    if out:
        print(f"Wrote {out}", file=sys.stderr)


def _print_matches(matches: list[dict[str, Any]], *, in_full: bool) -> None:
    rows = [
        (
            f"{match['score']:.3f}",
            match["id"],
            match["time"].date() if match["time"] else "",
            (match["title"] or "")[:50],
            ", ".join(match["words"][: 10 if in_full else None]),
        )
        for match in matches
    ]
    print_table(("score", "id", "date", "title", "shared words"), rows)
    if in_full:
        match = matches[0]
        parts = [(topic["weight"], topic["label"]) for topic in match.get("topics", [])]
        parts += zip(match.get("weights", []), match["words"], strict=False)
        print()
        print_table(("part", "topic" if "topics" in match else "word"), [(f"{part:.4f}", name) for part, name in parts])
