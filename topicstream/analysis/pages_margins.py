"""Pages as counts of the characters that begin and end their lines: clusters, telling characters and a dendrogram."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from numpy.typing import NDArray

RARE = 0.001  # of all lines
MOST_CHARACTERS = 300
SAMPLE_PAGES = 100_000  # from which centres and correlations are learned
BOOK_PARTS = 10
TYPICAL_CHARACTERS, TYPICAL_PAGES = 8, 5


@dataclass(frozen=True)
class PageCluster:
    cluster: int
    pages: int
    lines: float  # on an average page
    types: dict[str, int]
    starts: list[str]  # the commonest characters
    ends: list[str]
    typical: list[dict[str, Any]]  # the volume and page of those nearest the centre


@dataclass(frozen=True)
class TellingCharacter:
    edge: str  # "start" or "end"
    character: str
    explained: float  # the share of its variance that the tenth of the book explains
    peak: int  # the tenth in which it is commonest, from 1


@dataclass(frozen=True)
class Branch:
    """A character, or two branches that join at a distance of 1 less their mean correlation."""

    distance: float = 0.0
    branches: tuple["Branch", ...] = ()
    edge: str | None = None
    character: str | None = None


@dataclass(frozen=True)
class Margins:
    characters: list[tuple[str, str]]  # edge and character, in order
    counts: sp.csr_matrix  # [pages, characters]

    @classmethod
    def join(cls, parts: Sequence[tuple[list[tuple[str, str]], sp.csr_matrix]]) -> "Margins":
        characters = sorted({character for names, _ in parts for character in names})
        column = {character: number for number, character in enumerate(characters)}
        widened = []
        for names, counts in parts:
            columns = np.array([column[name] for name in names], np.int32)[counts.indices]
            widened.append(sp.csr_matrix((counts.data, columns, counts.indptr), (counts.shape[0], len(characters))))
        joined = sp.vstack(widened, "csr")
        joined.sum_duplicates()
        return cls(characters, joined)

    def spelled(self, pages: slice, edge: str) -> list[dict[str, int]]:
        rows = self.counts[pages].tolil()
        return [
            {self.characters[at][1]: n for at, n in zip(*row, strict=True) if self.characters[at][0] == edge}
            for row in zip(rows.rows, rows.data, strict=True)
        ]

    @cached_property
    def _common(self) -> NDArray[Any]:
        totals = np.asarray(self.counts.sum(axis=0)).ravel()
        commonest = np.argsort(-totals, kind="stable")[:MOST_CHARACTERS]
        return np.sort(commonest[totals[commonest] > RARE * totals.sum() / 2])

    @cached_property
    def _printed(self) -> NDArray[Any]:
        """The pages that have a line with a common character."""
        return np.flatnonzero(self.counts[:, self._common].getnnz(axis=1))

    @cached_property
    def _logs(self) -> sp.csr_matrix:
        return self.counts[self._printed][:, self._common].astype(np.float64).log1p()

    @cached_property
    def _sample(self) -> NDArray[Any]:
        return np.asarray(self._logs[:: 1 + len(self._printed) // SAMPLE_PAGES].toarray())

    def cluster(self, pages: pa.Table, clusters: int, seed: int) -> tuple[NDArray[Any], list[PageCluster]]:
        """k-means on the logs of the counts. Gives each page's cluster, or -1 for a blank one, and the clusters."""
        from sklearn.cluster import KMeans
        from sklearn.metrics import pairwise_distances_argmin_min
        from threadpoolctl import threadpool_limits

        labels = np.full(len(pages), -1)
        if not len(self._printed):
            return labels, []
        with threadpool_limits(1):  # threads would sum in an order of their own
            count = min(clusters, len(np.unique(self._sample, axis=0)))
            centres = KMeans(count, n_init=3, random_state=seed).fit(self._sample).cluster_centers_
            nearest, distances = pairwise_distances_argmin_min(self._logs, centres)
        found = []
        for number, (label, _) in enumerate(Counter(nearest.tolist()).most_common()):
            members = self._printed[nearest == label][np.argsort(distances[nearest == label], kind="stable")]
            labels[members], rows = number, pages.take(members)
            by_weight = np.argsort(-centres[label], kind="stable")
            named = [self.characters[self._common[at]] for at in by_weight if centres[label, at] > 1e-9]
            starts, ends = (
                [name for at, name in named if at == edge][:TYPICAL_CHARACTERS] for edge in ("start", "end")
            )
            types = dict(Counter(rows["type"].to_pylist()).most_common())
            typical = rows.select(["volume", "page"]).slice(0, TYPICAL_PAGES).to_pylist()
            lines = round(float(rows["lines"].to_numpy().mean()), 1)
            found.append(PageCluster(number, len(members), lines, types, starts, ends, typical))
        return labels, found

    def telling(self, positions: NDArray[Any]) -> list[TellingCharacter]:
        """An analysis of each character's variance over the tenths of a book. `positions` are from 0 to 1."""
        if not (size := len(self._printed)):
            return []
        parts = np.minimum(positions[self._printed] * BOOK_PARTS, BOOK_PARTS - 1).astype(np.int64)
        sizes = np.bincount(parts, minlength=BOOK_PARTS)
        means = (sp.csr_matrix((1 / sizes[parts], (parts, np.arange(size))), (BOOK_PARTS, size)) @ self._logs).toarray()
        overall = sizes @ means / size
        variance = np.asarray(self._logs.power(2).mean(axis=0)).ravel() - overall**2
        explained = (sizes @ (means - overall) ** 2 / size / np.maximum(variance, 1e-9)).round(4)
        found = zip(map(self.characters.__getitem__, self._common), explained.tolist(), means.argmax(0), strict=True)
        telling = [TellingCharacter(edge, name, share, int(peak) + 1) for (edge, name), share, peak in found]
        return sorted(telling, key=lambda each: -each.explained)

    def dendrogram(self) -> Branch | None:
        """Joins the characters that come on the same pages, by average linkage."""
        from scipy.cluster.hierarchy import linkage
        from scipy.spatial.distance import pdist

        varying = np.flatnonzero(np.ptp(self._sample, axis=0)) if len(self._printed) else np.empty(0, np.int64)
        if len(varying) < 2:
            return None
        branches = [Branch(0.0, (), *self.characters[self._common[at]]) for at in varying]
        distances = pdist(np.ascontiguousarray(self._sample[:, varying].T), "correlation").clip(0)
        for left, right, distance, _ in linkage(distances, "average").tolist():
            branches.append(Branch(round(distance, 3), (branches[int(left)], branches[int(right)])))
        return branches[-1]
