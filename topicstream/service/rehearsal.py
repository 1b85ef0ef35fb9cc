"""Gets the kernels compiled or loaded before the first document has to wait for them."""

import logging
from threading import Timer

import pyarrow as pa

from topicstream.model.topic_model import TopicModel
from topicstream.text.counts import WordCounts

logger = logging.getLogger(__name__)

_TEXTS = pa.array(["worn brake pads squeal", "new brake pads fitted", "goalie saves puck", "goalie drops puck"] * 8)


def rehearse() -> None:
    notice = Timer(3, logger.info, ["Compiling for this machine, which only the first run has to do."])
    notice.start()
    try:
        model = TopicModel(2).partial_fit(_TEXTS)
        model.learn(WordCounts.from_arrow(*model.count(_TEXTS).to_arrow()), _TEXTS)
        model.flush()
        TopicModel.from_arrays(model.to_arrays()).tag(["brake pads"])
    finally:
        notice.cancel()
