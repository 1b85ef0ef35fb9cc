"""Choosing documents by their fields, date, length or title."""

from collections.abc import Iterable, Iterator

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from topicstream.analysis.similar.question import Filters
from topicstream.analysis.where import statements
from topicstream.document import TIME
from topicstream.errors import InputError, NotFoundError
from topicstream.text.strings import Flags, word_keys

_OWN_FIELDS = ("source", "thread", "url", "language")
FACT_COLUMNS = (*_OWN_FIELDS, "metadata")
_LISTED_TITLES = 10


def facts_of(documents: pa.Table) -> pa.ListArray:
    """For each document, a key for every NAME=VALUE that holds of it."""
    records = documents["metadata"].combine_chunks().fill_null("{}").dictionary_encode()
    stated = [list(statements("", orjson.loads(record))) for record in records.dictionary.to_pylist()]
    metadata = pa.array(stated, pa.list_(pa.string())).take(records.indices)
    facts, rows = [metadata.flatten()], [pc.list_parent_indices(metadata).to_numpy()]
    for name in _OWN_FIELDS:
        values = documents[name].combine_chunks()
        facts.append(pc.binary_join_element_wise(name, values.drop_null(), "="))
        rows.append(np.flatnonzero(values.is_valid()))
    owners = np.concatenate(rows)
    offsets = np.r_[0, np.cumsum(np.bincount(owners, minlength=len(documents)))]
    keys = _keys(pa.concat_arrays(facts))[np.argsort(owners, kind="stable")]
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), keys)


def wanted_facts(filters: Filters) -> list[np.ndarray]:
    """A document must have one fact of each group."""
    return [
        _keys(pa.array(list(statements(name, list(values))), pa.string())) for name, values in filters.where.items()
    ]


def bounds(filters: Filters) -> Iterator[tuple[str, int, int]]:
    """Each column that is limited, with its least and greatest value. Times are in microseconds."""
    if filters.since or filters.until:
        since, until = pa.array([filters.since, filters.until], TIME).cast(pa.int64()).to_pylist()
        yield "time", -(2**62) if since is None else since, 2**62 if until is None else until - 1
    if filters.min_words or filters.max_words is not None:
        yield "length", filters.min_words or 0, 2**62 if filters.max_words is None else filters.max_words


def passing(profiles: pa.Table, filters: Filters) -> Flags:
    passes = np.ones(len(profiles), np.bool_)
    for name, least, greatest in bounds(filters):
        values = profiles[name].cast(pa.int64()).fill_null(-(2**63)).to_numpy()
        passes &= (least <= values) & (values <= greatest)
    for keys in wanted_facts(filters):
        found = np.flatnonzero(np.isin(pc.list_flatten(profiles["facts"]).to_numpy(), keys))
        passes &= np.bincount(pc.list_parent_indices(profiles["facts"]).to_numpy()[found], minlength=len(passes)) > 0
    return passes


def headings(titles: pa.Array) -> pa.Array:
    """Titles as they are compared: without letter case, accents or punctuation."""
    letters = pc.replace_substring_regex(pc.utf8_normalize(titles, "NFKD"), r"[\x{300}-\x{36f}]", "")
    return pc.utf8_trim(pc.replace_substring_regex(pc.utf8_lower(letters), r"[^\pL\pM\pN]+", " "), " ")


def titled(profiles: Iterable[pa.Table], title: str) -> tuple[pa.Table, pa.Table]:
    """The documents that have this title, and those that have it in theirs."""
    if not (heading := headings(pa.array([title]))[0].as_py()):
        raise InputError("The title has no letter or digit. Give some of its words.")
    columns = ["id", "title", "heading", "position"]
    parts = [part.select(columns).filter(pc.match_substring(part["heading"], heading)) for part in profiles]
    found = pa.concat_tables(parts) if parts else pa.table(dict.fromkeys(columns, pa.array([], pa.string())))
    return found.filter(pc.equal(found["heading"], heading)), found


def only_id(found: pa.Table, title: str, caveat: str = "") -> str:
    if not len(found):
        raise NotFoundError(
            f"No document has {title!r:.200} in its title. Try fewer of its words, or give an id.{caveat}"
        )
    if len(found) > 1:
        first = found.sort_by("id")[:_LISTED_TITLES].to_pylist()
        listed = "; ".join(f"{row['id']!r} ({row['title']!r:.80})" for row in first) + "; …" * (len(found) > len(first))
        raise InputError(f"Several documents have the title {title!r:.200}. Give the id of one: {listed}")
    return str(found["id"][0].as_py())


def _keys(facts: pa.Array) -> np.ndarray:
    return word_keys(pc.utf8_lower(pc.utf8_normalize(facts, "NFC"))).view(np.int64)
