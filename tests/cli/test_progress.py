import pyarrow as pa

from topicstream.cli.progress import RejectionReport


def test_only_the_first_rejections_are_printed_but_all_are_counted(caplog):
    report = RejectionReport(limit=3)
    for _ in range(3):
        report(pa.table({"origin": ["f\x1b", "g"], "line": [7, 0], "reason": ["bad", "worse"]}))
    lines = caplog.messages
    assert lines[:3] == ["f\\x1b:7: bad", "g: worse", "f\\x1b:7: bad"]
    assert (len(lines), report.count) == (4, 6)
