"""A stream's stored rows as profiles."""

import pyarrow as pa
import pyarrow.compute as pc

from topicstream.analysis.similar.filters import FACT_COLUMNS
from topicstream.analysis.similar.profiles import Profiles, profile
from topicstream.document import full_texts
from topicstream.model.tags import Tags
from topicstream.text.counts import WordCounts
from topicstream.text.languages import Language

_MEASURES = ("content_words", "known_words", "misfit")
COLUMNS = ("position", "id", "time", "title", "text", "words", "counts", "passage", "topics", *_MEASURES, *FACT_COLUMNS)


def profile_rows(rows: pa.Table, language: Language) -> Profiles:
    """`rows` have the COLUMNS of posts, and of all the passages of volumes."""
    counts = WordCounts.from_arrow(rows["words"], rows["counts"])
    texts = pc.if_else(rows["text"].is_valid().combine_chunks(), full_texts(rows), None)
    tags = Tags(rows["topics"].combine_chunks(), *(rows[name].to_numpy() for name in _MEASURES))
    return profile(rows.drop_columns(["words", "counts"]), counts, texts, tags, language)
