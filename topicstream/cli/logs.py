"""How messages are written to standard error."""

import json
import logging
import sys
from datetime import UTC, datetime


class _StandardError(logging.Handler):
    """Looks `sys.stderr` up each time, since a progress bar replaces it while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        sys.stderr.write(self.format(record) + "\n")


class _JsonLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "role": record.threadName,
            "logger": record.name,
            "message": record.getMessage(),
        }
        return json.dumps(line | ({"exception": self.formatException(record.exc_info)} if record.exc_info else {}))


def write_text() -> None:
    logging.basicConfig(format="%(message)s", handlers=[_StandardError()], force=True)
    logging.getLogger("topicstream").setLevel(logging.INFO)


def write_json() -> None:
    for handler in logging.getLogger().handlers:
        handler.setFormatter(_JsonLine())
    logging.captureWarnings(True)
    sys.excepthook = lambda *failure: logging.getLogger("topicstream").critical("It failed.", exc_info=failure)
