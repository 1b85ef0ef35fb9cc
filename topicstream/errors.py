"""Every error that a user can cause. Each message names the cause and what to do next."""


class TopicstreamError(Exception):
    """The command line prints these without a traceback, and the API answers them as problems."""


class InputError(TopicstreamError, ValueError):
    """A file, a value or a setting cannot be used as given."""


class NotFoundError(TopicstreamError, LookupError):
    """There is no such document, thread or topic."""


class FormatError(TopicstreamError):
    """Stored data is damaged, or was written by a newer version."""


class UnavailableError(TopicstreamError):
    """Kafka, Redis or the model is out of reach; trying again later may work."""


class LogFullError(UnavailableError):
    """The log takes nothing more until a consumer catches up."""
