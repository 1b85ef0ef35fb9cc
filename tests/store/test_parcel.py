from contextlib import suppress

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.forum import posts
from tests.support.streams import parcel_of
from topicstream.errors import FormatError
from topicstream.store import parcel as parcels
from topicstream.store.tables import replacing

PARCEL = pa.concat_tables([parcel_of([*posts(3), {"text": ""}]), parcels.pack_deletions(["gone"])])
ENCODED = parcels.encode(PARCEL)


def test_round_trip():
    assert parcels.decode(ENCODED) == PARCEL
    assert parcels.actions(PARCEL).tolist() == [0, 0, 0, 2, 1]


def test_a_newer_format_is_refused_by_name():
    with pytest.raises(FormatError, match="newer topicstream"):
        parcels.decode(ENCODED.replace(b"parcel 1", b"parcel 2"))


@pytest.mark.parametrize("column", ["id", "content_hash", "action"])
def test_a_record_without_what_the_tagger_relies_on_is_refused(column):
    broken = replacing(PARCEL, **{column: pa.nulls(len(PARCEL), PARCEL[column].type)})
    with pytest.raises(ValueError, match=r"lacks|columns"):
        parcels.decode(parcels.encode(broken))


@settings(max_examples=500)
@given(st.integers(len(parcels.MAGIC) + 2, len(ENCODED) - 1), st.binary(max_size=8), st.integers(0, 8))
def test_damage_is_found_or_harmless(at, inserted, removed):
    with suppress(ValueError):
        assert parcels.decode(ENCODED[:at] + inserted + ENCODED[at + removed :]).schema == parcels.PARCEL


def test_pieces_are_small_and_lose_nothing():
    whole = parcel_of(posts(500))
    pieces = list(parcels.pieces(whole, 10_000))
    assert max(piece.nbytes for piece in pieces) <= 10_000
    assert pa.concat_tables(pieces) == whole
