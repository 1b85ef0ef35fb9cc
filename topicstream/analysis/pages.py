"""What the characters at the margins say about the pages of some volumes."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import scipy.sparse as sp

from topicstream.analysis.data_folders import archives_behind
from topicstream.analysis.pages_margins import Branch, Margins, PageCluster, TellingCharacter
from topicstream.errors import InputError
from topicstream.files.outputs import writing
from topicstream.files.tables import table_suffix, write_tables
from topicstream.readers.paths import read_volumes
from topicstream.readers.volumes.page_types import page_types
from topicstream.readers.volumes.tallies import stacked
from topicstream.readers.volumes.volume import Volume
from topicstream.settings import ReadSettings

_UNDATED = datetime.min.replace(tzinfo=UTC)
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class PageReport:
    volumes: int
    types: dict[str, int]  # how many pages are of each
    clusters: list[PageCluster]  # largest first
    position: list[TellingCharacter]  # most telling first
    dendrogram: Branch | None
    pages: pa.Table  # volume, page, type, cluster, position, lines and tokens
    margins: Margins

    def tables(self) -> Iterator[pa.Table]:
        """`pages`, with each one's line_starts and line_ends as a JSON object."""
        for start in range(0, len(self.pages), _ROWS_AT_ONCE):
            rows = self.pages.slice(start, _ROWS_AT_ONCE)
            for edge in ("start", "end"):
                counts = self.margins.spelled(slice(start, start + len(rows)), edge)
                rows = rows.append_column(f"line_{edge}s", pa.array([orjson.dumps(each).decode() for each in counts]))
            yield rows


@dataclass(frozen=True)
class _Surveyed:
    """The little that is kept of a volume."""

    updated: datetime
    rows: pa.Table
    characters: list[tuple[str, str]]
    counts: sp.csr_matrix


def pages(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    clusters: int = 8,
    language: str | None = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    on_rejected: Callable[[pa.Table], None] | None = None,
    **reading: Any,
) -> PageReport:
    """Names and clusters the pages of the volumes in `paths`, and writes a row for each page to `out`.

    `language`, such as "en" or "en,fr", keeps only those volumes: clusters of mixed ones mostly tell the language.
    It also takes the options of `read`.
    """
    files = list(map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths))
    settings = ReadSettings(**reading)
    if out is not None:
        suffix, recorded = table_suffix(Path(out)), {"reading": settings, "clusters": clusters, "language": language}
        with writing(Path(out), "pages", files, recorded, seed=seed) as draft, draft.open("wb") as file:
            report = pages(files, clusters=clusters, language=language, seed=seed, on_rejected=on_rejected, **reading)
            write_tables(report.tables(), suffix, file)
        return report
    if clusters < 1:
        raise InputError(f"--clusters {clusters} is less than 1")
    volumes = _survey(files, settings, language, on_rejected)
    table = pa.concat_tables(volume.rows for volume in volumes).combine_chunks()
    margins = Margins.join([(volume.characters, volume.counts) for volume in volumes])
    labels, found = margins.cluster(table, clusters, seed)
    types = Counter(table["type"].to_pylist())
    return PageReport(
        len(volumes),
        {name: types[name] for name in ReadSettings.PAGE_TYPES},
        found,
        margins.telling(table["position"].to_numpy()),
        margins.dendrogram(),
        table.add_column(3, "cluster", pa.array(labels, mask=labels < 0)),
        margins,
    )


def _survey(
    files: list[Path], reading: ReadSettings, language: str | None, on_rejected: Callable[[pa.Table], None] | None
) -> list[_Surveyed]:
    """The newest copy of each volume, in the order of their ids."""
    languages = {code.strip().lower() for code in language.split(",")} if language else None
    newest: dict[str, _Surveyed] = {}
    for item in read_volumes(files, replace(reading, page_types=())):  # a page's type depends on its place among all
        if not isinstance(item, Volume):
            if on_rejected and len(item.rejected):
                on_rejected(item.rejected)
        elif languages is None or item.language in languages:
            surveyed = _surveyed(item, reading.page_types or ReadSettings.PAGE_TYPES)
            if len(surveyed.rows):
                newest[item.id] = max(newest.get(item.id, surveyed), surveyed, key=lambda each: each.updated)
    if not newest:
        wanted = " in that language" * bool(language) + " with such pages" * bool(reading.page_types)
        advice = "give Extracted Features, scanned volumes or books"
        if archives_behind(files):
            advice = "a data folder keeps no pages, so give the volumes' own files"
        raise InputError(f"no volume{wanted} could be read; {advice}")
    return [newest[name] for name in sorted(newest)]


def _surveyed(volume: Volume, wanted: tuple[str, ...]) -> _Surveyed:
    types, each = page_types(volume), volume.pages
    columns: dict[str, Any] = {
        "volume": pa.repeat(volume.id, len(each)),
        "page": [page.number for page in each],
        "type": types,
        "position": ((np.arange(len(each)) + 0.5) / max(len(each), 1)).round(4),
        "lines": [page.lines for page in each],
        "tokens": [page.tokens for page in each],
    }
    kept = np.array([name in wanted for name in types], np.bool_)
    characters, parts = [], []
    for edge, bags in (("start", [page.line_starts for page in each]), ("end", [page.line_ends for page in each])):
        keys, counts = stacked(bags)
        used = np.unique(counts.indices)
        characters += [(edge, key) for key in keys.take(used).to_pylist()]
        parts.append(counts[kept][:, used])
    return _Surveyed(volume.updated or _UNDATED, pa.table(columns).filter(kept), characters, sp.hstack(parts, "csr"))
