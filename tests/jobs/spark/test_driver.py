"""What needs no cluster."""

import pytest

from topicstream.errors import InputError
from topicstream.jobs.spark import session
from topicstream.jobs.spark.ledger import EXAMPLES, Ledger
from topicstream.readers.records import refusals


def test_a_missing_extra_or_java_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(InputError, match="needs Java"), session.spark_session("local[1]"):
        pass
    monkeypatch.setattr(session, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"\.\[spark\]"), session.spark_session("local[1]"):
        pass


def test_a_task_that_ran_twice_counts_once_and_examples_stay_few():
    total = Ledger()
    for start, bad in ((900, range(1, 500)), (0, [7]), (900, range(1, 500))):
        task = Ledger()
        task.enter(("a", start), 1000, refusals("a", [(line, "bad", b"") for line in bad]))
        total += task
    assert total.rejected == 500
    assert total.first_rejected()["line"].to_pylist() == [7, *range(1001, 1000 + EXAMPLES)]
