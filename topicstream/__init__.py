"""A topic model that never stops learning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from topicstream.errors import TopicstreamError

if TYPE_CHECKING:
    from topicstream.alerts.spike_detector import SpikeDetector
    from topicstream.model.online_lda import OnlineLDA
    from topicstream.model.topic_model import TopicModel
    from topicstream.readers.paths import read

__all__ = ["OnlineLDA", "SpikeDetector", "TopicModel", "TopicstreamError", "read"]

# Imported on first use, so that `--help` does not wait for numba.
_HOMES = {
    "OnlineLDA": "model.online_lda",
    "SpikeDetector": "alerts.spike_detector",
    "TopicModel": "model.topic_model",
    "read": "readers.paths",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'topicstream' has no attribute {name!r}")
    return getattr(import_module(f"topicstream.{_HOMES[name]}"), name)
