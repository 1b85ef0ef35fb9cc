"""Gets a consumer's kernels and libraries compiled or loaded before the first document has to wait for them."""

from datetime import UTC, datetime
from importlib import import_module

import pyarrow as pa

from topicstream.alerts.watch import Watch
from topicstream.consumers.rows import tag_columns
from topicstream.document import TIME
from topicstream.intervals import Interval
from topicstream.model.topic_model import TopicModel
from topicstream.store.models import Published

_TEXTS = pa.array(["worn brake pads squeal", "new brake pads fitted", "goalie saves puck", "goalie drops puck"] * 8)


def rehearse() -> None:
    import_module("gensim.models.phrases")
    model = TopicModel(2).fit(_TEXTS).partial_fit(_TEXTS)
    published = Published(1, TopicModel.from_arrays(model.to_arrays()))
    published.model.topics()
    counts, now = model.count(_TEXTS), datetime.now(UTC)
    columns = dict(zip(("words", "counts"), counts.to_arrow(), strict=True)) | tag_columns(published, counts)
    columns |= dict.fromkeys(("id", "thread", "source"), _TEXTS) | {
        "time": pa.array([now] * len(_TEXTS), TIME),
        "mentions": pa.array([["ford"]] * len(_TEXTS)),
        "coverage": columns["misfit"],
    }
    Watch(Interval.parse("1h")).observe(pa.table(columns), now=now)
