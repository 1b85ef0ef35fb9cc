"""Similar documents: by their words or their topics, in files or on a live stream."""

from topicstream.analysis.similar.on_files import similar

__all__ = ["similar"]
