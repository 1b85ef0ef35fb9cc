"""What a watch asks of the model and the entity table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ModelView:
    """The functions are only called when there may be an alert."""

    changes: int = 0  # topics born, merged or retired so far
    births: Sequence[int] = ()  # new topics, told no later than their first document
    redirects: Mapping[int, int] = field(default_factory=dict)  # every merger so far
    top_words: Callable[[int], Sequence[str]] = lambda topic: ()
    topic_of: Callable[[str], int | None] = lambda word: None
    is_name: Callable[[str], bool] = lambda word: False  # whether a word is part of what an entity is called
