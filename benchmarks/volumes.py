"""Times Extracted Features to word counts, side by side with htrc-feature-reader, and compares their token counts.

    python -m benchmarks.volumes FOLDER [--peer-python PATH]

Each side runs in a process of its own, on the files that the peer can read, and is timed after one warm-up volume.
The peer's time is that of `Volume(path).tokenlist(section="body", pos=False)`: each page's count of each token.
"""

import argparse
import json
import subprocess
import sys
import time
import warnings
from pathlib import Path


def peer_counts(paths: list[str]) -> dict[str, int]:
    from htrc_features import Volume

    return {path: int(Volume(path=path).tokenlist(section="body", pos=False)["count"].sum()) for path in paths}


def page_counts(paths: list[str]) -> dict[str, int]:
    from topicstream.readers.paths import read_volumes
    from topicstream.readers.volumes.volume import Volume
    from topicstream.settings import ReadSettings

    return {one.origin: one.tokens for one in read_volumes(paths, ReadSettings()) if isinstance(one, Volume)}


def passage_counts(paths: list[str]) -> int:
    """All the way to what the model takes: passages, with their words in one spelling."""
    from topicstream.document import full_texts
    from topicstream.readers.paths import read_batches
    from topicstream.settings import ReadSettings
    from topicstream.text.counting import count_words

    return sum(len(count_words(full_texts(batch.documents))) for batch in read_batches(paths, ReadSettings()))


def peer_readable(paths: list[str]) -> list[str]:
    readable = {}
    for path in paths:
        try:
            peer_counts([path])
        except Exception:  # it fails in many ways on older files
            continue
        from htrc_features import Volume

        readable[Volume(path=path).id] = path  # one file for each volume
    return list(readable.values())


SIDES = {side.__name__: side for side in (peer_counts, page_counts, passage_counts, peer_readable)}


def run(python: str, side: str, paths: list[str], repeats: int = 1) -> dict:
    command = [python, __file__, ".", "--side", side, "--repeats", str(repeats)]
    done = subprocess.run(command, input=json.dumps(paths), stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def time_side(side: str, paths: list[str], repeats: int) -> None:
    warnings.simplefilter("ignore")
    SIDES[side](paths[:1])
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = SIDES[side](paths)
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"seconds": min(seconds), "result": result}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer-python", default=sys.executable, help="A Python that has htrc-feature-reader.")
    parser.add_argument("--repeats", type=int, default=3, help="The best of these counts.")
    parser.add_argument("--side", choices=SIDES, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.side:
        return time_side(options.side, json.load(sys.stdin), options.repeats)
    from benchmarks.common import report  # the peer's Python may lack topicstream

    files = sorted(str(path) for path in options.folder.rglob("*.json.bz2") if ".advanced." not in path.name)
    paths = run(options.peer_python, "peer_readable", files)["result"]
    if not paths:
        sys.exit(f"htrc-feature-reader read none of {len(files)} files; is it installed for {options.peer_python}?")
    peer = run(options.peer_python, "peer_counts", paths, options.repeats)
    pages, passages = (run(sys.executable, side, paths, options.repeats) for side in ("page_counts", "passage_counts"))
    differing = [path for path in paths if peer["result"][path] != pages["result"].get(path)]
    report(volumes=len(paths), tokens=sum(peer["result"].values()), counts_differ_in=differing)
    for name, side in (("by page", pages), ("by passage", passages)):
        ratio = peer["seconds"] / side["seconds"]
        report(what=f"Extracted Features, {name}", peer="htrc-feature-reader", seconds=side["seconds"], ratio=ratio)
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
