"""The documents of a run of the stream, in a folder that never changes. Its files are mapped, not read."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from topicstream.analysis.similar.filters import passing
from topicstream.analysis.similar.live.postings import Postings, write_postings
from topicstream.analysis.similar.profiles import cells_of
from topicstream.analysis.similar.question import Filters, Weighting
from topicstream.analysis.similar.vectors import Frequencies, WordVectors, discounts, row_norms
from topicstream.store.archive import sync


def write_shard(folder: Path, profiles: pa.Table, frequencies: Frequencies) -> Iterator[None]:
    """Yields now and then, as `write_postings` does."""
    folder.mkdir()
    vectors = WordVectors.of(profiles, Weighting(), frequencies)
    documents = np.bincount(vectors.matrix.indices, minlength=len(vectors.terms)).astype(np.int32)
    _write(folder / "terms.arrow", pa.table({"term": vectors.terms, "documents": documents}))
    norms = row_norms(_mixes(profiles))
    _write(folder / "profiles.arrow", profiles.append_column("mix_norm", [np.where(norms > 0, norms, 1)]))
    yield from write_postings(folder / "postings", profiles, vectors)
    sync(folder)


class Shard:
    def __init__(self, folder: Path) -> None:
        self.terms = _mapped(folder / "terms.arrow")  # each `term`, and the number of `documents` that have it
        self._stored = _mapped(folder / "profiles.arrow")
        self.profiles = self._stored.drop_columns("mix_norm")
        self.postings = Postings(folder / "postings")

    def best_mixes(
        self, mix: np.ndarray, query_stems: int, filters: Filters, most: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows and their scores, by a plain scan: a document has only a few topics. `mix` is indexed by topic id."""
        mixes = _mixes(self.profiles)
        scores = mixes @ np.pad(mix, (0, mixes.shape[1]))[: mixes.shape[1]] / self._stored["mix_norm"].to_numpy()
        scores *= discounts(self.profiles, query_stems) * passing(self.profiles, filters)
        rows = np.flatnonzero(scores > 0)
        rows = rows[highest(scores[rows], most)]
        return rows, scores[rows]


def highest(scores: np.ndarray, most: int) -> np.ndarray:
    """Their places, in no order."""
    return np.argpartition(-scores, most)[:most] if len(scores) > most else np.arange(len(scores))


def _mixes(profiles: pa.Table) -> sp.csr_matrix:
    offsets, tags = cells_of(profiles["topics"])
    ids, weights = (column.to_numpy() for column in tags.flatten())
    return sp.csr_matrix((weights, ids, offsets), (len(profiles), ids.max(initial=0) + 1))


def _write(path: Path, table: pa.Table) -> None:
    with path.open("wb") as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table.combine_chunks())
    sync(path)


def _mapped(path: Path) -> pa.Table:
    with pa.memory_map(str(path)) as file:
        return pa.ipc.open_file(file).read_all()
