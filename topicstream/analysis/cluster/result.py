"""What a clustering found."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from topicstream.analysis.cluster import wording
from topicstream.analysis.cluster.grouping import Grouping
from topicstream.analysis.cluster.profiles import Cluster
from topicstream.analysis.cluster.settings import AnyPath, ClusterSettings
from topicstream.analysis.cluster.silhouettes import mean_of
from topicstream.analysis.cluster.vectors import Vectors
from topicstream.errors import InputError
from topicstream.settings import ReadSettings

_COLUMNS = ("id", "document", "segment", "name", "title", "label", "words")


@dataclass(frozen=True, repr=False, eq=False)
class Clustering:
    """`ids`, `names`, `labels`, `matrix`, `distances` and `linkage` all have the compared texts in one order."""

    clusters: list[Cluster]
    settings: ClusterSettings
    left_out: dict[str, int]  # records that were `rejected` or `repeated`, and texts that were too `short`
    texts: pa.Table
    vectors: Vectors
    grouping: Grouping
    silhouettes: np.ndarray  # NaN for noise, and for a text outside the sample
    paths: Sequence[Path]
    reading: ReadSettings

    @cached_property
    def ids(self) -> list[str]:
        return list(self.texts["id"].take(self.vectors.rows).to_pylist())

    @cached_property
    def names(self) -> list[str]:
        return list(self.texts["name"].take(self.vectors.rows).to_pylist())

    @property
    def labels(self) -> np.ndarray:
        """Each text's cluster, from 1. DBSCAN's noise is 0."""
        return np.asarray(self.grouping.labels + 1)

    @property
    def features(self) -> list[str]:
        """The names of `matrix`'s columns."""
        return self.vectors.features

    @property
    def matrix(self) -> sp.csr_matrix:
        return self.vectors.matrix

    @property
    def is_sampled(self) -> bool:
        """Whether distances, and so silhouettes, were measured on a sample of the texts."""
        return len(self.grouping.measured) < len(self.grouping.labels)

    @property
    def distances(self) -> np.ndarray | None:
        """Condensed, as scipy's `pdist` gives them. None if they were sampled."""
        return None if self.is_sampled else self.grouping.distances

    @property
    def linkage(self) -> np.ndarray | None:
        """As scipy's `linkage` gives it, for its `dendrogram` and `fcluster`."""
        return self.grouping.linkage

    @property
    def silhouette(self) -> float | None:
        """The mean over the texts. None if there are fewer than two clusters."""
        return mean_of(self.silhouettes)

    def newick(self, *, consensus: bool = False) -> str:
        tree = self.grouping.consensus if consensus else self.grouping.tree
        if tree is None:
            raise InputError(f"there is no such tree; it takes --method hierarchical{' and --bootstrap' * consensus}")
        return tree.newick(self.names)

    def table(self) -> pa.Table:
        """A row for each text. Its `cluster` is 0 for noise, and null if it has nothing to be compared by."""
        labels, scores = np.full(len(self.texts), -1), np.full(len(self.texts), np.nan)
        labels[self.vectors.rows], scores[self.vectors.rows] = self.labels, self.silhouettes
        known = self.texts.select([name for name in _COLUMNS if name in self.texts.column_names])
        return known.append_column("cluster", pa.array(labels, mask=labels < 0)).append_column(
            "silhouette", pa.array(scores, mask=np.isnan(scores))
        )

    def summary(self) -> dict[str, Any]:
        """All but the rows of `table`, as plain values."""
        return {
            "method": self.settings.method,
            "metric": self.settings.metric,
            "texts": len(self.labels),
            "features": len(self.features),
            "languages": self.vectors.languages,
            "silhouette": self.silhouette,
            "silhouette_sample": len(self.grouping.measured) if self.is_sampled else None,
            "cuts": [{"clusters": count, "silhouette": score} for count, score in self.grouping.cuts.items()],
            "bootstrap": self.grouping.rounds,
            "radius": self.grouping.radius,
            "noise": int(np.sum(self.labels == 0)),
            "left_out": self.left_out | {"no_terms": len(self.texts) - len(self.labels)},
            "clusters": list(map(asdict, self.clusters)),
        }

    def write(self, out: AnyPath) -> None:
        """To an .html file the report; to .csv, .jsonl or .parquet the table; to a folder these, matrices and trees."""
        from topicstream.analysis.cluster.saving import saving

        with saving(Path(out), self.paths, self.reading, self.settings) as save:
            save(self)

    def __repr__(self) -> str:
        return wording.as_text(self)
