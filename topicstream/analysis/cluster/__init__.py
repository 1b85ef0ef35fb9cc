"""Cluster analysis. The command reads `settings` for its help, so nothing heavy is imported here."""

import os
from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from topicstream.analysis.cluster.settings import AnyPath, ClusterSettings
from topicstream.settings import ReadSettings

if TYPE_CHECKING:
    import pyarrow as pa

    from topicstream.analysis.cluster.result import Clustering


def cluster(
    paths: AnyPath | Iterable[AnyPath],
    *,
    out: AnyPath | None = None,
    on_progress: Callable[[str], None] | None = None,
    on_rejected: Callable[["pa.Table"], None] | None = None,
    **options: Any,
) -> "Clustering":
    """Groups the documents of files, folders or a data folder. The result can be printed, written or had as a table.

    The options are those of `ClusterSettings` and of `read`. `out` is as `Clustering.write`, but is checked before
    the work. `on_progress` gets a line about each step, and `on_rejected` each table of bad records.
    """
    reading = ReadSettings(**{f.name: options.pop(f.name) for f in fields(ReadSettings) if f.name in options})
    settings = ClusterSettings(**options)
    inputs = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))

    from topicstream.analysis.cluster.job import Job

    job = Job(inputs, reading, settings, on_progress or (lambda _: None), on_rejected)
    if out is None:
        return job.run()

    from topicstream.analysis.cluster.saving import saving

    with saving(Path(out), inputs, reading, settings) as save:
        save(result := job.run())
    return result
