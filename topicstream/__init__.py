"""A topic model that never stops learning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from topicstream.errors import TopicstreamError

if TYPE_CHECKING:
    from topicstream.alerts.spike_detector import SpikeDetector
    from topicstream.analysis.cluster import cluster
    from topicstream.analysis.pages import pages
    from topicstream.analysis.similar import similar
    from topicstream.analysis.subset.comparison import compare
    from topicstream.analysis.subset.selection import subset
    from topicstream.jobs.mallet.importing import import_mallet
    from topicstream.model.online_lda import OnlineLDA
    from topicstream.model.topic_model import TopicModel
    from topicstream.readers.paths import read

__all__ = [
    "OnlineLDA",
    "SpikeDetector",
    "TopicModel",
    "TopicstreamError",
    "cluster",
    "compare",
    "import_mallet",
    "pages",
    "read",
    "similar",
    "subset",
]

# Imported on first use, so that `--help` does not wait for numba.
_HOMES = {
    "OnlineLDA": "model.online_lda",
    "SpikeDetector": "alerts.spike_detector",
    "TopicModel": "model.topic_model",
    "cluster": "analysis.cluster",
    "compare": "analysis.subset.comparison",
    "import_mallet": "jobs.mallet.importing",
    "pages": "analysis.pages",
    "read": "readers.paths",
    "similar": "analysis.similar",
    "subset": "analysis.subset.selection",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'topicstream' has no attribute {name!r}")
    return getattr(import_module(f"topicstream.{_HOMES[name]}"), name)
