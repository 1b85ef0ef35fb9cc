"""The `pages` command."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from topicstream.cli.options import AsJson, Paths, read_settings, with_options
from topicstream.cli.progress import RejectionReport, print_table, printable
from topicstream.settings import ReadSettings

if TYPE_CHECKING:
    from topicstream.analysis.pages import PageReport
    from topicstream.analysis.pages_margins import Branch

commands = typer.Typer()

_TELLING = 15


@commands.command()
@with_options(reading=read_settings)
def pages(
    paths: Paths,
    reading: ReadSettings,
    clusters: Annotated[int, Option(min=1, max=200, help="How many groups of pages to find.")] = 8,
    language: Annotated[str | None, Option(help="Only volumes in these languages, as in en or en,fr.")] = None,
    out: Annotated[Path | None, Option(help="A .jsonl, .csv or .parquet file with a row for each page.")] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="The random seed.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Name the pages of volumes, and cluster them by the characters that begin and end their lines."""
    from topicstream.analysis.pages import pages as analyse

    report = analyse(
        paths, clusters=clusters, language=language, out=out, seed=seed, on_rejected=RejectionReport(), **vars(reading)
    )
    if as_json:
        found = {name: getattr(report, name) for name in ("volumes", "types", "clusters", "position", "dendrogram")}
        print(json.dumps({"pages": len(report.pages), **found}, default=asdict))  # a tree may be too deep for orjson
    else:
        _print(report)


def _print(report: "PageReport") -> None:
    types = ", ".join(f"{count:,} {name}" for name, count in report.types.items())
    print(f"Volumes: {report.volumes:,}. Pages: {types}.\n")
    if not report.clusters:
        print("No page has counts of its margins. A .basic.json.bz2 file needs its .advanced.json.bz2 file beside it.")
        return
    rows = [
        (
            *(found.cluster, found.pages, round(found.lines)),
            ", ".join(f"{count / found.pages:.0%} {name}" for name, count in list(found.types.items())[:2]),
            *map(" ".join, (found.starts, found.ends)),
            ", ".join("{volume} p. {page}".format(**page) for page in found.typical[:2]),
        )
        for found in report.clusters
    ]
    print_table(("cluster", "pages", "lines", "types", "lines start", "lines end", "typical pages"), rows)
    print("\nThe characters that best tell the position in a book:")
    telling = [(each.edge, each.character, f"{each.explained:.1%}", each.peak) for each in report.position[:_TELLING]]
    print_table(("edge", "character", "variance explained", "commonest in tenth"), telling)
    if report.dendrogram:
        print("\nThe characters that share pages, with the distance at which they join:")
        print(*_drawn(report.dendrogram), sep="\n")


def _drawn(branch: "Branch", lead: str = "", below: str = "") -> Iterator[str]:
    """The smaller branch is indented and the larger goes on below it, which keeps a lopsided tree narrow."""
    while branch.branches:
        smaller, larger = sorted(branch.branches, key=_size)
        yield from _drawn(smaller, f"{lead}+-{branch.distance:.2f}-", f"{below}|      ")
        branch, lead = larger, below
    yield f"{lead}{'`------' if lead == below else ''} {branch.edge} {printable(branch.character or '')}"


def _size(branch: "Branch") -> int:
    return sum(map(_size, branch.branches)) or 1
