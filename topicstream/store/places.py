"""Where each topic lies on the map. The first place that any process gives a topic is its place for good."""

from collections.abc import Mapping

import orjson

from topicstream.model.layout import Place
from topicstream.store.state import State, script

# One script, so that two processes that place the same topics at once do not each win some.
_CLAIM = script("for at = 2, #ARGV, 2 do redis.call('HSETNX', prefix .. 'places', ARGV[at], ARGV[at + 1]) end")


def read_places(state: State) -> dict[int, Place]:
    return {int(id): tuple(orjson.loads(place)) for id, place in state.fields("places").items()}


def claim_places(state: State, places: Mapping[int, Place]) -> dict[int, Place]:
    """Returns all places, which may not be those proposed."""
    state.run(_CLAIM, *(part for id, place in places.items() for part in (id, orjson.dumps(place))))
    return read_places(state)
