"""A clustering from start to end: read, count, weigh, group, describe."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.analysis.cluster import limits
from topicstream.analysis.cluster.counted import Counted, count_texts
from topicstream.analysis.cluster.grouping import group
from topicstream.analysis.cluster.matrices import one_blas_thread
from topicstream.analysis.cluster.metadata import as_label, field_values
from topicstream.analysis.cluster.profiles import describe
from topicstream.analysis.cluster.result import Clustering
from topicstream.analysis.cluster.segments import check_milestone
from topicstream.analysis.cluster.settings import ClusterSettings
from topicstream.analysis.cluster.sources import Sources
from topicstream.analysis.cluster.vectors import make_vectors
from topicstream.analysis.cluster.word_lists import WordLists
from topicstream.analysis.data_folders import only_archive_behind
from topicstream.errors import InputError
from topicstream.readers.data_folder import archive_of
from topicstream.readers.paths import check_settings
from topicstream.settings import ReadSettings
from topicstream.text.languages import Language

if TYPE_CHECKING:
    from topicstream.model.topic_model import TopicModel


@dataclass(frozen=True)
class Job:
    paths: Sequence[Path]
    reading: ReadSettings
    settings: ClusterSettings
    on_progress: Callable[[str], None]
    on_rejected: Callable[[pa.Table], None] | None

    def run(self) -> Clustering:
        settings = self.settings
        self._check()
        lists, model = WordLists.load(settings, self.reading.encoding), self._model()
        sources = Sources(self.paths, self.reading, settings, self.on_rejected)
        counted = count_texts(sources, settings, lists, model, self.on_progress)
        self._check_texts(counted)
        texts, vectors = _named(counted.texts, settings), make_vectors(counted, settings, lists, model)
        left_out = {"rejected": sources.rejected, "repeated": counted.repeated, "short": counted.short}
        del counted
        limits.check_matrix(len(vectors.rows), len(vectors.features), settings)

        self.on_progress(f"Clustering {len(vectors.rows):,} texts")
        with one_blas_thread():
            grouping = group(vectors.matrix, settings)
        scores = grouping.silhouettes()
        clusters = describe(texts.take(vectors.rows), vectors, grouping, scores)
        return Clustering(clusters, settings, left_out, texts, vectors, grouping, scores, self.paths, self.reading)

    def _check(self) -> None:
        check_settings(self.reading)
        limits.check_books(self.paths, self.settings)
        if self.settings.language:
            Language(self.settings.language)
        if self.settings.milestone is not None:
            check_milestone(self.settings.milestone)

    def _check_texts(self, counted: Counted) -> None:
        if self.settings.milestone and not counted.short and pc.max(counted.texts["segment"]).as_py() == 1:
            raise InputError(
                f"--milestone {self.settings.milestone!r} cuts no text in two; it must match letter for letter, "
                "or be a pattern between slashes, as in '/(?i)^chapter/'"
            )
        if len(counted.texts) < 2:
            limits.check_matrix(len(counted.texts), 0, self.settings)

    def _model(self) -> "TopicModel | None":
        if self.settings.features != "topics":
            return None
        model = self.settings.model or next(filter(archive_of, self.paths), None) or only_archive_behind(self.paths)
        if model is None:
            raise InputError("--features topics needs a --model: a data folder, or a file that `topicstream fit` wrote")
        if not isinstance(model, str | os.PathLike):
            return model

        from topicstream.files.stored import load_model

        return load_model(Path(model), self.settings.redis)


def _named(texts: pa.Table, settings: ClusterSettings) -> pa.Table:
    """Adds the `label`, and a `name`: the title or else the id, and both where titles repeat."""
    documents = ids = texts["id"].combine_chunks()
    names = pc.coalesce(texts["title"].combine_chunks(), ids)
    if settings.label:
        labels = pa.array(map(as_label, field_values(texts, settings.label, "--label")), pa.string())
        texts = texts.append_column("label", labels)
        names = pc.binary_join_element_wise(labels, names, " · ", null_handling="skip")
    if settings.segmenting:
        numbers = texts["segment"].combine_chunks().cast(pa.string())
        ids, names = pc.binary_join_element_wise(ids, numbers, "#"), pc.binary_join_element_wise(names, numbers, " #")
        texts = texts.drop_columns("id").append_column("id", ids).append_column("document", documents)
    alike = names.dictionary_encode().indices.to_numpy()
    both = pc.binary_join_element_wise(names, " (", documents, ")", "")
    return texts.append_column("name", pc.if_else(np.bincount(alike)[alike] > 1, both, names))
