"""Readies a process to run a role, before the first document or request has to wait."""

import gc
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Timer

import numpy as np
from threadpoolctl import threadpool_limits

from topicstream.model.topic_model import TopicModel

logger = logging.getLogger(__name__)


def tune_for_serving() -> None:
    # A role that is back from a kernel or a socket would otherwise wait 5 ms for the GIL each time.
    sys.setswitchinterval(0.0005)
    # A batch makes many short-lived objects, and each full collection would walk every imported module.
    gc.freeze()
    gc.set_threshold(100_000)
    threadpool_limits(1, "blas")  # its threads spin for long after each small product


def rehearse_tagging() -> None:
    counts, prior = np.eye(3, dtype=np.float32), np.ones(3, np.float32)
    TopicModel.from_counts(["brake", "pads", "brake pads"], counts, prior, 3).tag(["brake pads"])


@contextmanager
def announcing_compilation() -> Iterator[None]:
    notice = Timer(4, logger.info, ["Compiling for this machine, which only the first run has to do."])
    notice.start()
    try:
        yield
    finally:
        notice.cancel()
