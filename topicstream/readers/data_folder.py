"""The documents that a stream has archived, whether or not its service is running."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.document import DOCUMENTS, Batch, has_passages, volume_ids
from topicstream.errors import FormatError, InputError
from topicstream.settings import LISTING


def archives_in(path: Path) -> list[Path]:
    """The streams' archives in a data folder, or the one that `path` is."""
    markers = [path / "stream.json"] if (path / "stream.json").exists() else path.glob("archive/*/stream.json")
    return sorted(marker.parent for marker in markers if (marker.parent / LISTING).exists())


def archive_of(path: Path) -> Path | None:
    archives = archives_in(path) if path.is_dir() else []
    if len(archives) > 1:
        raise InputError(f"{path} holds {len(archives)} streams; name the one to read, as in {archives[0]}")
    return archives[0] if archives else None


def read_archive(folder: Path, *, linked: bool = False) -> Iterator[Batch]:
    """In the order of arrival. A volume comes once all its passages have.

    With `linked`, `entities` holds those that the stream found, in place of those that were sent.
    """
    unfinished: dict[str, list[pa.Table]] = defaultdict(list)
    for rows in _live_rows(folder, linked):
        documents = _as_documents(rows, str(folder))
        if not has_passages(documents):
            yield Batch(documents)
            continue
        yield Batch(documents.filter(documents["passage"].is_null()))
        passages = documents.filter(documents["passage"].is_valid())
        owners = volume_ids(passages)
        for volume in owners.unique():
            parts = unfinished[volume.as_py()]
            parts.append(passages.filter(pc.equal(owners, volume)))
            if sum(map(len, parts)) >= parts[0]["passages"][0].as_py():
                yield Batch(pa.concat_tables(unfinished.pop(volume.as_py())).sort_by("passage"))


def _live_rows(folder: Path, linked: bool) -> Iterator[pa.Table]:
    """If a running service replaces a file meanwhile, it goes on from the same row in the new one."""
    import pyarrow.parquet as pq

    done, listing = -1, (folder / LISTING).read_bytes()
    while True:
        try:
            for segment in orjson.loads(listing)["segments"]:
                if segment["last_position"] <= done:
                    continue
                path = folder / "documents" / f"{segment['name']}.parquet"
                with pq.ParquetFile(path, read_dictionary=["words.list.element"]) as file:
                    for group in range(file.num_row_groups):
                        rows = file.read_row_group(group)
                        if linked:
                            with pq.ParquetFile(folder / "tags" / f"{segment['tags']}.parquet") as tags:
                                mentions = tags.read_row_group(group, ["mentions"])["mentions"]
                            rows = rows.drop_columns("entities").append_column("entities", mentions)
                        positions = rows["position"].to_numpy()
                        yield rows.filter((positions > done) & ~np.isin(positions, segment["superseded"]))
                        done = max(done, positions[-1])
            return
        except FileNotFoundError as error:
            if listing == (listing := (folder / LISTING).read_bytes()):
                raise FormatError(f"Part of the archive in {folder} is missing: {error}") from None


def _as_documents(rows: pa.Table, origin: str) -> pa.Table:
    textless, texts = rows["text"].is_null().combine_chunks(), rows["text"].combine_chunks()
    if textless.true_count:
        texts = pc.replace_with_mask(texts, textless, _spelled_out(rows.filter(textless)))
    made = {"text": texts, "counts_only": textless, "origin": pa.repeat(origin, len(rows)), "line": rows["position"]}
    return pa.table([made[name] if name in made else rows[name] for name in DOCUMENTS.names], schema=DOCUMENTS)


def _spelled_out(rows: pa.Table) -> pa.Array:
    """Each word as often as it was counted. Phrases are left out, since their words are counted too."""
    words, counts = rows["words"].combine_chunks(), rows["counts"].combine_chunks()
    cells = words.flatten()
    single = ~pc.match_substring(cells.dictionary, " ").to_numpy(zero_copy_only=False)
    repeats = counts.flatten().to_numpy() * single[cells.indices.to_numpy()]
    offsets = np.r_[0, np.cumsum(repeats)][np.r_[0, np.cumsum(words.value_lengths().to_numpy())]]
    tokens = cells.dictionary.take(np.repeat(cells.indices.to_numpy(), repeats))
    return pc.binary_join(pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), tokens), " ")
