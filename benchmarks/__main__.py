"""Runs the benchmarks that have a peer on one corpus, and prints how many times faster topicstream is.

    python -m benchmarks posts.jsonl.gz --topics 50

It needs the extra `peers`, Java, Maven and `wrk`. Each benchmark also runs alone, and then prints all its figures.
"""

import json
import os
import subprocess
import sys

from benchmarks import common
from topicstream.cli.progress import print_table

_ONE_CORE = dict.fromkeys(("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def figures(name, *options):
    print(f"Running {name}", file=sys.stderr)
    command = [sys.executable, "-m", f"benchmarks.{name}", *map(str, options)]
    output = subprocess.check_output(command, env=os.environ | (_ONE_CORE if name == "learner" else {}), text=True)
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def main():
    parser = common.arguments(__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000, help="the corpus is repeated to this many for `fit`")
    parser.add_argument("--volumes", help="a folder of Extracted Features, to time their reading too")
    parser.add_argument("--spark", action="store_true", help="also time `fit --spark`, which takes long")
    asked = parser.parse_args()
    corpus = [asked.corpus, "--topics", asked.topics]
    runs = [
        ["learner", *corpus],
        ["ingest", *corpus],
        ["tagging", *corpus],
        ["fit", *corpus, "--posts", asked.posts],
        ["similar", asked.corpus, "batch", "--documents", 20_000],
        ["cluster", asked.corpus, "--method", "kmeans", "--runs", 1],
        *([["volumes", asked.volumes]] if asked.volumes else []),
        *([["spark", *corpus, "--posts", asked.posts]] if asked.spark else []),
    ]
    rows = [row for run in runs for row in figures(*run) if "ratio" in row]
    print_table(("what", "peer", "ratio"), [(row["what"], row["peer"], f"{row['ratio']:.1f}×") for row in rows])


if __name__ == "__main__":
    main()
