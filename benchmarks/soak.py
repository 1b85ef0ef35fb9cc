"""A long stream through one consumer: its speed and memory, and the size of Redis and the archive, at each tenth.

    python -m benchmarks.soak posts.jsonl.gz --topics 100 --posts 10000000

The corpus is repeated under new ids, and dated at 100 posts a second.
"""

import re
import time
from pathlib import Path
from threading import Event

from benchmarks import common
from tests.support.service import Consumer
from topicstream.producers.files import FileProducer
from topicstream.settings import ReadSettings, StoreSettings
from topicstream.store.stream import open_stream


def resident_megabytes(pid):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def main():
    parser = common.arguments(__doc__)
    parser.add_argument("--posts", type=int, default=10_000_000)
    asked = parser.parse_args()
    lines, tenth = common.read_lines(asked.corpus), asked.posts // 10
    with (
        common.scratch() as folder,
        open_stream(StoreSettings(data=folder)) as stream,
        Consumer(folder / "log", "--data", folder, "--topics", asked.topics) as consumer,
    ):
        for done in range(tenth, asked.posts + 1, tenth):
            common.repeat(lines, file := folder / "posts.jsonl", tenth, first=done - tenth)
            start, memory = time.perf_counter(), []

            def note_memory(_, memory=memory):
                memory.append(resident_megabytes(consumer.process.pid))

            FileProducer([file], ReadSettings(), note_memory, note_memory).send(stream.log, Event())
            while stream.log.lag() or not stream.state.head().settled:
                note_memory(time.sleep(0.05))
            seconds = time.perf_counter() - start
            time.sleep(1)  # the log is trimmed
            common.report(
                what="soak",
                posts=done,
                per_second=round(tenth / seconds),
                consumer_peak_mb=round(max(memory)),
                redis_mb=stream.state.call("INFO", "memory")["used_memory"] / 2**20,
                archive_mb=sum(path.stat().st_size for path in stream.archive.folder.glob("*/*.parquet")) / 2**20,
            )


if __name__ == "__main__":
    main()
