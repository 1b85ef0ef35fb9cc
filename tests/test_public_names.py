import subprocess
import sys

import topicstream
from topicstream.cli import build


def test_the_export_list():
    classes = ["OnlineLDA", "SpikeDetector", "TopicModel", "TopicstreamError"]
    functions = ["cluster", "compare", "import_mallet", "pages", "read", "similar", "subset"]
    assert topicstream.__all__ == [*classes, *functions]
    assert [getattr(topicstream, name).__name__ for name in topicstream.__all__] == topicstream.__all__


def test_every_option_has_a_variable():
    options = [
        option for command in build().commands.values() for option in command.params if option.opts[0].startswith("--")
    ]
    assert {option.opts[0]: option.envvar for option in options}["--kafka-topic"] == "TOPICSTREAM_KAFKA_TOPIC"
    assert all(option.envvar for option in options)


def test_help_imports_nothing_heavy():
    program = "import sys, topicstream.cli; topicstream.cli.build(); print(*sys.modules)"
    imported = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numpy", "numba", "pyarrow", "fastapi", "redis", "kafka"} & set(imported)
