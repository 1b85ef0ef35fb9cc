"""What other roles ask of the learner and the archiver. Each request gets a number, and is done in turn."""

from dataclasses import dataclass
from typing import Literal

import orjson

from topicstream.store.models import ASK_FOR_RETAG
from topicstream.store.state import State, script

_ASK_FOR_EDIT = script("""
    local edit = redis.call('HINCRBY', head, 'edits_asked', 1)
    redis.call('HSET', prefix .. 'edits', edit, ARGV[2])
    changed()
    return edit
""")
_ASK_FOR_RETAG = script(ASK_FOR_RETAG + "local request = ask_for_retag() changed() return request")


@dataclass(frozen=True)
class Edit:
    kind: Literal["label", "merge"]
    topic: int
    label: str | None = None
    into: int = -1


def ask_for_edit(state: State, edit: Edit) -> int:
    return int(state.run(_ASK_FOR_EDIT, orjson.dumps(edit)))


def read_edit(state: State, number: int) -> Edit | None:
    """None if a learner has done it meanwhile."""
    stored = state.call("HGET", state.prefix + "edits", number)
    return Edit(**orjson.loads(stored)) if stored else None


def ask_for_retag(state: State) -> int:
    return int(state.run(_ASK_FOR_RETAG))
